"""All distances from rows to a bounded set of points, a few rows at a time."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.compiled import kernel, summing_kernel
from oddlens.compiled.distances import distance
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

PAIRS_PER_CHUNK = 1 << 16
FEW_COLUMNS = 32


def each_run(function: Callable[[slice], Array], count: int, partners: int, job: Job) -> Array:
    """Join `function(span)` over runs of `count` rows, each of which meets `partners` points."""
    return np.concatenate(job.map(function, spans(count, PAIRS_PER_CHUNK // partners) or [slice(0, 0)]))


def each_table(function: Callable[[Array], Array], queries: Points, points: Points, job: Job) -> Array:
    """Join `function(distances)` over runs of queries, where `distances` is (queries, points)."""
    # Short rows cannot fill the processor's vectors, so there the vectors run across the points.
    is_narrow = not points.is_bits and points.columns <= FEW_COLUMNS
    columns = _padded(points.rows).T.copy() if is_narrow else None

    def apply(span: slice) -> Array:
        table = np.zeros((span.stop - span.start, len(points)))
        if columns is None:
            _fill(queries.rows[span], points.rows, table)
        else:
            _fill_by_column(_padded(queries.rows[span]), columns, table)
        return function(table)

    return each_run(apply, len(queries), len(points), job)


@kernel
def _fill(queries: Array, rows: Array, table: Array) -> None:
    for row in range(len(rows)):
        for query in range(len(queries)):
            table[query, row] = distance(queries, query, rows, row)


def _padded(rows: Array) -> Array:
    """With columns of zeros, up to a multiple of four."""
    padded = np.zeros((len(rows), rows.shape[1] + -rows.shape[1] % 4))
    padded[:, : rows.shape[1]] = rows
    return padded


@summing_kernel
def _fill_by_column(queries: Array, columns: Array, table: Array) -> None:
    for query in range(len(queries)):
        total, own = table[query], queries[query]
        for at in range(0, len(columns), 4):
            a, b, c, d = own[at], own[at + 1], own[at + 2], own[at + 3]
            w, x, y, z = columns[at], columns[at + 1], columns[at + 2], columns[at + 3]
            for row in range(len(total)):
                total[row] += (w[row] - a) ** 2 + (x[row] - b) ** 2 + (y[row] - c) ** 2 + (z[row] - d) ** 2
        for row in range(len(total)):
            total[row] = np.sqrt(total[row])
