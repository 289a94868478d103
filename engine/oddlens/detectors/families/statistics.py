"""Classical statistics: fences around single columns, and how improbable a row is under a fitted density."""

from __future__ import annotations

import numpy as np

from oddlens.algebra import squared_norms
from oddlens.arrays import Array, spans
from oddlens.compiled import kernel
from oddlens.detectors.chunks import each_chunk
from oddlens.detectors.clustering.gaussians import Projection
from oddlens.detectors.clustering.lloyd import run_kmeans
from oddlens.detectors.clustering.mixture import fit_mixture, surprise
from oddlens.detectors.counting.columns import (
    SMALLEST_SPREAD,
    Columns,
    each_column,
    fitted_by,
    reciprocal,
    rescaled,
)
from oddlens.detectors.counting.levels import BINS, Levels
from oddlens.detectors.families.distance import kth_distance
from oddlens.detectors.group import Group
from oddlens.detectors.learning.boundary import ROWS_PER_BLOCK
from oddlens.detectors.records import Family, Fitted, Parameter
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

FAMILY = Family("Statistics", position=68)
WIDEST_MIXTURE = 40
ROWS_PER_DIMENSION = 5


@FAMILY.detector(
    "zscore",
    "z-score",
    explanation="A sample is unusual if one of its values is many standard deviations from the mean.",
    suits="single wild values in bell-shaped columns",
    citation="A standard method",
    cost=0.5,
)
def z_score(group: Group, job: Job) -> Fitted:
    columns = Columns.of(group.distinct, job)
    scale = reciprocal(np.sqrt(columns.variance))
    return fitted_by(lambda values: (np.abs(values - columns.mean) * scale).max(axis=1), group, job)


@FAMILY.detector(
    "iqr",
    "IQR fence",
    explanation="A sample is unusual if one of its values lies far outside the middle half of its column.",
    suits="single wild values, even where there are many",
    citation="Tukey (1977)",
    cost=1,
)
def fence(group: Group, job: Job) -> Fitted:
    quartiles = each_column(lambda block: np.percentile(block, [25, 75], axis=1).T, group.points, job)
    first, third = quartiles.T.copy()
    scale = reciprocal(third - first)
    if not scale.all():
        group.notify("IQR fence skipped the columns in which the middle half of the values are equal.")

    def score(values: Array) -> Array:
        return np.asarray((np.maximum(first - values, values - third) * scale).max(axis=1, initial=0) + 0.0)

    return fitted_by(score, group, job)


