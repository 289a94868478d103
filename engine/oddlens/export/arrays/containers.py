"""Writing named arrays as NumPy, IDX and HDF5 files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
from isal import igzip
from numpy.lib import format as npy_format

from oddlens.arrays import Array
from oddlens.data.arrays import idx
from oddlens.data.arrays.hdf5 import checked_datasets, open_hdf5
from oddlens.data.arrays.hdf5_heaps import check_heaps
from oddlens.data.arrays.hdf5_writing import create_hdf5
from oddlens.data.arrays.origin import Container
from oddlens.data.stored import reading, row_spans
from oddlens.jobs import Job

Named = Iterable[tuple[str, Array, Job]]
"""Arrays that are made one at a time, each with the job for writing it."""


def write_container(container: Container, arrays: Named, path: Path, has_source: bool) -> None:
    if container.format == "hdf5":
        _write_hdf5(arrays, path, container.path if has_source else None)
    elif container.format == "npz":
        with ZipFile(
            path, "x", ZIP_DEFLATED if container.compressed else ZIP_STORED, compresslevel=1
        ) as archive:
            for name, array, job in arrays:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    _write_npy(member, array, job)
    else:
        with igzip.open(path, "xb") if container.compressed else path.open("xb") as file:  # type: ignore[no-untyped-call]
            for _, array, job in arrays:
                (_write_npy if container.format == "npy" else _write_idx)(cast(IO[bytes], file), array, job)


def _blocks(array: Array, job: Job) -> Iterator[slice]:
    for span in row_spans(array.shape, array.itemsize):
        yield span
        job.advance_to(span.stop / len(array))


def _write_npy(file: IO[bytes], array: Array, job: Job) -> None:
    if array.ndim == 0 or array.dtype.names:
        npy_format.write_array(file, array, allow_pickle=False)
        return
    header = npy_format.header_data_from_array_1_0(array) | {"fortran_order": False}
    npy_format.write_array_header_1_0(file, header)
    for span in _blocks(array, job):
        file.write(array[span].tobytes())


def _write_idx(file: IO[bytes], array: Array, job: Job) -> None:
    dtype = array.dtype.newbyteorder(">")
    code = next(code for code, name in idx.TYPES.items() if np.dtype(name) == dtype)
    file.write(bytes([0, 0, code, array.ndim]) + np.array(array.shape, ">u4").tobytes())
    for span in _blocks(array, job):
        file.write(array[span].astype(dtype).tobytes())


def _write_hdf5(arrays: Named, path: Path, source_path: Path | None) -> None:
    import h5py

    with ExitStack() as stack:
        source: Any = {}
        if source_path:
            source = stack.enter_context(h5py.File(source_path, "r", locking=False))
            with reading(source_path):
                check_heaps(source, source_path)
        path.touch(exist_ok=False)
        with create_hdf5(path) as file:
            for name, array, job in arrays:
                _write_dataset(file, name, array, source.get(name), job)
            if source_path:
                _copy_attributes(source, file)
                file.visititems(lambda name, item: _copy_attributes(source[name], item))


def _write_dataset(file: Any, name: str, array: Array, original: Any, job: Job) -> None:
    import h5py

    dtype = array.dtype
    if dtype.kind == "O":
        dtype = h5py.string_dtype() if original is None else original.dtype
    if not (array.ndim and array.size):
        file.create_dataset(name, data=array, dtype=dtype)
        return
    packing = {}
    if original is not None and original.compression in ("gzip", "lzf"):
        chunks = tuple(map(min, original.chunks, array.shape))
        packing = {key: getattr(original, key) for key in ("compression", "compression_opts", "shuffle")}
        packing["chunks"] = chunks if len(chunks) == array.ndim else True
    dataset = file.create_dataset(name, array.shape, dtype, **packing)
    for span in _blocks(array, job):
        dataset[span] = array[span]


def _copy_attributes(source: Any, target: Any) -> None:
    import h5py

    for key in source.attrs:
        dtype = source.attrs.get_id(key).dtype
        # A reference would point to nowhere in the new file.
        if not (dtype.hasobject and h5py.check_string_dtype(dtype) is None):
            target.attrs.create(key, source.attrs[key], dtype=dtype)


def read_whole(container: Container, name: str) -> Array:
    """For arrays without rows, which the readers cannot stream."""
    if container.format == "npz":
        with np.load(container.path) as archive:
            return np.asarray(archive[name])
    with open_hdf5(container.path) as file:
        dataset = checked_datasets(file, container.path)[name]
        if dataset.dtype.hasobject:
            check_heaps(file, container.path)
        return np.asarray(dataset[()] if dataset.shape is not None else [], dataset.dtype)
