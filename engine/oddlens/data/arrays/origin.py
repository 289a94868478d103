"""How a data set's arrays were stored, so that an export can store them alike."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from oddlens.data.arrays import idx
from oddlens.data.stored import Stored, reading


@dataclass(frozen=True)
class Container:
    path: Path
    format: str
    """One of "npz", "npy", "hdf5" and "idx"."""
    compressed: bool
    version: tuple[int, int]
    """The file's size and time of change when it was read."""

    @classmethod
    def of(cls, path: Path) -> Container:
        with reading(path), path.open("rb") as file:
            head, status = file.read(10), path.stat()
        if head.startswith(b"PK"):
            format, compressed = "npz", any(head[8:])  # The first member's method.
        elif (compressed := head.startswith(idx.GZIP_SIGNATURE)) or idx.is_header(head):
            format = "idx"
        else:
            format = "npy" if head.startswith(b"\x93NUMPY") else "hdf5"
        return cls(path, format, compressed, (status.st_size, status.st_mtime_ns))


@dataclass(frozen=True)
class ArrayOrigin:
    container: Container
    name: str
    role: str
    """One of "samples", "labels" and "truth"."""
    shape: tuple[int, ...]
    dtype: str
    first: int
    """The number of its first sample in the data set."""

    @classmethod
    def of(cls, array: Stored, role: str, first: int) -> ArrayOrigin:
        return cls(Container.of(array.file), array.name, role, array.shape, array.dtype.str, first)

    @property
    def samples(self) -> slice:
        return slice(self.first, self.first + self.shape[0])


@dataclass(frozen=True)
class Origin:
    arrays: tuple[ArrayOrigin, ...]
    planar: bool = False
    """Whether flat rows held colour images one channel after the other."""
