"""How little a classifier that never saw a sample believes its label."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from oddlens.arrays import Array, positions_by_value
from oddlens.data.dataset import UNLABELLED
from oddlens.faults.calibration import USUAL_ERROR_ODDS, doubt
from oddlens.faults.cases import Cases
from oddlens.faults.classifier import Classifier
from oddlens.faults.sampling import spread_over_classes
from oddlens.features.samples import Samples
from oddlens.jobs import Job

MOST_FITTED = 20_000
MOST_CLASSES = 5000
SUSPECT_ODDS = 0.5
COPY_WEIGHT = 2.0
"""Where copies disagree, each label gains this times the log of its number of copies."""


class LabelCheck:
    def __init__(
        self, cases: Cases, place: Callable[[Samples, Job], Array], rng: np.random.Generator, job: Job
    ) -> None:
        self._cases, self._classifier = cases, None
        self.notices: list[str] = []
        labelled = cases.labels != UNLABELLED
        self._disputed = labelled & (np.bincount(cases.points, labelled)[cases.points] > 1)
        self._disputes_are_rare = self._disputed.mean() < 0.1
        majority = 2 * cases.counts > np.bincount(cases.points, cases.counts * labelled)[cases.points]
        sizes = np.bincount(cases.labels[labelled & majority], minlength=1)
        self._classes = np.flatnonzero(sizes >= 2)
        self._has_large_classes = sizes.sum() >= 20 * np.count_nonzero(sizes)
        if len(self._classes) > MOST_CLASSES:
            self.notices.append(
                f"Labels are not checked, because there are more than {MOST_CLASSES:,} classes."
            )
        if not 2 <= len(self._classes) <= MOST_CLASSES:
            return
        usable = np.flatnonzero(majority & np.isin(cases.labels, self._classes))
        fitted = usable[spread_over_classes(cases.labels[usable], MOST_FITTED, rng)]
        self._fitted_as = np.full(cases.points[-1] + 1, -1)
        self._fitted_as[cases.points[fitted]] = np.arange(len(fitted))
        labels = np.searchsorted(self._classes, cases.labels[fitted])
        self._shares = np.bincount(labels) / len(labels)
        with job.part(0.2) as step:
            rows = place(cases.samples[fitted], step)
        self._relevance = None if cases.samples.dataset.is_images else _relevance(_tamed(rows), labels)
        with job.part(0.8) as step:
            self._classifier = Classifier(self._inputs(rows), labels, rng, step)

    @property
    def prior_odds(self) -> float:
        """The log-odds that a label is wrong, before looking at the sample."""
        return self._classifier.error_odds if self._classifier else USUAL_ERROR_ODDS

    def check(self, rows: Array, labels: Array, cases: Array | None) -> tuple[Array, Array]:
        """The doubt about each label, and the likeliest other class. `cases` is None for new samples."""
        doubts, suggested = np.full(len(rows), np.nan), np.full(len(rows), UNLABELLED)
        if self._classifier is None:
            return doubts, suggested
        fitted_as = np.full(len(rows), -1) if cases is None else self._fitted_as[self._cases.points[cases]]
        logits = self._classifier.log_probabilities(self._inputs(rows), fitted_as)
        outvoted = [] if cases is None else self._add_votes_of_copies(logits, cases)
        suggested, known = logits.argmax(axis=1), np.isin(labels, self._classes)
        doubts[known], suggested[known] = doubt(
            logits[known], np.searchsorted(self._classes, labels[known]), self._shares
        )
        if self._disputes_are_rare:  # Then one of the labels is wrong, however alike the classes look.
            doubts[outvoted] = np.fmax(doubts[outvoted], SUSPECT_ODDS - self.prior_odds)
        if self._has_large_classes and cases is not None:
            # Among large classes, a class of one is more often a mistyped label than a class.
            doubts[~known & (labels != UNLABELLED) & ~self._disputed[cases]] = SUSPECT_ODDS - self.prior_odds
        return doubts, self._classes[suggested]

    def _inputs(self, rows: Array) -> Array:
        return rows if self._relevance is None else _tamed(rows) * self._relevance

    def _add_votes_of_copies(self, logits: Array, cases: Array) -> list[int]:
        """Returns the rows whose label loses to that of a copy."""
        points, labels, outvoted = self._cases.points, self._cases.labels, []
        for row in np.flatnonzero(self._disputed[cases]):
            copies = np.arange(*np.searchsorted(points, points[cases[row]] + np.array([0, 1], points.dtype)))
            copies = copies[np.isin(labels[copies], self._classes)]
            counts, rivals = self._cases.counts[copies], np.searchsorted(self._classes, labels[copies])
            standing = logits[row, rivals] + COPY_WEIGHT * np.log1p(counts)
            if len(copies) and copies[standing.argmax()] != cases[row]:
                outvoted.append(int(row))
            logits[row, rivals] += COPY_WEIGHT * np.log1p(counts - (copies == cases[row]))
        return outvoted


def _tamed(rows: Array) -> Array:
    """A wild cell says that the row is damaged, not which class it is in."""
    return np.asarray(3 * np.arcsinh(np.clip(rows, -20, 20) / 3))


def _relevance(rows: Array, labels: Array) -> Array:
    """A weight for each column, higher where the classes differ in level or in spread."""
    shares = []
    for values in (rows, np.abs(rows - rows.mean(axis=0))):
        within = sum(
            values[members].var(axis=0) * len(members) for members in positions_by_value(labels).values()
        )
        shares.append(1 - (within / len(rows) + 1e-9) / (values.var(axis=0) + 1e-9))
    explained = np.sqrt(np.maximum(np.maximum(*shares), 0))
    return np.asarray(np.sqrt(0.05 + explained / (explained.max() or 1)), np.float32)
