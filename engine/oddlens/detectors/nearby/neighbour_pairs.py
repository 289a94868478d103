"""Statistics over the pairs among a point's neighbours, for LDOF and FastABOD."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.arrays import Array
from oddlens.compiled import kernel
from oddlens.compiled.distances import distance
from oddlens.detectors.group import Group
from oddlens.detectors.nearby.local import fitted_alike, fitted_locally, neighbourhoods_of
from oddlens.detectors.records import Fitted
from oddlens.jobs import Job
from oddlens.neighbours.lists import Neighbours


def fit_on_pairs(
    group: Group, least_k: int, neutral: float, score: Callable[[Neighbours, Array, Array], Array], job: Job
) -> Fitted:
    """`score` is given lists, the mean distance of each one's pairs, and the variance of their angles."""
    graph = group.graph(job)
    points, k = graph.distinct.points, max(graph.k, least_k)
    if len(points) <= k:
        return fitted_alike(group, neutral)

    def measure(run: Neighbours, _: Array) -> Array:
        gaps, variances = np.empty(len(run)), np.empty(len(run))
        _measure(points.rows, points.is_bits, run.offsets, run.indices, run.distances, gaps, variances)
        return score(run, gaps, variances)

    return fitted_locally(
        graph, neighbourhoods_of(graph, k, job).each(measure), lambda new, _: new.each(measure), k
    )


@kernel
def _measure(
    rows: Array,
    is_bits: bool,
    offsets: Array,
    indices: Array,
    distances: Array,
    gaps: Array,
    variances: Array,
) -> None:
    """The angles come from the three sides of each triangle. A Hamming distance is a squared side."""
    for query in range(len(gaps)):
        start, stop = offsets[query], offsets[query + 1]
        apart, total, mean, scatter = 0.0, 0.0, 0.0, 0.0
        for i in range(start, stop):
            first = distances[i] if is_bits else distances[i] ** 2
            for j in range(start, i):
                gap = distance(rows, indices[i], rows, indices[j])
                apart += gap
                second = distances[j] if is_bits else distances[j] ** 2
                if first * second > 0:
                    inverse = 1 / (first * second)
                    value = (first + second - (gap if is_bits else gap * gap)) / 2 * inverse
                    weight, step = np.sqrt(inverse), value - mean
                    total += weight
                    mean += step * (weight / total)
                    scatter += weight * step * (value - mean)
        gaps[query] = 2 * apart / ((stop - start) * (stop - start - 1))
        variances[query] = scatter / total if total else 0.0
