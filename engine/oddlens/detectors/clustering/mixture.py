"""Gaussian mixtures by expectation and maximisation, in chunks.

scikit-learn's cannot be cancelled, warns, and lets a lone outlier keep a component to itself.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.algebra import inverse_root
from oddlens.arrays import Array
from oddlens.detectors.chunks import each_chunk
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

ADDED_VARIANCE, ADDED_BIT_VARIANCE = 1e-6, 0.01
ADDED_SHARE = 1e-12
"""Of each variance. It outweighs rounding where the columns are too large for the added variance to."""
TOLERANCE, MOST_ITERATIONS = 1e-3, 100

Densities = Callable[[Array], Array]
"""From rows to (components, rows): the logarithm of each component's share times its density."""


def fit_mixture(points: Points, weights: Array, start: Array, job: Job) -> Densities:
    """`start` assigns each point to a component."""
    members, before = (np.arange(start.max() + 1)[:, None] == start) * weights.astype(np.float64), np.inf
    for iteration in range(MOST_ITERATIONS):
        densities = _maximise(points, members, job)
        members, cost = _expect(points, weights, densities, job)
        job.advance_to(1 - 0.9**iteration)
        if abs(before - cost) < TOLERANCE:
            break
        before = cost
    return _maximise(points, members, job)


def surprise(logarithms: Array) -> tuple[Array, Array]:
    """Each row's negative log-likelihood, and each component's part in it."""
    highest = logarithms.max(axis=0)
    relative = logarithms - highest
    # Smaller parts would become slow subnormal numbers.
    parts = np.exp(np.maximum(relative, -200)) * (relative > -200)
    totals = parts.sum(axis=0)
    return -highest - np.log(totals), parts / totals


def _expect(points: Points, weights: Array, densities: Densities, job: Job) -> tuple[Array, float]:
    found = each_chunk(lambda values, _: np.vstack(surprise(densities(values))).T, points, job).T
    return np.multiply(found[1:], weights, order="C"), float(np.average(found[0], weights=weights))


def _maximise(points: Points, members: Array, job: Job) -> Densities:
    sizes = members.sum(axis=1)
    # With too few rows for its shape, a component would make those rows the most normal of all.
    kept = sizes >= min(2 if points.is_bits else points.columns + 1, sizes.max())
    members, log_shares = members[kept] / sizes[kept, None], np.log(sizes[kept] / sizes[kept].sum())
    means = each_chunk(lambda values, span: (members[:, span] @ values.astype(float))[None], points, job)
    means = means.sum(axis=0)
    return (
        _of_bits(means, log_shares)
        if points.is_bits
        else _of_numbers(points, members, means, log_shares, job)
    )


def _of_bits(means: Array, log_shares: Array) -> Densities:
    """A bit is its own square, so diagonal Gaussians are linear in it."""
    variances = means * (1 - means) + ADDED_BIT_VARIANCE
    slopes = (means - 0.5) / variances
    offsets = log_shares - (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=1) / 2
    return lambda bits: slopes @ bits.astype(float).T + offsets[:, None]


def _of_numbers(points: Points, members: Array, means: Array, log_shares: Array, job: Job) -> Densities:
    def scatter(values: Array, span: slice) -> Array:
        columns, found = np.array(values.T, float, order="C"), []
        for mean, roots in zip(means, np.sqrt(members[:, span]), strict=True):
            centred = columns - mean[:, None]
            centred *= roots
            found.append(centred @ centred.T)
        return np.array([found])

    covariances = each_chunk(scatter, points, job).sum(axis=0)
    roots = [inverse_root(c + np.diag(ADDED_VARIANCE + ADDED_SHARE * c.diagonal())) for c in covariances]
    offsets = log_shares + [np.log(np.abs(root.diagonal()) / np.sqrt(2 * np.pi)).sum() for root in roots]

    def densities(values: Array) -> Array:
        columns, squares = np.array(values.T, float, order="C"), np.empty((len(means), len(values)))
        for mean, root, out in zip(means, roots, squares, strict=True):
            white = root.T @ (columns - mean[:, None])
            np.einsum("ij,ij->j", white, white, out=out)
        return np.asarray(offsets[:, None] - squares / 2)

    return densities
