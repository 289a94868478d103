"""Which samples train and which test, and which of them count as one case."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import UNLABELLED, Dataset
from oddlens.errors import InputError
from oddlens.neighbours.copies import copy_numbers, linked_sets
from oddlens.neighbours.points import Points

FOLDS = 4
"""One fold of four is the 25% test split."""
FEWEST_CASES_FOR_ONE_SPLIT = 4000


class StudyImpossible(InputError):
    """The data allows scores, but no study."""


@dataclass(frozen=True, eq=False)
class Fold:
    train: Array
    """Labelled sample numbers, ascending."""
    test: Array
    cases: Array
    """Per test sample, a number that its copies and its group share."""

    def is_own_split(self, dataset: Dataset) -> bool:
        return bool(self.test[0] < dataset.train_count)


def make_folds(dataset: Dataset, points: Points, seed: int) -> list[Fold]:
    labelled = np.flatnonzero(dataset.labels != UNLABELLED)
    train, test = np.split(labelled, [np.searchsorted(labelled, dataset.train_count)])
    if np.count_nonzero(np.bincount(dataset.labels[train])) < 2:
        raise StudyImpossible(
            "There is no removal study, because a classifier needs at least two labelled classes."
        )
    if len(test):
        return [Fold(train, test, case_numbers(dataset, points, test))]

    cases = case_numbers(dataset, points, train)
    count = int(cases.max()) + 1
    if count < FOLDS:
        raise StudyImpossible(
            f"There is no removal study, because it needs {FOLDS} different samples or groups."
        )
    fold_of_sample = deal(cases, dataset.labels[train], FOLDS, seed)
    held_out = [fold_of_sample == fold for fold in range(FOLDS if count < FEWEST_CASES_FOR_ONE_SPLIT else 1)]
    return [Fold(train[~held], train[held], cases[held]) for held in held_out]


def deal(cases: Array, strata: Array, folds: int, seed: int) -> Array:
    """Each sample's fold. Cases are dealt out in turn, so that every fold has its share of each stratum."""
    of_case = np.empty(cases.max() + 1, np.int64)
    of_case[cases] = strata
    dealt = np.lexsort((np.random.default_rng(seed).random(len(of_case)), of_case))
    return np.asarray((np.argsort(dealt) % folds)[cases])


def case_numbers(dataset: Dataset, points: Points, samples: Array) -> Array:
    """Number from 0 the sets of samples that copies and groups chain together."""
    copies = copy_numbers(points[samples])
    if dataset.groups is None:
        return copies
    groups = np.unique(dataset.groups[samples], return_inverse=True)[1] + copies.max() + 1
    return np.asarray(linked_sets(int(groups.max()) + 1, copies, groups)[copies])
