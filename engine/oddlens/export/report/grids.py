"""Each class's most unusual and most normal samples."""

from __future__ import annotations

from base64 import b64encode
from collections import Counter
from dataclasses import dataclass

import numpy as np

from oddlens.analysis import Analysis
from oddlens.data.thumbnails import compress
from oddlens.explain.reasons import Reasons
from oddlens.export.changes import Changes
from oddlens.jobs import Job
from oddlens.review.decisions import KEEP

MOST_CLASSES = 60
_UNUSUAL, _NORMAL, _NORMAL_ROWS, _MOST_COLUMNS = 8, 8, 2, 7
_LARGEST_SHARP_SIDE, _LONGEST_SIDE = 64, 200
MARKS = {"high": "▲", "low": "▼", "rare": "◆", "blank": "○"}


@dataclass(frozen=True)
class Shown:
    name: str
    reason: str
    fate: str
    picture: str
    """A data URL, or nothing for a row."""
    cells: list[tuple[str, str]]
    """Each with its mark."""


@dataclass(frozen=True)
class Grid:
    name: str
    count: int
    unusual: list[Shown]
    normal: list[Shown]
    columns: list[str]
    usual: list[str]


def grids(analysis: Analysis, changes: Changes, key: str, job: Job) -> tuple[list[Grid], int]:
    """Of many classes, those whose first sample ranks highest. Also how many were left out."""
    rankings, reasons = analysis.class_rankings(key), Reasons(analysis)
    in_order = analysis.dataset.labels[analysis.ranking(key)]
    labels, firsts = np.unique(in_order, return_index=True)
    chosen = np.sort(labels[np.argsort(firsts)[:MOST_CLASSES]]).tolist()
    # A lone class has the page to itself.
    count = _UNUSUAL * (3 if len(chosen) == 1 else 1)
    normals = _NORMAL if analysis.dataset.is_images else _NORMAL_ROWS

    def grid(label: int) -> Grid:
        order = rankings[label]
        cut = min(count, (len(order) + 1) // 2)
        unusual, normal = order[:cut].tolist(), order[cut:][::-1][:normals].tolist()
        columns = _columns(reasons, unusual)
        profile = reasons.profile
        return Grid(
            analysis.dataset.class_name(label),
            len(order),
            [_shown(changes, reasons, sample, columns) for sample in unusual],
            [_shown(changes, reasons, sample, columns) for sample in normal],
            [analysis.dataset.column_names[column] for column in columns],
            [profile.typical(unusual[0], column) for column in columns] if profile else [],
        )

    return job.map(grid, chosen), len(labels) - len(chosen)


def _columns(reasons: Reasons, samples: list[int]) -> list[int]:
    """Those with marks, and then the first others."""
    if (profile := reasons.profile) is None:
        return []
    marked = Counter(finding.column for sample in samples for finding in profile.findings(sample, 2))
    order = dict.fromkeys([*marked, *range(min(_MOST_COLUMNS, len(profile.dataset.column_names)))])
    return sorted(list(order)[:_MOST_COLUMNS])


def _shown(changes: Changes, reasons: Reasons, sample: int, columns: list[int]) -> Shown:
    dataset, cells = changes.dataset, []
    if reasons.profile:
        marks = {finding.column: MARKS[finding.kind] for finding in reasons.profile.findings(sample)}
        if table := dataset.table:
            row = zip(table.columns, table.cells(np.array([sample]))[0], strict=True)
            typed = [cell for column, cell in row if column.role.is_feature]
        else:
            typed = [f"{value:.6g}" for value in dataset.values[sample]]
        cells = [(typed[column], marks.get(column, "")) for column in columns]
    name = "" if dataset.ids is None else str(dataset.ids[sample])
    if not name:
        index = sample - dataset.train_count * (sample >= dataset.train_count)
        name = dataset.table.place(sample).partition(" of ")[0] if dataset.table else f"#{index}"
    picture = _data_url(changes, sample) if dataset.is_images else ""
    return Shown(name, reasons.sentence(sample), _fate(changes, sample), picture, cells)


def _fate(changes: Changes, sample: int) -> str:
    if not changes.kept[sample]:
        return "Removed in bulk" if changes.in_bulk[sample] else "Removed"
    if changes.relabelled[sample]:
        return f"Relabelled {changes.classes[changes.labels[sample]]}"
    return "Kept" if changes.decisions.codes[sample] >= 0 or changes.decisions.codes[sample] == KEEP else ""


def _data_url(changes: Changes, sample: int) -> str:
    pixels = changes.dataset.picture(sample)
    if changes.dataset.thumbnails is None:
        step = -(-max(pixels.shape[:2]) // _LONGEST_SIDE)
        pixels = np.ascontiguousarray(pixels[::step, ::step])
    lossless = max(pixels.shape[:2]) <= _LARGEST_SHARP_SIDE
    content = b64encode(compress(pixels, lossless).tobytes()).decode()
    return f"data:image/{'png' if lossless else 'jpeg'};base64,{content}"
