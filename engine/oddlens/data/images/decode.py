"""One image file as the picture that a viewer shows."""

from __future__ import annotations

import re
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from typing import IO

import numpy as np
from PIL import Image, ImageCms, ImageFile, ImageOps, UnidentifiedImageError

from oddlens.arrays import Array
from oddlens.data.limits import MOST_PIXELS

_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
_GREY_MODES = ("1", "L", "LA", "La")
_SIGNATURE = re.compile(rb"\xff\xd8\xff|\x89PNG|BM|GIF8|P[1-6f]\s|II[*+]\0|MM\0[*+]|RIFF....WEBP", re.DOTALL)
_ORIENTATION = 0x0112
_PHOTOMETRIC, _WHITE_IS_ZERO = 262, 0
_DIM = 64
"""16-bit colours that stay below this in their high byte need their low byte too."""

# Sizes are checked here, and damaged metadata does not concern the pixels.
warnings.filterwarnings("ignore", module=r"PIL\.")


class Unreadable(Exception):
    """Says why in a few words."""


class NotAnImage(Unreadable):
    def __init__(self) -> None:
        super().__init__("empty, damaged or in a format that is not read")


@dataclass(frozen=True, eq=False, slots=True)
class Decoded:
    pixels: Array
    """(height, width) or (height, width, 3): uint8, or float32 where eight bits are too few."""
    unbounded: bool = False
    """Floats and 32-bit integers have no natural white. Everything else runs from 0 to 255."""


def starts_as_image(head: bytes) -> bool:
    return _SIGNATURE.match(head) is not None


def decode(file: IO[bytes], scale_for: Callable[[int, int], float]) -> Decoded:
    """The first frame, upright and on white, reduced by the factor that `scale_for` gives its size."""
    try:
        image = Image.open(file, formats=_FORMATS)
        if image.width * image.height > MOST_PIXELS:
            raise Image.DecompressionBombError
        return _decode(image, file, min(1.0, scale_for(*image.size)))
    except UnidentifiedImageError:
        raise NotAnImage from None
    except Image.DecompressionBombError:
        raise Unreadable(f"more than {MOST_PIXELS // 10**6} megapixels") from None
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise Unreadable(getattr(error, "strerror", None) or str(error) or "damaged") from error


def are_grey(stack: Array) -> Array:
    """Which of the colour images in `stack` have three equal channels."""
    grey = np.ones(len(stack), bool)
    for step in (8, 1):  # A few pixels settle most colour images.
        if grey.any():
            red, green, blue = stack[:, ::step, ::step].transpose(3, 0, 1, 2)
            grey = np.asarray(((red == green) & (red == blue)).all(axis=(1, 2)))
    return grey


def _decode(opened: ImageFile.ImageFile, file: IO[bytes], scale: float) -> Decoded:
    size = max(1, round(opened.width * scale)), max(1, round(opened.height * scale))
    landscape = opened.width > opened.height
    if scale < 1:
        opened.draft(None, size)
    stored = _stored_mode(opened)
    sixteen_bits = opened.mode.startswith("I;16") or (opened.mode == "I" and opened.format in ("PNG", "PPM"))
    unbounded = opened.mode in ("I", "F") and not sixteen_bits
    _scale_transparent_colour(opened, stored)
    image = _upright(opened)
    if (image.width > image.height) != landscape:
        size = size[::-1]

    def reduced(image: Image.Image) -> Image.Image:
        return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5) if scale < 1 else image

    if sixteen_bits or unbounded:
        deep = _sixteen_bit_grey(image, stored) if sixteen_bits else _finite(image)
        return Decoded(np.asarray(reduced(Image.fromarray(deep))), unbounded)
    profile = image.info.get("icc_profile")
    image = _on_white(image)
    if re.fullmatch(r"RGB[AXa]?;16[BLN]", stored) and np.max(image.getextrema()) < _DIM:
        planes = (
            Image.fromarray((np.asarray(high, np.float32) * 256 + np.asarray(low)) / 257)
            for high, low in zip(image.split(), _low_bytes(file, stored).split(), strict=False)
        )
        pixels = np.dstack([np.asarray(reduced(plane)) for plane in planes])
    else:
        pixels = np.asarray(_for_screen(reduced(image), profile))
    return Decoded(pixels[..., 0] if pixels.ndim == 3 and are_grey(pixels[None])[0] else pixels)


def _stored_mode(image: ImageFile.ImageFile) -> str:
    """Pillow's name for how the file packs its pixels."""
    arguments = image.tile[0].args if image.tile else ""
    return str(arguments[0] if isinstance(arguments, tuple) and arguments else arguments)


def _upright(image: Image.Image) -> Image.Image:
    image.load()
    if (image.format != "PNG" or image.info) and image.getexif().get(_ORIENTATION, 1) != 1:
        return ImageOps.exif_transpose(image)
    return image


def _low_bytes(file: IO[bytes], stored: str) -> Image.Image:
    """Pillow keeps the high byte of 16-bit colours. Told the opposite byte order, it keeps the low one."""
    big_endian = stored[-1] == "B" or (stored[-1] == "N" and sys.byteorder == "big")
    swapped = stored[:-1].replace("a", "A") + ("L" if big_endian else "B")
    image = Image.open(file, formats=_FORMATS)
    image.tile = [
        tile._replace(args=(swapped, *tile.args[1:]) if isinstance(tile.args, tuple) else swapped)
        for tile in image.tile
    ]
    return _upright(image)


def _scale_transparent_colour(image: Image.Image, stored: str) -> None:
    """Pillow brings a PNG's pixels to eight bits, but not the colour that stands for transparency."""
    if image.format != "PNG" or (colour := image.info.get("transparency")) is None:
        return
    if stored == "RGB;16B":
        image.info["transparency"] = tuple(channel >> 8 for channel in colour)
    elif (bits := re.fullmatch(r"L;([24])", stored)) and colour < 2 ** int(bits[1]):
        image.info["transparency"] = colour * 255 // (2 ** int(bits[1]) - 1)


def _sixteen_bit_grey(image: Image.Image, stored: str) -> Array:
    pixels, white = np.array(image, np.float32), 4095 if stored == "I;12" else 65535
    if getattr(image, "tag_v2", {}).get(_PHOTOMETRIC) == _WHITE_IS_ZERO:
        np.subtract(white, pixels, out=pixels)
    if (clear := image.info.get("transparency")) is not None:
        pixels[pixels == clear] = white
    pixels /= white / 255
    return pixels


def _finite(image: Image.Image) -> Array:
    pixels = np.array(image, np.float32)
    if not (finite := np.isfinite(pixels)).all():
        pixels[~finite] = pixels[finite].min(initial=0)
    return pixels


def _on_white(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    mode = "L" if image.mode in _GREY_MODES else "CMYK" if image.mode == "CMYK" else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _for_screen(image: Image.Image, profile: object) -> Image.Image:
    if image.mode != "L" and isinstance(profile, bytes) and (transform := _to_srgb(profile, image.mode)):
        return transform.apply(image)
    return image.convert("RGB") if image.mode == "CMYK" else image


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB itself, and for a damaged or unfitting profile, which viewers ignore too."""
    try:
        embedded = ImageCms.ImageCmsProfile(BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(embedded):
            return None
        return ImageCms.buildTransform(embedded, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None
