"""How well one ranking separates known outliers from the rest."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array

CURVE_POINTS = 400


@dataclass(frozen=True, eq=False)
class Metrics:
    roc_auc: float
    average_precision: float
    flagged: int
    """How many of the top count as outliers for the next four."""
    accuracy: float
    precision: float
    recall: float
    f1: float
    roc: Array
    """(2, points) for drawing: the share of the normal samples flagged, and the share of the outliers."""
    precision_recall: Array
    """(2, points) for drawing: recall, and precision."""


def measure(scores: Array, truth: Array, flagged: int) -> Metrics:
    """`truth` holds both values. A sample without a score ranks last, and is never flagged."""
    flagged = min(flagged, int(np.count_nonzero(~np.isnan(scores))))
    keys = -np.nan_to_num(scores, nan=-np.finfo(float).max)
    order = np.argsort(keys, kind="stable")
    found, outliers = np.cumsum(truth[order]), int(truth.sum())
    # Equal scores pass a threshold together.
    steps = np.flatnonzero(np.r_[keys[order][1:] != keys[order][:-1], True])
    recall, precision = np.r_[0, found[steps] / outliers], found[steps] / (steps + 1)
    alarms = np.r_[0, (steps + 1 - found[steps]) / (len(truth) - outliers)]
    # A cut through equal scores takes its share of their outliers, whatever the order of the rows.
    hits = float(np.interp(flagged, np.r_[0, steps + 1], np.r_[0, found[steps]]))
    drawn = np.unique(np.searchsorted(recall + alarms, np.linspace(0, 2, CURVE_POINTS)).clip(max=len(steps)))
    return Metrics(
        roc_auc=float(np.trapezoid(recall, alarms)),
        average_precision=float(np.diff(recall) @ precision),
        flagged=flagged,
        accuracy=1 - (flagged + outliers - 2 * hits) / len(truth),
        precision=hits / max(flagged, 1),
        recall=hits / outliers,
        f1=2 * hits / (flagged + outliers),
        roc=np.array([alarms[drawn], recall[drawn]]),
        precision_recall=np.array([recall[drawn], np.r_[precision[0], precision][drawn]]),
    )
