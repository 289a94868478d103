"""A nearest-neighbour classifier that answers for many edited training sets from one search."""

from collections.abc import Iterator

import numpy as np

from oddlens.arrays import Array
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.points import Points
from oddlens.neighbours.search import Index
from oddlens.study.edits import REMOVED, Edit

SPARES = 3
"""Neighbours kept beyond the voters. More slow the one search; fewer need more searches afterwards."""


class NearestNeighbours:
    """At equal distance, the lowest training position wins; at equal votes, the nearest voter."""

    notices: tuple[str, ...] = ()

    def __init__(self, train: Points, labels: Array, test: Points, job: Job, voters: int = 1) -> None:
        self._labels, self._voters = labels, voters
        self._test = Distinct.of(test)
        with job.part(0.1) as step:
            self._index = Index(train, step)
        with job.part(0.9) as step:
            self._nearest = self._search(self._test.points, None, step)
        self._predicted = self._vote(np.append(labels, REMOVED)[self._nearest])
        self.baseline: Array = self._predicted[self._test.of_row]

    def after(self, edit: Edit, job: Job) -> Iterator[Array]:
        """The predicted labels at each of the edit's counts."""
        edited = np.append(edit.applied(self._labels, edit.counts[-1]) != self._labels, False)
        affected = np.flatnonzero(edited[self._nearest[:, : self._voters]].any(axis=1))
        nearest, predicted = self._nearest[affected], self._predicted.copy()
        for count in edit.counts:
            labels = np.append(edit.applied(self._labels, count), np.int32(REMOVED))
            exhausted = (labels[nearest] != REMOVED).sum(axis=1) < self._voters
            with job.part(1 / len(edit.counts)) as step:
                nearest[exhausted] = self._search(
                    self._test.points[affected[exhausted]], labels[:-1] == REMOVED, step
                )
            predicted[affected] = self._vote(labels[nearest])
            yield predicted[self._test.of_row]

    def _vote(self, labels: Array) -> Array:
        """`labels` are those of each row's neighbours, nearest first."""
        present = labels != REMOVED
        voting = present & (np.cumsum(present, axis=1) <= self._voters)
        support = voting * (voting[:, None] & (labels[:, None] == labels[:, :, None])).sum(axis=2)
        return np.asarray(labels[np.arange(len(labels)), support.argmax(axis=1)])

    def _search(self, queries: Points, removed: Array | None, job: Job) -> Array:
        """Training positions, a row per query; -1 where too few are left."""
        width = self._voters + SPARES + self._voters // 2
        found = self._index.search(queries, width, job, excluded=removed)
        nearest = np.full((len(queries), width), -1, np.int32)
        nearest[np.arange(width) < found.sizes[:, None]] = found.indices
        return nearest
