"""Scores from a row's distance to the centre of a large cluster: its own, or else the nearest."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors.clustering.kmeans import ROUNDING
from oddlens.detectors.group import Batch, Group
from oddlens.detectors.records import Family, Fitted, Parameter
from oddlens.jobs import Job

FAMILY = Family("Clusters", position=40, needs=("clusters",))
ALPHA = Parameter("alpha", 0.9, 0.01, 1, "The share of the samples that the large clusters must cover.")
BETA = Parameter("beta", 5, 1, 1000, "A drop in size by this factor also ends the large clusters.")
GAMMA = Parameter("gamma", 0.1, 0, 1, "A cluster is large if it has this share of the average size.")


@FAMILY.detector(
    "cblof",
    "CBLOF",
    explanation="A sample is unusual if it is far from the centre of a large group, and more so if its own "
    "group is big.",
    suits="comparison with published results",
    citation="He et al. (2003)",
    cost=0.1,
    parameters=(ALPHA, BETA),
)
def cblof(group: Group, job: Job, alpha: float, beta: float) -> Fitted:
    clusters = group.clusters(job)
    plain = ucblof(group, job, alpha, beta)

    def score_new(batch: Batch, job: Job) -> Array:
        own, _ = clusters.nearest(batch.points, len(clusters.sizes), job)
        return plain.score_new(batch, job) * clusters.sizes[own]

    return Fitted(plain.scores * clusters.sizes[clusters.labels[group.distinct.of_row]], score_new)


@FAMILY.detector(
    "ucblof",
    "uCBLOF",
    explanation="A sample is unusual if it is far from the centre of every large group of similar samples.",
    suits="large data that falls into round groups",
    citation="As compared by Goldstein and Uchida (2016)",
    cost=0.1,
    parameters=(ALPHA, BETA),
)
def ucblof(group: Group, job: Job, alpha: float, beta: float) -> Fitted:
    sizes = group.clusters(job).sizes
    is_last = np.cumsum(sizes) >= alpha * sizes.sum() * (1 - ROUNDING)
    is_last[:-1] |= sizes[:-1] >= beta * sizes[1:]
    return _fit(group, job, int(is_last.argmax()) + 1, lambda _, distances: distances)


@FAMILY.detector(
    "ldcof",
    "LDCOF",
    explanation="A sample is unusual if it is farther from the centre of a large group than its members are.",
    suits="groups of different widths",
    citation="Amer and Goldstein (2012)",
    cost=0.1,
    parameters=(GAMMA,),
)
def ldcof(group: Group, job: Job, gamma: float) -> Fitted:
    clusters, weights = group.clusters(job), group.distinct.weights
    radii = np.bincount(clusters.labels, weights * clusters.distances) / clusters.sizes
    large = clusters.count_large(gamma)
    if not radii[:large].all():
        # A cluster of copies has no radius; the mean distance of all rows stands in, or else all score 0.
        _, distances = clusters.dissolved(group.distinct.points, large, job)
        radii[radii == 0] = np.average(distances, weights=weights) or np.inf
    return _fit(group, job, large, lambda labels, distances: distances / radii[labels])


def _fit(group: Group, job: Job, large: int, score: Callable[[Array, Array], Array]) -> Fitted:
    clusters, distinct = group.clusters(job), group.distinct
    scores = score(*clusters.dissolved(distinct.points, large, job))
    return Fitted(
        scores[distinct.of_row], lambda batch, job: score(*clusters.nearest(batch.points, large, job))
    )
