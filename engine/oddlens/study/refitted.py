"""Classifiers that must be trained again for every point of every curve, and so on bounded data."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from oddlens.algebra import Components
from oddlens.arrays import Array, spans
from oddlens.jobs import Job
from oddlens.neighbours.points import Points
from oddlens.study.edits import REMOVED, Edit

MOST_ROWS = 20_000
MOST_COLUMNS = 32

Train = Callable[[Array, Array, Any], Any]
"""From rows, their labels and the model of the unedited rows (or None) to a scikit-learn model."""


def logistic_regression(rows: Array, labels: Array, unedited: Any) -> Any:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.linear_model")
    model = LogisticRegression(max_iter=300, warm_start=True)
    if unedited is not None and np.array_equal(unedited.classes_, np.unique(labels)):
        model.coef_, model.intercept_ = unedited.coef_, unedited.intercept_
    return model.fit(rows, labels)


def decision_tree(rows: Array, labels: Array, unedited: Any) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(max_depth=12, min_samples_leaf=5, random_state=0).fit(rows, labels)


class Refitted:
    def __init__(self, train: Points, labels: Array, test: Points, job: Job, model: Train) -> None:
        self._labels, self._train = labels, model
        self._used = np.sort(np.random.default_rng(0).permutation(len(train))[:MOST_ROWS])
        rows = train[self._used].numbers()
        reduced = train.columns > MOST_COLUMNS
        if reduced:
            components = Components.fit(rows[:: 1 + len(rows) // 4000], MOST_COLUMNS)
            centre, spread = 0.0, float(np.sqrt(components.variances.mean()))
        else:
            centre, spread = rows.mean(axis=0, dtype=float), rows.std(axis=0, dtype=float)

        def prepared(points: Points) -> Array:
            parts = (points[part].numbers() for part in spans(len(points), 1_000_000 // points.columns))
            columns = np.concatenate([components.split(part)[0] if reduced else part for part in parts])
            return np.asarray(np.clip((columns - centre) / np.where(spread, spread, 1), -1e6, 1e6), float)

        self._rows, self._test = prepared(train[self._used]), prepared(test)
        self._unedited = None
        self._unedited, self.baseline = job.call(lambda: self._fit(labels))
        limits = {
            f"sees only the {MOST_COLUMNS} strongest principal components": reduced,
            f"learns from {MOST_ROWS:,} random training samples, less those removed": len(train) > MOST_ROWS,
        }
        said = " and ".join(text for text, applies in limits.items() if applies)
        self.notices = (f"The study's classifier is trained hundreds of times, so it {said}.",) * bool(said)

    def after(self, edit: Edit, job: Job) -> Iterator[Array]:
        return iter(
            job.map(lambda count: self._fit(edit.applied(self._labels, count))[1], edit.counts.tolist())
        )

    def _fit(self, labels: Array) -> tuple[Any, Array]:
        """The model, and its answers for the test samples."""
        used = labels[self._used]
        kept = used != REMOVED
        if len(np.unique(used[kept])) < 2:
            return None, np.full(len(self._test), labels.max())
        model = self._train(self._rows[kept], used[kept], self._unedited)
        return model, model.predict(self._test)
