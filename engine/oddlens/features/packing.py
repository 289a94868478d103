"""Images as packed bits."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.data.stored import row_spans
from oddlens.jobs import Job
from oddlens.neighbours.points import Points


class _NotTwoValued(Exception):
    pass


def pack(values: Array, columns: int, to_bits: Callable[[Array], Array], job: Job) -> Points:
    """Apply `to_bits` to each block of `values`; it returns `columns` truth values per sample."""
    words = np.empty((len(values), -(-columns // 64)), np.uint64)

    def fill(span: slice) -> None:
        words[span] = Points.of_bits(to_bits(values[span]).reshape(-1, columns)).rows

    job.map(fill, row_spans(values.shape, values.itemsize))
    return Points(words, columns)


def pack_two_valued(dataset: Dataset, job: Job) -> Points | None:
    """The brighter pixels as ones, if the images have exactly two pixel values."""
    low, high = np.array(dataset.value_range, dataset.values.dtype)
    adjacent = dataset.values.dtype.kind != "f" and int(high) - int(low) == 1

    def to_bits(block: Array) -> Array:
        bits = np.equal(block, high)
        if not adjacent and np.count_nonzero(bits) + np.count_nonzero(block == low) != block.size:
            raise _NotTwoValued
        return np.asarray(bits)

    try:
        return pack(dataset.values, dataset.values[0].size, to_bits, job) if low < high else None
    except _NotTwoValued:
        return None
