"""All distances from rows to a bounded set of points, a few rows at a time."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.compiled import kernel
from oddlens.compiled.distances import distance
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

PAIRS_PER_CHUNK = 1 << 16


def each_run(function: Callable[[slice], Array], count: int, partners: int, job: Job) -> Array:
    """Join `function(span)` over runs of `count` rows, each of which meets `partners` points."""
    return np.concatenate(job.map(function, spans(count, PAIRS_PER_CHUNK // partners) or [slice(0, 0)]))


def each_table(function: Callable[[Array], Array], queries: Points, points: Points, job: Job) -> Array:
    """Join `function(distances)` over runs of queries, where `distances` is (queries, points)."""

    def apply(span: slice) -> Array:
        table = np.empty((span.stop - span.start, len(points)))
        _fill(queries.rows[span], points.rows, table)
        return function(table)

    return each_run(apply, len(queries), len(points), job)


@kernel
def _fill(queries: Array, rows: Array, table: Array) -> None:
    for row in range(len(rows)):
        for query in range(len(queries)):
            table[query, row] = distance(queries, query, rows, row)
