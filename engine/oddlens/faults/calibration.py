"""From a classifier's votes to probabilities, allowing for some labels being wrong."""

from __future__ import annotations

import math

import numpy as np

from oddlens.arrays import Array
from oddlens.jobs import Job

USUAL_ERROR_ODDS = math.log(0.02)
ERROR_ODDS_RANGE = (math.log(0.01), math.log(0.4))
MOST_CLASSES_WITH_PAIRS = 50
"""Up to here, each class's votes count for or against each other class with a weight of their own."""
ERROR_PENALTY, VOTE_PENALTY, PAIR_PENALTY = 2.0, 0.02, 0.15
CAUTIOUS_BELOW = 300


class Calibration:
    """A multinomial logistic model of the true class, fitted together with the rate of wrong labels."""

    def __init__(self, opinions: Array, labels: Array, shares: Array, job: Job) -> None:
        """`opinions` is (voters, rows, classes); the first voter is the strongest."""
        from scipy.optimize import minimize

        self._voters, self._log_shares = len(opinions), np.log(shares).astype(np.float32)
        classes, rows = len(shares), np.arange(len(labels))
        self._paired = classes <= MOST_CLASSES_WITH_PAIRS
        # A small class's own weights must not be free to explain its wrong labels away.
        caution = PAIR_PENALTY * (1 + CAUTIOUS_BELOW / (shares * len(labels)))
        of_pairs = np.r_[caution, np.repeat(caution, classes)] if self._paired else np.empty(0)
        penalties = np.r_[ERROR_PENALTY, np.full(self._voters, VOTE_PENALTY), of_pairs]
        expected = np.r_[USUAL_ERROR_ODDS, np.zeros(len(penalties) - 1)]
        # Mistakes land in a class in proportion to its size, or evenly: take the geometric mean.
        landing = np.sqrt(shares / (1 - shares) / (classes - 1))[labels]
        # By class, then by row: sums over a few classes are slow the other way round.
        votes = np.ascontiguousarray(opinions.transpose(0, 2, 1))

        def loss(parameters: Array) -> tuple[float, Array]:
            job.check()
            rate, self._weights = 1 / (1 + math.exp(-parameters[0])), parameters[1:]
            slopes = self._logits(votes)
            slopes = np.exp(np.maximum(slopes - slopes.max(axis=0), -50))
            slopes /= slopes.sum(axis=0)
            believed = slopes[labels, rows].astype(float)
            mistaken = landing * (1 - believed)
            likelihood = (1 - rate) * believed + rate * mistaken
            slopes[labels, rows] -= 1
            slopes *= ((1 - rate - rate * landing) * believed / likelihood).astype(np.float32)
            gradient = [
                np.sum((believed - mistaken) / likelihood, keepdims=True) * rate * (1 - rate),
                votes.reshape(self._voters, -1) @ slopes.ravel(),
            ]
            gradient += [slopes.sum(axis=1), (slopes @ votes[0].T).ravel()] if self._paired else []
            offsets = parameters - expected
            return penalties @ offsets**2 - np.log(likelihood).sum(), np.concatenate(
                gradient
            ) + 2 * penalties * offsets

        start = expected + 5 * (np.arange(len(expected)) == 1)
        bounds = [ERROR_ODDS_RANGE, *[(0, None)] * self._voters, *[(None, None)] * len(of_pairs)]
        fitted = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 80}).x
        self.error_odds, self._weights = float(fitted[0]), fitted[1:]

    def logits(self, opinions: Array) -> Array:
        return self._logits(opinions.transpose(0, 2, 1)).T

    def _logits(self, votes: Array) -> Array:
        weights, classes = self._weights.astype(np.float32), votes.shape[1]
        logits = np.tensordot(weights[: self._voters], votes, 1) + self._log_shares[:, None]
        if self._paired:
            biases, pairs = np.split(weights[self._voters :], [classes])
            logits += pairs.reshape(classes, classes) @ votes[0] + biases[:, None]
        return np.asarray(logits)


def doubt(logits: Array, labels: Array, shares: Array) -> tuple[Array, Array]:
    """The log of how much likelier each sample is in another class than in its own; and that class.

    Class sizes cancel out, so a rare class is not suspect for being rare.
    """
    rows, others = np.arange(len(labels)), logits.astype(float)
    others[rows, labels] = -np.inf
    best = others.argmax(axis=1)
    top = others[rows, best]
    elsewhere = top + np.log(np.exp(others - top[:, None]).sum(axis=1))
    return elsewhere - logits[rows, labels] + np.log(shares / (1 - shares))[labels], best
