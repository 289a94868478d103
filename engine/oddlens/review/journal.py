"""An append-only file of changes. Each record is its length, a checksum, a line of JSON and numbers."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from isal.isal_zlib import crc32

from oddlens.arrays import Array
from oddlens.review.decisions import UNDECIDED, Decisions
from oddlens.review.review import Change

_FRAME = struct.Struct("<II")
_NUMBER = np.dtype("<i4")


def start(path: Path, header: dict[str, Any], decisions: Decisions) -> None:
    """Replace the journal, in one step, with one that begins at `decisions`."""
    decided = np.flatnonzero(decisions.codes != UNDECIDED)
    first = Change(decided, decisions.codes[decided], decisions.added_classes)
    temporary = path.with_suffix(".new")
    temporary.write_bytes(b"".join(_record(first, header=header, count=len(decisions.codes))))
    temporary.replace(path)


def append(path: Path, change: Change) -> None:
    # Unlike "ab", this fails if the journal is gone, in place of making one without a beginning.
    with path.open("rb+") as file:
        file.seek(0, 2)
        file.writelines(_record(change))


def replay(path: Path) -> tuple[dict[str, Any], Decisions] | None:
    """The header, and the decisions as of the last whole record. None if there is no such record."""
    records = _records(path.read_bytes())
    if (first := next(records, None)) is None:
        return None
    codes, added = Decisions.none(first[0]["count"]).codes, ()
    for words, numbers in (first, *records):
        codes[numbers[0]], added = numbers[1], tuple(words["added"])
    return first[0]["header"], Decisions(codes, added)


def _record(change: Change, **words: Any) -> tuple[bytes | memoryview, ...]:
    """In parts, since joining those of a large change takes as long as writing them."""
    line = json.dumps({"added": change.added_classes, **words}, default=str).encode() + b"\n"
    samples, codes = (np.ascontiguousarray(each, _NUMBER).data for each in (change.samples, change.codes))
    checksum = crc32(codes, crc32(samples, crc32(line)))
    return _FRAME.pack(len(line) + samples.nbytes + codes.nbytes, checksum), line, samples, codes


def _records(content: bytes) -> Iterator[tuple[dict[str, Any], Array]]:
    at = 0
    while at + _FRAME.size <= len(content):
        length, checksum = _FRAME.unpack_from(content, at)
        at += _FRAME.size + length
        body = content[at - length : at]
        if not body or len(body) < length or crc32(body) != checksum:
            return
        words, _, numbers = body.partition(b"\n")
        yield json.loads(words), np.frombuffer(numbers, _NUMBER).reshape(2, -1)
