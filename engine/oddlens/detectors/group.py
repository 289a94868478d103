"""The rows that detectors are fitted on, with the work that they share."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors.clustering.kmeans import Clusters, most_stable_clusters
from oddlens.detectors.records import Need
from oddlens.faults.model import FaultModel
from oddlens.faults.odds import Suspicion
from oddlens.features.samples import Samples
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.graph import MOST_TIES_PER_K, Graph
from oddlens.neighbours.lists import TIE_TOLERANCE, Neighbours
from oddlens.neighbours.points import Points


class Group:
    """One class, or the whole set: at least two rows, which may be equal. For one thread at a time."""

    def __init__(self, samples: Samples, k: int, seed: int) -> None:
        self.samples, self.k, self.seed = samples, k, seed
        self.notices: list[str] = []
        self._distinct: Distinct | None = None
        self._graph: Graph | None = None
        self._clusters: Clusters | None = None
        self._faults: FaultModel | None = None
        self._subsets: dict[int, tuple[Array, Group]] = {}

    @cached_property
    def points(self) -> Points:
        return self.samples.points

    @property
    def distinct(self) -> Distinct:
        # Before Python 3.12, `cached_property` lets only one group at a time compute its value.
        if self._distinct is None:
            self._distinct = Distinct.of(self.points)
        return self._distinct

    def sample(self, count: int) -> tuple[Array, Group]:
        """`count` random rows, and their group. The order of the rows does not decide which are drawn."""
        if count not in self._subsets:
            ordered = np.argsort(self.distinct.of_row, kind="stable")
            chosen = ordered[np.random.default_rng(self.seed).choice(len(ordered), count, replace=False)]
            self._subsets[count] = chosen, Group(self.samples[chosen], self.k, self.seed)
        return self._subsets[count]

    def notify(self, sentence: str) -> None:
        if sentence not in self.notices:
            self.notices.append(sentence)

    def prepare(self, need: Need, job: Job) -> None:
        """Do a piece of shared work now. Each need is the name of the method that meets it."""
        getattr(self, need)(job)

    def graph(self, job: Job) -> Graph:
        if self._graph is None:
            self._graph = graph = Graph.build(self.distinct, self.k, job)
            if graph.k == 0:
                self.notify("All samples are identical, so none stands out.")
            elif graph.k < self.k:
                self.notify(f"k was lowered to {graph.k}, as there are only {graph.k + 1} different samples.")
            if graph.cut_count:
                most = MOST_TIES_PER_K * graph.k
                self.notify(f"Some samples have very many equally near neighbours; {most:,} were used.")
        return self._graph

    def clusters(self, job: Job) -> Clusters:
        if self._clusters is None:
            self._clusters = most_stable_clusters(self.distinct, self.seed, job)
        return self._clusters

    def faults(self, job: Job) -> FaultModel:
        if self._faults is None:
            self._faults = FaultModel(self.samples, self.seed, job)
            self.notices += self._faults.notices
        return self._faults


class Batch:
    """New rows to score, which remember their neighbours so that detectors share one search."""

    def __init__(self, samples: Samples) -> None:
        self.samples, self.points = samples, samples.points
        self._examined: dict[FaultModel, Suspicion] = {}
        self._found: dict[tuple[Graph, int], Neighbours] = {}

    def suspicion(self, model: FaultModel, job: Job) -> Suspicion:
        if model not in self._examined:
            self._examined[model] = model.examine(self.samples, job)
        return self._examined[model]

    def neighbours(self, graph: Graph, k: int, job: Job) -> Neighbours:
        """The `k` nearest of the graph's points, with ties. An equal point is listed, at distance 0."""
        if (graph, k) not in self._found:
            self._found[graph, k] = search(graph, self.points, k, job)
        return self._found[graph, k]


def search(graph: Graph, queries: Points | None, k: int, job: Job) -> Neighbours:
    """Search by the graph's rules for any `k`. Without queries, for the graph's own points."""
    return graph.index.search(queries, k, job, most=MOST_TIES_PER_K * k, tolerance=TIE_TOLERANCE)
