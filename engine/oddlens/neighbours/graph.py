"""The neighbour graph that the local detectors share."""

from __future__ import annotations

from dataclasses import dataclass

from oddlens.arrays import Array
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.lists import TIE_TOLERANCE, Neighbours
from oddlens.neighbours.search import Index

MOST_TIES_PER_K = 50
"""A neighbourhood is cut at this many times k points, keeping the lexicographically first ties."""


@dataclass(frozen=True, eq=False)
class Graph:
    """Each distinct point's nearest other distinct points, with all ties at the k-th distance."""

    distinct: Distinct
    index: Index
    k: int
    """As used: at most the number of distinct points minus one, so 0 if all rows are equal."""
    neighbours: Neighbours

    @classmethod
    def build(cls, distinct: Distinct, k: int, job: Job) -> Graph:
        k = min(k, len(distinct.points) - 1)
        with job.part(0.1) as step:
            index = Index(distinct.points, step)
        with job.part(0.9) as step:
            found = index.search(None, k, step, most=MOST_TIES_PER_K * k, tolerance=TIE_TOLERANCE)
        return cls(distinct, index, k, found)

    @property
    def kth(self) -> Array:
        return self.neighbours.kth(self.k)

    @property
    def cut_count(self) -> int:
        """How many neighbourhoods reached the limit on ties."""
        return int((self.neighbours.sizes == MOST_TIES_PER_K * self.k).sum()) if self.k else 0
