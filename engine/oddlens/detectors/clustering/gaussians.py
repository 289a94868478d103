"""Means, covariances, Mahalanobis distances and principal components, computed in chunks."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from oddlens.algebra import inverse_root, squared_norms
from oddlens.arrays import Array, spans
from oddlens.detectors.chunks import VALUES_PER_CHUNK, each_chunk
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

NORMAL_SHARE = 0.975
NEGLIGIBLE_VARIANCE = 1e-10
"""Relative to the largest. Directions with less hold only rounding errors."""
MOST_COLUMNS = 1000
"""The widest covariance matrix that is formed."""
ROWS_PER_PRODUCT = 256
"""Enough for BLAS to reach its speed, and the most for which float32 sums products of bytes exactly."""
MOST_SAMPLED_VALUES = 8_000_000


@dataclass(frozen=True, eq=False)
class Moments:
    """Sums over rows, measured from `origin`. They are exact for bits and bytes."""

    count: int
    origin: Array
    sums: Array
    products: Array

    @classmethod
    def of(cls, points: Points, chosen: Array, job: Job) -> Moments:
        """Of the `chosen` points, which may repeat."""
        columns, exact = points.columns, are_whole(points)
        origin = np.zeros(columns, np.float32) if exact else points.rows[chosen[0]].astype(np.float64)
        size = max(ROWS_PER_PRODUCT, 4 * VALUES_PER_CHUNK // columns)
        sums, products = np.zeros(columns), np.zeros((columns, columns))
        for span in spans(len(chosen), ROWS_PER_PRODUCT if points.rows.dtype == np.uint8 else size):
            job.check()
            values = points[chosen[span]].numbers()
            values = values.astype(np.float32) if exact else values - origin
            sums += np.ones(len(values), values.dtype) @ values
            products += values.T @ values
        return cls(len(chosen), origin, sums, products)

    def keeping(self, points: Points, chosen: Array, keep: Array, job: Job) -> Moments:
        """The moments of `chosen[keep]`, given that these are the moments of `chosen`."""
        if keep.all():
            return self
        if not are_whole(points):
            # Subtracting a gross outlier would leave little but its rounding error.
            return Moments.of(points, chosen[keep], job)
        gone = Moments.of(points, chosen[~keep], job)
        return Moments(
            self.count - gone.count, self.origin, self.sums - gone.sums, self.products - gone.products
        )

    @property
    def mean(self) -> Array:
        return self.origin + self.sums / self.count

    def covariance(self) -> Array:
        scatter = np.outer(self.sums, self.sums / -self.count)
        scatter += self.products
        scatter /= max(1, self.count - 1)
        return scatter


@dataclass(frozen=True, eq=False)
class Gaussian:
    mean: Array
    whitening: tuple[Array, ...]
    """Blocks of columns of a W with W W' the inverse covariance, each without its trailing rows of zeros."""

    @classmethod
    def of_full_rank(cls, mean: Array, covariance: Array, dtype: type = np.float64) -> Gaussian:
        whitening = inverse_root(covariance)
        blocks = spans(len(mean), max(64, len(mean) // 6))
        return cls(
            mean.astype(dtype), tuple(np.array(whitening[: b.stop, b], dtype, order="C") for b in blocks)
        )

    @classmethod
    def of_any_rank(cls, mean: Array, covariance: Array) -> Gaussian:
        """Blind to the directions in which there is no variance."""
        variances, directions = principal_axes(covariance)
        return cls(mean, (directions / np.sqrt(variances),))

    def scores(self, points: Points, job: Job) -> Array:
        """Squared Mahalanobis distances, scaled so that 97.5% of this Gaussian lies below 1."""
        rank = sum(block.shape[1] for block in self.whitening)

        def measure(values: Array, _: slice) -> Array:
            centred, total = values - self.mean, np.zeros(len(values))
            for block in self.whitening:
                white = centred[:, : len(block)] @ block
                total += squared_norms(white)
            return total

        return each_chunk(measure, points, job, ROWS_PER_PRODUCT) / _normal_limit(max(1, rank))


@dataclass(frozen=True, eq=False)
class Projection:
    """Onto leading principal components."""

    mean: Array
    directions: Array
    variances: Array
    """Of every component that is not negligible, also beyond `directions`."""
    rows: int
    """How many rows it was fitted on."""

    @classmethod
    def of(cls, points: Points, chosen: Array, most: int, job: Job) -> Projection:
        """Very wide rows are fitted on an evenly spaced sample."""
        if points.columns <= min(MOST_COLUMNS, len(chosen)):
            moments = Moments.of(points, chosen, job)
            variances, directions = principal_axes(moments.covariance())
            mean, directions, size = moments.mean, directions[:, :most], len(chosen)
        else:
            size = min(len(chosen), MOST_COLUMNS, max(most + 1, MOST_SAMPLED_VALUES // points.columns))
            sample = points[chosen[np.arange(size) * len(chosen) // size]].numbers()
            centred = sample - sample[0].astype(np.float64)
            offset = centred.mean(axis=0)
            centred -= offset
            squares, mixtures = principal_axes(centred @ centred.T)
            mean, directions = sample[0] + offset, centred.T @ (mixtures / np.sqrt(squares))[:, :most]
            variances = squares / max(1, size - 1)
        return cls(mean, directions if directions.size else np.zeros((points.columns, 1)), variances, size)

    def leading(self, count: int) -> Projection:
        """Onto exactly `count` coordinates, which are 0 where the rows have fewer components."""
        kept = self.directions[:, :count]
        return replace(self, directions=np.pad(kept, ((0, 0), (0, count - kept.shape[1]))))

    def __call__(self, points: Points, job: Job) -> Points:
        return Points.of_numbers(
            each_chunk(lambda rows, _: (rows - self.mean) @ self.directions, points, job, 32)
        )


def are_whole(points: Points) -> bool:
    return bool(points.rows.dtype.kind == "u")


def principal_axes(covariance: Array) -> tuple[Array, Array]:
    """The variances that are not negligible, descending, and their directions as columns."""
    varying = np.flatnonzero(covariance.diagonal() > 0)
    variances, vectors = np.linalg.eigh(covariance[np.ix_(varying, varying)])
    kept = np.flatnonzero(variances >= NEGLIGIBLE_VARIANCE * variances.max(initial=0))[::-1]
    directions = np.zeros((len(covariance), len(kept)))
    directions[varying] = vectors[:, kept]
    return variances[kept], directions


@cache
def _normal_limit(freedom: int) -> float:
    from scipy.special import chdtri

    return float(chdtri(freedom, 1 - NORMAL_SHARE))
