"""The Study page's own tables, laid out once for both the screen and CSV."""

from __future__ import annotations

import numpy as np

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.detectors import ranking_name
from oddlens.tabulate import Sheet

VERDICT_STYLES = ("", "", ",", ",", "+.2f", "+.2f", "+.2f", ".2g")
CLASS_STYLES = ("", ",", ",", ".1%", ".2%", ".2%", "+.2f")


def styled(sheet: Sheet, styles: tuple[str, ...]) -> dict[str, tuple[Array, str]]:
    return {
        name: (values, style) for (name, values), style in zip(sheet.columns.items(), styles, strict=True)
    }


def verdict_sheet(analysis: Analysis) -> Sheet:
    verdicts = analysis.verdicts.values()
    columns = {
        "Ranking": np.array([ranking_name(key) for key in analysis.verdicts], object),
        "Verdict": np.array([verdict.outcome.capitalize() for verdict in verdicts], object),
        "Best number": np.array([verdict.best_removed for verdict in verdicts]),
        "Judged at": np.array([verdict.removed for verdict in verdicts]),
        "Change (points)": np.array([verdict.effect * 100 for verdict in verdicts]),
        "95% interval from": np.array([verdict.interval[0] * 100 for verdict in verdicts]),
        "to": np.array([verdict.interval[1] * 100 for verdict in verdicts]),
        "p-value": np.array([verdict.p_value for verdict in verdicts]),
    }
    return Sheet("Verdicts", columns)


def class_sheet(analysis: Analysis, key: str, at: int) -> Sheet:
    """Removals and recall per class, at position `at` of the study's removals."""
    study = analysis.study
    assert study is not None
    curve, removed = study.curves[key], study.removals[at]
    tested, trained = (
        np.where(count > 0, count, np.nan) for count in (study.class_tested, study.class_trained)
    )
    before, after = study.class_baseline / tested, curve.class_correct[at] / tested
    columns = {
        "Class": np.array(analysis.dataset.classes, object),
        "Training samples": study.class_trained,
        "Removed": curve.class_removed[at],
        "Share removed": curve.class_removed[at] / trained,
        "Recall before": before,
        "Recall after": after,
        "Change (points)": (after - before) * 100,
    }
    folds = f", summed over {study.folds} folds" if study.folds > 1 else ""
    return Sheet(f"Without the top {removed:,} by {ranking_name(key)}{folds}", columns)
