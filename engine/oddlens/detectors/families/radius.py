"""Scores from the rows within one radius. Copies are neighbours at distance 0."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors.families import distance
from oddlens.detectors.group import Batch, Group
from oddlens.detectors.nearby.neighbourhoods import Neighbourhoods
from oddlens.detectors.pairs import each_table
from oddlens.detectors.records import Family, Fitted, Parameter
from oddlens.jobs import Job
from oddlens.neighbours.lists import TIE_TOLERANCE, Neighbours
from oddlens.neighbours.points import Points

FAMILY = Family(distance.FAMILY.name, position=11, needs=("graph",))


@FAMILY.detector(
    "db",
    "DB(p,D)",
    explanation="A sample is unusual if nearly all other samples are farther away than a typical neighbour.",
    suits="data of even density",
    citation="Knorr and Ng (1998)",
    cost=8,
    parameters=(Parameter("percentile", 90, 0, 100, "The radius is this percentile of the k-th distances."),),
    most_rows=2000,
)
def far_share(group: Group, job: Job, percentile: float) -> Fitted:
    distinct, rows = group.distinct, len(group.points)
    radius = np.percentile(distance.kth_distance(group, job).scores, percentile) * (1 + TIE_TOLERANCE)
    weights = distinct.weights.astype(float)

    def farther(points: Points, job: Job) -> Array:
        return each_table(lambda table: (table > radius) @ weights, points, distinct.points, job)

    # A new row is itself one of the rows, as a fitted one is.
    scores = farther(distinct.points, job)[distinct.of_row] / rows
    return Fitted(scores, lambda batch, job: farther(batch.points, job) / (rows + 1))


@FAMILY.detector(
    "dbscan",
    "DBSCAN noise",
    explanation="A sample is unusual if only a wide radius would let it join a dense group.",
    suits="groups of any shape amid scattered noise",
    citation="Ester et al. (1996)",
    cost=0.3,
)
def dbscan(group: Group, job: Job) -> Fitted:
    """The score is the least radius at which the row is not noise."""
    graph, k = group.graph(job), min(group.k, len(group.points) - 1)
    if not graph.k:
        return distance.kth_distance(group, job)
    around = Neighbourhoods.of_fitted(graph, graph.neighbours, job)
    core = around.kth_row(k)

    def joining(run: Neighbours, _: Array) -> Array:
        # Rows beyond the list are farther than the query's own core distance, so they cannot lower it.
        return np.minimum.reduceat(np.maximum(core.take(run.indices), run.distances), run.offsets[:-1])

    def score_new(batch: Batch, job: Job) -> Array:
        new = Neighbourhoods.of_new(graph, batch.neighbours(graph, min(k, len(core)), job), job)
        return np.asarray(np.minimum(new.kth_row(k), new.each(joining)))

    return Fitted(np.minimum(core, around.each(joining))[graph.distinct.of_row], score_new)
