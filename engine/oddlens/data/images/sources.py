"""A folder and a zip archive behind one interface: files by their POSIX path."""

from __future__ import annotations

import bz2
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import IO
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from isal import isal_zlib

from oddlens.data.archive import seek_content
from oddlens.data.images.walk import Listing, is_clutter, is_named_as_image, walk
from oddlens.data.limits import MOST_IMAGE_COMPRESSION, UNPACKED_BYTES_ALWAYS_ALLOWED, require_memory
from oddlens.data.stored import reading
from oddlens.errors import InputError
from oddlens.jobs import Job

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DOCUMENT_MARKS = {"[Content_Types].xml", "mimetype"}
_READ_BINARY = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self._prefix = path, f"{path}{os.sep}"

    def listing(self, job: Job) -> Listing:
        with reading(self.path):
            return walk(self.path, job)

    def head(self, name: str, size: int) -> bytes:
        # A file object would double the system calls that a small file takes.
        descriptor = os.open(self._prefix + name, _READ_BINARY)
        try:
            return os.read(descriptor, size)
        finally:
            os.close(descriptor)

    def open(self, name: str) -> IO[bytes]:
        return (self.path / name).open("rb")

    def read(self, name: str) -> bytes:
        with open(self._prefix + name, "rb", buffering=0) as file:  # noqa: PTH123  A Path costs more.
            return file.readall()


class Zip:
    """Paths leave out a folder that wraps everything. Like a folder, it fails with `OSError`."""

    def __init__(self, path: Path) -> None:
        self.path, self._members, self._listing = path, dict[str, ZipInfo](), Listing()
        with ZipFile(path) as archive:
            members = archive.infolist()
        named = [(steps, m) for m in members if (steps := _steps(m)) and not any(map(is_clutter, steps))]
        tops = {steps[0] if len(steps) > 1 or _is_folder(member) else "" for steps, member in named}
        wrapped = len(tops) == 1 and "" not in tops
        for steps, member in named:
            name = "/".join(steps[wrapped:])
            if _is_folder(member):
                self._listing.folders.append(name + "/")
            elif self._members.setdefault(name, member) is member:
                self._listing.files.append(name)
            else:
                self._listing.skipped.append(f"{name} (a second file of that name)")
        self._unpacked_size = sum(member.file_size for member in members)
        # Workbooks and NumPy's files are zips too, and workbooks may hold pictures.
        arrays = path.suffix.lower() == ".npz" or any(name.endswith(".npy") for name in self._members)
        self.holds_images = _DOCUMENT_MARKS.isdisjoint(member.filename for member in members) and (
            not arrays or any(map(is_named_as_image, self._members))
        )

    def listing(self, job: Job) -> Listing:
        size = self.path.stat().st_size
        if self._unpacked_size > max(UNPACKED_BYTES_ALWAYS_ALLOWED, MOST_IMAGE_COMPRESSION * size):
            raise InputError(
                f"{self.path} is too large: it unpacks to {self._unpacked_size / 1e9:,.1f} GB, more than "
                f"{MOST_IMAGE_COMPRESSION} times its size. If you trust it, unpack it and open the folder."
            )
        return self._listing

    def head(self, name: str, size: int) -> bytes:
        if (member := self._members.get(name)) is None:
            raise OSError("not in the archive")
        if member.flag_bits & _ENCRYPTED:
            raise OSError("encrypted; unpack the archive with its password")
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED, ZIP_BZIP2):
            raise OSError("packed by a method that is not read; unpack the archive")
        if not (size := min(size, member.file_size)):
            return b""
        with self.path.open("rb", buffering=0) as file, _unpacking():
            seek_content(file, member)
            # No method makes content much longer, and bzip2 needs a whole block of up to 900 kB.
            content = file.read(
                min(member.compress_size, 2 * size + (member.compress_type == ZIP_BZIP2) * 10**6 + 999)
            )
            if member.compress_type == ZIP_DEFLATED:
                content = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS).decompress(content, size)
            elif member.compress_type == ZIP_BZIP2:
                content = bz2.BZ2Decompressor().decompress(content, size)
            if len(content) < size or (size == member.file_size and isal_zlib.crc32(content) != member.CRC):
                raise ValueError
        return content[:size]

    def open(self, name: str) -> IO[bytes]:
        return BytesIO(self.read(name))

    def read(self, name: str) -> bytes:
        size = self._members[name].file_size if name in self._members else 0
        if size > 10**8:
            require_memory(2 * size, f"{name} in {self.path}")
        return self.head(name, size)


Source = Folder | Zip


def source_at(path: Path) -> Source:
    """Where the images of `path` are. A table of labels has them beside it."""
    return Folder(path) if path.is_dir() else image_zip(path) or Folder(path.parent)


def image_zip(path: Path) -> Zip | None:
    with reading(path):
        if not path.is_file() or Folder(path.parent).head(path.name, 4) not in (b"PK\x03\x04", b"PK\x05\x06"):
            return None
        status = path.stat()
        archive = _remembered_zip(path, status.st_size, status.st_mtime_ns)
    return archive if archive.holds_images else None


@lru_cache(maxsize=2)
def _remembered_zip(path: Path, *version: int) -> Zip:
    """A directory of 100,000 members takes too long to read again for each picture."""
    return Zip(path)


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each method has errors of its own.
        raise OSError("damaged in the archive") from error


def _steps(member: ZipInfo) -> list[str]:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS and Linux write UTF-8 without saying so.
            name = name.encode("cp437").decode()
    return [step for step in name.replace("\\", "/").split("/") if step not in ("", ".", "..")]


def _is_folder(member: ZipInfo) -> bool:
    return member.filename.endswith(("/", "\\"))
