"""An analysis as plain tables, for CSV files and for display."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oddlens.analysis import Analysis
from oddlens.arrays import Array, spans
from oddlens.errors import InputError
from oddlens.explain.reasons import Reason, Reasons
from oddlens.files import replace_atomically
from oddlens.jobs import Job

SHARES_TOP = 1000
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@dataclass(frozen=True, eq=False)
class Sheet:
    title: str
    columns: dict[str, Array]
    """Numbers, or Python strings in object arrays. NaN is an empty cell."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))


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
        columns[key] = np.bincount(np.searchsorted(present, labels), minlength=len(present)) / max(
            1, len(labels)
        )
    return Sheet(f"Each class's share of each ranking's top {top:,}", columns)


def write_csv(sheet: Sheet, path: str | Path, job: Job | None = None) -> None:
    """Numbers keep full precision, and no text becomes a formula in a spreadsheet."""
    job = job or Job()
    with (
        replace_atomically(Path(path)) as temporary,
        temporary.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_cell, sheet.columns))
        for part in spans(len(sheet), 2000):
            writer.writerows(zip(*(_cells(column[part]) for column in sheet.columns.values()), strict=True))
            job.advance_to(part.stop / len(sheet))


def _cells(values: Array) -> list[object]:
    plain = values.dtype.kind in "iub" or (values.dtype.kind == "f" and not np.isnan(values).any())
    return list(values.tolist() if plain else map(_cell, values.tolist()))


def _cell(value: object) -> object:
    if isinstance(value, str):
        is_formula = value.lstrip().startswith(("=", "+", "-", "@")) and len(value) > 1
        return f"'{value}" if is_formula and not _NUMBER.fullmatch(value) else value
    return "" if value != value else value
