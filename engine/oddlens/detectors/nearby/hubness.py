"""Hubness: how often each row is among the k nearest of the others.

Each row casts k votes. Rows nearer than its k-th distance get one each, and the rows at that
distance share the rest equally, so that neither ties nor the order of the rows matter.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors.nearby.influence import reverse_sums_of_new
from oddlens.detectors.nearby.neighbourhoods import Neighbourhoods
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.graph import Graph
from oddlens.neighbours.lists import TIE_TOLERANCE
from oddlens.neighbours.points import Points

DECIMALS = 9
"""Counts of votes that agree to this many places are equal."""


@dataclass(frozen=True, eq=False)
class Hubness:
    k: int
    """As used: at most the number of rows minus one."""
    counts: Array
    """Each row's N_k. Their mean is k."""
    skewness: float
    hubs: Array
    """The rows with at least 2k votes, most first."""
    antihubs: Array
    """The rows with no vote, farthest from their neighbours first."""


def hubness(points: Points, k: int, job: Job) -> Hubness:
    k, distinct = max(0, min(k, len(points) - 1)), Distinct.of(points)
    if len(distinct.points) < 2:
        return Hubness(k, np.full(len(points), float(k)), 0.0, np.empty(0, np.int64), np.empty(0, np.int64))
    graph = Graph.build(distinct, k, job)
    votes = Votes(Neighbourhoods.of_fitted(graph, graph.neighbours, job), k)
    counts, reach = votes.received[distinct.of_row], votes.kth[distinct.of_row]
    deviations = np.round(counts - k, DECIMALS)
    variance = np.mean(deviations**2)
    hubs, antihubs = np.flatnonzero(deviations >= k), np.flatnonzero(counts == 0)
    return Hubness(
        k,
        counts,
        float(np.mean(deviations**3) / variance**1.5) if variance else 0.0,
        hubs[np.argsort(-deviations[hubs], kind="stable")],
        antihubs[np.argsort(-reach[antihubs], kind="stable")],
    )


class Votes:
    """The votes that one row of each query casts."""

    def __init__(self, around: Neighbourhoods, k: int) -> None:
        lists, self._around, self.kth = around.lists, around, around.kth_row(k)
        self._owners = owners = lists.owners
        self._weights = weights = around.weights_in(lists)
        nearer = lists.distances < (self.kth * (1 - TIE_TOLERANCE))[owners]
        tied = (lists.distances <= (self.kth * (1 + TIE_TOLERANCE))[owners]) & ~nearer
        self._rest = k - self._by_query(weights * nearer) - around.copies * (self.kth > 0)
        self._tied = self._by_query(weights * tied) + around.copies * (self.kth == 0)
        share = self._rest / self._tied
        self._for_entry, self._for_copy = nearer + tied * share[owners], np.where(self.kth > 0, 1.0, share)

    @cached_property
    def received(self) -> Array:
        """N_k of each point, where the queries are the fitted points."""
        around = self._around
        cast = self._for_entry * around.weights[self._owners]
        return np.asarray(
            np.bincount(around.lists.indices, cast, len(self.kth)) + around.copies * self._for_copy
        )

    def received_by_new(self, graph: Graph, new: Points, job: Job) -> Array:
        """The votes that the fitted points would give to each new row, were it the only one."""
        share = self._rest / (self._tied + 1)
        inner = np.where(self.kth > 0, self.kth * (1 - TIE_TOLERANCE), -1.0)
        with job.part(0.25) as step:
            shared = reverse_sums_of_new(graph, self.kth * (1 + TIE_TOLERANCE), share, new, step)[1]
        with job.part(0.25) as step:
            return np.asarray(shared + reverse_sums_of_new(graph, inner, 1 - share, new, step)[1])

    def sum_of(self, values: Array, own: Array) -> Array:
        """The fitted points' `values`, weighted by each query's votes. Its copies have its `own` value."""
        around = self._around
        terms = self._for_entry * self._weights * values.take(around.lists.indices)
        return np.asarray(self._by_query(terms) + around.copies * self._for_copy * own)

    def _by_query(self, terms: Array) -> Array:
        return np.bincount(self._owners, terms, len(self.kth))
