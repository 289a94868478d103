"""Multinomial logistic regression. scikit-learn's cannot be cancelled, and warns when it stops early."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array
from oddlens.jobs import Job

MOST_ITERATIONS = 100
INTERCEPT_PENALTY = 1e-3
"""It keeps the intercept of a class that has no rows finite."""


def fit_logistic(rows: Array, labels: Array, weights: Array, classes: int, job: Job) -> Array:
    """(classes, columns + 1), intercepts last, with a penalty of half the squared coefficients.

    It converges in few steps if the columns are centred and uncorrelated.
    """
    from scipy.optimize import minimize

    inputs = np.column_stack([rows, np.ones(len(rows))])
    penalties = np.append(np.ones(rows.shape[1]), INTERCEPT_PENALTY)
    # In these units the loss curves about equally in all directions.
    units = 1 / np.sqrt(0.2 / classes * (weights @ inputs**2) + penalties)
    own = labels, np.arange(len(rows))

    def loss(flat: Array) -> tuple[float, Array]:
        job.check()
        coefficients = flat.reshape(classes, -1) * units
        logits = coefficients @ inputs.T
        logits -= logits.max(axis=0)
        errors = np.exp(np.maximum(logits, -100))
        totals = errors.sum(axis=0)
        errors *= weights / totals
        errors[own] -= weights
        value = weights @ (np.log(totals) - logits[own]) + (penalties * coefficients**2).sum() / 2
        return float(value), ((errors @ inputs + penalties * coefficients) * units).ravel()

    options = {"maxiter": MOST_ITERATIONS, "ftol": 1e-6}
    found = minimize(loss, np.zeros(classes * len(units)), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(found.x.reshape(classes, -1) * units)
