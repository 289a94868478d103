"""Compressed small pictures, for images too large to keep whole."""

from __future__ import annotations

from dataclasses import dataclass
from io import BytesIO

import numpy as np

from oddlens.arrays import Array


@dataclass(frozen=True, eq=False)
class Thumbnails:
    blob: Array
    """uint8: JPEG and PNG files, one after the other."""
    offsets: Array
    """int64, (n + 1,)."""
    levels: Array | None = None
    """(n, 2): the greys that each file's 0 and 255 stand for, where images have more than eight bits."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def picture(self, sample: int) -> Array:
        """uint8, (height, width) or (height, width, 3)."""
        pixels = decompress(self.blob[self.offsets[sample] : self.offsets[sample + 1]])
        return pixels if self.levels is None else to_bytes(between(pixels, self.levels[sample]))


def compress(pixels: Array, lossless: bool) -> Array:
    from PIL import Image

    file = BytesIO()
    Image.fromarray(pixels).save(file, "PNG" if lossless else "JPEG", quality=88, compress_level=1)
    return np.frombuffer(file.getvalue(), np.uint8)


def decompress(file: Array) -> Array:
    from PIL import Image

    return np.array(Image.open(BytesIO(file.tobytes()), formats=("JPEG", "PNG")))


def between(pixels: Array, levels: Array) -> Array:
    """Map 0 and 255 to the two `levels`."""
    return np.asarray(levels[0] + pixels * ((levels[1] - levels[0]) / 255))


def to_bytes(pixels: Array) -> Array:
    return np.asarray(np.clip(np.rint(pixels), 0, 255), np.uint8)
