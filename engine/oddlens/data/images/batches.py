"""Decoding all files of a source on all cores."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from io import BytesIO
from itertools import chain

from isal.isal_zlib import crc32

from oddlens.arrays import spans
from oddlens.data.images import sheets
from oddlens.data.images.decode import NotAnImage, Unreadable, decode, starts_as_image
from oddlens.data.images.kept import LARGEST_UNREDUCED_SIDE, Kept, Shelf, thumbnail_scale
from oddlens.data.images.sources import Source
from oddlens.data.images.walk import is_named_as_image
from oddlens.data.limits import require_memory
from oddlens.jobs import Job

_HEAD_BYTES = 1 << 16
_LARGE_FILES_PER_BATCH = 32
_SMALL_FILES_PER_BATCH = 128
_FILES_SURVEYED = 8

Outcome = Kept | str | None
"""A file's pixels, or why it failed, or None if it is no image and does not claim to be."""


def decode_all(source: Source, files: Sequence[str], job: Job) -> tuple[list[Outcome], dict[str, int]]:
    """Also each image file's CRC-32, by which an export tells that it is still the same."""
    reader = _Reader(source, job)
    survey = files[:: max(1, len(files) // _FILES_SURVEYED)]
    known = dict(zip(survey, job.map(reader.one, survey, counted=False), strict=True))
    surveyed = [image for image in known.values() if isinstance(image, Kept)]
    require_memory(sum(image.size for image in surveyed) * len(files) // len(survey or [0]), str(source.path))
    small = sum(image.thumbnail is None for image in surveyed) > len(surveyed) / 2
    # Small files cost mostly Python, and threads that take turns at that beat threads that fight for it.
    turn = threading.Lock() if small else nullcontext()
    rest = [file for file in files if file not in known]
    most = _SMALL_FILES_PER_BATCH if small else max(1, min(_LARGE_FILES_PER_BATCH, len(rest) // 64))
    for outcomes in job.map(lambda span: reader.many(rest[span], turn), spans(len(rest), most)):
        known.update(outcomes)
    return [known[file] for file in files], reader.checksums


class _Reader:
    def __init__(self, source: Source, job: Job) -> None:
        self._source, self._job, self._shelf = source, job, Shelf()
        self.checksums: dict[str, int] = {}

    def one(self, file: str, head: bytes | None = None) -> Outcome:
        self._job.check()
        try:
            head = head or self._source.head(file, _HEAD_BYTES)
            if not starts_as_image(head):
                raise NotAnImage
            with BytesIO(head) if len(head) < _HEAD_BYTES else self._source.open(file) as stream:
                checksum = 0
                while block := stream.read(1 << 20):
                    checksum = crc32(block, checksum)
                self.checksums[file] = checksum
                stream.seek(0)
                return self._shelf.keep(decode(stream, thumbnail_scale))
        except OSError as error:
            return error.strerror or str(error)
        except Unreadable as error:
            return str(error) if is_named_as_image(file) or not isinstance(error, NotAnImage) else None

    def many(
        self, files: Sequence[str], turn: AbstractContextManager[object]
    ) -> Iterable[tuple[str, Outcome]]:
        outcomes: dict[str, Outcome] = {}
        alike: dict[sheets.Form, dict[str, bytes]] = defaultdict(dict)
        large, from_sheets = [], []
        with turn:
            for file in files:
                try:
                    head = self._source.head(file, _HEAD_BYTES)
                except OSError:
                    head = b""  # `one` tries again and tells why.
                if unpacked := sheets.unpack(head, LARGEST_UNREDUCED_SIDE):
                    alike[unpacked[0]][file] = unpacked[1]
                    whole = head if len(head) < _HEAD_BYTES else self._source.read(file)
                    self.checksums[file] = crc32(whole)
                elif len(head) < _HEAD_BYTES:
                    outcomes[file] = self.one(file, head)
                else:
                    large.append((file, head))
        outcomes.update((file, self.one(file, head)) for file, head in large)
        for form, rows in alike.items():
            try:
                images = self._shelf.keep_all(sheets.decode_sheet(form, list(rows.values())))
                from_sheets.append(zip(list(rows), images, strict=True))
            except Unreadable:
                outcomes.update((file, self.one(file)) for file in rows)
        return chain(outcomes.items(), *from_sheets)
