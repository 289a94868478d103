"""Linear algebra in NumPy alone, because SciPy's LAPACK calls hold the GIL."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array


def inverse_root(matrix: Array) -> Array:
    """The upper triangular W with W @ W.T the inverse of a positive definite matrix."""
    return _invert_lower(np.linalg.cholesky(matrix)).T


def _invert_lower(lower: Array) -> Array:
    """By halves, since NumPy has no triangular inverse."""
    if len(lower) <= 48:
        return np.linalg.inv(lower)
    half, inverse = len(lower) // 2, np.zeros_like(lower)
    inverse[:half, :half] = top = _invert_lower(lower[:half, :half])
    inverse[half:, half:] = bottom = _invert_lower(lower[half:, half:])
    inverse[half:, :half] = -bottom @ (lower[half:, :half] @ top)
    return inverse


def squared_norms(rows: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def squared_distances(rows: Array, others: Array) -> Array:
    """By one product, so only for rows that lie around the origin."""
    distances = rows @ (-2 * others.T)
    distances += squared_norms(rows)[:, None]
    distances += squared_norms(others)
    return np.asarray(np.maximum(distances, 0, out=distances))


@dataclass(frozen=True, eq=False)
class Components:
    """The leading principal components of a sample."""

    centre: Array
    directions: Array
    variances: Array

    @classmethod
    def fit(cls, sample: Array, count: int) -> Components:
        centre = sample.mean(axis=0, dtype=float)
        centred = (sample - centre).astype(np.float32)
        wide = len(centred) < centred.shape[1]
        values, vectors = np.linalg.eigh((centred @ centred.T if wide else centred.T @ centred).astype(float))
        count = max(1, min(count, int(np.sum(values > 1e-6 * values[-1]))))
        values, vectors = np.maximum(values[::-1][:count], 1e-30), vectors[:, ::-1][:, :count]
        directions = centred.T @ (vectors / np.sqrt(values)) if wide else vectors
        return cls(
            centre.astype(np.result_type(sample, np.float32)),
            directions.astype(np.float32),
            values / len(sample),
        )

    def split(self, rows: Array) -> tuple[Array, Array]:
        """The rows' coordinates, and the length of what those leave out."""
        centred = (rows - self.centre).astype(np.float32, copy=False)
        coordinates = centred @ self.directions
        return coordinates, np.sqrt(np.maximum(squared_norms(centred) - squared_norms(coordinates), 0))
