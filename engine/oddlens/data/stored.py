"""An array that is still in its file."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, cast
from zipfile import BadZipFile

import numpy as np
from isal import isal_zlib

from oddlens.arrays import Array, spans
from oddlens.data.limits import require_memory
from oddlens.data.wording import dimensions
from oddlens.errors import InputError
from oddlens.jobs import Job

BLOCK_BYTES = 1 << 20
_READ_ERRORS = cast(
    tuple[type[Exception], ...],
    (OSError, EOFError, ValueError, KeyError, RuntimeError, BadZipFile, zlib.error, isal_zlib.error),
)
Opener = Callable[[], AbstractContextManager[IO[bytes]]]


@dataclass(frozen=True, eq=False)
class Stored:
    file: Path
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    rows: Callable[[], Iterator[Array]]
    """Yields the whole array as consecutive blocks of rows."""
    refusal: str = ""
    """Why this array cannot be used, if so. The file's other arrays still can."""

    def __str__(self) -> str:
        return f"{self.name!r} in {self.file.name}"

    @property
    def count(self) -> int:
        return self.shape[0] if self.shape else 0

    @property
    def description(self) -> str:
        return f"{dimensions(self.shape)}, {'text' if self.dtype.kind in 'OSU' else self.dtype.name}"

    def check(self) -> None:
        if self.refusal:
            raise InputError(f"{self} {self.refusal}")

    def blocks(self, job: Job) -> Iterator[tuple[slice, Array]]:
        done = 0
        with reading(self.file):
            for block in self.rows():
                yield slice(done, done + len(block)), block
                done += len(block)
                job.advance_to(done / self.count)

    def read(self, job: Job) -> Array:
        self.check()
        require_memory(math.prod(self.shape) * self.dtype.itemsize, str(self))
        whole = np.empty(self.shape, self.dtype.newbyteorder("="))
        for span, block in self.blocks(job):
            whole[span] = block
        return whole


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn what libraries raise on a missing or damaged file into an `InputError`."""
    try:
        yield
    except InputError:
        raise
    except _READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or incomplete ({error})"
        raise InputError(f"Cannot read {path}: {cause}.") from error


def row_spans(shape: tuple[int, ...], itemsize: int) -> list[slice]:
    return spans(shape[0], BLOCK_BYTES // max(1, math.prod(shape[1:]) * itemsize))


def streamed_rows(
    opener: Opener, start: int, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> Iterator[Array]:
    """The rows that fill a stream from `start` to its end."""
    row_bytes = math.prod(shape[1:]) * dtype.itemsize
    with opener() as stream:
        stream.read(start)
        for span in row_spans(shape, dtype.itemsize):
            count = span.stop - span.start
            content = stream.read(count * row_bytes)
            if len(content) < count * row_bytes:
                raise EOFError("it ends before its last sample")
            yield np.frombuffer(content, dtype).reshape(count, *shape[1:])
        # Reaching the end is also what makes gzip verify its checksum.
        if stream.read(1):
            raise ValueError("it holds more data than its header declares")


def require_size(file: Path, shape: tuple[int, ...], dtype: np.dtype[Any], most_bytes: int) -> None:
    if min(shape, default=0) < 0 or math.prod(shape) * dtype.itemsize > most_bytes:
        raise InputError(
            f"{file} is damaged or incomplete: it declares a size of {dimensions(shape)}, more than it holds."
        )
