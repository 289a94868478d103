"""HDF5 files, opened so that they can neither read other files nor exhaust memory."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from oddlens.arrays import Array, spans
from oddlens.data.arrays.hdf5_heaps import check_heaps
from oddlens.data.limits import MOST_ARRAYS, MOST_COMPRESSION
from oddlens.data.stored import BLOCK_BYTES, Stored, reading, require_size, row_spans
from oddlens.errors import InputError

SESSION_MARK = "oddlens_session_format"
"""The attribute of the root group that holds a session's format version."""


def is_hdf5(path: Path) -> bool:
    import h5py

    return bool(h5py.is_hdf5(path))


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    import h5py

    with reading(path), h5py.File(path, "r", locking=False) as file:
        yield file


def is_session(path: str | Path) -> bool:
    try:
        with open_hdf5(Path(path).expanduser()) as file:
            return SESSION_MARK in file.attrs
    except InputError:
        return False


def checked_datasets(file: Any, path: Path) -> dict[str, Any]:
    """Every dataset by its path, once the file has proved to be self-contained."""
    import h5py

    names: list[str] = []

    def collect(name: str) -> bool | None:
        names.append(name)
        return len(names) > MOST_ARRAYS or None

    file.visit_links(collect)
    if len(names) > MOST_ARRAYS:
        raise InputError(f"{path} holds more than {MOST_ARRAYS:,} arrays. Stack the samples into one.")
    # All links come first: following a soft link could pass through an external one.
    for name in names:
        if isinstance(file.get(name, getlink=True), h5py.ExternalLink):
            raise InputError(f"{path} is not read: {name!r} is an external link to another file.")
    datasets = {name: item for name in names if isinstance(item := file.get(name), h5py.Dataset)}
    for name, dataset in datasets.items():
        if dataset.external or dataset.is_virtual:
            kind = "is a virtual dataset" if dataset.is_virtual else "uses external storage"
            raise InputError(f"{path} is not read: {name!r} {kind}, which reads other files.")
        held = min(dataset.id.get_storage_size(), path.stat().st_size)
        require_size(path, dataset.shape or (), dataset.dtype, held * MOST_COMPRESSION + BLOCK_BYTES)
    return datasets


def list_arrays(path: Path) -> list[Stored]:
    with open_hdf5(path) as file:
        if SESSION_MARK in file.attrs:
            raise InputError(f"{path} is a saved session, not a data set.")
        return [
            Stored(path, name, dataset.shape or (), dataset.dtype, partial(_rows, path, name))
            for name, dataset in checked_datasets(file, path).items()
        ]


def _rows(path: Path, name: str) -> Iterator[Array]:
    with open_hdf5(path) as file:
        dataset = file[name]
        if dataset.dtype.hasobject:
            check_heaps(file, path)
        step = row_spans(dataset.shape, dataset.dtype.itemsize)[0].stop
        if dataset.chunks:
            # Whole chunks, so that none is unpacked twice.
            step = math.ceil(step / dataset.chunks[0]) * dataset.chunks[0]
        for span in spans(len(dataset), step):
            yield dataset[span]
