"""The Gaussian kernel of the one-class detectors, and the solver of their quadratic programmes.

Everything is written in gaps, 1 - K. Single precision holds a small gap well, but not a K near 1.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.algebra import squared_norms
from oddlens.arrays import Array, spans
from oddlens.compiled import kernel, summing_kernel
from oddlens.detectors.counting.columns import SMALLEST_SPREAD, Columns, rescaled
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct

ROWS_PER_BLOCK = 96
TOLERANCE = 1e-6
"""Of the solver, relative to the mean gap."""
STEPS_PER_ROUND, MOST_ROUNDS = 1000, 100


class Space:
    """Distinct points under the kernel exp(-gamma |x - y|²), with gamma = sharpness / (d var(X))."""

    def __init__(self, distinct: Distinct, sharpness: float, job: Job) -> None:
        columns = Columns.of(distinct, job)
        spread = np.sqrt(columns.variance.sum() + len(columns.mean) * (columns.mean - columns.mean[0]).var())
        self._centre = columns.mean
        self._scale = np.sqrt(sharpness) / (spread if spread > SMALLEST_SPREAD else 1)
        self.points = self.place(distinct.points.numbers())
        self.shares = distinct.weights / distinct.weights.sum()

    def place(self, values: Array) -> Array:
        return rescaled(values, self._centre, self._scale)

    def all_gaps(self, job: Job) -> Array:
        matrix, norms = np.empty((len(self.points),) * 2, np.float32), squared_norms(self.points)

        def fill(span: slice) -> None:
            block = gaps(self.points[span], self.points[: span.stop], norms[: span.stop])
            matrix[span, : span.stop], matrix[: span.stop, span] = block, block.T

        job.map(fill, spans(len(matrix), ROWS_PER_BLOCK))
        np.fill_diagonal(matrix, 0)
        return matrix


def gaps(rows: Array, others: Array, norms: Array) -> Array:
    """Between placed rows and others, given the squared norms of those."""
    products = (2 * rows) @ others.T
    _to_gaps(products, squared_norms(rows), norms)
    return np.asarray(products)


@summing_kernel
def _to_gaps(products: Array, own: Array, norms: Array) -> None:
    """Several times as fast as `exp`: a short series gives expm1(x / 256), and eight doublings expm1(x)."""
    for row in range(len(own)):
        for other in range(len(norms)):
            x = min(max(products[row, other] - norms[other] - own[row], -50.0), 0.0) / 256
            e = x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
            for _ in range(8):
                e *= e + 2
            products[row, other] = -e


def weighted_sums(matrix: Array, weights: Array) -> Array:
    """`weights @ matrix` in double precision, without a widened copy of the matrix."""
    used, sums = np.flatnonzero(weights), np.zeros(matrix.shape[1])
    for span in spans(len(used), ROWS_PER_BLOCK):
        sums += weights[used[span]] @ matrix[used[span]].astype(np.float64)
    return sums


@dataclass(frozen=True, eq=False)
class Solution:
    weights: Array
    level: float
    """A row's margin, g, is this less its weighted gap to the points."""
    margins: Array
    error: float


class Programme:
    """Minimise a'Ka / 2 + penalties'a, where a sums to 1 and lies between 0 and its bounds."""

    def __init__(self, space: Space, job: Job) -> None:
        self.space, self._gaps = space, space.all_gaps(job)
        self.remoteness = weighted_sums(self._gaps, space.shares)
        self.mean_gap = float(self.remoteness @ space.shares)
        self._tolerance = max(TOLERANCE * self.mean_gap, 1e-14)

    def solve(self, bounds: Array, penalties: Array, job: Job) -> Solution:
        # The most remote points are likely to end up with the weight, so they start with it.
        order, weights = np.argsort(-self.remoteness, kind="stable"), np.empty(len(bounds))
        weights[order] = np.clip(1 - (np.cumsum(bounds[order]) - bounds[order]), 0, bounds[order])
        slopes = penalties - weighted_sums(self._gaps, weights)
        for _ in range(MOST_ROUNDS):
            job.check()
            if _exchange(self._gaps, bounds, weights, slopes, self._tolerance, STEPS_PER_ROUND):
                break
        # A weight within rounding of a bound is at that bound.
        giving, taking = weights > 1e-12, weights < bounds - 1e-12
        if (giving & taking).any():
            level = slopes[giving & taking].mean()
        else:
            highest = slopes[giving].max()
            level = (highest + slopes[taking].min()) / 2 if taking.any() else highest
        error = 2 * self._tolerance
        return Solution(weights, -float(level), settled(slopes - penalties - level, error), error)


def settled(margins: Array, error: float) -> Array:
    """Margins within the solver's error of the boundary lie on it, so that they tie."""
    return np.where(np.abs(margins) <= error, 0.0, margins)


@kernel
def _exchange(
    matrix: Array, bounds: Array, weights: Array, slopes: Array, tolerance: float, steps: int
) -> bool:
    """Move weight between pairs, chosen by their second-order gain. Returns whether it converged."""
    for _ in range(steps):
        taker, lowest = -1, np.inf
        for at in range(len(weights)):
            if slopes[at] < lowest and weights[at] < bounds[at]:
                taker, lowest = at, slopes[at]
        giver, best = -1, 0.0
        for at in range(len(weights)):
            if weights[at] > 0 and slopes[at] - lowest > tolerance:
                gain = (slopes[at] - lowest) ** 2 / (matrix[taker, at] + 1e-20)
                if gain > best:
                    giver, best = at, gain
        if giver < 0:
            return True
        room = bounds[taker] - weights[taker]
        moved = min((slopes[giver] - lowest) / (2 * matrix[taker, giver] + 1e-20), room, weights[giver])
        weights[taker] = bounds[taker] if moved == room else weights[taker] + moved
        weights[giver] -= moved
        for at in range(len(weights)):
            slopes[at] += moved * (np.float64(matrix[giver, at]) - np.float64(matrix[taker, at]))
    return False
