"""The whole set as the classifiers see it: its distinct cases, and their labels counted from 0."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.detectors.chunks import VALUES_PER_CHUNK
from oddlens.detectors.group import Group
from oddlens.detectors.records import Fitted
from oddlens.faults.cases import Cases
from oddlens.faults.sampling import spread_over_classes
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

Judge = Callable[[Array, Array, slice | None], Array]
"""Scores rows, given their numbers, their labels, and which cases they are unless they are new."""


class Labelled:
    def __init__(self, group: Group) -> None:
        self._group, self.cases = group, Cases.of(group.samples)
        self.points = self.cases.samples.points
        self._names = np.unique(self.cases.labels[self.cases.labels >= 0])
        self.classes = len(self._names)
        self.labels = self._renumber(self.cases.labels)
        self.known = np.flatnonzero(self.labels >= 0)
        self.random = np.random.default_rng(group.seed)

    def _renumber(self, labels: Array) -> Array:
        """-1 stands for no label, and for one that was not fitted."""
        return np.where(np.isin(labels, self._names), np.searchsorted(self._names, labels), -1)

    def lesson(self, name: str, most: int) -> tuple[Array, Array]:
        """At most `most` labelled cases, and weights for them that keep each class's size."""
        labels, counts = self.labels[self.known], self.cases.counts[self.known]
        chosen = spread_over_classes(labels, most, self.random)
        if len(chosen) < len(labels):
            self._group.notify(f"{name} was fitted on {most:,} samples from all classes, and scored all.")
        sizes, drawn = np.bincount(labels, counts), np.bincount(labels[chosen], counts[chosen])
        return self.known[chosen], counts[chosen] * sizes[labels[chosen]] / drawn[labels[chosen]]

    def each(self, judge: Judge, points: Points, labels: Array, job: Job, fitted: bool = True) -> Array:
        chunks = spans(len(points), 2 * VALUES_PER_CHUNK // max(points.columns, self.classes))
        found = job.map(lambda s: judge(points[s].numbers(), labels[s], s if fitted else None), chunks)
        return np.concatenate([np.empty(0), *found])

    def fitted(self, judge: Judge, job: Job) -> Fitted:
        return Fitted(
            self.each(judge, self.points, self.labels, job)[self.cases.of_sample],
            lambda batch, job: self.each(
                judge, batch.points, self._renumber(batch.samples.labels), job, False
            ),
        )

    def undecided(self, name: str, score: float, job: Job) -> Fitted:
        self._group.notify(f"{name} needs two classes to compare, so it gives every sample the same score.")
        return self.fitted(lambda values, *_: np.full(len(values), score), job)
