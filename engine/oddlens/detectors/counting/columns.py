"""Each column's range, mean and variance, and the scoring of rows by their numbers alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.detectors.chunks import VALUES_PER_CHUNK, each_chunk
from oddlens.detectors.group import Group
from oddlens.detectors.records import Fitted
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.points import Points

SMALLEST_SPREAD = 1e-100
"""A smaller spread counts as none, so that dividing by one cannot overflow."""


@dataclass(frozen=True, eq=False)
class Columns:
    low: Array
    high: Array
    mean: Array
    variance: Array
    """Of the population, and exactly 0 for a constant column."""

    @classmethod
    def of(cls, distinct: Distinct, job: Job) -> Columns:
        shares = distinct.weights / distinct.weights.sum()

        def describe(block: Array) -> Array:
            low, high = block.min(axis=1), block.max(axis=1)
            block -= low[:, None]
            mean = block @ shares
            block -= mean[:, None]
            return np.stack([low, high, low + mean, np.square(block, out=block) @ shares], axis=1)

        return cls(*each_column(describe, distinct.points, job).T.copy())


def each_column(function: Callable[[Array], Array], points: Points, job: Job) -> Array:
    """Join `function(block)` over float64 blocks of (a few columns, all rows), which it may overwrite."""

    def apply(span: slice) -> Array:
        if points.is_bits:
            first = span.start // 64
            words = Points(points.rows[:, first : (span.stop + 63) // 64], span.stop - 64 * first)
            values = words.numbers()[:, span.start - 64 * first :]
        else:
            values = points.rows[:, span]
        return function(np.array(values.T, np.float64, order="C"))

    blocks = spans(points.columns, 2 * VALUES_PER_CHUNK // len(points))
    return np.concatenate(job.map(apply, blocks, counted=False))


def rescaled(values: Array, centre: Array, scale: Array | float, limit: float = 1e140) -> Array:
    """`(values - centre) * scale` within ±`limit`, so that even a wild row's squares stay finite."""
    moved = values - centre
    moved *= scale
    return np.asarray(moved.clip(-limit, limit, out=moved))


def reciprocal(spreads: Array) -> Array:
    """0 where there is no spread."""
    return np.asarray(np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads > SMALLEST_SPREAD))


def fitted_by(score: Callable[[Array], Array], group: Group, job: Job, least_rows: int = 1) -> Fitted:
    """For a detector that scores fitted and new rows alike, by `score(numbers)`."""

    def score_all(points: Points, job: Job) -> Array:
        return each_chunk(lambda values, _: score(values), points, job, least_rows)

    scores = score_all(group.distinct.points, job)[group.distinct.of_row]
    return Fitted(scores, lambda batch, job: score_all(batch.points, job))
