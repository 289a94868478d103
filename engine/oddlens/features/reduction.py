"""Fewer columns, by PCA, SVD or ICA."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array
from oddlens.compiled import kernel
from oddlens.settings import Settings

_NEGLIGIBLE = 1e-7
"""Of the largest singular value. Such a direction is rounding, which ICA would blow up."""


@dataclass(frozen=True, eq=False)
class Reduction:
    centre: Array
    axes: Array
    """(columns, components)."""

    @classmethod
    def fit(cls, rows: Array, settings: Settings) -> Reduction:
        from sklearn.decomposition import PCA, FastICA
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.utils.extmath import randomized_svd

        count, seed = min(settings.components, *rows.shape), settings.seed
        centre = np.zeros(rows.shape[1]) if settings.reduction == "svd" else rows.mean(axis=0)
        if not np.ptp(rows, axis=0).any():
            return cls(centre, np.zeros((rows.shape[1], 1)))
        if settings.reduction == "svd":
            _, sizes, axes = randomized_svd(rows, count, random_state=seed)
        else:
            pca = PCA(count, random_state=seed).fit(rows - centre)
            sizes, axes = pca.singular_values_, pca.components_
        axes = axes[sizes > _NEGLIGIBLE * sizes[0]]
        if settings.reduction == "ica":
            # Converging only turns the whitened axes, which leaves all distances as they are.
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                axes = FastICA(random_state=seed).fit((rows - centre) @ axes.T).components_ @ axes
        return cls(centre, np.ascontiguousarray(axes.T))

    def apply(self, block: Array) -> Array:
        reduced = np.zeros((len(block), self.axes.shape[1]))
        _project(block, self.centre, self.axes, reduced)
        return reduced


@kernel
def _project(block: Array, centre: Array, axes: Array, reduced: Array) -> None:
    # BLAS rounds a row differently by its place in the block, which would part equal rows.
    for row in range(block.shape[0]):
        for column in range(block.shape[1]):
            value = block[row, column] - centre[column]
            for component in range(axes.shape[1]):
                reduced[row, component] += value * axes[column, component]
