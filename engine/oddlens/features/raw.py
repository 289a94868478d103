"""The values as they are."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.data.limits import require_memory
from oddlens.data.stored import row_spans
from oddlens.features.categories import count_levels
from oddlens.features.packing import pack_two_valued
from oddlens.features.result import Features
from oddlens.features.table import extract_table, has_blanks
from oddlens.jobs import Job
from oddlens.neighbours.points import Points
from oddlens.settings import Settings

_EXACT_IN_FLOAT32 = 2**24


def extract_raw(dataset: Dataset, training: Array, settings: Settings, job: Job) -> Features:
    if dataset.is_images and (bits := pack_two_valued(dataset, job)) is not None:
        return Features("raw", bits)
    rows = dataset.values.reshape(len(dataset), -1)
    if not dataset.is_images and (count_levels(dataset, training) or has_blanks(rows, job)):
        return extract_table(dataset, training, settings, job)
    if rows.dtype.kind in "iu" and rows.dtype != np.uint8:
        low, high = dataset.value_range
        wide = np.float32 if max(-low, high) <= _EXACT_IN_FLOAT32 else np.float64
        rows = _copy(rows, np.dtype(np.uint8 if low >= 0 and high <= 255 else wide), job)
    return Features("raw", Points.of_numbers(rows))


def _copy(rows: Array, dtype: np.dtype[np.generic], job: Job) -> Array:
    require_memory(rows.size * dtype.itemsize, "The data set")
    copy = np.empty(rows.shape, dtype)
    job.map(lambda span: np.copyto(copy[span], rows[span], "unsafe"), row_spans(rows.shape, rows.itemsize))
    return copy
