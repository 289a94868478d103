"""From a classifier's votes to probabilities, allowing for some labels being wrong."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array
from oddlens.jobs import Job

USUAL_ERROR_RATE = 0.02
MOST_CLASSES_WITH_PAIRS = 50
"""Up to here, each class's votes count for or against each other class with a weight of their own."""
PAIR_PENALTY = 0.15
VOTE_PENALTY = 0.02


class Calibration:
    def __init__(self, opinions: Array, labels: Array, shares: Array, job: Job) -> None:
        """`opinions` is (voters, rows, classes); the first voter is the strongest."""
        from scipy.optimize import minimize

        self._voters, self._log_shares = len(opinions), np.log(shares).astype(np.float32)
        classes, rows = len(shares), np.arange(len(labels))
        self._paired = classes <= MOST_CLASSES_WITH_PAIRS
        self._weights = np.r_[5.0, np.zeros(self._voters - 1 + self._paired * classes * (classes + 1))]
        penalties = np.where(np.arange(len(self._weights)) < self._voters, VOTE_PENALTY, PAIR_PENALTY)
        chance = (USUAL_ERROR_RATE * shares / (1 - shares))[labels]
        # By class, then by row: sums over a few classes are slow the other way round.
        votes = np.ascontiguousarray(opinions.transpose(0, 2, 1))

        def loss(weights: Array) -> tuple[float, Array]:
            job.check()
            self._weights = weights
            slopes = self._logits(votes)
            slopes = np.exp(np.maximum(slopes - slopes.max(axis=0), -50))
            slopes /= slopes.sum(axis=0)
            believed = slopes[labels, rows]
            likelihood = (1 - USUAL_ERROR_RATE) * believed + chance * (1 - believed)
            slopes[labels, rows] -= 1
            slopes *= ((1 - USUAL_ERROR_RATE - chance) * believed / likelihood).astype(np.float32)
            gradient = [votes.reshape(self._voters, -1) @ slopes.ravel()]
            gradient += [slopes.sum(axis=1), (slopes @ votes[0].T).ravel()] if self._paired else []
            return penalties @ weights**2 - np.log(likelihood).sum(), np.concatenate(
                gradient
            ) + 2 * penalties * weights

        bounds = [(0 if at < self._voters else None, None) for at in range(len(self._weights))]
        self._weights = minimize(
            loss, self._weights, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 80}
        ).x
        self.error_rate = _error_rate(doubt(self.logits(opinions), labels, shares)[0])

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


def _error_rate(doubts: Array) -> float:
    """A few steps of EM from the usual rate; more would drift where the classes overlap."""
    rate, ratios = USUAL_ERROR_RATE, np.exp(np.clip(doubts, -30, 30))
    for _ in range(5):
        wrong = rate * ratios / (rate * ratios + 1 - rate)
        rate = (wrong.sum() + 100 * USUAL_ERROR_RATE) / (len(ratios) + 100)
    return float(np.clip(rate, 0.005, 0.3))
