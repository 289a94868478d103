"""Measure a classifier after removing the top N of each ranking, and N at random."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.jobs import Job
from oddlens.neighbours.points import Points
from oddlens.settings import CLASSIFIERS
from oddlens.study.edits import Edit
from oddlens.study.folds import Fold, StudyImpossible
from oddlens.study.nearest import NearestNeighbours
from oddlens.study.refitted import Refitted, decision_tree, logistic_regression
from oddlens.study.results import Curve, Study

RANDOM_DRAWS = 20
PAPER_REMOVALS = (*(2**power for power in range(2, 10)), *range(600, 6001, 600))
LARGEST_DEFAULT_SHARE = 0.05
_CLASSIFIERS: dict[str, tuple[Callable[..., NearestNeighbours | Refitted], float]] = {
    "1nn": (NearestNeighbours, 0.9),
    "knn": (partial(NearestNeighbours, voters=5), 0.8),
    "logistic": (partial(Refitted, model=logistic_regression), 0.03),
    "tree": (partial(Refitted, model=decision_tree), 0.01),
}
"""Each with the share of the time that goes before the first edit."""


def choose_removals(wanted: str | Sequence[int], train_count: int) -> tuple[Array, tuple[str, ...]]:
    """The values of N, and a notice if some had to go."""
    if wanted == "auto":
        # The shape of the paper's: eight that grow by a factor, then ten even steps.
        top = max(1, int(train_count * LARGEST_DEFAULT_SHARE))
        shape = np.rint(
            np.r_[np.geomspace(max(1, top / 1500), top / 10, 9)[:-1], np.linspace(top / 10, top, 10)]
        )
        steps = np.arange(len(shape))
        increasing = np.maximum.accumulate(np.maximum(shape - steps, 1)) + steps
        return np.unique(np.minimum(increasing, top)).astype(np.int64), ()
    values = PAPER_REMOVALS if wanted == "paper" else wanted
    possible = np.array([count for count in values if int(count) < train_count], np.int64)
    if not len(possible):
        raise StudyImpossible(
            f"There is no removal study, because every N would remove all {train_count:,} training samples."
        )
    left_out = f"The study stops at N = {possible[-1]:,}, because it trains on only {train_count:,} samples."
    return possible, (left_out,) * (len(possible) < len(values))


@dataclass(frozen=True, eq=False)
class FoldResult:
    curves: dict[str, Curve]
    random_correct: Array
    class_baseline: Array
    classifier: str
    notices: tuple[str, ...]


def measure_fold(
    dataset: Dataset,
    points: Points,
    fold: Fold,
    edits: Mapping[str, Edit],
    removals: Array,
    rng: np.random.Generator,
    job: Job,
    classifier_key: str = "1nn",
) -> FoldResult:
    """A curve for each edit, and the baselines; the random one removes the numbers in `removals`."""
    labels, truth = dataset.labels[fold.train], dataset.labels[fold.test]
    make, first_share = _CLASSIFIERS[classifier_key]
    with job.part(first_share, "Classifying the test samples") as step:
        classifier = make(points[fold.train], labels, points[fold.test], step)
    marker = _Marker(labels, truth, classifier.baseline, fold.cases, len(dataset.classes))
    draws = [
        Edit.removal(rng.choice(len(labels), removals[-1], replace=False), removals)
        for _ in range(RANDOM_DRAWS)
    ]
    with job.part(1 - first_share, "Measuring removal") as measuring:

        def measure(edit: Edit) -> Curve:
            with measuring.part(1 / (len(edits) + len(draws))) as step:
                return marker.curve(edit, classifier.after(edit, step))

        curves = measuring.map(measure, [*edits.values(), *draws], counted=False)
    random_correct = np.array([curve.correct for curve in curves[len(edits) :]])
    return FoldResult(
        dict(zip(edits, curves, strict=False)),
        random_correct,
        marker.class_baseline,
        CLASSIFIERS[classifier_key],
        classifier.notices,
    )


def pool(
    dataset: Dataset, folds: Sequence[Fold], results: Sequence[FoldResult], removals: Array, features: str
) -> Study:
    """Add up the folds, each of which tested other samples."""

    def per_class(parts: list[Array]) -> Array:
        return np.bincount(dataset.labels[np.concatenate(parts)], minlength=len(dataset.classes))

    def summed(curves: list[Curve]) -> Curve:
        return Curve(
            **{name: np.sum([vars(curve)[name] for curve in curves], axis=0) for name in vars(curves[0])}
        )

    return Study(
        removals=removals,
        curves={key: summed([result.curves[key] for result in results]) for key in results[0].curves},
        random_correct=np.sum([result.random_correct for result in results], axis=0),
        class_baseline=np.sum([result.class_baseline for result in results], axis=0),
        class_tested=per_class([fold.test for fold in folds]),
        class_trained=per_class([fold.train for fold in folds]),
        cases=sum(len(np.unique(fold.cases)) for fold in folds),
        folds=len(folds),
        own_split=folds[0].is_own_split(dataset),
        classifier=results[0].classifier,
        features=features,
    )


class _Marker:
    """Compares predictions with the truth, and with the predictions made before any removal."""

    def __init__(self, labels: Array, truth: Array, baseline: Array, cases: Array, class_count: int) -> None:
        self._labels, self._truth, self._baseline, self._cases = labels, truth, baseline, cases
        self._class_count = class_count
        self._trained, self._tested = self._count(labels), self._count(truth)
        self.class_baseline = self._count(truth[baseline == truth])

    def _count(self, labels: Array) -> Array:
        return np.bincount(labels, minlength=self._class_count)

    def curve(self, edit: Edit, predictions: Iterable[Array]) -> Curve:
        before = self._labels[edit.positions]
        taken = before != edit.labels
        class_removed = np.array([self._count(before[:count][taken[:count]]) for count in edit.counts])
        overall_share = class_removed[-1].sum() / len(self._labels)
        targeted = class_removed[-1] > self._trained * max(0.5, 2 * overall_share)
        points = [self._point(predicted, targeted) for predicted in predictions]
        class_correct, gains, losses, fair_gains = map(np.array, zip(*points, strict=True))
        return Curve(class_correct, class_removed, gains, losses, fair_gains)

    def _point(self, predicted: Array, targeted: Array) -> tuple[Array, int, int, int]:
        changed = np.flatnonzero(predicted != self._baseline)
        truth, before = self._truth[changed], self._baseline[changed]
        gained, lost = predicted[changed] == truth, before == truth
        class_correct = self.class_baseline + self._count(truth[gained]) - self._count(truth[lost])
        # A class that the ranking mostly removes, and that the classifier then mostly misses, is given up.
        given_up = targeted & (2 * class_correct <= self._tested)
        case = np.unique(self._cases[changed], return_inverse=True)[1]
        net, fair = (
            np.bincount(case, won.astype(int) - lost) for won in (gained, gained & ~given_up[before])
        )
        return class_correct, int(np.sum(net > 0)), int(np.sum(net < 0)), int(np.sum(fair > 0))
