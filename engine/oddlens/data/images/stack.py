"""From images of any size and depth to one array, with thumbnails where it is a reduced copy."""

from __future__ import annotations

import math
from collections import Counter
from pathlib import Path

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.data.images.kept import WORKING_SIZE, Kept, Shelf, resized, stretched
from oddlens.data.limits import require_memory
from oddlens.data.thumbnails import Thumbnails, between, compress, decompress, to_bytes
from oddlens.data.wording import counted, dimensions
from oddlens.jobs import Job

COMMON_SHARE = 0.75
"""With this share of the images in one small size, or in 8 bits, the others are made to match."""
_IMAGES_PER_STEP = 512


def stack(images: list[Kept], source: Path, job: Job, notices: list[str]) -> tuple[Array, Thumbnails | None]:
    """Empties `images` as it goes, so that nothing is held twice."""
    count, common = len(images), _common_size(images, notices)
    size = common or WORKING_SIZE
    shape = (*size, 3) if any(image.pixels.ndim == 3 for image in images) else size
    deeper = sum(image.levels is not None for image in images)
    deep = deeper > (1 - COMMON_SHARE) * count
    if deeper and not deep:
        notices.append(f"Compared at the usual 8 bits, though they have more: {counted(deeper, 'image')}.")
    growth = count * math.prod(shape) * (4 if deep else 1) - sum(image.pixels.nbytes for image in images)
    require_memory(growth, str(source))
    values = np.empty((count, *shape), np.float32 if deep else np.uint8)
    black, white = _unbounded_range(images)

    def on_common_scale(image: Kept, pixels: Array) -> Array:
        return (pixels.astype(float) - black) * (255 / (white - black)) if image.unbounded else pixels

    levels = None
    if deeper and not common:
        levels = np.array([on_common_scale(i, np.array(i.levels or (0, 255))) for i in images], float)
        levels = (levels - levels.min()) * (255 / (np.ptp(levels) or 1))
    offsets = np.zeros(count + 1, np.int64)
    if not common:
        with job.part(0.5) as step:
            _add_thumbnails(images, step)
        offsets[1:] = np.cumsum([len(i.thumbnail) for i in images if i.thumbnail is not None])
    blob = np.empty(offsets[-1], np.uint8)

    for at in reversed(range(count)):
        image = images.pop()
        pixels = image.pixels
        if image.thumbnail is not None and not common:
            blob[offsets[at] : offsets[at + 1]] = image.thumbnail
        elif image.thumbnail is not None and size != WORKING_SIZE:
            pixels = decompress(image.thumbnail)
            pixels = between(pixels, np.array(image.levels)).astype(np.float32) if image.levels else pixels
        pixels = on_common_scale(image, resized(pixels, size))
        pixels = pixels if deep or image.levels is None else to_bytes(pixels)
        values[at] = pixels[..., None] if pixels.ndim < len(shape) else pixels
        if at % _IMAGES_PER_STEP == 0:
            job.advance_to(1 - at / count / 2)
    return values, None if common else Thumbnails(blob, offsets, levels)


def _common_size(images: list[Kept], notices: list[str]) -> tuple[int, ...] | None:
    sizes = Counter(image.pixels.shape[:2] for image in images if image.thumbnail is None)
    size, uses = sizes.most_common(1)[0] if sizes else (WORKING_SIZE, 0)
    if uses < COMMON_SHARE * len(images):
        working = dimensions(WORKING_SIZE)
        notices.append(
            f"The images are large or differ in size. Without the photo model, {working} pixels are compared."
        )
        return None
    if others := len(images) - uses:
        notices.append(f"Resized to the usual {dimensions(size)} pixels: {counted(others, 'image')}.")
    return size


def _add_thumbnails(images: list[Kept], job: Job) -> None:
    shelf = Shelf()

    def add(span: slice) -> None:
        for at, image in enumerate(images[span], span.start):
            if image.thumbnail is None:
                images[at] = image._replace(
                    pixels=shelf.put(resized(image.pixels, WORKING_SIZE)),
                    thumbnail=shelf.put(compress(stretched(image.pixels), lossless=True)),
                )

    job.map(add, spans(len(images), _IMAGES_PER_STEP))


def _unbounded_range(images: list[Kept]) -> tuple[float, float]:
    """Black and white of the float and 32-bit images: 0 and 1, widened to hold them all."""
    levels = [0.0, 1.0, *(level for image in images if image.unbounded for level in image.levels or ())]
    return min(levels), max(levels)
