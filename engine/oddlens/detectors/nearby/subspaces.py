"""SOD: a row's distance from its reference rows, in the columns in which those agree."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array
from oddlens.compiled import kernel
from oddlens.detectors.nearby.neighbourhoods import Neighbourhoods
from oddlens.detectors.pairs import each_run
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.lists import TIE_TOLERANCE, offsets_of
from oddlens.neighbours.points import Points


class Subspaces:
    """A fitted point's set holds the point too, for its copies; the two rows compared are then left out."""

    def __init__(
        self, distinct: Distinct, around: Neighbourhoods, k: int, references: int, alpha: float
    ) -> None:
        self._k, self._references, self._alpha = k, references, alpha
        self._values, self._weights, count = distinct.points.numbers(), distinct.weights, len(distinct.points)
        owners, members = (np.concatenate([side, np.arange(count)]) for side in self._sets(around))
        self._holders = _grouped(members, owners, count)
        self.scores = self._score(distinct.points, owners, members, around.job, are_fitted=True)

    def score_new(self, points: Points, around: Neighbourhoods) -> Array:
        return self._score(points, *self._sets(around), around.job, are_fitted=False)

    def _sets(self, around: Neighbourhoods) -> tuple[Array, Array]:
        lists, owners = around.lists, around.lists.owners
        kept = lists.distances <= around.kth_row(self._k)[owners] * (1 + TIE_TOLERANCE)
        return owners[kept].astype(np.int64), lists.indices[kept].astype(np.int64)

    def _score(self, points: Points, owners: Array, members: Array, job: Job, *, are_fitted: bool) -> Array:
        offsets, members = _grouped(owners, members, len(points))
        count = len(self._weights)

        def score(span: slice) -> Array:
            queries, scores = points[span].numbers().astype(float), np.empty(span.stop - span.start)
            own = np.arange(span.start, span.stop) if are_fitted else np.full(len(scores), -1)
            sets, scratch = offsets[span.start : span.stop + 1], np.zeros((2, count), np.int64)
            fitted, limits = (*self._holders, self._weights, self._values), (self._references, self._alpha)
            _score(
                queries, own, sets, members, *fitted, *limits, scratch, np.empty((2, points.columns)), scores
            )
            return scores

        return each_run(score, len(points), 256, job)


def _grouped(keys: Array, items: Array, count: int) -> tuple[Array, Array]:
    return offsets_of(np.bincount(keys, minlength=count)), items[np.argsort(keys, kind="stable")]


@kernel
def _score(
    queries: Array,
    own: Array,
    offsets: Array,
    members: Array,
    holder_offsets: Array,
    holders: Array,
    weights: Array,
    values: Array,
    references: int,
    alpha: float,
    scratch: Array,
    moments: Array,
    scores: Array,
) -> None:
    shared, met, sums, squares, columns = scratch[0], scratch[1], moments[0], moments[1], queries.shape[1]
    for query in range(len(scores)):
        count, me = 0, own[query]
        for member in members[offsets[query] : offsets[query + 1]]:
            for other in holders[holder_offsets[member] : holder_offsets[member + 1]]:
                common = weights[member] - (member == me) - (member == other)
                if common > 0 and weights[other] > (other == me):
                    if not shared[other]:
                        met[count] = other
                        count += 1
                    shared[other] += common

        # Take whole levels of similarity, from the top, until there are enough rows.
        rows, origin = 0, -1
        sums[:], squares[:] = 0.0, 0.0
        while rows < references:
            level = 0
            for other in met[:count]:
                level = max(level, shared[other])
            if not level:
                break
            for other in met[:count]:
                if shared[other] == level:
                    weight, origin = weights[other] - (other == me), other if origin < 0 else origin
                    shared[other] = 0
                    rows += weight
                    for column in range(columns):
                        step = np.float64(values[other, column]) - np.float64(values[origin, column])
                        sums[column] += weight * step
                        squares[column] += weight * step * step
        for other in met[:count]:
            shared[other] = 0

        limit, kept, total = 0.0, 0, 0.0
        for column in range(columns):
            squares[column] = max(0.0, rows * squares[column] - sums[column] ** 2)
            limit += squares[column]
        for column in range(columns):
            if squares[column] < alpha * limit / columns * (1 - 1e-9):
                kept += 1
                total += (queries[query, column] - values[origin, column] - sums[column] / rows) ** 2
        scores[query] = np.sqrt(total) / kept if kept else 0.0
