"""Sammon's mapping: a flat map that keeps short distances best."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array
from oddlens.compiled import summing_kernel
from oddlens.detectors.pairs import each_table
from oddlens.detectors.projections.principal import principal_components
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.points import Points

MOST_ROWS = 1500
SWEEPS = 30
PLACING_STEPS = 10


@dataclass(frozen=True, eq=False)
class Sammon:
    points: Points
    places: Array
    """(points, 2)."""

    @classmethod
    def fit(cls, distinct: Distinct, job: Job) -> Sammon:
        """From the principal plane, move one point at a time, in a way that cannot raise the stress."""
        points = distinct.points
        axes = principal_components(distinct, job).leading(2)(points, job).rows.T.copy()
        with job.part(0.3) as step:
            pulls = each_table(lambda table: _pulls(table, points), points, points, step)
        for sweep in range(1, SWEEPS + 1):
            _relax(pulls, axes, axes, 1)
            job.advance_to(0.3 + 0.7 * sweep / SWEEPS)
        return cls(points, axes.T)

    def place(self, points: Points, job: Job) -> Array:
        """Each row starts at its nearest fitted point and lowers its own stress; the map stays fixed."""

        def locate(table: Array) -> Array:
            start = self.places[table.argmin(axis=1)]
            moved = start.T.copy()
            _relax(_pulls(table, points), self.places.T, moved, PLACING_STEPS)
            return np.asarray(np.where(table.min(axis=1, keepdims=True) == 0, start, moved.T))

        return each_table(locate, points, self.points, job)


def _pulls(table: Array, points: Points) -> Array:
    """Inverse Euclidean distances, and 0 between equal rows."""
    return np.asarray(1 / np.where(table > 0, np.sqrt(table) if points.is_bits else table, np.inf))


@summing_kernel
def _relax(pulls: Array, anchors: Array, moving: Array, steps: int) -> None:
    """Move each point to the minimum of the quadratic that majorises its stress, as SMACOF does."""
    for point in range(len(pulls)):
        for _ in range(steps):
            x, y, sum_x, sum_y, total = moving[0, point], moving[1, point], 0.0, 0.0, 0.0
            for other in range(pulls.shape[1]):
                pull, dx, dy = pulls[point, other], x - anchors[0, other], y - anchors[1, other]
                push = 1 / np.sqrt(dx * dx + dy * dy + 1e-300)
                sum_x += pull * anchors[0, other] + push * dx
                sum_y += pull * anchors[1, other] + push * dy
                total += pull
            if total > 0:
                moving[0, point], moving[1, point] = sum_x / total, sum_y / total
