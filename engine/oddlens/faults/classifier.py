"""A classifier whose opinion of each sample was formed without that sample.

Kernel ridge regression on landmarks, and the distance to each class's mean, both have leave-one-out
predictions in closed form. `calibration` turns the two into probabilities.
"""

from __future__ import annotations

import numpy as np

from oddlens.algebra import inverse_root, squared_distances, squared_norms
from oddlens.arrays import Array, spans
from oddlens.faults.calibration import Calibration
from oddlens.faults.sampling import spread_over_classes
from oddlens.faults.similarity import Similarity
from oddlens.jobs import Job

LANDMARKS = 1500
RIDGE = 0.1
ROWS_PER_CHUNK = 1000
CALIBRATION_VALUES = 2_000_000


class Classifier:
    def __init__(self, rows: Array, labels: Array, rng: np.random.Generator, job: Job) -> None:
        """`labels` count from 0 and leave no gaps."""
        self._labels, self._sizes = labels, np.bincount(labels)
        with job.part(0.8) as step:
            self._ridge = _KernelRidge(rows, labels, rng, step)
        self._means = _ClassMeans(rows, labels)
        chosen = rng.permutation(len(rows))[: max(2000, CALIBRATION_VALUES // len(self._sizes))]
        with job.part(0.2) as step:
            parts = [chosen[part] for part in spans(len(chosen), ROWS_PER_CHUNK)]
            opinions = np.concatenate(step.map(lambda part: self._opinions(rows[part], part), parts), axis=1)
            self._calibration = Calibration(opinions, labels[chosen], self._sizes / len(labels), step)

    @property
    def error_odds(self) -> float:
        """The estimated log-odds that a label is wrong."""
        return self._calibration.error_odds

    def log_probabilities(self, rows: Array, fitted_as: Array) -> Array:
        """(rows, classes), up to a constant per row. `fitted_as` is each row's place in the fit, or -1."""
        return self._calibration.logits(self._opinions(rows, fitted_as))

    def _opinions(self, rows: Array, fitted_as: Array) -> Array:
        own = np.flatnonzero(fitted_as >= 0)
        labels = self._labels[fitted_as[own]]
        return np.stack(
            (self._ridge.predict(rows, own, fitted_as[own], labels), self._means.predict(rows, own, labels))
        )


def _class_sums(rows: Array, labels: Array, count: int) -> Array:
    order = np.argsort(labels, kind="stable")
    present, starts = np.unique(labels[order], return_index=True)
    sums = np.zeros((count, rows.shape[1]))
    for label, members in zip(present, np.split(order, starts[1:]), strict=True):
        sums[label] = rows[members].sum(axis=0, dtype=float)
    return sums


class _KernelRidge:
    def __init__(self, rows: Array, labels: Array, rng: np.random.Generator, job: Job) -> None:
        landmarks = rows[spread_over_classes(labels, LANDMARKS, rng)]
        self._similarity = Similarity(rows, landmarks)
        self._shares = np.bincount(labels) / len(labels)
        among_landmarks = self._similarity.of(landmarks, np.zeros(len(landmarks), np.float32))
        self._offset = among_landmarks.mean(axis=0)
        parts = spans(len(rows), 2 * ROWS_PER_CHUNK)

        def moments(part: slice) -> tuple[Array, Array, Array]:
            similarities = self._similarity.of(rows[part], self._offset)
            return (
                similarities,
                similarities.T @ similarities,
                _class_sums(similarities, labels[part], len(self._shares)),
            )

        with job.part(0.5) as step:
            blocks, grams, sums = zip(*step.map(moments, parts), strict=True)
        mean = np.sum(sums, axis=(0, 1)) / len(rows)
        system = sum(grams, RIDGE * among_landmarks.astype(float))
        # The products were made in float32, whose rounding must not make the system indefinite.
        jitter = 3e-8 * np.trace(system) + 1e-4
        system += jitter * np.eye(len(system)) - len(rows) * np.outer(mean, mean)
        root = inverse_root(system)
        targets = np.sum(sums, axis=0) - np.outer(self._shares * len(rows), mean)
        self._weights = (root @ (root.T @ targets.T)).astype(np.float32)
        root, mean = root.astype(np.float32), mean.astype(np.float32)
        self._offset += mean

        def leverages(block: Array) -> Array:
            centred, quarters = block - mean, spans(len(root), -(-len(root) // 4))
            return np.asarray(sum(squared_norms(centred[:, : q.stop] @ root[: q.stop, q]) for q in quarters))

        with job.part(0.5) as step:
            self._leverages = np.minimum(np.concatenate(step.map(leverages, blocks)) + 1 / len(rows), 0.99)

    def predict(self, rows: Array, own: Array, fitted_as: Array, labels: Array) -> Array:
        votes = self._similarity.of(rows, self._offset) @ self._weights + self._shares.astype(np.float32)
        leverages = self._leverages[fitted_as]
        votes[own, labels] -= leverages
        votes[own] /= 1 - leverages[:, None]
        return np.asarray(np.clip(votes, -1, 2))


class _ClassMeans:
    """Nearness to each class's mean, in the classes' shared covariance. It needs few samples."""

    def __init__(self, rows: Array, labels: Array) -> None:
        self._sizes = np.bincount(labels)
        means = _class_sums(rows, labels, len(self._sizes)) / self._sizes[:, None]
        within = rows - means[labels].astype(np.float32)
        covariance = (within.T @ within).astype(float) / len(rows)
        # With few rows per column, a sample would shape the covariance in its own favour.
        shrinkage = min(1.0, 0.01 + 5 * rows.shape[1] / len(rows))
        spherical = (np.trace(covariance) / len(covariance) or 1) * np.eye(len(covariance))
        self._root = inverse_root((1 - shrinkage) * covariance + shrinkage * spherical).astype(np.float32)
        self._means = means.astype(np.float32) @ self._root

    def predict(self, rows: Array, own: Array, labels: Array) -> Array:
        # A mean of few samples is far from everything, and each of those few pulls it closer.
        sizes, columns = self._sizes, len(self._root)
        squares = squared_distances(rows @ self._root, self._means) * (sizes / (sizes + 1)).astype(np.float32)
        squares[own, labels] *= (sizes[labels] + 1) / np.maximum(sizes[labels] - 1, 1)
        nearness = -np.sqrt(columns) / 8 * np.log(squares + 0.2 * columns)
        return np.asarray(nearness - nearness.max(axis=1, keepdims=True), np.float32)
