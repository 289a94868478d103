"""Sums over reverse neighbours: the points that have a given point in their own neighbourhood."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.compiled import kernel
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.graph import Graph
from oddlens.neighbours.lists import TIE_TOLERANCE
from oddlens.neighbours.points import Points
from oddlens.neighbours.search import Index

ENTRIES_PER_SEARCH = 1 << 21


def reverse_sums(graph: Graph, values: Array) -> tuple[Array, Array]:
    """The weight, and weighted sum of `values`, of each point's reverse neighbours that it does not list."""
    lists, rows, total = graph.neighbours, np.zeros(len(values)), np.zeros(len(values))
    farthest = lists.distances[lists.offsets[1:] - 1]
    _add_one_way(
        lists.offsets, lists.indices, lists.distances, farthest, graph.distinct.weights, values, rows, total
    )
    return rows, total


def reverse_sums_of_new(
    graph: Graph, radius: Array, values: Array, new: Points, job: Job
) -> tuple[Array, Array]:
    """The weight, and weighted sum of `values`, of the points whose `radius` reaches a new row."""
    if not len(new):
        return np.zeros(0), np.zeros(0)
    targets, fitted = Distinct.of(new), graph.distinct
    count = len(targets.points)
    rows, total = np.zeros(count), np.zeros(count)
    with job.part(0.1) as step:
        index = Index(targets.points, step)

    # Search from the fitted side, and again with a larger k for points whose radius was not exhausted.
    waiting, k = np.arange(len(values)), min(graph.k, count)
    while len(waiting):
        unfinished = []
        for span in spans(len(waiting), ENTRIES_PER_SEARCH // k):
            sources = waiting[span]
            with job.part(0.2 * len(sources) / len(values)) as step:
                found = index.search(fitted.points[sources], k, step, most=k, tolerance=0.0)
            finished = (found.kth(k) > radius[sources]) | (k == count)
            owners = sources[found.owners]
            reached = finished[found.owners] & (found.distances <= radius[owners])
            owners, hit = owners[reached], found.indices[reached]
            rows += np.bincount(hit, fitted.weights[owners], count)
            total += np.bincount(hit, fitted.weights[owners] * values[owners], count)
            unfinished.append(sources[~finished])
        waiting, k = np.concatenate(unfinished), min(4 * k, count)
    return rows[targets.of_row], total[targets.of_row]


@kernel
def _add_one_way(
    offsets: Array,
    indices: Array,
    distances: Array,
    farthest: Array,
    weights: Array,
    values: Array,
    rows: Array,
    total: Array,
) -> None:
    for source in range(len(values)):
        for entry in range(offsets[source], offsets[source + 1]):
            target, apart = indices[entry], distances[entry]
            mutual = apart < farthest[target] * (1 - 2 * TIE_TOLERANCE)
            if not mutual and apart <= farthest[target] * (1 + TIE_TOLERANCE):
                # At the rim only the list can tell, since its ties may have been cut.
                for back in range(offsets[target + 1] - 1, offsets[target] - 1, -1):
                    if indices[back] == source:
                        mutual = True
                        break
            if not mutual:
                rows[target] += weights[source]
                total[target] += weights[source] * values[source]
