"""Categories as numbers. An encoding is a matrix with one row of numbers for each level."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.data.table import Role

MOST_LEVELS = 30
_LEAST_VARIANCE = 0.5
"""Caps a column's weight, so that two levels are never more than two standard deviations apart."""


def count_levels(dataset: Dataset, training: Array) -> dict[int, Array]:
    """For each category column of `dataset.values`, how many training rows have each level."""
    counts = {}
    columns = () if dataset.table is None or dataset.is_images else dataset.table.features
    for at, column in enumerate(columns):
        if column.role == Role.category:
            codes = dataset.values[training, at]
            counts[at] = np.bincount(codes[np.isfinite(codes)].astype(int), minlength=len(column.levels) or 1)
    return counts


def encode(counts: Array, how: str, unit: float | None) -> Array:
    """(levels, columns), weighted to vary about as much as a number whose standard deviation is `unit`.

    Without a `unit`, plain zeros and ones. A category that tells no rows apart gets no columns.
    """
    shares = counts / max(1, counts.sum())
    codes = (shares / (shares.max() or 1))[:, None] if how == "frequency" else _one_hot(counts)
    variance = float((shares @ (codes - shares @ codes) ** 2).sum())
    if how == "ignore" or variance < 1e-20:
        return codes[:, :0]
    least = _LEAST_VARIANCE / 2 if how == "frequency" else _LEAST_VARIANCE
    return codes if unit is None else codes * (unit / max(variance, least) ** 0.5)


def _one_hot(counts: Array) -> Array:
    """Levels seen once, and those beyond the most common, share a column."""
    common = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    common = common[counts[common] > 1]
    places = np.full(len(counts), len(common))
    places[common] = np.arange(len(common))
    width = len(common) + int(counts[common].sum() < counts.sum())
    return np.asarray(places[:, None] == np.arange(width), float)
