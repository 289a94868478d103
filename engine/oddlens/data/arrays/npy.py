"""NumPy's .npy and .npz files, streamed so that no array is held twice."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tokenize import TokenError
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy_format

from oddlens.arrays import Array
from oddlens.data.archive import checked_members, open_member
from oddlens.data.limits import MOST_ARRAYS, MOST_COMPRESSION, require_memory
from oddlens.data.stored import Opener, Stored, require_size, row_spans, streamed_rows
from oddlens.errors import InputError

_PICKLED = (
    "holds pickled Python objects, which are not read because they can run code. "
    "Save it as numbers, or as text with .astype(str)."
)


def list_npy(path: Path) -> list[Stored]:
    return [_describe(path, "data", lambda: path.open("rb"), path.stat().st_size)]


def list_npz(path: Path) -> list[Stored]:
    most_bytes = path.stat().st_size * MOST_COMPRESSION
    with ZipFile(path) as archive:
        members = [m for m in checked_members(archive) if m.filename.endswith(".npy")]
        if not members:
            raise InputError(f"{path} is an archive without NumPy arrays.")
        if len(members) > MOST_ARRAYS:
            raise InputError(f"{path} holds more than {MOST_ARRAYS:,} arrays. Stack the samples into one.")
    return [
        _describe(path, m.filename[:-4], partial(open_member, path, m), min(m.file_size, most_bytes))
        for m in members
    ]


def _describe(path: Path, name: str, opener: Opener, most_bytes: int) -> Stored:
    with opener() as stream:
        old = npy_format.read_magic(stream) == (1, 0)
        read_header = npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0
        try:
            shape, by_columns, dtype = read_header(stream)
        except (TokenError, SyntaxError, TypeError, MemoryError) as error:
            raise ValueError("its header is garbled") from error
        start = stream.tell()
    if not dtype.hasobject:
        require_size(path, shape, dtype, most_bytes)

    def transposed_rows() -> Iterator[Array]:
        size = math.prod(shape)
        require_memory(2 * size * dtype.itemsize, str(path))
        flat, done = np.empty(size, dtype), 0
        for block in streamed_rows(opener, start, (size,), dtype):
            flat[done : done + len(block)] = block
            done += len(block)
        whole = flat.reshape(shape, order="F")
        yield from (whole[span] for span in row_spans(shape, dtype.itemsize))

    rows = transposed_rows if by_columns else partial(streamed_rows, opener, start, shape, dtype)
    return Stored(path, name, shape, dtype, rows, _PICKLED if dtype.hasobject else "")
