"""What a removal study measured."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array

DECISIONS = "decisions"


@dataclass(frozen=True, eq=False)
class Curve:
    """One ranking's results, with a row for each N of the study."""

    class_correct: Array
    """(N, classes): correct test answers."""
    class_removed: Array
    """(N, classes): training samples removed, summed over the folds."""
    gains: Array
    """Test cases that removal put right. Copies, and rows of one group, are one case."""
    losses: Array
    """Test cases that removal put wrong."""
    fair_gains: Array
    """The gains that do not come from giving up a class."""

    @property
    def correct(self) -> Array:
        return np.asarray(self.class_correct.sum(axis=1))


@dataclass(frozen=True, eq=False)
class Study:
    removals: Array
    """The values of N, ascending and positive."""
    curves: Mapping[str, Curve]
    random_correct: Array
    """(draws, N): correct answers after removing N samples at random."""
    class_baseline: Array
    """Correct answers per class with nothing removed."""
    class_tested: Array
    """Test samples per class."""
    class_trained: Array
    """Training samples per class, summed over the folds."""
    cases: int
    """Test samples, with copies and groups counted once."""
    folds: int
    own_split: bool
    """Whether the study held out test samples itself, because the data has none."""
    classifier: str
    features: str
    action: str = "removal"
    """What is done to the top N: "removal" or "relabelling"; or `DECISIONS`, the user's own."""
    optimistic: bool = False
    """Whether the one who decided could see the test samples."""

    @property
    def baseline(self) -> int:
        """Correct answers with nothing removed."""
        return int(self.class_baseline.sum())

    @property
    def total(self) -> int:
        return int(self.class_tested.sum())

    @property
    def train_count(self) -> int:
        """The size of the training set that N is removed from."""
        return round(int(self.class_trained.sum()) / self.folds)

    @property
    def random_mean(self) -> Array:
        return np.asarray(self.random_correct.mean(axis=0))

    @property
    def random_band(self) -> tuple[Array, Array]:
        """The worst and the best random draw at each N."""
        return self.random_correct.min(axis=0), self.random_correct.max(axis=0)

    @property
    def method(self) -> str:
        """How the study was run, in a sentence."""
        if self.folds > 1:
            tested = f"{self.total:,} samples by {self.folds}-fold cross-validation"
        else:
            tested = f"{self.total:,} {'held-out' if self.own_split else 'test'} samples"
        return (
            f"A {self.classifier} classifier on {self.features} features, trained on {self.train_count:,} "
            f"samples and tested on {tested}, gets {self.baseline / self.total:.2%} right "
            "with nothing removed."
        )
