"""An analysis as plain tables, for CSV files and for display."""

from __future__ import annotations

import numpy as np

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.data.dataset import UNLABELLED
from oddlens.detectors import ranking_name
from oddlens.errors import InputError
from oddlens.explain.reasons import Reason, Reasons
from oddlens.review.decisions import Decisions
from oddlens.sheet import Sheet
from oddlens.study.results import DECISIONS

SHARES_TOP = 1000


def scores_table(analysis: Analysis) -> Sheet:
    """A row per scored sample, in input order."""
    dataset, scored = analysis.dataset, analysis.scored
    index = np.arange(scored.stop - scored.start)
    labels = np.array([*dataset.classes, ""], object)[dataset.labels[scored]]
    ids = index if dataset.ids is None else dataset.ids[scored]
    columns = {"index": index, "id": ids, "label": labels, **analysis.scores}
    return Sheet("Scores", columns | (_findings(analysis) if analysis.suspicion else {}))


def _findings(analysis: Analysis) -> dict[str, Array]:
    reasons, start = Reasons(analysis), analysis.scored.start
    suggested, sentences = np.full((2, len(reasons.kinds)), "", object)
    for row in np.flatnonzero(reasons.kinds).tolist():
        sentences[row] = reasons.sentence(start + row)
        if (
            reasons.kinds[row] & int(Reason.WRONG_LABEL)
            and (label := reasons.suggested(start + row)) is not None
        ):
            suggested[row] = analysis.dataset.classes[label]
    return {"suggested": suggested, "reason": sentences}


def study_table(analysis: Analysis) -> Sheet:
    """A row per point of each curve, after the two baselines."""
    if (study := analysis.study) is None:
        raise InputError(" ".join(analysis.study_notices) or "This analysis has no study yet.")
    blank = np.full(len(study.removals), np.nan)
    rows: list[tuple[object, ...]] = [("none", 0, study.baseline, study.total, np.nan, np.nan, np.nan)]
    lines = {"random": (study.random_mean, *study.random_band, blank)}
    relabelled = analysis.relabelling.curves if analysis.relabelling else {}
    for key, curve in study.curves.items():
        lines[key] = (curve.correct, blank, blank, relabelled[key].correct if key in relabelled else blank)
    for key, line in lines.items():
        points = zip(study.removals.tolist(), *(values.tolist() for values in line), strict=True)
        rows += [(key, count, correct, study.total, *others) for count, correct, *others in points]
    names = ("ranking", "removed", "correct", "total", "lowest", "highest", "correct_if_relabelled")
    return Sheet(
        "Correct test answers after removal", dict(zip(names, np.array(rows, object).T, strict=True))
    )


def class_shares_table(analysis: Analysis) -> Sheet:
    """Each class's share of each ranking's top, which shows a detector's bias."""
    dataset = analysis.dataset
    present, sizes = np.unique(dataset.labels[analysis.scored], return_counts=True)
    # In a small set, the top thousand would be most of it, and every detector would look even.
    top = min(SHARES_TOP, max(1, int(sizes.sum()) // 4))
    columns = {"class": np.array([dataset.class_name(label) for label in present], object)}
    columns["all samples"] = sizes / sizes.sum()
    for key in analysis.scores:
        labels = dataset.labels[analysis.ranking(key, top)]
        counts = np.bincount(np.searchsorted(present, labels), minlength=len(present))
        columns[key] = counts / max(1, len(labels))
    return Sheet(f"Each class's share of each ranking's top {top:,}", columns)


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
    return Sheet("Verdicts", columns, ("", "", ",", ",", "+.2f", "+.2f", "+.2f", ".2g"))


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
    title = f"Without the top {removed:,} by {ranking_name(key)}{folds}"
    return Sheet(title, columns, ("", ",", ",", ".1%", ".2%", ".2%", "+.2f"))


def removal_preview(analysis: Analysis, decisions: Decisions) -> Sheet:
    """What `decisions` do to each class, with its recall after them if a study measured just that."""
    dataset = analysis.dataset
    names = np.array([*dataset.classes, *decisions.added_classes, dataset.class_name(UNLABELLED)], object)

    def count(labels: Array) -> Array:
        return np.bincount(labels % len(names), minlength=len(names))

    samples, removed = count(dataset.labels), count(dataset.labels[decisions.removed])
    exported = count(decisions.relabel(dataset.labels)[~decisions.removed])
    columns = {
        "Class": (names, ""),
        "Samples": (samples, ","),
        "Removed": (removed, ","),
        "Share removed": (removed / np.where(samples, samples, np.nan), ".1%"),
    }
    if (moved := exported - samples + removed).any():
        columns["By relabelling"] = (np.where(moved, moved, np.nan), "+,.0f")
    columns["Exported"] = (exported, ",")
    if study := analysis.study:
        tested = np.where(study.class_tested, study.class_tested, np.nan)
        recalls = {"Recall before": study.class_baseline, "Recall after": _correct_after(analysis, decisions)}
        for name, correct in recalls.items():
            if correct is not None:
                columns[name] = (np.r_[correct / tested, np.full(len(names) - len(tested), np.nan)], ".2%")
    shown = samples + exported > 0
    return Sheet(
        "Removals per class",
        {name: values[shown] for name, (values, _) in columns.items()},
        tuple(style for _, style in columns.values()),
    )


def _correct_after(analysis: Analysis, decisions: Decisions) -> Array | None:
    study, studied = analysis.study, analysis.studied_decisions
    if analysis.decided and studied and np.array_equal(studied.codes, decisions.codes):
        return np.asarray(
            analysis.decided.curves[DECISIONS].class_correct[0, : len(analysis.dataset.classes)]
        )
    removed = np.flatnonzero(decisions.removed)
    # A study that held out its own test samples removed others than these.
    if study and not study.own_split and len(removed) in study.removals and (decisions.codes < 0).all():
        for key, curve in study.curves.items():
            if np.array_equal(np.sort(analysis.ranking(key, len(removed))), removed):
                return np.asarray(curve.class_correct[study.removals.searchsorted(len(removed))])
    return None
