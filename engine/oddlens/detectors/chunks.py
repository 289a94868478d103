"""Rows as plain numbers, a few at a time, so that no detector holds a widened copy of a class."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

VALUES_PER_CHUNK = 1 << 17


def each_chunk(
    function: Callable[[Array, slice], Array], points: Points, job: Job, least_rows: int = 1
) -> Array:
    """Join `function(numbers, span)` over consecutive spans of the points."""
    chunks = spans(len(points), max(least_rows, VALUES_PER_CHUNK // points.columns))
    if len(chunks) <= 1:
        job.check()
        return function(points.numbers(), slice(None))
    return np.concatenate(job.map(lambda span: function(points[span].numbers(), span), chunks, counted=False))
