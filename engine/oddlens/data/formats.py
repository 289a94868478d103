"""Choosing a reader by what a source holds, whatever its name."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from oddlens.data.arrays import hdf5, idx, npy
from oddlens.data.arrays.reader import read_arrays
from oddlens.data.dataset import Dataset
from oddlens.data.exported import Guide
from oddlens.data.images.label_tables import labels_images_beside_it
from oddlens.data.images.sources import image_zip
from oddlens.data.images.walk import is_named_as_image
from oddlens.data.options import ReadOptions
from oddlens.data.stored import Stored, reading
from oddlens.data.tables.files import is_table
from oddlens.errors import InputError
from oddlens.jobs import Job


def read(path: Path, options: ReadOptions, job: Job) -> Dataset:
    if guide := Guide.find(path):
        cleaned = _read(path / guide.data, guide.options(path, options), job)
        return replace(guide.restore_classes(cleaned), name=path.name)
    return _read(path, options, job)


def _read(path: Path, options: ReadOptions, job: Job) -> Dataset:
    kind = _kind(path, options, job)
    if options.test and _kind(options.test, options, job) != kind:
        raise InputError(
            f"{path} and its test set {options.test} must both be image folders, both tables or both arrays."
        )
    if kind != "table" and (options.roles or (options.sheet and kind == "arrays")):
        raise InputError(f"{path} is not a table, so --role and --sheet do not apply.")
    with job.part(1.0, "Reading") as step:
        if kind == "images":
            from oddlens.data.images.folder import read_images

            dataset = read_images(path, options, step)
        elif kind == "table":
            from oddlens.data.tables.reader import read_table

            dataset = read_table(path, options, step)
        else:
            dataset = read_arrays(path, options, step, list_arrays)
    return replace(dataset, source=path, test_source=options.test)


def _kind(path: Path, options: ReadOptions, job: Job) -> str:
    return "images" if _holds_image_files(path, options, job) else "table" if is_table(path) else "arrays"


def _holds_image_files(path: Path, options: ReadOptions, job: Job) -> bool:
    with reading(path):
        path.stat()
        if path.is_dir():
            return not idx.files_in(path)
    return image_zip(path) is not None or labels_images_beside_it(path, options, job)


def list_arrays(path: Path) -> list[Stored]:
    with reading(path):
        if path.is_dir():
            return idx.list_arrays(path)
        if not path.is_file() or not path.stat().st_size:
            raise InputError(f"{path} is empty.")
        with path.open("rb") as file:
            head = file.read(8)
        if head.startswith(b"PK"):
            return npy.list_npz(path)
        if head.startswith(b"\x93NUMPY"):
            return npy.list_npy(path)
        if head.startswith(idx.GZIP_SIGNATURE) or idx.is_header(head):
            return idx.list_arrays(path)
        if hdf5.is_hdf5(path):
            return hdf5.list_arrays(path)
    if is_named_as_image(path.name):
        raise InputError(f"{path} is a single image. Open the folder that holds all the images.")
    if head.startswith(b"\x80"):
        raise InputError(
            f"{path} holds pickled Python objects, which are not read because they can run code."
        )
    raise InputError(
        f"{path} is not in a format that Oddlens reads: CSV, a workbook, Parquet, JSON Lines, IDX, .npz, "
        ".npy, HDF5, or a folder or zip of images."
    )
