"""The coordinates in which faults are looked for: one recipe for images, and one for tables."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.algebra import Components
from oddlens.arrays import Array
from oddlens.data.pixels import grey, resample
from oddlens.features.gradients import describe
from oddlens.features.samples import Samples

IMAGE_COMPONENTS = 256
PIXEL_COMPONENTS = 64
TABLE_COMPONENTS = 128
MOST_PIXELS_A_SIDE = 28
WHITENING = 0.2
"""Components are divided by their variance to this power: fine detail gains weight, but not all."""
BLANK_RANGE = 0.02
"""Of the data set's range of brightness."""
FARTHEST = 1e6
"""In a column's usual spread. Beyond it a value is no more suspect, and its square could overflow."""


@dataclass(frozen=True, eq=False)
class Placed:
    coordinates: Array
    """float32."""
    grain: Array
    """Images: the log of the fine detail that the set's main pixel patterns leave unexplained."""
    faintness: Array
    """Images: minus the log of the pixels' standard deviation."""
    blank: Array
    """Images of one colour."""

    def __getitem__(self, rows: Array) -> Placed:
        return Placed(*(values[rows] for values in vars(self).values()))


class ImageSpace:
    """Principal components of a model's embeddings where there are any, and otherwise of gradients."""

    def __init__(self, sample: Samples) -> None:
        levels = sample.levels()
        vectors = self._vectors(sample, levels)
        self._features = Components.fit(vectors, min(IMAGE_COMPONENTS, 2 * len(sample) // 3))
        self._weights = (self._features.variances / self._features.variances[0]) ** -WHITENING
        self._weights = (self._weights / np.sqrt(self._features.variances[0])).astype(np.float32)
        pixels = self._pixels(levels)
        self._patterns = Components.fit(
            pixels, min(PIXEL_COMPONENTS, pixels.shape[1] // 4, len(pixels) // 20)
        )
        self._least_grain = 0.15 * float(np.median(self._patterns.split(pixels)[1])) + 1e-3

    def place(self, samples: Samples) -> Placed:
        levels = samples.levels()
        coordinates = self._features.split(self._vectors(samples, levels))[0] * self._weights
        pixels = self._pixels(levels)
        grain = np.log(self._patterns.split(pixels)[1] + self._least_grain)
        faintness = -np.log(pixels.std(axis=1) + 0.005)
        return Placed(coordinates, grain, faintness, np.ptp(pixels, axis=1) < BLANK_RANGE)

    @staticmethod
    def _vectors(samples: Samples, levels: Array) -> Array:
        return samples.points.numbers() if samples.describes_images else describe(levels)

    @staticmethod
    def _pixels(levels: Array) -> Array:
        size = (min(side, MOST_PIXELS_A_SIDE) for side in levels.shape[1:3])
        return resample(grey(levels), *size).reshape(len(levels), -1)


class TableSpace:
    """The prepared columns, with the weight given back that a few wild values took from them."""

    def __init__(self, sample: Samples) -> None:
        rows = sample.points.numbers().astype(float)
        low, lower, self._centre, upper, high = np.quantile(rows, [0.025, 0.2, 0.5, 0.8, 0.975], axis=0)
        tamed = np.clip(rows, low, high).std(axis=0)
        # In a flag or a sparse count, the rare values are the signal, and preparation has weighed them.
        varied = (upper > lower) & ((np.diff(np.sort(rows, axis=0), axis=0) > 0).sum(axis=0) > 1)
        otherwise = 1.0 if sample.features.kind == "table" else rows.std(axis=0)
        spreads = np.where(varied, tamed, otherwise)
        self._weights = 1 / np.where(spreads > 0, spreads, 1)
        self._reduction: Components | None = None
        if rows.shape[1] > TABLE_COMPONENTS:
            count = min(TABLE_COMPONENTS, len(rows) // 2)
            self._reduction = Components.fit(np.clip(self._scaled(sample), -10, 10), count)

    def place(self, samples: Samples) -> Placed:
        coordinates = self._scaled(samples)
        if self._reduction is not None:
            coordinates = np.column_stack(self._reduction.split(coordinates))
        nothing = np.zeros(len(samples))
        return Placed(coordinates, nothing, nothing, nothing > 0)

    def _scaled(self, samples: Samples) -> Array:
        scaled = (samples.points.numbers() - self._centre) * self._weights
        return np.asarray(np.clip(scaled, -FARTHEST, FARTHEST), np.float32)
