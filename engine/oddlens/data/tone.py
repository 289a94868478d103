"""Pixel values on a common scale."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array
from oddlens.data.pixels import resample

LONGEST_SIDE = 32


@dataclass(frozen=True)
class Tone:
    """The pixel values that count as 0 and 1. Turned so that a picture and its negative agree."""

    background: float
    ink: float

    @classmethod
    def of(cls, images: Array, low: float, high: float) -> Tone:
        surveyed = images[:: 1 + len(images) // 1000]
        return cls(high, low) if surveyed.mean(dtype=float) > (low + high) / 2 else cls(low, high)

    def levels(self, images: Array) -> Array:
        """float32 from 0 to 1, no larger than `LONGEST_SIDE`."""
        exact: type[np.floating] = np.float32 if images.dtype.itemsize <= 2 else np.float64
        scaled = (images.astype(exact) - self.background) / (self.ink - self.background or 1)
        height, width = (min(side, LONGEST_SIDE) for side in images.shape[1:3])
        return np.ascontiguousarray(resample(scaled.astype(np.float32, copy=False), height, width))
