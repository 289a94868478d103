"""HDF5 keeps text of varying length in global heaps, and loops for ever on some damage to them.

It does so under h5py's one lock, so no session could be saved afterwards either.
"""

from __future__ import annotations

import mmap
import struct
from pathlib import Path
from typing import Any

_SIGNATURE = b"GCOL\x01"
_WINDOW_BYTES = 1 << 23
_HEADER_BYTES = 16
"""Of a heap, and of each object in it. Both have their size at byte 8."""


def check_heaps(file: Any, path: Path) -> None:
    """Raise `ValueError` unless the objects of each heap follow one another to its end."""
    length = {2: "H", 4: "I"}.get(file.id.get_create_plist().get_sizes()[1], "Q")
    header = struct.Struct(f"<H6x{length}")
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        # In windows, so that other threads get their turn.
        for at in range(0, len(content) - _HEADER_BYTES, _WINDOW_BYTES):
            stop = min(at + _WINDOW_BYTES, len(content) - _HEADER_BYTES) + len(_SIGNATURE)
            while (at := content.find(_SIGNATURE, at, stop) + 1) > 0:
                _check_heap(content, at - 1, header)


def _check_heap(content: mmap.mmap, start: int, header: struct.Struct) -> None:
    at, end = start + _HEADER_BYTES, start + header.unpack_from(content, start)[1]
    # HDF5 refuses a heap that ends outside the file, and samples that spell the signature are no heap.
    while at + _HEADER_BYTES <= end <= len(content):
        index, size = header.unpack_from(content, at)
        # Object 0 is the free space, whose size includes its header.
        step = _HEADER_BYTES + (size + 7) // 8 * 8 if index else size
        if not 0 < step <= end - at:
            raise ValueError("its text is garbled")
        at += step
