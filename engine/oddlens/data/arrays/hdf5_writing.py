"""New HDF5 files. HDF5 must never see a write fail: it cannot close the file then, and crashes later."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import Any


@contextmanager
def create_hdf5(path: Path, **options: Any) -> Iterator[Any]:
    """Fill the empty file `path`. If a write fails, its `OSError` is raised once the file is closed."""
    import h5py

    with _Uncomplaining(path, "r+") as stream:
        try:
            with h5py.File(stream, "w", **options) as file:
                yield file
        finally:
            if stream.error is not None:
                raise stream.error


class _Uncomplaining(FileIO):
    """Keeps its first error, and writes nothing from then on."""

    error: OSError | None = None

    def write(self, content: Any, /) -> int:
        rest = whole = memoryview(content).cast("B")
        with self._keeping_error():
            while rest and self.error is None:
                rest = rest[super().write(rest) :]
        return len(whole)

    def truncate(self, size: int | None = None, /) -> int:
        with self._keeping_error():
            super().truncate(size)
        return size or 0

    @contextmanager
    def _keeping_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            # Its traceback would keep a view of memory that HDF5 is about to free.
            self.error = self.error or OSError(error.errno, error.strerror)
