"""A self-organising map: a square grid of code vectors, in which neighbours are alike."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddlens.algebra import squared_distances, squared_norms
from oddlens.arrays import Array
from oddlens.detectors.chunks import each_chunk
from oddlens.detectors.pairs import each_run
from oddlens.detectors.projections.principal import centred, centred_chunks, principal_components
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.points import Points

SIDE = 10
EPOCHS = 20
WIDTHS = (5.0, 1.0)
LEAST_WINS = 5
MOST_ROWS = 10_000
GRID = np.indices((SIDE, SIDE), float).reshape(2, -1).T


@dataclass(frozen=True, eq=False)
class Som:
    mean: Array
    codes: Array
    """(units, columns), measured from `mean`."""
    wins: Array
    """How many fitted rows are nearest to each unit."""

    @classmethod
    def fit(cls, distinct: Distinct, job: Job) -> Som:
        """Batch training, from a grid that spans two deviations each way in the principal plane."""
        plane = principal_components(distinct, job).leading(2)
        deviations = np.sqrt(np.pad(plane.variances, (0, 2))[:2])
        codes = ((GRID / (SIDE - 1) - 0.5) * 4 * deviations) @ plane.directions.T
        apart = squared_distances(GRID, GRID)
        for epoch, width in enumerate(np.linspace(*WIDTHS, EPOCHS), 1):
            wins, sums = _contest(distinct, plane.mean, codes, job)
            pull = np.exp(-apart / (2 * width**2))
            codes = pull @ sums / (pull @ wins)[:, None]
            job.advance_to(epoch / (EPOCHS + 1))
        return cls(plane.mean, codes, _contest(distinct, plane.mean, codes, job)[0])

    def errors(self, points: Points, job: Job) -> Array:
        """Distances to the nearest code. Units that win few rows are ignored: outliers may own them."""
        busy = self.wins >= LEAST_WINS
        codes = self.codes[busy] if busy.any() else self.codes

        def measure(values: Array, _: slice) -> Array:
            rows = values - self.mean
            return np.sqrt(squared_norms(rows - codes[_winners(rows, codes)]))

        return _each_block(measure, points, job)

    def place(self, points: Points, job: Job) -> Array:
        """In the nearest unit's cell, shifted towards the nearer of the units on either side."""

        def locate(values: Array, _: slice) -> Array:
            apart = squared_distances(centred(values, self.mean), self.codes)
            rows, winners = np.arange(len(apart)), apart.argmin(axis=1)
            places, least = GRID[winners], apart[rows, winners]
            for axis, stride in enumerate((SIDE, 1)):
                before = apart[rows, winners - stride * (places[:, axis] > 0)] - least
                after = apart[rows, winners + stride * (places[:, axis] < SIDE - 1)] - least
                # Beyond the rim there is no unit, so a row lies the farther out the worse its unit fits.
                before, after = (
                    np.where(places[:, axis] == 0, least, before),
                    np.where(places[:, axis] == SIDE - 1, least, after),
                )
                both = before + after
                places[:, axis] += np.divide(
                    before - after, 2 * both, out=np.zeros(len(both)), where=both > 0
                )
            return np.asarray(places)

        return _each_block(locate, points, job)


def _each_block(function: Callable[[Array, slice], Array], points: Points, job: Job) -> Array:
    """In runs short enough for their distances to every unit."""
    return each_run(lambda span: each_chunk(function, points[span], job), len(points), SIDE**2, job)


def _winners(rows: Array, codes: Array) -> Array:
    gaps = rows @ (-2 * codes.T).astype(rows.dtype)
    gaps += squared_norms(codes).astype(rows.dtype)
    return np.asarray(gaps.argmin(axis=1))


def _contest(distinct: Distinct, mean: Array, codes: Array, job: Job) -> tuple[Array, Array]:
    """How many rows each unit wins, and their sum."""
    from scipy.sparse import csc_array

    wins, sums = np.zeros(len(codes)), np.zeros_like(codes)
    for span, rows in centred_chunks(distinct.points, mean, job):
        winners, weights = _winners(rows, codes), distinct.weights[span].astype(rows.dtype)
        wins += np.bincount(winners, weights, len(codes))
        sums += csc_array((weights, winners, np.arange(len(rows) + 1)), (len(codes), len(rows))) @ rows
    return wins, sums
