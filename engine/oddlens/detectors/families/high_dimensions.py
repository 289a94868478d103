"""Detectors for many columns, where all distances look alike: they use ranks, angles or a few columns."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors.group import Batch, Group
from oddlens.detectors.nearby.hubness import DECIMALS, Votes
from oddlens.detectors.nearby.local import fitted_alike, fitted_locally, neighbourhoods_of
from oddlens.detectors.nearby.neighbour_pairs import fit_on_pairs
from oddlens.detectors.nearby.neighbourhoods import Neighbourhoods
from oddlens.detectors.nearby.subspaces import Subspaces
from oddlens.detectors.records import Family, Fitted, Parameter
from oddlens.jobs import Job

FAMILY = Family("High dimensions", position=25, needs=("graph",))
SHARE = Parameter(
    "share", 0.1, 0.001, 1, "The share of the samples, from the top, that should be told apart."
)
FINEST_SPACING = 0.01
LARGEST_VARIANCE = 1e100
"""Points that nearly coincide would overflow, here or in statistics of the scores."""

Ties = Callable[[float], int]
"""How many of the most unusual rows repeat another's value, for a weight of the neighbours' votes."""


@FAMILY.detector(
    "antihub",
    "AntiHub (ODIN)",
    explanation="A sample is unusual if few other samples count it among their nearest neighbours.",
    suits="images and other data with many columns",
    citation="Hautamäki et al. (2004)",
    cost=0.4,
)
def antihub(group: Group, job: Job) -> Fitted:
    return _fit_votes(group, 1.0, lambda _: 0.0, job)


@FAMILY.detector(
    "antihub2",
    "AntiHub²",
    explanation="A sample is unusual if few samples count it, or its neighbours, among their nearest.",
    suits="many columns, where AntiHub leaves too many ties",
    citation="Radovanović et al. (2015)",
    cost=0.6,
    parameters=(SHARE,),
)
def antihub2(group: Group, job: Job, share: float) -> Fitted:
    return _fit_votes(group, share, lambda ties: min((step / 10 for step in range(11)), key=ties), job)


@FAMILY.detector(
    "antihub2-recursive",
    "AntiHub² (recursive)",
    explanation="Like AntiHub², but narrows in on how much the neighbours should count.",
    suits="many columns, where AntiHub² still leaves ties",
    citation="After Sylvia and Rajakumar (2015); the search is Oddlens's own",
    cost=0.7,
    parameters=(SHARE,),
)
def recursive_antihub2(group: Group, job: Job, share: float) -> Fitted:
    def narrow(ties: Ties, low: float = 0.0, high: float = 1.0) -> float:
        spacing = (high - low) / 4
        fewest, best = min((ties(low + step * spacing), low + step * spacing) for step in range(5))
        if not fewest or spacing <= FINEST_SPACING:
            return best
        return narrow(ties, max(0.0, best - spacing), min(1.0, best + spacing))

    return _fit_votes(group, share, narrow, job)


@FAMILY.detector(
    "fastabod",
    "FastABOD",
    explanation="A sample is unusual if its neighbours are far off and all lie in much the same direction.",
    suits="samples at the rim of data with many columns",
    citation="Kriegel et al. (2008)",
    cost=1,
)
def fastabod(group: Group, job: Job) -> Fitted:
    return fit_on_pairs(
        group, 3, 0.0, lambda _, __, variances: -np.fmin(np.abs(variances), LARGEST_VARIANCE), job
    )


@FAMILY.detector(
    "sod",
    "SOD",
    explanation="A sample is unusual if it differs from similar samples in the columns in which they agree.",
    suits="faults in a few of many columns",
    citation="Kriegel et al. (2009)",
    cost=15,
    parameters=(
        Parameter(
            "neighbours",
            20,
            2,
            200,
            "Samples are similar if they share many of this many neighbours.",
            whole=True,
        ),
        Parameter("references", 10, 2, 200, "How many similar samples each is compared with.", whole=True),
        Parameter(
            "alpha", 0.8, 0.01, 2, "A column counts if its variance is below this share of the average."
        ),
    ),
    most_rows=10_000,
)
def sod(group: Group, job: Job, neighbours: float, references: float, alpha: float) -> Fitted:
    graph, k = group.graph(job), min(int(neighbours), len(group.points) - 1)
    if not graph.k:
        return fitted_alike(group, 0.0)
    count = len(graph.distinct.points)
    with job.part(0.7) as step:
        lists = neighbourhoods_of(graph, min(k, count - 1), step).lists
    with job.part(0.3) as step:
        model = Subspaces(
            graph.distinct, Neighbourhoods.of_fitted(graph, lists, step), k, int(references), float(alpha)
        )
    return fitted_locally(
        graph, model.scores, lambda new, batch: model.score_new(batch.points, new), min(k, count)
    )


def _fit_votes(group: Group, share: float, choose: Callable[[Ties], float], job: Job) -> Fitted:
    """`choose` gives the weight of the neighbours' votes beside a row's own."""
    graph, rows = group.graph(job), len(group.points)
    k, weights = min(group.k, rows - 1), graph.distinct.weights
    if not graph.k:
        return fitted_alike(group, 1 / (1 + k))
    votes = Votes(Neighbourhoods.of_fitted(graph, graph.neighbours, job), k)
    own, top = votes.received, max(1, math.ceil(round(share * rows, DECIMALS)))
    theirs = votes.sum_of(own, own)

    def blend(own: Array, theirs: Array, weight: float) -> Array:
        return np.round((1 - weight) * own + weight * theirs, DECIMALS)

    def ties(weight: float) -> int:
        job.check()
        return top - len(np.unique(np.sort(np.repeat(blend(own, theirs, weight), weights))[:top]))

    def score_new(new: Neighbourhoods, batch: Batch) -> Array:
        received = votes.received_by_new(graph, batch.points, new.job)
        return np.asarray(1 / (1 + blend(received, Votes(new, k).sum_of(own, received), weight)))

    weight = choose(ties)
    return fitted_locally(graph, 1 / (1 + blend(own, theirs, weight)), score_new, min(k, len(weights)))
