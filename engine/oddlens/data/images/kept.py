"""What stays in memory of each image file until the data set is put together."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image

from oddlens.arrays import Array
from oddlens.data.images.decode import Decoded, are_grey
from oddlens.data.thumbnails import compress, to_bytes

LARGEST_EXACT_SIDE = 64
WORKING_SIZE = (32, 32)
THUMBNAIL_SHORT_SIDE = 112
THUMBNAIL_LONGEST_SIDE = 336
LARGEST_UNREDUCED_SIDE = 128
"""Reducing such an image to a thumbnail would cost time and save little."""
_BLOCK_BYTES = 36 << 20
"""Above the 32 MiB up to which glibc may hold on to freed memory."""


class Kept(NamedTuple):
    pixels: Array
    """Exact for a small image, otherwise of the working size."""
    thumbnail: Array | None = None
    """None for a small image."""
    levels: tuple[float, float] | None = None
    """The darkest and the brightest value, for images of more than eight bits."""
    unbounded: bool = False

    @property
    def size(self) -> int:
        return self.pixels.nbytes + (0 if self.thumbnail is None else self.thumbnail.nbytes)


class Shelf:
    """Keeps images in large blocks, each of which returns to the system once its images are dropped.

    Small allocations would not, so the finished data set would double the memory in use.
    """

    def __init__(self) -> None:
        self._free: Array = np.empty(0, np.uint8)
        self._lock = threading.Lock()

    def keep(self, decoded: Decoded) -> Kept:
        pixels = decoded.pixels
        levels = None if pixels.dtype == np.uint8 else (float(pixels.min()), float(pixels.max()))
        if max(pixels.shape[:2]) <= LARGEST_EXACT_SIDE:
            return Kept(self.put(pixels), None, levels, decoded.unbounded)
        thumbnail = self.put(compress(stretched(pixels), lossless=False))
        return Kept(self.put(resized(pixels, WORKING_SIZE)), thumbnail, levels, decoded.unbounded)

    def keep_all(self, stack: Array) -> Iterable[Kept]:
        """For a stack of 8-bit images."""
        if stack.ndim == 4 and (grey := are_grey(stack)).any():
            return [self.keep(Decoded(p[..., 0] if g else p)) for p, g in zip(stack, grey, strict=True)]
        if max(stack.shape[1:3]) > LARGEST_EXACT_SIDE:
            return [self.keep(Decoded(pixels)) for pixels in stack]
        # Lazily: small lasting objects, made among a sheet's large buffers, would keep those from reuse.
        return map(Kept, self.put(stack))

    def put(self, array: Array) -> Array:
        aligned = -(-array.nbytes // 8) * 8
        with self._lock:
            if aligned > len(self._free):
                self._free = np.empty(max(aligned, _BLOCK_BYTES), np.uint8)
            place, self._free = self._free[: array.nbytes], self._free[aligned:]
        copy = place.view(array.dtype).reshape(array.shape)
        copy[...] = array
        return copy


def thumbnail_scale(*size: int) -> float:
    if max(size) <= LARGEST_UNREDUCED_SIDE:
        return 1.0
    return min(THUMBNAIL_SHORT_SIDE / min(size), THUMBNAIL_LONGEST_SIDE / max(size))


def stretched(pixels: Array) -> Array:
    """As bytes; deeper pixels are spread over the whole range."""
    if pixels.dtype == np.uint8:
        return pixels
    low = float(pixels.min())
    return to_bytes((pixels.astype(float) - low) * (255 / (float(pixels.max()) - low or 1)))


def resized(pixels: Array, size: tuple[int, ...]) -> Array:
    if pixels.shape[:2] == size:
        return pixels
    if pixels.ndim == 3 and pixels.dtype != np.uint8:
        return np.dstack([resized(pixels[..., channel], size) for channel in range(3)])
    return np.asarray(Image.fromarray(pixels).resize((size[1], size[0]), Image.Resampling.BILINEAR))
