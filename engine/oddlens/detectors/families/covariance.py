"""CMGOS: a Gaussian for each large cluster, and a row's Mahalanobis distance in its own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors.clustering.gaussians import MOST_COLUMNS, Gaussian, Moments, Projection, are_whole
from oddlens.detectors.clustering.mcd import minimum_covariance
from oddlens.detectors.families.cluster import GAMMA
from oddlens.detectors.group import Batch, Group
from oddlens.detectors.records import Family, Fitted, Parameter
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

FAMILY = Family("Cluster shapes", position=50, needs=("clusters",))
MOST_COMPONENTS = 100
ROWS_PER_COMPONENT = 5
"""With nearly as many components as rows, all rows would be equally far from the mean."""
RIDGE = 0.01
LEAST_VARIANCE = 1e-12


@FAMILY.detector(
    "cmgos",
    "CMGOS",
    explanation="A sample is unusual if it differs from its group in a way that the others hardly do.",
    suits="columns or pixels that vary together",
    citation="Goldstein (2014)",
    cost=4,
    parameters=(
        GAMMA,
        Parameter("shrinkage", 0.1, 0, 1, "How far each cluster's shape is drawn towards the average shape."),
    ),
)
def regularised(group: Group, job: Job, gamma: float, shrinkage: float) -> Fitted:
    def estimate(parts: _Parts, moments: list[Moments]) -> list[Gaussian]:
        freedom = sum(m.count - 1 for m in moments)
        shared = np.zeros_like(moments[0].products)
        for m in moments:
            shared += m.covariance() * ((m.count - 1) / max(1, freedom))
        ridge = max(RIDGE * shared.trace() / len(shared), LEAST_VARIANCE)
        shared *= shrinkage
        shared[np.diag_indices_from(shared)] += ridge
        # The ridge bounds the condition number, so single precision serves for small whole numbers.
        dtype = np.float32 if are_whole(parts.points) else np.float64

        def shrink(m: Moments) -> Gaussian:
            return Gaussian.of_full_rank(m.mean, (1 - shrinkage) * m.covariance() + shared, dtype)

        return job.map(shrink, moments, counted=False)

    return _fit_trimmed(group, job, gamma, estimate)


@FAMILY.detector(
    "cmgos-reduction",
    "CMGOS (reduction)",
    explanation="A sample is unusual if it is far from its group for the group's shape, "
    "ignoring what never varies.",
    suits="tables with redundant columns",
    citation="Goldstein (2014)",
    cost=10,
    parameters=(GAMMA,),
)
def reduced(group: Group, job: Job, gamma: float) -> Fitted:
    def estimate(_: _Parts, moments: list[Moments]) -> list[Gaussian]:
        return job.map(lambda m: Gaussian.of_any_rank(m.mean, m.covariance()), moments, counted=False)

    return _fit_trimmed(group, job, gamma, estimate)


@FAMILY.detector(
    "cmgos-mcd",
    "CMGOS (MCD)",
    explanation="A sample is unusual if it is far from its group's tightest core, for that core's shape.",
    suits="a few columns with gross faults",
    citation="Rousseeuw and Van Driessen (1999)",
    cost=15,
    parameters=(
        GAMMA,
        Parameter(
            "components", 10, 1, 50, "Wider data is reduced to this many principal components.", whole=True
        ),
    ),
)
def robust(group: Group, job: Job, gamma: float, components: float) -> Fitted:
    parts = _Parts.of(group, "CMGOS (MCD)", gamma, int(components), int(components), job)
    variances = parts.points.numbers().var(axis=0, dtype=np.float64)
    floor = LEAST_VARIANCE * np.where(variances > 0, variances, 1.0)

    def estimate(cluster: int) -> Gaussian:
        values = parts.points[parts.rows_of(cluster)].numbers()
        random = np.random.default_rng([group.seed, cluster])
        return Gaussian.of_full_rank(*minimum_covariance(values, floor, random, job))

    return parts.fitted(job.map(estimate, range(len(parts.members))), job)


@dataclass(frozen=True, eq=False)
class _Parts:
    """A group's distinct points, reduced if need be, and shared out among the clusters that survive."""

    group: Group
    projection: Projection | None
    points: Points
    members: list[Array]

    @classmethod
    def of(cls, group: Group, name: str, gamma: float, widest: int, components: int, job: Job) -> _Parts:
        """Rows with more than `widest` columns, or too few for their columns, become principal components."""
        clusters, distinct, rows = group.clusters(job), group.distinct, len(group.points)
        points, projection = distinct.points, None
        if points.columns > min(widest, rows - 1):
            components = max(1, min(components, rows // ROWS_PER_COMPONENT))
            projection = Projection.of(points, np.sort(distinct.of_row), components, job)
            points = projection(points, job)
            group.notify(
                f"{name} used the leading principal components, as there are too many columns for it."
            )
        kept = max(1, min(clusters.count_large(gamma), int((clusters.sizes > points.columns).sum())))
        labels = clusters.dissolved(distinct.points, kept, job)[0] if kept > 1 else np.zeros(len(points))
        return cls(group, projection, points, [np.flatnonzero(labels == cluster) for cluster in range(kept)])

    def for_each_row(self, cluster: int, values: Array) -> Array:
        """Repeat a value of each member for each of its copies."""
        return np.repeat(values, self.group.distinct.weights[self.members[cluster]])

    def rows_of(self, cluster: int) -> Array:
        return self.for_each_row(cluster, self.members[cluster])

    def fitted(self, gaussians: list[Gaussian], job: Job) -> Fitted:
        clusters, projection = self.group.clusters(job), self.projection

        def score(points: Points, members: list[Array], job: Job) -> Array:
            scores = np.empty(len(points))
            for gaussian, chosen in zip(gaussians, members, strict=True):
                scores[chosen] = gaussian.scores(points[chosen], job)
            return scores

        def score_new(batch: Batch, job: Job) -> Array:
            labels, _ = clusters.nearest(batch.points, len(gaussians), job)
            members = [np.flatnonzero(labels == cluster) for cluster in range(len(gaussians))]
            return score(projection(batch.points, job) if projection else batch.points, members, job)

        return Fitted(score(self.points, self.members, job)[self.group.distinct.of_row], score_new)


def _fit_trimmed(
    group: Group, job: Job, gamma: float, estimate: Callable[[_Parts, list[Moments]], list[Gaussian]]
) -> Fitted:
    """Estimate, set aside the rows that score above 1, and estimate once more."""
    parts = _Parts.of(group, "CMGOS", gamma, MOST_COLUMNS, MOST_COMPONENTS, job)
    points, numbers = parts.points, range(len(parts.members))
    moments = job.map(lambda cluster: Moments.of(points, parts.rows_of(cluster), job), numbers, counted=False)
    job.advance_to(0.2)
    gaussians = estimate(parts, moments)

    def trim(cluster: int) -> None:
        normal = parts.for_each_row(
            cluster, gaussians[cluster].scores(points[parts.members[cluster]], job) <= 1
        )
        if normal.any():
            moments[cluster] = moments[cluster].keeping(points, parts.rows_of(cluster), normal, job)

    with job.part(0.4) as step:
        step.map(trim, numbers)
    gaussians.clear()
    return parts.fitted(estimate(parts, moments), job)
