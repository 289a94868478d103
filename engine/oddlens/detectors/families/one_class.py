"""Kernel methods that draw one boundary around a class."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.algebra import inverse_root, squared_norms
from oddlens.arrays import Array, spans
from oddlens.detectors.group import Batch, Group
from oddlens.detectors.learning.boundary import ROWS_PER_BLOCK, Programme, Solution, Space, gaps, settled
from oddlens.detectors.records import Family, Fitted, Parameter
from oddlens.jobs import Job

FAMILY = Family("One-class", position=64)
MOST_ROWS = 5000
MOST_ETA_ROUNDS = 100
SHARPNESS = Parameter("sharpness", 1, 0.01, 100, "Higher values let the boundary follow finer detail.")
NU = Parameter("nu", 0.5, 0.001, 1, "The largest share of the samples that may lie outside the boundary.")


@FAMILY.detector(
    "ocsvm",
    "One-class SVM",
    explanation="A sample is unusual if it lies far outside a smooth boundary around most of the samples.",
    suits="scaled columns, and fitting on samples known to be normal",
    citation="Schölkopf et al. (2001)",
    cost=12,
    parameters=(NU, SHARPNESS),
    most_rows=MOST_ROWS,
)
def one_class_svm(group: Group, job: Job, nu: float, sharpness: float) -> Fitted:
    space, solution = _soft_boundary(group, nu, sharpness, job)
    return _fitted(group, space, solution, _relative_to(solution))


@FAMILY.detector(
    "ocsvm-robust",
    "One-class SVM (robust)",
    explanation="A sample is unusual if it lies outside a boundary that gives way less to remote samples.",
    suits="comparison with published results",
    citation="Amer et al. (2013)",
    cost=12,
    parameters=(Parameter("slack", 0.001, 0, 10, "How far remote samples may lie outside."), SHARPNESS),
    most_rows=MOST_ROWS,
)
def robust(group: Group, job: Job, slack: float, sharpness: float) -> Fitted:
    programme = _programme(group, sharpness, job)
    from_centre = 2 * programme.remoteness - programme.mean_gap
    solution = programme.solve(np.ones(len(from_centre)), slack * from_centre / (from_centre.max() or 1), job)
    return _fitted(group, programme.space, solution, _relative_to(solution))


@FAMILY.detector(
    "ocsvm-eta",
    "One-class SVM (eta)",
    explanation="A sample is unusual if it lies outside a boundary drawn without the least typical samples.",
    suits="data with a roughly known share of faults",
    citation="Amer et al. (2013)",
    cost=15,
    parameters=(Parameter("beta", 0.05, 0, 0.9, "The share of the samples that is left out."), SHARPNESS),
    most_rows=MOST_ROWS,
)
def eta(group: Group, job: Job, beta: float, sharpness: float) -> Fitted:
    programme, copies = _programme(group, sharpness, job), group.distinct.weights
    wanted, active = max(1, int((1 - beta) * copies.sum() + 1e-9)), np.ones(len(copies))
    for _ in range(MOST_ETA_ROUNDS):
        solution, before = programme.solve(active, np.zeros(len(copies)), job), active.copy()
        # All support vectors tie at the boundary. The remotest leave first, and copies stay together.
        order = np.lexsort((programme.remoteness, -solution.margins))
        active[order] = np.cumsum(copies[order]) - copies[order] < wanted
        if np.array_equal(active, before):
            break
    return _fitted(group, programme.space, solution, _relative_to(solution))


@FAMILY.detector(
    "svdd",
    "SVDD",
    explanation="A sample is unusual if it lies outside the smallest flexible ball around most samples.",
    suits="the one-class SVM's ranking, with the boundary at 0",
    citation="Tax and Duin (1999)",
    cost=12,
    parameters=(NU, SHARPNESS),
    most_rows=MOST_ROWS,
)
def svdd(group: Group, job: Job, nu: float, sharpness: float) -> Fitted:
    return _fitted(group, *_soft_boundary(group, nu, sharpness, job), lambda margins: 0 - 2 * margins)


@FAMILY.detector(
    "kernel-fisher",
    "Kernel Fisher",
    explanation="A sample is unusual if it departs from the others in a direction, straight or curved, "
    "in which they hardly vary.",
    suits="small classes with curved shapes",
    citation="Roth (2004)",
    cost=30,
    parameters=(Parameter("delta", 0.001, 0.0001, 1, "Variance added in every direction."), SHARPNESS),
    most_rows=1500,
)
def kernel_fisher(group: Group, job: Job, delta: float, sharpness: float) -> Fitted:
    space = Space(group.distinct, sharpness, job)
    with job.part(0.3) as step:
        among = space.all_gaps(step).astype(np.float64)
    remoteness, roots = among @ space.shares, np.sqrt(space.shares)
    offsets = remoteness - remoteness @ space.shares
    system = (remoteness[:, None] + offsets - among) * np.outer(roots, roots) + delta * np.eye(len(among))
    whitening = (roots[:, None] * job.call(lambda: inverse_root(system))).astype(np.float32)
    job.advance_to(0.7)
    quarters = spans(len(whitening), max(64, -(-len(whitening) // 4)))

    def score(block: Array) -> Array:
        own = block @ space.shares
        centred = (own[:, None] + offsets - block).astype(np.float32)
        # The whitening is triangular.
        explained = sum(squared_norms(centred[:, : q.stop] @ whitening[: q.stop, q]) for q in quarters)
        return np.asarray(np.maximum(2 * own - remoteness @ space.shares - explained, 0) / delta)

    return Fitted(score(among)[group.distinct.of_row], _scorer(space, space.points, score))


def _programme(group: Group, sharpness: float, job: Job) -> Programme:
    with job.part(0.7) as step:
        return Programme(Space(group.distinct, sharpness, step), step)


def _soft_boundary(group: Group, nu: float, sharpness: float, job: Job) -> tuple[Space, Solution]:
    programme = _programme(group, sharpness, job)
    shares = programme.space.shares
    return programme.space, programme.solve(shares / nu, np.zeros(len(shares)), job)


def _relative_to(solution: Solution) -> Callable[[Array], Array]:
    """The innermost fitted row scores 0, and the boundary 1."""
    widest = solution.margins.max()
    return lambda margins: (widest - margins) / (abs(widest) or 1)


def _fitted(group: Group, space: Space, solution: Solution, rescale: Callable[[Array], Array]) -> Fitted:
    support = np.flatnonzero(solution.weights)

    def score(block: Array) -> Array:
        return rescale(settled(solution.level - block @ solution.weights[support], solution.error))

    scores = rescale(solution.margins)[group.distinct.of_row]
    return Fitted(scores, _scorer(space, space.points[support], score))


def _scorer(space: Space, points: Array, score: Callable[[Array], Array]) -> Callable[[Batch, Job], Array]:
    """Scores new rows from their gaps to `points`."""
    norms = squared_norms(points)

    def score_new(batch: Batch, job: Job) -> Array:
        def score_span(span: slice) -> Array:
            return score(gaps(space.place(batch.points[span].numbers()), points, norms))

        return np.concatenate([np.empty(0), *job.map(score_span, spans(len(batch.points), ROWS_PER_BLOCK))])

    return score_new
