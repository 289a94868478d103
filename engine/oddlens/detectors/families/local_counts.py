"""More local detectors: LDOF, and LOCI with its approximation."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors.counting.grids import MOST_COLUMNS, Grids
from oddlens.detectors.counting.loci import Loci
from oddlens.detectors.families import density
from oddlens.detectors.group import Group
from oddlens.detectors.nearby.local import fitted_alike
from oddlens.detectors.nearby.neighbour_pairs import fit_on_pairs
from oddlens.detectors.nearby.neighbourhoods import ratio
from oddlens.detectors.projections.principal import principal_components
from oddlens.detectors.records import Family, Fitted, Parameter
from oddlens.jobs import Job
from oddlens.neighbours.lists import Neighbours
from oddlens.neighbours.points import Points

FAMILY = Family(density.FAMILY.name, position=21)


@FAMILY.detector(
    "ldof",
    "LDOF",
    explanation="A sample is unusual if it is farther from its neighbours than they are from each other.",
    suits="scattered data without clear groups",
    citation="Zhang et al. (2009)",
    cost=1,
    needs=("graph",),
)
def ldof(group: Group, job: Job) -> Fitted:
    def score(run: Neighbours, gaps: Array, _: Array) -> Array:
        return ratio(np.add.reduceat(run.distances, run.offsets[:-1]) / run.sizes, gaps)

    return fit_on_pairs(group, 2, 1.0, score, job)


@FAMILY.detector(
    "loci",
    "LOCI",
    explanation="A sample is unusual if, at some scale, it has far fewer close samples than those around it.",
    suits="small tables with groups of different sizes, where the right k is unknown",
    citation="Papadimitriou et al. (2003)",
    cost=50,
    parameters=(Parameter("alpha", 0.5, 0.05, 1, "Samples are close within this share of each radius."),),
    most_rows=1400,
)
def loci(group: Group, job: Job, alpha: float) -> Fitted:
    distinct = group.distinct
    if len(distinct.points) == 1:
        return fitted_alike(group, 0.0)
    model = Loci(distinct, alpha, job)
    return Fitted(model.scores[distinct.of_row], lambda batch, job: model.score_new(batch.points, job))


@FAMILY.detector(
    "aloci",
    "aLOCI",
    explanation="A sample is unusual if, in some grid, its cell is much emptier than the cells around it.",
    suits="many rows with very few columns",
    citation="Papadimitriou et al. (2003)",
    cost=10,
    most_rows=10_000,
)
def aloci(group: Group, job: Job) -> Fitted:
    distinct, projection = group.distinct, None
    if distinct.points.columns > MOST_COLUMNS:
        projection = principal_components(distinct, job).leading(MOST_COLUMNS)
        group.notify(f"aLOCI used {MOST_COLUMNS} principal components, as there are too many columns for it.")

    def values_of(points: Points, job: Job) -> Array:
        return (projection(points, job) if projection else points).numbers()

    values = values_of(distinct.points, job)
    with job.part(0.6) as step:
        grids = Grids(values, distinct.weights, group.seed, step)
    with job.part(0.4) as step:
        scores = grids.scores(values, step, are_new=False)[distinct.of_row]
    return Fitted(scores, lambda batch, job: grids.scores(values_of(batch.points, job), job, are_new=True))
