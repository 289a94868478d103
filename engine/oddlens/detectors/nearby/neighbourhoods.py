"""Weighted sums over neighbour lists, in which a point counts once for each of its copies."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.jobs import Job
from oddlens.neighbours.graph import Graph
from oddlens.neighbours.lists import Neighbours, offsets_of

ENTRIES_PER_CHUNK = 1 << 16


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """Lists of fitted points, none empty. A query's own copies belong to its neighbourhood too."""

    lists: Neighbours
    weights: Array
    """The rows of each fitted point."""
    copies: Array
    """Each query's other copies, which its list leaves out."""
    job: Job

    @classmethod
    def of_fitted(cls, graph: Graph, lists: Neighbours, job: Job) -> Neighbourhoods:
        return cls(lists, graph.distinct.weights, graph.distinct.weights - 1, job)

    @classmethod
    def of_new(cls, graph: Graph, lists: Neighbours, job: Job) -> Neighbourhoods:
        return cls(lists, graph.distinct.weights, np.zeros(len(lists), np.int64), job)

    def each(self, function: Callable[[Neighbours, Array], Array]) -> Array:
        """Join `function(lists, copies)` over runs of queries that are short enough to stay in the cache."""
        offsets, count = self.lists.offsets, len(self.lists)

        def apply(span: slice) -> Array:
            entries = slice(offsets[span.start], offsets[span.stop])
            starts = offsets[span.start : span.stop + 1] - entries.start
            run = Neighbours(starts, self.lists.indices[entries], self.lists.distances[entries])
            return function(run, self.copies[span])

        if offsets[-1] <= ENTRIES_PER_CHUNK:
            self.job.check()
            return function(self.lists, self.copies)
        runs = spans(count, ENTRIES_PER_CHUNK * count // int(offsets[-1]))
        return np.concatenate(self.job.map(apply, runs, counted=False))

    def total(self, term: Callable[[Neighbours], Array | float]) -> Array:
        """The weighted sum over each list of `term`, which gives a value for each entry."""
        return self.each(lambda run, _: np.add.reduceat(self.weights_in(run) * term(run), run.offsets[:-1]))

    def weights_in(self, run: Neighbours) -> Array:
        """Each entry's weight. In a large class, looking them up misses the cache, so it is avoided."""
        return self.weights.take(run.indices) if self._has_copies else np.ones(len(run.indices), np.int64)

    @cached_property
    def _has_copies(self) -> bool:
        return bool(self.weights.max() > 1)

    @cached_property
    def rows(self) -> Array:
        """The total weight of each neighbourhood."""
        return self.total(lambda _: 1) + self.copies

    def kth_row(self, k: int) -> Array:
        """Each query's distance to its k-th nearest other row, where copies count one by one."""
        passed = offsets_of(self.weights_in(self.lists))
        missing = np.maximum(k - self.copies, 1)
        entries = np.searchsorted(passed, passed[self.lists.offsets[:-1]] + missing) - 1
        return np.where(self.copies < k, self.lists.distances[entries], 0.0)

    def average(self, term: Callable[[Neighbours], Array], of_copies: Array | float) -> Array:
        return (self.total(term) + self.copies * of_copies) / self.rows

    def average_of(self, values: Array, own: Array) -> Array:
        """The mean of the fitted points' `values`, where a query's copies have its `own` value."""
        return self.average(lambda run: values.take(run.indices), own)


def ratio(above: Array | float, below: Array) -> Array:
    """A neutral 1 where `below` is 0, as when points are so close that their distance underflows."""
    return np.divide(above, below, out=np.ones(len(below)), where=below > 0)
