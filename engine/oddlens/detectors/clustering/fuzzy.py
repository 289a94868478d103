"""Fuzzy c-means, in which each row belongs to every cluster to a degree."""

from __future__ import annotations

import numpy as np

from oddlens.algebra import squared_distances
from oddlens.arrays import Array
from oddlens.detectors.projections.principal import centred_chunks
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct

MOST_ITERATIONS = 100
LEAST_GAIN = 1e-5
"""Of the objective, relatively."""


def fuzzy_centres(distinct: Distinct, centres: Array, fuzziness: float, job: Job) -> Array:
    """Alternate memberships and centres, from the given ones."""
    mean, last = centres[0], np.inf
    centres = centres - mean
    for iteration in range(1, MOST_ITERATIONS + 1):
        sums, totals, objective = np.zeros_like(centres), np.zeros(len(centres)), 0.0
        for span, rows in centred_chunks(distinct.points, mean, job):
            squares = squared_distances(rows, centres.astype(rows.dtype)).T.astype(float, order="C")
            pulls = memberships(squares, fuzziness) ** fuzziness * distinct.weights[span]
            sums += pulls.astype(rows.dtype) @ rows
            totals += pulls.sum(axis=1)
            objective += float(np.vdot(pulls, squares))
        np.divide(sums, totals[:, None], out=centres, where=totals[:, None] > 0)
        job.advance_to(iteration / MOST_ITERATIONS)
        if objective >= last * (1 - LEAST_GAIN):
            break
        last = objective
    return np.asarray(centres + mean)


def memberships(squares: Array, fuzziness: float) -> Array:
    """From (centres, rows) squared distances. A row on a centre belongs to it fully."""
    closeness = np.divide(squares.min(axis=0), squares, out=np.ones_like(squares), where=squares > 0)
    closeness **= 1 / (fuzziness - 1)
    return np.asarray(closeness / closeness.sum(axis=0))
