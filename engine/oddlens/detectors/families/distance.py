"""Scores that are distances to the nearest other rows. Copies are neighbours at distance 0."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors.group import Batch, Group
from oddlens.detectors.nearby.neighbourhoods import Neighbourhoods
from oddlens.detectors.records import Family, Fitted
from oddlens.jobs import Job
from oddlens.neighbours.lists import Neighbours

FAMILY = Family("Distance to neighbours", position=10, needs=("graph",))


@FAMILY.detector(
    "knn",
    "k-NN",
    explanation="A sample is unusual if it is far, on average, from the samples most like it.",
    suits="a first look at any data",
    citation="Angiulli and Pizzuti (2002)",
    cost=0.2,
)
def mean_distance(group: Group, job: Job) -> Fitted:
    return _fit(group, job, lambda run, used, k: np.add.reduceat(run.distances * used, run.offsets[:-1]) / k)


@FAMILY.detector(
    "knn-kth",
    "k-NN (k-th)",
    explanation="A sample is unusual if the last of the few samples most like it is far away.",
    suits="small groups of similar faults",
    citation="Ramaswamy et al. (2000)",
    cost=0.2,
)
def kth_distance(group: Group, job: Job) -> Fitted:
    return _fit(
        group, job, lambda run, used, _: np.maximum.reduceat(run.distances * (used > 0), run.offsets[:-1])
    )


def _fit(group: Group, job: Job, summarise: Callable[[Neighbours, Array, int], Array]) -> Fitted:
    """`summarise` is told how many rows of each entry are among its query's k nearest."""
    graph, k = group.graph(job), min(group.k, len(group.points) - 1)
    distinct = graph.distinct

    def score(run: Neighbours, copies: Array) -> Array:
        weights = distinct.weights.take(run.indices)
        nearer = np.cumsum(weights) - weights
        nearer += np.repeat(copies - nearer[run.offsets[:-1]], run.sizes)
        return summarise(run, np.clip(k - nearer, 0, weights), k)

    def score_new(batch: Batch, job: Job) -> Array:
        lists = batch.neighbours(graph, min(k, len(distinct.points)), job)
        return Neighbourhoods.of_new(graph, lists, job).each(score)

    scores = Neighbourhoods.of_fitted(graph, graph.neighbours, job).each(score) if graph.k else np.zeros(1)
    return Fitted(scores[distinct.of_row], score_new)
