"""Sammon's mapping: a flat map that keeps short distances best."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array
from oddlens.compiled import inlined, summing_kernel
from oddlens.detectors.pairs import each_table
from oddlens.detectors.projections.principal import principal_components
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.points import Points

MOST_ROWS = 1500
SWEEPS = 30
PLACING_STEPS = 10
FARTHEST = 1e18
"""In units of the map. Single precision holds its square."""


@dataclass(frozen=True, eq=False)
class Sammon:
    points: Points
    places: Array
    """(points, 2)."""
    unit: float
    """A typical distance between the points."""

    @classmethod
    def fit(cls, distinct: Distinct, job: Job) -> Sammon:
        """From the principal plane, move one point at a time, in a way that cannot raise the stress."""
        points = distinct.points
        axes = principal_components(distinct, job).leading(2)(points, job).rows.T.copy()
        with job.part(0.3) as step:
            lengths = each_table(lambda table: _euclidean(table, points), points, points, step)
        unit = float(np.quantile(lengths[len(points) // 2], 0.5, method="higher")) or 1.0
        for sweep in range(1, SWEEPS + 1):
            _relax(lengths, axes, axes, unit, 1)
            job.advance_to(0.3 + 0.7 * sweep / SWEEPS)
        return cls(points, axes.T, unit)

    def place(self, points: Points, job: Job) -> Array:
        """Each row starts at its nearest fitted point and lowers its own stress; the map stays fixed."""

        def locate(table: Array) -> Array:
            start = self.places[table.argmin(axis=1)]
            moved = start.T.copy()
            _relax(_euclidean(table, points), self.places.T, moved, self.unit, PLACING_STEPS)
            return np.asarray(np.where(table.min(axis=1, keepdims=True) == 0, start, moved.T))

        return each_table(locate, points, self.points, job)


def _euclidean(table: Array, points: Points) -> Array:
    return np.sqrt(table) if points.is_bits else table


@inlined
def _single(offset: float) -> np.float32:
    return np.float32(min(max(offset, -FARTHEST), FARTHEST))


@summing_kernel
def _relax(lengths: Array, anchors: Array, moving: Array, unit: float, steps: int) -> None:
    """Move each point to the minimum of the quadratic that majorises its stress, as SMACOF does.

    That is the anchors' mean, weighted by 1 / length, plus a push away from each. Only the pushes
    change from step to step. They are mere directions, for which single precision serves.
    """
    count, scale = lengths.shape[1], 1 / unit
    around = np.empty((2, count), np.float32)
    for point in range(len(lengths)):
        x, y, sum_x, sum_y, total = moving[0, point], moving[1, point], 0.0, 0.0, 0.0
        for other in range(count):
            pull = 1 / lengths[point, other] if lengths[point, other] > 0 else 0.0
            dx, dy = anchors[0, other] - x, anchors[1, other] - y
            around[0, other], around[1, other] = _single(dx * scale), _single(dy * scale)
            sum_x += pull * dx
            sum_y += pull * dy
            total += pull
        if total == 0:
            continue
        shift_x = shift_y = 0.0
        for _ in range(steps):
            at_x, at_y = _single(shift_x * scale), _single(shift_y * scale)
            push_x = push_y = np.float32(0)
            for other in range(count):
                away_x, away_y = at_x - around[0, other], at_y - around[1, other]
                push = np.float32(1) / np.sqrt(away_x * away_x + away_y * away_y + np.float32(1e-30))
                push_x += push * away_x
                push_y += push * away_y
            shift_x, shift_y = (sum_x + np.float64(push_x)) / total, (sum_y + np.float64(push_y)) / total
        moving[0, point], moving[1, point] = x + shift_x, y + shift_y
