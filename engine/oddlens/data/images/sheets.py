"""Small PNG files decoded many at a time.

Opening a small file costs Pillow far more than decoding it. So the rows of files that share a header
are joined into one tall PNG, a sheet, which is decoded like any other file and then cut apart.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Sequence
from functools import lru_cache
from io import BytesIO
from typing import NamedTuple

from isal import isal_zlib

from oddlens.arrays import Array
from oddlens.data.images.decode import decode

_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_HEADER = struct.Struct(">IIBBBBB")
_HEADER_END = len(_START) + _HEADER.size + 4
_CHUNK = struct.Struct(">I4s")
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
_COLOUR_CHUNKS = (b"PLTE", b"tRNS", b"iCCP")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_TEXT_WITH_ORIENTATION = (b"exif", b"Raw profile type exif", b"XML:com.adobe.xmp")


class Form(NamedTuple):
    """What the files of one sheet have in common."""

    width: int
    height: int
    depth: int
    colour_type: int
    row_bytes: int
    colour_chunks: bytes = b""


def unpack(content: bytes, longest_side: int) -> tuple[Form, bytes] | None:
    """The form and the filtered rows of a whole, plain PNG. None for all other files."""
    if (form := _form(content[:_HEADER_END])) is None or max(form.width, form.height) > longest_side:
        return None
    at, packed, colours, size = _HEADER_END, b"", b"", form.height * form.row_bytes
    try:
        while (chunk := _CHUNK.unpack_from(content, at))[1] != b"IEND":
            length, kind = chunk
            if kind == b"IDAT":
                packed += content[at + 8 : at + 8 + length]
            elif kind in _COLOUR_CHUNKS:
                colours += content[at : at + 12 + length]
            elif kind in (b"eXIf", b"acTL") or (
                kind in _TEXT_CHUNKS and content.startswith(_TEXT_WITH_ORIENTATION, at + 8)
            ):
                return None
            at += 12 + length
        inflater = isal_zlib.decompressobj()
        rows = inflater.decompress(packed, size + 1)
    except (struct.error, isal_zlib.error):  # type: ignore[misc]
        return None
    if len(rows) != size or not inflater.eof:
        return None
    return form._replace(colour_chunks=colours) if colours else form, rows


def decode_sheet(form: Form, files: Sequence[bytes]) -> Array:
    """The stack of images whose rows `unpack` gave."""
    # A file's first row is filtered against a row of zeros, so each gets one above it.
    rows = bytes(form.row_bytes).join([b"", *files])
    header = _HEADER.pack(form.width, (form.height + 1) * len(files), form.depth, form.colour_type, 0, 0, 0)
    chunks = _chunk(b"IHDR", header), form.colour_chunks, _chunk(b"IDAT", zlib.compress(rows, 0))
    pixels = decode(BytesIO(b"".join([_START[:8], *chunks, _chunk(b"IEND", b"")])), lambda *_: 1).pixels
    return pixels.reshape(len(files), form.height + 1, *pixels.shape[1:])[:, 1:]


@lru_cache(maxsize=256)
def _form(head: bytes) -> Form | None:
    header = head[len(_START) : -4]
    if len(head) < _HEADER_END or head != _START[:8] + _chunk(b"IHDR", header):
        return None
    width, height, depth, colour_type, *methods = _HEADER.unpack(header)
    if any(methods) or depth > 8 or colour_type not in _CHANNELS or not width * height:
        return None
    return Form(width, height, depth, colour_type, 1 + (width * depth * _CHANNELS[colour_type] + 7) // 8)


def _chunk(kind: bytes, content: bytes) -> bytes:
    checksum = isal_zlib.crc32(content, isal_zlib.crc32(kind))
    return b"".join([_CHUNK.pack(len(content), kind), content, checksum.to_bytes(4)])
