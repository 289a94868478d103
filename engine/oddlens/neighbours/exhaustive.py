"""Exact search among so few points that measuring them all costs less than arranging them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from oddlens.arrays import Array
from oddlens.compiled import helper, int64, kernel
from oddlens.compiled.distances import distance, term
from oddlens.compiled.shortlist import Shortlists, empty_heats, offer, qualifying_score
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

MOST_POINTS = 1500
MOST_VALUES = 16_000
ROUNDING = 1e-9
"""Relative; far above the difference between two orders of summing."""


class _Scratch(NamedTuple):
    scores: Array
    """For one query: minus the sum of the terms of its distance to each row."""
    heats: Array
    never: Any
    """The score of a row that must not be listed."""
    excluded_rows: Array


class ExhaustiveScanner:
    def __init__(self, points: Points) -> None:
        self._points, self._columns = points, np.ascontiguousarray(points.rows.T)
        self.work_per_query = points.rows.size / 10

    @staticmethod
    def suits(points: Points) -> bool:
        return len(points) <= MOST_POINTS and points.rows.size <= MOST_VALUES

    def locate(self, queries: Points | None, job: Job) -> tuple[Array, Array]:
        count = len(self._points if queries is None else queries)
        return np.zeros(count, np.int32), np.empty((count, 0))

    def scan(
        self, queries: Array, _: Array, __: Array, own: Array, excluded: Array, lists: Shortlists
    ) -> None:
        scores = np.empty(len(self._points), np.int32 if self._points.is_bits else float)
        never = np.int32(-(2**31)) if self._points.is_bits else -np.inf
        scratch = _Scratch(scores, empty_heats(lists, scores.dtype), never, np.flatnonzero(excluded))
        _scan(self._points.rows, self._columns, queries, own, excluded, lists, scratch)


@helper
def _score(columns: Array, query: Array, own: int, scratch: _Scratch) -> None:
    scores = scratch.scores
    for row in range(len(scores)):
        scores[row] = 0
    for column in range(len(columns)):
        values, value = columns[column], query[column]
        for row in range(len(scores)):
            scores[row] -= term(values[row], value)
    for row in scratch.excluded_rows:
        scores[row] = scratch.never
    if own >= 0:
        scores[own] = scratch.never


@kernel
def _scan(
    rows: Array,
    columns: Array,
    queries: Array,
    own: Array,
    excluded: Array,
    lists: Shortlists,
    scratch: _Scratch,
) -> None:
    scores, heats = scratch.scores, scratch.heats
    for query in range(len(queries)):
        _score(columns, queries[query], own[query], scratch)
        bar = qualifying_score(scores, lists.best.shape[1], heats, scratch.never)
        bar *= (1 + lists.tolerance + ROUNDING) ** 2
        for heat in range(len(heats)):
            for row in range(heat, len(rows) if heats[heat] >= bar else 0, len(heats)):
                if scores[row] >= bar and row != own[query] and not (len(excluded) and excluded[row]):
                    exact = distance(queries, query, rows, row)
                    if exact <= lists.reach[query]:
                        offer(lists, int64(query), int64(row), exact)
