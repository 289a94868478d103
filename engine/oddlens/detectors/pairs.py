"""All distances from rows to a bounded set of points, a few rows at a time."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.algebra import squared_norms
from oddlens.arrays import Array, spans
from oddlens.compiled import kernel, summing_kernel
from oddlens.compiled.distances import distance
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

PAIRS_PER_CHUNK = 1 << 16
FEW_COLUMNS = 32
CANCELLED = 1e-3
"""A squared distance below this share of its rows' squared norms has lost too many digits in a product."""


def each_run(function: Callable[[slice], Array], count: int, partners: int, job: Job) -> Array:
    """Join `function(span)` over runs of `count` rows, each of which meets `partners` points."""
    return np.concatenate(job.map(function, spans(count, PAIRS_PER_CHUNK // partners) or [slice(0, 0)]))


def each_table(function: Callable[[Array], Array], queries: Points, points: Points, job: Job) -> Array:
    """Join `function(distances)` over runs of queries, where `distances` is (queries, points)."""
    fill = _filler(points)

    def apply(span: slice) -> Array:
        table = np.zeros((span.stop - span.start, len(points)))
        fill(queries.rows[span], table)
        return function(table)

    return each_run(apply, len(queries), len(points), job)


def _filler(points: Points) -> Callable[[Array, Array], None]:
    """The quickest way to fill a table of zeros with queries' distances to these points."""
    if not points.is_bits and points.columns <= FEW_COLUMNS:
        # Short rows cannot fill the processor's vectors, so there the vectors run across the points.
        columns = _padded(points.rows).T.copy()
        return lambda queries, table: _fill_by_column(_padded(queries), columns, table)
    if points.rows.dtype.kind == "u":
        return lambda queries, table: _fill(queries, points.rows, table)
    centre = points.rows.mean(axis=0, dtype=float)
    centred = points.rows - centre
    norms = squared_norms(centred)

    def by_product(queries: Array, table: Array) -> None:
        moved = queries - centre
        np.matmul(moved, centred.T, out=table)
        _from_products(queries, points.rows, squared_norms(moved), norms, table)

    return by_product


@kernel
def _from_products(queries: Array, rows: Array, own: Array, norms: Array, table: Array) -> None:
    for query in range(len(queries)):
        for row in range(len(rows)):
            both = own[query] + norms[row]
            square = both - 2 * table[query, row]
            is_sound = square > CANCELLED * both
            table[query, row] = np.sqrt(square) if is_sound else distance(queries, query, rows, row)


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
