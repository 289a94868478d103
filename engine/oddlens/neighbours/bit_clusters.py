"""Rough clusters of bit rows. They decide how fast the Hamming search is, never what it finds."""

import numpy as np

from oddlens.arrays import Array, positions_by_value, spans
from oddlens.compiled import kernel
from oddlens.compiled.distances import distance
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

ROWS_PER_CLUSTER = 2048
SAMPLED_PER_CLUSTER = 64
ROUNDS = 3


def cluster_bits(points: Points, job: Job) -> tuple[Array, Array, Array]:
    """Centres by majority vote on a sample; each row's nearest centre; and its distance from it."""
    count = max(1, len(points) // ROWS_PER_CLUSTER)
    sample = points[np.random.default_rng(0).permutation(len(points))[: count * SAMPLED_PER_CLUSTER]]
    centres, bits = sample.rows[:count], sample.numbers()
    for _ in range(ROUNDS):
        with job.part(0.05) as step:
            clusters = positions_by_value(nearest_centres(sample.rows, centres, step)[0]).values()
        centres = Points.of_bits(np.array([bits[rows].mean(axis=0) > 0.5 for rows in clusters])).rows
    with job.part(0.7) as step:
        return centres, *nearest_centres(points.rows, centres, step)


def nearest_centres(rows: Array, centres: Array, job: Job) -> tuple[Array, Array]:
    """Each row's nearest centre, and the distance to it."""
    nearest, distances = np.empty(len(rows), np.int32), np.empty(len(rows), np.int32)
    parts = spans(len(rows), 20_000_000 // centres.size)
    job.map(lambda part: _assign(rows[part], centres, nearest[part], distances[part]), parts)
    return nearest, distances


@kernel
def _assign(rows: Array, centres: Array, nearest: Array, distances: Array) -> None:
    for row in range(len(rows)):
        best, least = 0, np.inf
        for centre in range(len(centres)):
            apart = distance(rows, row, centres, centre)
            if apart < least:
                best, least = centre, apart
        nearest[row], distances[row] = best, least
