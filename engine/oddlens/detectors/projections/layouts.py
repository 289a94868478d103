"""Flat maps for display. Each is fitted on a bounded sample, and then places any rows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors.projections import sammon, som
from oddlens.detectors.projections.principal import principal_components
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.points import Points

Layout = Callable[[Points, Job], Array]
"""Gives (rows, 2) float64 places, working in chunks. A row's place does not depend on the other rows."""
MOST_PCA_ROWS = 20_000


def pca_layout(points: Points, job: Job, seed: int = 0) -> Layout:
    """The plane in which the rows vary most."""
    plane = principal_components(_sample(points, MOST_PCA_ROWS, seed), job).leading(2)
    return lambda rows, job: plane(rows, job).rows


def sammon_layout(points: Points, job: Job, seed: int = 0) -> Layout:
    """Keeps the distances between similar rows best."""
    return sammon.Sammon.fit(_sample(points, sammon.MOST_ROWS, seed), job).place


def som_layout(points: Points, job: Job, seed: int = 0) -> Layout:
    """Spreads the rows over a grid, whose units lie at 0 to 9 on both axes."""
    return som.Som.fit(_sample(points, som.MOST_ROWS, seed), job).place


def _sample(points: Points, most: int, seed: int) -> Distinct:
    if len(points) > most:
        points = points[np.random.default_rng(seed).choice(len(points), most, replace=False)]
    return Distinct.of(points)
