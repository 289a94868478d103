"""What the detectors on the neighbour graph do alike."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors.group import Batch, Group, search
from oddlens.detectors.nearby.neighbourhoods import Neighbourhoods
from oddlens.detectors.records import Fitted
from oddlens.jobs import Job
from oddlens.neighbours.graph import Graph


def neighbourhoods_of(graph: Graph, k: int, job: Job) -> Neighbourhoods:
    """Of the fitted points, with at least `k` neighbours. It searches only if the graph has fewer."""
    lists = graph.neighbours if k <= graph.k else search(graph, None, k, job)
    return Neighbourhoods.of_fitted(graph, lists, job)


def fitted_locally(
    graph: Graph, scores: Array, score: Callable[[Neighbourhoods, Batch], Array], k: int | None = None
) -> Fitted:
    """From the distinct points' `scores`. A new row that equals a fitted point shares its score."""

    def score_new(batch: Batch, job: Job) -> Array:
        with job.part(0.5) as step:
            lists = batch.neighbours(graph, k or graph.k, step)
        nearest = lists.indices[lists.offsets[:-1]]
        return np.where(
            lists.kth(1) == 0, scores[nearest], score(Neighbourhoods.of_new(graph, lists, job), batch)
        )

    return Fitted(scores[graph.distinct.of_row], score_new)


def fitted_alike(group: Group, score: float) -> Fitted:
    return Fitted(np.full(len(group.points), score), lambda batch, _: np.full(len(batch.points), score))
