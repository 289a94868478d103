"""Comparisons as plain tables."""

import numpy as np

from oddlens.compare.agreement import Agreement
from oddlens.compare.evaluation import Comparison
from oddlens.sheet import Sheet

METRICS = {
    "roc_auc": "ROC AUC",
    "average_precision": "Average precision",
    "accuracy": "Accuracy",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}
"""By field of `Metrics`, its name."""


def metrics_table(comparison: Comparison) -> Sheet:
    """A row per ranking and kind of features, with the two kinds side by side."""
    keys = next(iter(comparison.by_features.values()))
    rows = [(key, kind, by_key[key]) for key in keys for kind, by_key in comparison.by_features.items()]
    columns = {
        "ranking": np.array([row[0] for row in rows], object),
        "features": np.array([row[1] for row in rows], object),
    }
    columns |= {name: np.array([getattr(row[2], name) for row in rows]) for name in (*METRICS, "flagged")}
    return Sheet("Detectors against the known outliers", columns, ("", "", *[".3f"] * len(METRICS), ","))


def agreement_table(agreement: Agreement) -> Sheet:
    columns = {"ranking": np.array(agreement.keys, object)}
    columns["found_alone"] = np.array([len(agreement.only[key]) for key in agreement.keys])
    columns |= dict(zip(agreement.keys, agreement.overlap, strict=True))
    return Sheet(
        f"Share of the top {agreement.top:,} in common", columns, ("", ",", *[".0%"] * len(agreement.keys))
    )
