"""IDX, the format of MNIST and its relatives, plain or gzipped."""

from __future__ import annotations

import re
from functools import partial
from pathlib import Path
from typing import IO, cast

import numpy as np
from isal import igzip

from oddlens.data.limits import MOST_COMPRESSION
from oddlens.data.stored import Stored, reading, require_size, streamed_rows
from oddlens.errors import InputError

GZIP_SIGNATURE = b"\x1f\x8b"
TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
_FILE_NAME = re.compile(r"(?!\.)(.*(?:images|labels))[-._]idx\d[-._][a-z]+(?:\.gz)?", re.IGNORECASE)


def is_header(head: bytes) -> bool:
    return len(head) >= 4 and head[:2] == b"\0\0" and head[2] in TYPES and head[3] > 0


def files_in(folder: Path) -> dict[str, Path]:
    """By names such as "train-images". An unpacked file wins over its gzipped twin."""
    paths = sorted(folder.iterdir(), reverse=True)
    return {match[1].lower(): p for p in paths if (match := _FILE_NAME.fullmatch(p.name)) and p.is_file()}


def list_arrays(path: Path) -> list[Stored]:
    """The files of a folder, or one file with its partner of labels or images."""
    if path.is_dir():
        files = files_in(path)
    elif match := _FILE_NAME.fullmatch(path.name):
        name = match[1].lower()
        prefix = re.sub("(images|labels)$", "", name)
        pair = (prefix + "images", prefix + "labels")
        files = {key: file for key, file in files_in(path.parent).items() if key in pair} | {name: path}
    else:
        files = {"images": path}
    if not any(name.endswith("images") for name in files):
        raise InputError(f"{path} holds labels only. Put the file of images beside them.")
    return [_describe(file, name) for name, file in sorted(files.items())]


def _open(path: Path) -> IO[bytes]:
    with path.open("rb") as file:
        packed = file.read(2) == GZIP_SIGNATURE
    if not packed:
        return path.open("rb")
    return cast(IO[bytes], igzip.IGzipFile(path))  # type: ignore[no-untyped-call]


def _describe(path: Path, name: str) -> Stored:
    with reading(path), _open(path) as stream:
        if not is_header(head := stream.read(4)):
            raise InputError(f"{path} is not an IDX file. If it is an archive, unpack it first.")
        shape = tuple(np.frombuffer(stream.read(4 * head[3]), ">u4", head[3]).tolist())
        dtype = np.dtype(TYPES[head[2]])
        expansion = MOST_COMPRESSION if isinstance(stream, igzip.IGzipFile) else 1
        require_size(path, shape, dtype, path.stat().st_size * expansion)
        rows = partial(streamed_rows, partial(_open, path), stream.tell(), shape, dtype)
    return Stored(path, name, shape, dtype, rows)
