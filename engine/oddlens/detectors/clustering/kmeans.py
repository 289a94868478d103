"""The clustering that the cluster detectors share: the most stable of ten runs of k-means."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddlens.algebra import squared_norms
from oddlens.arrays import Array
from oddlens.compiled import kernel
from oddlens.detectors.chunks import each_chunk
from oddlens.detectors.clustering.lloyd import Run, run_kmeans
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.points import Points

CLUSTERS = 10
RUNS = 10
ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Clusters:
    """A partition of a group's distinct points, numbered by descending size. No cluster is empty."""

    labels: Array
    sizes: Array
    """Rows, copies included."""
    centres: Array
    distances: Array
    """Euclidean, from each point to its own centre."""

    def nearest(self, points: Points, among: int, job: Job) -> tuple[Array, Array]:
        """Which of the `among` largest clusters has the centre nearest to each point, and how far it is."""

        def measure(values: Array, _: slice) -> Array:
            return np.stack([_lengths(values - centre) for centre in self.centres[:among]], axis=1)

        apart = each_chunk(measure, points, job)
        return apart.argmin(axis=1), apart.min(axis=1)

    def dissolved(self, points: Points, kept: int, job: Job) -> tuple[Array, Array]:
        """Labels and distances of the fitted points, once only the `kept` largest clusters remain."""
        labels, distances = self.labels.copy(), self.distances.copy()
        moving = np.flatnonzero(labels >= kept)
        if len(moving):
            labels[moving], distances[moving] = self.nearest(points[moving], kept, job)
        return labels, distances

    def count_large(self, share: float) -> int:
        """How many clusters have at least `share` of the average size."""
        return int((self.sizes * len(self.sizes) >= share * self.sizes.sum() * (1 - ROUNDING)).sum())


def most_stable_clusters(distinct: Distinct, seed: int, job: Job) -> Clusters:
    points, weights = distinct.points, distinct.weights
    draws = list(np.random.default_rng(seed).random((RUNS, min(CLUSTERS, len(points)))))
    with job.part(0.9) as step:
        # With a cluster for each point, all runs agree.
        runs = step.map(
            lambda d: run_kmeans(points, weights, d, step), draws[: RUNS if len(points) > CLUSTERS else 1]
        )
    run = runs[most_stable(runs, weights)]

    order = np.argsort(-run.sizes, kind="stable")[: np.count_nonzero(run.sizes)]
    numbers = np.zeros(len(run.sizes), np.int8)
    numbers[order] = np.arange(len(order))
    labels, centres = numbers[run.labels], run.centres[order]
    # Copies lie exactly on their centre, however its sum was rounded.
    alone = np.flatnonzero((np.bincount(labels) == 1)[labels])
    centres[labels[alone]] = points[alone].numbers()
    distances = each_chunk(lambda values, span: _lengths(values - centres[labels[span]]), points, job)
    return Clusters(labels, run.sizes[order].astype(np.int64), centres, distances)


def most_stable(runs: Sequence[Run], weights: Array) -> int:
    """The run that agrees best with the others; of equals, that of the lowest inertia, then the first."""
    agreement = adjusted_rand_indices(np.stack([run.labels for run in runs], axis=1), weights).sum(axis=1)
    sizes, centres = np.array([run.sizes for run in runs]), np.array([run.centres for run in runs])
    centres -= sizes[0] @ centres[0] / sizes[0].sum()
    # Inertia is the total sum of squares, which all runs share, less the part between the clusters.
    between = np.einsum("rc,rcj,rcj->r", sizes, centres, centres)
    between[agreement < agreement.max() - ROUNDING] = -1
    return int(np.argmax(between >= between.max() * (1 - ROUNDING)))


def adjusted_rand_indices(labels: Array, weights: Array) -> Array:
    """(runs, runs), from the (points, runs) labels of points that stand for `weights` rows each."""
    runs, clusters = labels.shape[1], int(labels.max()) + 1
    together = np.zeros((runs, runs))
    _count_pairs(labels, weights, np.zeros((runs, runs, clusters, clusters)), together)
    own, rows = together.diagonal(), float(weights.sum())
    expected = np.outer(own, own) / (rows * (rows - 1))
    room = np.add.outer(own, own) / 2 - expected
    return np.asarray(np.divide(together - expected, room, out=np.ones_like(room), where=room > 0))


@kernel
def _count_pairs(labels: Array, weights: Array, shared: Array, together: Array) -> None:
    """For each two runs, the ordered pairs of rows that share a cluster in both."""
    for point in range(len(labels)):
        for a in range(len(together)):
            for b in range(a + 1):
                shared[a, b, np.uint8(labels[point, a]), np.uint8(labels[point, b])] += weights[point]
    for a in range(len(together)):
        for b in range(a + 1):
            for rows in shared[a, b].flat:
                together[a, b] += rows * (rows - 1)
            together[b, a] = together[a, b]


def _lengths(vectors: Array) -> Array:
    return np.asarray(np.sqrt(squared_norms(vectors)))
