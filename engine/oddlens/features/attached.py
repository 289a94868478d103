"""Embeddings that were computed elsewhere."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from oddlens.arrays import Array
from oddlens.data.arrays import hdf5, npy
from oddlens.data.dataset import Dataset
from oddlens.data.limits import LARGEST_NUMBER
from oddlens.data.stored import Stored, reading
from oddlens.data.wording import listed
from oddlens.errors import InputError
from oddlens.features.result import Features
from oddlens.jobs import Job
from oddlens.neighbours.points import Points
from oddlens.settings import Settings

_LISTERS = {".npy": npy.list_npy, ".npz": npy.list_npz, ".h5": hdf5.list_arrays, ".hdf5": hdf5.list_arrays}
_PREFERRED_NAMES = ("embeddings", "features")


def extract_attached(dataset: Dataset, training: Array, settings: Settings, job: Job) -> Features:
    stored = _embeddings_in(Path(settings.embeddings), dataset)
    rows = stored.read(job).reshape(len(dataset), -1)
    extremes = np.abs(np.stack((rows.min(axis=1), rows.max(axis=1))).astype(float))
    if len(bad := np.flatnonzero(~(extremes <= LARGEST_NUMBER).all(axis=0))):
        raise InputError(
            f"{stored} has missing, infinite or huge values, first in row {bad[0]:,} (counting from 0)."
        )
    notice = f"Samples are compared by the embeddings in {stored.file.name}, matched to them by order."
    return Features("attached", Points.of_numbers(rows), (notice,))


def _embeddings_in(path: Path, dataset: Dataset) -> Stored:
    if (list_arrays := _LISTERS.get(path.suffix.lower())) is None:
        raise InputError(f"{path} is not read as embeddings. Save them as .npy, .npz or HDF5 (.h5).")
    with reading(path):
        path.stat()
        arrays = list_arrays(path)
    if len(arrays) == 1:
        arrays[0].check()
    fitting = [array for array in arrays if _fits(array, len(dataset))]
    fitting = [array for array in fitting if array.name.lower() in _PREFERRED_NAMES] or fitting
    if len(fitting) == 1:
        return fitting[0]
    held = listed([f"{array.name!r} ({array.description})" for array in fitting or arrays]) or "nothing"
    if fitting:
        raise InputError(f"{path} holds several arrays that fit: {held}. Name the right one 'embeddings'.")
    order = ", the training samples first and then the test samples" if dataset.test_count else ""
    raise InputError(
        f"{path} must hold one row of numbers for each of the {len(dataset):,} samples of {dataset.name}"
        f"{order}. It holds {held}."
    )


def _fits(array: Stored, count: int) -> bool:
    # Pooling layers leave axes of length 1, as in (n, 2048, 1, 1).
    is_rows = len(array.shape) > 1 and all(array.shape) and sum(size > 1 for size in array.shape[1:]) <= 1
    return is_rows and array.count == count and array.dtype.kind in "biuf"
