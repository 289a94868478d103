"""Telling rows of pixels, such as MNIST as CSV, from rows of measurements."""

from __future__ import annotations

import math

import numpy as np

from oddlens.arrays import Array

_SMALLEST_SIDE = 8
_FEWEST_ROWS = 5


def image_shape(rows: Array) -> tuple[int, ...] | None:
    """(side, side), (side, side, 3) or (3, side, side) if the rows are plainly square images.

    Their values must lie on a scale of pixels, and each must resemble its neighbours both to the right
    and below. Spectra and time series lack the second: half a line on is closer than a whole line.
    """
    width = rows.shape[1]
    side, colour_side = math.isqrt(width), math.isqrt(width // 3)
    shapes = [(side, side), (colour_side, colour_side, 3), (3, colour_side, colour_side)]
    shapes = [shape for shape in shapes if math.prod(shape) == width and shape[1] >= _SMALLEST_SIDE]
    if not shapes or len(rows) < _FEWEST_ROWS:
        return None
    sample = rows[:: len(rows) // 500 + 1].astype(float)
    finite = np.isfinite(sample)
    if finite.mean() < 0.99:
        return None
    sample[~finite] = np.median(sample[finite])
    low, high = sample.min(), sample.max()
    if not ((low >= 0 and high <= 255) or (low >= -1 and high <= 1)):
        return None
    sample -= sample.mean(axis=0)
    return next((shape for shape in shapes if _is_smooth(_arranged(sample, shape))), None)


def as_images(rows: Array, shape: tuple[int, ...], notices: list[str]) -> Array:
    """`rows`, which may be changed, as a stack of images in the smallest type that holds them."""
    notices.append(f"The {rows.shape[1]:,} columns are taken as the pixels of {shape[1]}×{shape[1]} images.")
    if rows.dtype.kind == "f":
        if not (finite := np.isfinite(rows)).all():
            rows[~finite] = rows[finite].min()
            notices.append("Pixels without a value were set to black.")
        small = rows.astype(np.uint8) if rows.min() >= 0 and rows.max() <= 255 else None
        rows = (
            small
            if small is not None and np.array_equal(small, rows)
            else rows.astype(np.float32, copy=False)
        )
    return np.ascontiguousarray(_arranged(rows, shape))


def _arranged(rows: Array, shape: tuple[int, ...]) -> Array:
    images = rows.reshape(len(rows), *shape)
    return np.moveaxis(images, 1, 3) if shape[0] == 3 else images


def _is_smooth(images: Array) -> bool:
    half = images.shape[1] // 2
    right = _correlation(images[:, :, 1:], images[:, :, :-1])
    below = _correlation(images[:, 1:], images[:, :-1])
    far_right = _correlation(images[:, :, half:], images[:, :, :-half])
    far_below = _correlation(images[:, half:], images[:, :-half])
    return min(right, below) > 0.25 and min(right, below) > far_right + 0.1 and below > far_below + 0.1


def _correlation(one: Array, other: Array) -> float:
    return float((one * other).sum() / (np.sqrt((one**2).sum() * (other**2).sum()) or 1))
