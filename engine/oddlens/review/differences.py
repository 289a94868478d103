"""Where a sample differs from its neighbours."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from oddlens.arrays import Array

if TYPE_CHECKING:
    from oddlens.data.dataset import Dataset

LIGHTER, DARKER = (255, 150, 20), (60, 170, 255)
"""Orange and blue, which colour-blind people can tell apart."""
FULL_DIFFERENCE = 0.3
"""The share of the range from black to white at which a pixel takes the full colour."""
BACKDROP_WHITE = 110


def difference_overlay(dataset: Dataset, sample: int, neighbours: Array) -> Array:
    """The image in dim grey, coloured where it is lighter or darker than most `neighbours`: uint8 RGB."""
    black, white = dataset.value_range
    pictures = (np.asarray(dataset.values[np.r_[sample, neighbours]], float) - black) / (white - black or 1)
    pictures = pictures.reshape(*pictures.shape[:3], -1)
    own = pictures[0]
    excess = own - np.clip(own, *np.quantile(pictures[1:], (0.15, 0.85), axis=0))
    excess = np.take_along_axis(excess, np.abs(excess).argmax(axis=2)[..., None], axis=2)
    weight = np.minimum(1, np.abs(excess) / FULL_DIFFERENCE)
    backdrop = BACKDROP_WHITE * own.mean(axis=2, keepdims=True)
    return np.asarray((1 - weight) * backdrop + weight * np.where(excess > 0, LIGHTER, DARKER), np.uint8)


def differing_columns(dataset: Dataset, sample: int, neighbours: Array) -> Array:
    """Positions in `column_names` where the row is unlike all of its `neighbours`.

    A number must lie further outside their range than that range is wide.
    """
    own, others = dataset.values[sample].astype(float), dataset.values[neighbours].astype(float)
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    with np.errstate(invalid="ignore", over="ignore"):
        differs = (own < 2 * low - high) | (own > 2 * high - low)
    for at, column in enumerate(dataset.table.features if dataset.table else ()):
        if column.role == "category":
            differs[at] = own[at] not in others[:, at]
    return np.flatnonzero(np.where(np.isnan(own), ~np.isnan(others).any(axis=0), differs))
