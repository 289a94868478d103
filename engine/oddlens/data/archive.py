"""Members of zip archives, unpacked by ISA-L, which is several times as fast as zlib."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, RawIOBase
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from isal import isal_zlib

_PACKED_BLOCK_BYTES = 1 << 17
_LOCAL_HEADER = struct.Struct("<26xHH")
"""Ends with the lengths of the name and the extra field, which lie between it and the data."""
_DIRECTORY_ENTRY = b"PK\x01\x02"


def checked_members(archive: ZipFile) -> list[ZipInfo]:
    """The directory has no checksum, and damage to it could hide a member, such as the labels."""
    for member in archive.infolist():
        archive.open(member).close()
        if _DIRECTORY_ENTRY in member.comment + member.extra:
            raise ValueError("its directory is garbled")
    return archive.infolist()


@contextmanager
def open_member(path: Path, member: ZipInfo) -> Iterator[IO[bytes]]:
    """A stream of its own, so that threads can read side by side. Its end verifies the checksum."""
    if member.compress_type != ZIP_DEFLATED:
        with ZipFile(path) as archive, archive.open(member) as stream:
            yield stream
        return
    with path.open("rb") as file:
        seek_content(file, member)
        yield BufferedReader(_Inflated(file, member.CRC))


def seek_content(archive: IO[bytes], member: ZipInfo) -> None:
    archive.seek(member.header_offset)
    archive.read(sum(_LOCAL_HEADER.unpack(archive.read(_LOCAL_HEADER.size))))


class _Inflated(RawIOBase):
    def __init__(self, packed: IO[bytes], checksum: int) -> None:
        self._packed, self._expected = packed, checksum
        self._inflater = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
        self._checksum = self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        content = b""
        while not content and not self._inflater.eof:
            packed = self._inflater.unconsumed_tail or self._packed.read(_PACKED_BLOCK_BYTES)
            content = self._inflater.decompress(packed, len(buffer))
            if not (packed or content or self._inflater.eof):
                raise EOFError("it ends early")
        self._checksum = isal_zlib.crc32(content, self._checksum)
        if self._inflater.eof and self._checksum != self._expected:
            raise ValueError("it fails its checksum")
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