@FAMILY.detector(
    "gmm",
    "Gaussian mixture",
    explanation="A sample is unusual if it is improbable under a few bell-shaped clouds fitted to the data.",
    suits="overlapping, stretched groups in a few columns",
    citation="A standard method",
    cost=15,
    parameters=(Parameter("components", 5, 1, 10, "The most clouds that are fitted.", whole=True),),
    most_rows=100_000,
)
def mixture(group: Group, job: Job, components: float) -> Fitted:
    distinct, projection = group.distinct, None
    points, count = distinct.points, min(int(components), len(distinct.points))
    if points.columns > WIDEST_MIXTURE and not points.is_bits:
        most = int(np.clip(len(group.points) // (ROWS_PER_DIMENSION * count), 1, WIDEST_MIXTURE))
        projection = Projection.of(points, np.sort(distinct.of_row), most, job)
        points = projection(points, job)
        group.notify(
            "Gaussian mixture used the leading principal components, as there are too many columns for it."
        )
    with job.part(0.2) as step:
        start = run_kmeans(points, distinct.weights, np.random.default_rng(group.seed).random(count), step)
    with job.part(0.8) as step:
        densities = fit_mixture(points, distinct.weights, start.labels, step)

    def score(points: Points, job: Job) -> Array:
        return each_chunk(lambda values, _: surprise(densities(values))[0], points, job)

    return Fitted(
        score(points, job)[distinct.of_row],
        lambda batch, job: score(projection(batch.points, job) if projection else batch.points, job),
    )


@FAMILY.detector(
    "kde",
    "Kernel density",
    explanation="A sample is unusual if few others lie near it, with nearer ones counting for more.",
    suits="groups of any shape in a few columns",
    citation="A standard method",
    cost=15,
    parameters=(
        Parameter("width", 1, 0.01, 100, "The bandwidth, in typical distances to the k-th neighbour."),
    ),
    most_rows=5000,
    needs=("graph",),
)
def kernel_density(group: Group, job: Job, width: float) -> Fitted:
    distinct, bandwidth = group.distinct, width * typical_distance(group, job)
    # Unlike the mean, the median stays among the rows, where products keep their precision.
    centre = each_column(lambda block: np.median(block, axis=1), distinct.points, job)
    scale, copies = 1 / (np.sqrt(2) * bandwidth), distinct.weights.astype(np.float32)
    fitted = rescaled(distinct.points.numbers(), centre, scale)
    norms, constant = squared_norms(fitted), len(centre) * np.log(np.sqrt(2 * np.pi) * bandwidth)
    # With a column of ones beside the rows, one product gives the exponents.
    factors = np.vstack([2 * fitted.T, -norms])

    def score(points: Points, job: Job, own: bool) -> Array:
        def score_span(span: slice) -> Array:
            rows = rescaled(points[span].numbers(), centre, scale)
            exponents, at = np.column_stack([rows, np.ones(len(rows))]) @ factors, np.arange(len(rows))
            if own:
                exponents[at, at + span.start] = np.where(copies[span] > 1, norms[span], -np.inf)
            highest = exponents.max(axis=1)
            terms = np.empty(exponents.shape, np.float32)
            _below_highest(exponents, highest, terms)
            np.exp(terms, out=terms)
            if own:
                terms[at, at + span.start] *= 1 - 1 / copies[span]
            mean = (terms @ copies).astype(np.float64) / (len(group.points) - own)
            return np.asarray(np.maximum(squared_norms(rows) - highest, 0) - np.log(mean) + constant)

        return np.concatenate([np.empty(0), *job.map(score_span, spans(len(points), ROWS_PER_BLOCK))])

    return Fitted(
        score(distinct.points, job, True)[distinct.of_row], lambda batch, job: score(batch.points, job, False)
    )


@kernel
def _below_highest(exponents: Array, highest: Array, terms: Array) -> None:
    for row in range(len(terms)):
        for other in range(terms.shape[1]):
            terms[row, other] = max(exponents[row, other] - highest[row], -60.0)


def typical_distance(group: Group, job: Job) -> float:
    """The median positive Euclidean distance to the k-th row; failing that, to the k-th different one."""
    graph, distances = group.graph(job), kth_distance(group, job).scores
    if graph.k and not distances.any():
        distances = graph.kth
    distances = distances[distances > SMALLEST_SPREAD]
    if not len(distances):
        return 1.0
    return float(np.median(np.sqrt(distances) if group.points.is_bits else distances))


@FAMILY.detector(
    "code-length",
    "Code length",
    explanation="A sample is unusual if it takes many bits to write down in a code made for the others.",
    suits="categories and yes-or-no columns",
    citation="A standard method",
    cost=2,
    parameters=(BINS,),
)
def code_length(group: Group, job: Job, bins: float) -> Fitted:
    levels = Levels.of(group.points, int(bins), job)
    counts, total = levels.count(group.points, job), len(group.points) + levels.possible
    job.advance_to(0.6)

    def score(points: Points, bits: Array, job: Job) -> Array:
        return each_chunk(lambda values, _: bits.take(levels.items(values)).sum(axis=1), points, job)

    scores = score(group.points, np.log2((total - 1) / np.maximum(counts, 1)), job)
    return Fitted(scores, lambda batch, job: score(batch.points, np.log2(total / (counts + 1)), job))
