"""LOCI: how far a row's count of close rows falls short of its neighbours' counts, at the worst radius."""

from __future__ import annotations

import math

import numpy as np

from oddlens.arrays import Array
from oddlens.compiled import inlined, kernel, summing_kernel
from oddlens.detectors.pairs import each_table
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.points import Points

LEAST_ROWS = 20
ROUNDING = 1 + 1e-9
RUNGS = 48
STEPS = 32


def shortfall(own: Array, rows: Array, sums: Array, squares: Array) -> Array:
    """By how many deviations `own` lies below the mean of `rows` counts, or 0 if that says nothing."""
    scatter = rows * squares - sums * sums
    telling = (rows >= LEAST_ROWS) & (scatter > 1e-13 * sums * sums)
    return np.where(telling, np.maximum(sums - rows * own, 0) / np.sqrt(np.where(telling, scatter, 1)), 0)


class Loci:
    """Fitted rows are tried at all their radii; new rows on a ladder of radii, which is much quicker."""

    def __init__(self, distinct: Distinct, alpha: float, job: Job) -> None:
        """For at least two points."""
        self._points, self._weights, self._alpha = distinct.points, distinct.weights.astype(float), alpha
        with job.part(0.2) as step:
            table = each_table(lambda distances: distances, self._points, self._points, step)
        left, right = np.triu_indices(len(table), 1)
        lengths = table[left, right]
        order = np.argsort(lengths)
        left, right, lengths = left[order], right[order], lengths[order]
        with job.part(0.75) as step:
            self.scores = _scores_at_all_radii(left, right, lengths, self._weights, alpha, step)

        lowest = float(lengths.min(where=lengths > 0, initial=lengths[-1])) or 1.0
        self._ladder = np.geomspace(lowest, max(lowest, 2 * lengths[-1], lengths[-1] / alpha) * 1.01, RUNGS)
        cells = self._rungs(table / alpha) + RUNGS * np.arange(len(table))[:, None]
        counts = np.bincount(cells.ravel(), np.tile(self._weights, len(table)), len(table) * RUNGS)
        self._counts = np.array(counts.reshape(-1, RUNGS).cumsum(axis=1).T, np.float32, order="C")

    def score_new(self, points: Points, job: Job) -> Array:
        return each_table(self._score_table, points, self._points, job)

    def _rungs(self, radii: Array) -> Array:
        """The first rung that reaches each radius. The top rung stretches as far as is needed."""
        lowest, step = self._ladder[0], math.log(self._ladder[1] / self._ladder[0])
        heights = np.log(np.maximum(radii, lowest) / (lowest * ROUNDING)) / step
        return np.asarray(np.ceil(np.clip(heights, 0, RUNGS - 1)).astype(np.uint8))

    def _score_table(self, table: Array) -> Array:
        rows, own, sums, squares = totals = np.zeros((4, len(table), RUNGS))
        nearest, reaches = table.min(axis=1), np.tile(self._ladder * ROUNDING, (len(table), 1))
        reaches[:, -1] = np.maximum(self._ladder[-1], table.max(axis=1))
        _climb(table, nearest, reaches, self._alpha, self._weights, self._counts, totals)
        rows, own = rows + 1, own + 1
        scores = shortfall(own, rows, sums + own, squares + own * own).max(axis=1)
        return np.asarray(np.where(nearest == 0, self.scores[table.argmin(axis=1)], scores))


def _scores_at_all_radii(
    left: Array, right: Array, lengths: Array, weights: Array, alpha: float, job: Job
) -> Array:
    """Grow one radius for all points at once, over their pairs in ascending `lengths`."""
    count = len(weights)
    inside, reached = np.eye(count, dtype=np.uint8), np.ones(count, np.int64)
    state = np.zeros((7, count))
    state[:4] = weights, weights, weights**2, weights**3
    cursors, common, touched = np.zeros(2, np.int64), np.zeros(2), np.empty(count, np.int64)
    for step in range(1, STEPS + 1):
        stop = 2 * len(lengths) * step // STEPS
        _grow(left, right, lengths, weights, alpha, stop, cursors, inside, reached, state, common, touched)
        job.advance_to(step / STEPS)
    return np.asarray(np.sqrt(state[6]))


@inlined
def _touch(point: int, marks: Array, touched: Array, count: int) -> int:
    if marks[point]:
        return count
    marks[point], touched[count] = 1, point
    return count + 1


@kernel
def _grow(
    left: Array,
    right: Array,
    lengths: Array,
    weights: Array,
    alpha: float,
    stop: int,
    cursors: Array,
    inside: Array,
    reached: Array,
    state: Array,
    common: Array,
    touched: Array,
) -> None:
    """Keep each point's sums of the counts within the radius up to date, and its best squared score.

    A pair matters twice: when the radius reaches it, and when alpha times the radius does. A point
    that every other has reached adds its changes to `common` once, instead of to each sum.
    """
    counts, rows, sums, squares = state[0], state[1], state[2], state[3]
    gains, marks, best = state[4], state[5], state[6]
    wide, narrow, pairs = cursors[0], cursors[1], len(lengths)
    while narrow < pairs and wide + narrow < stop:
        radius = min(lengths[wide] if wide < pairs else np.inf, lengths[narrow] / alpha) * ROUNDING
        changed = 0
        while wide < pairs and lengths[wide] <= radius:
            for p, o in ((left[wide], right[wide]), (right[wide], left[wide])):
                inside[o, p] = 1
                reached[o] += 1
                rows[p] += weights[o]
                sums[p] += weights[o] * counts[o]
                squares[p] += weights[o] * counts[o] * counts[o]
                changed = _touch(p, marks, touched, changed)
            wide += 1
        while narrow < pairs and lengths[narrow] / alpha <= radius:
            for p, o in ((left[narrow], right[narrow]), (right[narrow], left[narrow])):
                gains[p] += weights[o]
                changed = _touch(p, marks, touched, changed)
            narrow += 1
        for at in range(changed):
            o = touched[at]
            more, more_squared = weights[o] * gains[o], weights[o] * gains[o] * (2 * counts[o] + gains[o])
            counts[o] += gains[o]
            gains[o], marks[o] = 0, 0
            if reached[o] == len(weights):
                common[0] += more
                common[1] += more_squared
            elif more:
                for p in range(len(weights)):
                    sums[p] += inside[o, p] * more
                    squares[p] += inside[o, p] * more_squared
        for at in range(changed):
            p = touched[at]
            total = sums[p] + common[0]
            scatter, lack = rows[p] * (squares[p] + common[1]) - total * total, total - rows[p] * counts[p]
            if rows[p] >= LEAST_ROWS and scatter > 0 and lack > 0:
                best[p] = max(best[p], lack * lack / scatter)
    cursors[0], cursors[1] = wide, narrow


@summing_kernel
def _climb(
    table: Array, nearest: Array, reaches: Array, alpha: float, weights: Array, counts: Array, totals: Array
) -> None:
    """For each query and rung: the rows within its two radii, and the sums of counts within the wider."""
    for rung in range(len(counts)):
        for query in range(len(table)):
            reach, rows, own, sums, squares = reaches[query, rung], 0.0, 0.0, 0.0, 0.0
            if reach < nearest[query]:
                continue
            for point in range(len(weights)):
                length, weight, count = table[query, point], weights[point], np.float64(counts[rung, point])
                inside = weight if length <= reach else 0.0
                own += weight if length <= alpha * reach else 0.0
                rows += inside
                sums += inside * count
                squares += inside * count * count
            totals[0, query, rung], totals[1, query, rung] = rows, own
            totals[2, query, rung], totals[3, query, rung] = sums, squares
