"""Each image as 16×16 pixels of ink or background."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.data.pixels import grey, resample
from oddlens.errors import InputError
from oddlens.features.packing import pack, pack_two_valued
from oddlens.features.result import Features
from oddlens.jobs import Job
from oddlens.settings import Settings

SIDE = 16
_SURVEYED_PIXELS = 4_000_000
_INK_LEVEL = 0.45
"""Of an image's own contrast. Below a half, so that a thin stroke between two pixels survives."""
_LEAST_CONTRAST = 0.1
"""Of the data set's contrast. A flatter image is blank, and its noise is not ink."""


def extract_bits(dataset: Dataset, training: Array, settings: Settings, job: Job) -> Features:
    if not dataset.is_images:
        raise InputError(
            f"The bits features need images, but {dataset.name} holds rows of numbers. Use auto."
        )
    values = dataset.values
    if values.shape[1:] == (SIDE, SIDE) and (bits := pack_two_valued(dataset, job)) is not None:
        return Features("bits", bits)
    stride = -(-len(training) * values[0].size // _SURVEYED_PIXELS)
    background, ink = _background_and_ink(values[training[::stride]])

    def to_bits(block: Array) -> Array:
        inked = ((block.astype(np.float64) - background) / (ink - background or 1)).astype(np.float32)
        small = resample(grey(inked), SIDE, SIDE).reshape(len(block), -1)
        low, contrast = small.min(axis=1), np.ptp(small, axis=1)
        threshold = np.where(contrast < _LEAST_CONTRAST, 0.5, low + _INK_LEVEL * contrast)
        return np.asarray(small > threshold[:, None])

    return Features("bits", pack(values, SIDE * SIDE, to_bits, job), fitted=True)


def _background_and_ink(images: Array) -> tuple[float, float]:
    """The darkest and the brightest value; the one nearer to the images' borders is the background."""
    low, high = float(images.min()), float(images.max())
    border = (images[:, [0, -1]].mean(dtype=float) + images[:, :, [0, -1]].mean(dtype=float)) / 2
    return (low, high) if border - low <= high - border else (high, low)
