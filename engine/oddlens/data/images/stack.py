"""From image files of any size and depth to one array, with thumbnails where it is a reduced copy."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from oddlens.arrays import Array, spans
from oddlens.data.images.decode import decode
from oddlens.data.limits import require_memory
from oddlens.data.thumbnails import Thumbnails, between, compress, decompress, to_bytes
from oddlens.data.wording import counted, dimensions
from oddlens.jobs import Job

LARGEST_EXACT_SIDE = 64
WORKING_SIZE = (32, 32)
THUMBNAIL_SHORT_SIDE = 112
THUMBNAIL_LONGEST_SIDE = 336
COMMON_SHARE = 0.75
"""With this share of the images in one small size, the others are resized to it."""


@dataclass(frozen=True, eq=False, slots=True)
class Kept:
    """All that stays in memory of one file."""

    pixels: Array
    """Exact for a small image, otherwise of the working size."""
    thumbnail: bytes | None
    """None for a small image."""
    levels: tuple[float, float] | None
    """The darkest and the brightest value, for greys of more than eight bits."""
    unbounded: bool

    @property
    def size(self) -> int:
        return self.pixels.nbytes + len(self.thumbnail or b"")


def keep(file: Path | IO[bytes]) -> Kept:
    decoded = decode(
        file, lambda *size: min(THUMBNAIL_SHORT_SIDE / min(size), THUMBNAIL_LONGEST_SIDE / max(size))
    )
    pixels = decoded.pixels
    levels = None if pixels.dtype == np.uint8 else (float(pixels.min()), float(pixels.max()))
    if max(pixels.shape[:2]) <= LARGEST_EXACT_SIDE:
        return Kept(pixels, None, levels, decoded.unbounded)
    thumbnail = compress(stretched(pixels), lossless=False)
    return Kept(_resized(pixels, WORKING_SIZE), thumbnail, levels, decoded.unbounded)


def stretched(pixels: Array) -> Array:
    """As bytes; deeper greys are spread over the whole range."""
    if pixels.dtype == np.uint8:
        return pixels
    low = float(pixels.min())
    return to_bytes((pixels.astype(float) - low) * (255 / (float(pixels.max()) - low or 1)))


def stack(images: list[Kept], source: Path, job: Job, notices: list[str]) -> tuple[Array, Thumbnails | None]:
    sizes = Counter(image.pixels.shape[:2] for image in images if image.thumbnail is None)
    size, uses = sizes.most_common(1)[0] if sizes else (WORKING_SIZE, 0)
    uniform = uses >= COMMON_SHARE * len(images)
    if not uniform:
        size = WORKING_SIZE
        notices.append(
            f"The images are large or differ in size, so they are compared at {dimensions(size)} pixels."
        )
    elif uses < len(images):
        notices.append(
            f"Resized to the usual {dimensions(size)} pixels: {counted(len(images) - uses, 'image')}."
        )
    shape = (*size, 3) if any(image.pixels.ndim == 3 for image in images) else size
    deep = any(image.levels for image in images)
    require_memory(len(images) * math.prod(shape) * (4 if deep else 1), str(source))
    values = np.empty((len(images), *shape), np.float32 if deep else np.uint8)
    black, white = _unbounded_range(images)

    def on_common_scale(image: Kept, pixels: Array) -> Array:
        return (pixels.astype(float) - black) * (255 / (white - black)) if image.unbounded else pixels

    def fill(span: slice) -> list[bytes]:
        for at, image in enumerate(images[span], span.start):
            pixels = image.pixels
            if image.thumbnail and size != WORKING_SIZE:
                pixels = decompress(image.thumbnail)
                pixels = (
                    between(pixels, np.array(image.levels)).astype(np.float32) if image.levels else pixels
                )
            pixels = on_common_scale(image, _resized(pixels, size))
            values[at] = pixels[..., None] if pixels.ndim < len(shape) else pixels
        return [
            i.thumbnail or compress(stretched(i.pixels), lossless=True) for i in images[span] if not uniform
        ]

    files = [file for batch in job.map(fill, spans(len(images), 256)) for file in batch]
    if uniform:
        return values, None
    levels = None
    if deep:
        levels = np.array(
            [on_common_scale(image, np.array(image.levels or (0, 255))) for image in images], float
        )
        levels = (levels - levels.min()) * (255 / (np.ptp(levels) or 1))
    return values, Thumbnails.of(files, levels)


def _unbounded_range(images: list[Kept]) -> tuple[float, float]:
    """Black and white of the float and 32-bit images: 0 and 1, widened to hold them all."""
    levels = [0.0, 1.0, *(level for image in images if image.unbounded for level in image.levels or ())]
    return min(levels), max(levels)


def _resized(pixels: Array, size: tuple[int, ...]) -> Array:
    if pixels.shape[:2] == size:
        return pixels
    return np.asarray(Image.fromarray(pixels).resize((size[1], size[0]), Image.Resampling.BILINEAR))
