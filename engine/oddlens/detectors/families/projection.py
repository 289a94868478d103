"""Detectors that first simplify the rows: to a few components, a flat map or a few prototypes."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.algebra import squared_norms
from oddlens.arrays import Array
from oddlens.detectors.chunks import each_chunk
from oddlens.detectors.clustering.fuzzy import fuzzy_centres, memberships
from oddlens.detectors.clustering.gaussians import ROWS_PER_PRODUCT
from oddlens.detectors.clustering.kmeans import ROUNDING
from oddlens.detectors.counting.columns import fitted_by
from oddlens.detectors.families.cluster import GAMMA
from oddlens.detectors.group import Batch, Group
from oddlens.detectors.pairs import each_run
from oddlens.detectors.projections import sammon, som
from oddlens.detectors.projections.depth import depths
from oddlens.detectors.projections.principal import principal_components
from oddlens.detectors.records import Family, Fitted, Parameter
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

FAMILY = Family("Projections and clusters", position=55)


@FAMILY.detector(
    "pca",
    "PCA residual",
    explanation="A sample is unusual if the main patterns of its class cannot rebuild it.",
    suits="columns or pixels that vary together",
    citation="A standard method",
    cost=4,
    parameters=(Parameter("variance", 0.9, 0.01, 1, "The share of the variance that the patterns hold."),),
)
def pca(group: Group, job: Job, variance: float) -> Fitted:
    with job.part(0.7) as step:
        components = principal_components(group.distinct, step)
    if components.rows < len(group.points):
        group.notify(f"PCA residual was fitted on {components.rows:,} samples, as there are so many columns.")
    held = np.cumsum(components.variances)
    needed = int((held < variance * held[-1:] * (1 - ROUNDING)).sum()) + 1
    kept = np.ascontiguousarray(components.directions[:, : min(needed, group.points.columns - 1)])
    # Where most directions are kept, one product is cheaper than the two that rebuild a row.
    rest = np.eye(len(kept)) - kept @ kept.T if len(kept) <= 2 * kept.shape[1] else None

    def residual(values: Array) -> Array:
        centred = values - components.mean
        left = squared_norms(centred - centred @ kept @ kept.T if rest is None else centred @ rest)
        return np.where(left > ROUNDING**2 * squared_norms(centred), left, 0.0)

    return fitted_by(residual, group, job, ROWS_PER_PRODUCT)


@FAMILY.detector(
    "som",
    "SOM",
    explanation="A sample is unusual if it is far from every prototype on a map learnt from its class.",
    suits="data that lies on a curved surface",
    citation="Kohonen (1982)",
    cost=15,
    most_rows=som.MOST_ROWS,
)
def self_organising_map(group: Group, job: Job) -> Fitted:
    with job.part(0.9) as step:
        model = som.Som.fit(group.distinct, step)
    with job.part(0.1) as step:
        return _fitted(group, model.errors, step)


@FAMILY.detector(
    "sammon",
    "Sammon map",
    explanation="A sample is unusual if it lies apart on a flat map that keeps distances as well as it can.",
    suits="outliers that can be seen on a map",
    citation="Sammon (1969)",
    cost=20,
    most_rows=sammon.MOST_ROWS,
)
def sammon_map(group: Group, job: Job) -> Fitted:
    from scipy.spatial import KDTree

    distinct, k = group.distinct, min(group.k, len(group.points) - 1)
    model = sammon.Sammon.fit(distinct, job)
    tree = KDTree(np.repeat(model.places, distinct.weights, axis=0))

    def mean_distance(places: Array, job: Job, first: int) -> Array:
        ranks = range(first, first + k)
        return each_run(lambda span: tree.query(places[span], ranks)[0].mean(axis=1), len(places), k, job)

    def score_new(batch: Batch, job: Job) -> Array:
        with job.part(0.95) as step:
            places = model.place(batch.points, step)
        return mean_distance(places, job, first=1)

    return Fitted(mean_distance(model.places, job, first=2)[distinct.of_row], score_new)


@FAMILY.detector(
    "depth",
    "Half-space depth",
    explanation="A sample is unusual if a straight line can cut it off a flat map with few other samples.",
    suits="one group with two columns, or two main directions",
    citation="Ruts and Rousseeuw (1996)",
    cost=8,
    most_rows=2000,
)
def depth(group: Group, job: Job) -> Fitted:
    distinct = group.distinct
    plane = principal_components(distinct, job).leading(2)
    rows = np.repeat(plane(distinct.points, job).rows, distinct.weights, axis=0)
    return _fitted(group, lambda points, job: 1 / depths(plane(points, job).rows, rows, job), job)


@FAMILY.detector(
    "fuzzy",
    "Fuzzy c-means",
    explanation="A sample is unusual if it is far from the centres of all the groups it partly belongs to.",
    suits="overlapping groups in a few columns",
    citation="Bezdek (1981)",
    cost=6,
    parameters=(
        Parameter("fuzziness", 2, 1.05, 5, "How much the groups overlap. With many columns, try 1.2."),
        GAMMA,
    ),
    most_rows=10_000,
    needs=("clusters",),
)
def fuzzy(group: Group, job: Job, fuzziness: float, gamma: float) -> Fitted:
    from scipy.spatial.distance import cdist

    distinct = group.distinct
    centres = fuzzy_centres(distinct, group.clusters(job).centres, fuzziness, job)

    def degrees(values: Array, _: slice) -> Array:
        return memberships(cdist(centres, values, "sqeuclidean"), fuzziness).T

    # A few outliers with a centre of their own would otherwise score lowest of all.
    sizes = distinct.weights @ each_chunk(degrees, distinct.points, job)
    large = centres[sizes >= gamma * sizes.mean() * (1 - ROUNDING)]

    def share(values: Array) -> Array:
        squares = cdist(large, values, "sqeuclidean")
        return np.asarray((memberships(squares, fuzziness) ** fuzziness * squares).sum(axis=0))

    return fitted_by(share, group, job)


def _fitted(group: Group, score: Callable[[Points, Job], Array], job: Job) -> Fitted:
    """For a model that scores fitted and new rows alike, in chunks of its own."""
    distinct = group.distinct
    return Fitted(score(distinct.points, job)[distinct.of_row], lambda batch, job: score(batch.points, job))
