"""A 1-NN classifier that answers for many shrinking training sets from one search."""

from collections.abc import Iterator

import numpy as np

from oddlens.arrays import Array
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.points import Points
from oddlens.neighbours.search import Index
from oddlens.study.edits import REMOVED, Edit

SPARES = 5
"""Neighbours kept per test sample. More slow the one search; fewer need more searches afterwards."""


class NearestNeighbour:
    """At equal distance, the lowest training position wins."""

    name = "1-NN"

    def __init__(self, train: Points, labels: Array, test: Points, job: Job) -> None:
        self._labels = labels
        self._test = Distinct.of(test)
        with job.part(0.1) as step:
            self._index = Index(train, step)
        with job.part(0.9) as step:
            self._nearest = self._search(self._test.points, None, step)
        self.baseline: Array = labels[self._nearest[:, 0]][self._test.of_row]

    def after(self, edit: Edit, job: Job) -> Iterator[Array]:
        """The predicted labels at each of the edit's counts."""
        edited = edit.applied(self._labels, edit.counts[-1]) != self._labels
        affected = np.flatnonzero(edited[self._nearest[:, 0]])
        nearest, predicted = self._nearest[affected], self._labels[self._nearest[:, 0]]
        for count in edit.counts:
            labels = edit.applied(self._labels, count)
            removed = labels == REMOVED
            exhausted = removed[nearest].all(axis=1)
            with job.part(1 / len(edit.counts)) as step:
                nearest[exhausted] = self._search(self._test.points[affected[exhausted]], removed, step)
            first_kept = np.argmin(removed[nearest], axis=1)
            predicted[affected] = labels[nearest[np.arange(len(nearest)), first_kept]]
            yield predicted[self._test.of_row]

    def _search(self, queries: Points, removed: Array | None, job: Job) -> Array:
        """(queries, SPARES) training positions; the last repeats where fewer are left."""
        found = self._index.search(queries, SPARES, job, excluded=removed)
        entries = np.minimum(found.offsets[:-1, None] + np.arange(SPARES), found.offsets[1:, None] - 1)
        return np.asarray(found.indices[entries])
