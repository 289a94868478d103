"""One image file as the picture that a viewer shows."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from oddlens.arrays import Array
from oddlens.data.limits import MOST_PIXELS

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
_GREY_MODES = ("1", "L", "LA", "La")
_ORIENTATION = 0x0112

# Sizes are checked here, and damaged metadata does not concern the pixels.
warnings.filterwarnings("ignore", module=r"PIL\.")


class Unreadable(Exception):
    """Says why in a few words."""


class NotAnImage(Unreadable):
    pass


@dataclass(frozen=True, eq=False)
class Decoded:
    pixels: Array
    """(height, width) or (height, width, 3): uint8, or float32 for greys of more than eight bits."""
    reduced: bool
    unbounded: bool
    """Floats and 32-bit integers have no natural white. Everything else runs from 0 to 255."""


def decode(file: Path | IO[bytes], scale_for: Callable[[int, int], float]) -> Decoded:
    """The first frame, upright and on white, reduced by the factor that `scale_for` gives its size."""
    try:
        with Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            return _decode(image, min(1.0, scale_for(*image.size)))
    except UnidentifiedImageError:
        raise NotAnImage("empty, damaged or in a format that is not read") from None
    except Image.DecompressionBombError:
        raise Unreadable(f"more than {MOST_PIXELS // 10**6} megapixels") from None
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise Unreadable(getattr(error, "strerror", None) or str(error) or "damaged") from error


def _decode(image: Image.Image, scale: float) -> Decoded:
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    landscape = image.width > image.height
    if scale < 1:
        image.draft(None, size)
    sixteen_bits = image.mode.startswith("I;16") or (image.mode == "I" and image.format in ("PNG", "PPM"))
    unbounded = image.mode in ("I", "F") and not sixteen_bits
    _scale_transparent_colour(image)
    image.load()
    if (image.format != "PNG" or image.info) and image.getexif().get(_ORIENTATION, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if (image.width > image.height) != landscape:
        size = size[::-1]
    image = _deep_grey(image, sixteen_bits) if sixteen_bits or unbounded else _on_white(image)
    if scale < 1:
        image = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5)
    pixels = np.asarray(image)
    if (
        pixels.ndim == 3
        and (pixels[..., 0] == pixels[..., 1]).all()
        and (pixels[..., 0] == pixels[..., 2]).all()
    ):
        pixels = pixels[..., 0].copy()
    return Decoded(pixels, scale < 1, unbounded)


def _scale_transparent_colour(image: Image.Image) -> None:
    """Pillow brings a PNG's pixels to eight bits, but not the colour that stands for transparency."""
    if image.format != "PNG" or (colour := image.info.get("transparency")) is None:
        return
    stored = str(image.tile[0].args)  # type: ignore[attr-defined]
    if stored == "RGB;16B":
        image.info["transparency"] = tuple(channel >> 8 for channel in colour)
    elif (bits := re.fullmatch(r"L;([24])", stored)) and colour < 2 ** int(bits[1]):
        image.info["transparency"] = colour * 255 // (2 ** int(bits[1]) - 1)


def _deep_grey(image: Image.Image, sixteen_bits: bool) -> Image.Image:
    pixels = np.array(image, np.float32)
    if sixteen_bits:
        if (clear := image.info.get("transparency")) is not None:
            pixels[pixels == clear] = 65535
        pixels /= 257
    elif not (finite := np.isfinite(pixels)).all():
        pixels[~finite] = pixels[finite].min(initial=0)
    return Image.fromarray(pixels)


def _on_white(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert(
            "RGB"
        )
    mode = "L" if image.mode in _GREY_MODES else "RGB"
    return image if image.mode == mode else image.convert(mode)
