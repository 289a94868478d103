"""Checks that the parts of a reopened analysis fit together. Kernels do not check their bounds."""

from __future__ import annotations

import numpy as np

from oddlens.analysis import Analysis
from oddlens.data.dataset import UNLABELLED, Dataset
from oddlens.study.results import Study


def check_consistency(analysis: Analysis) -> None:
    dataset = analysis.dataset
    _check_dataset(dataset)
    if analysis.features is not None:
        points = analysis.features.points
        width = -(-points.columns // 64) if points.is_bits else points.columns
        known = points.rows.dtype in (np.uint8, np.uint64, np.float32, np.float64)
        _require(known and points.rows.shape == (len(dataset), width), "features")
    scored = dataset.labels[analysis.scored].shape
    _require(all(scores.shape == scored for scores in analysis.scores.values()), "scores")
    for study in filter(None, (analysis.study, analysis.relabelling, analysis.decided)):
        _check_study(study)
    everyone = dataset.labels.shape
    for findings, shape in ((analysis.suspicion, scored), (analysis.twins, everyone)):
        _require(findings is None or all(part.shape == shape for part in vars(findings).values()), "findings")
    for decisions in filter(None, (analysis.decisions, analysis.studied_decisions)):
        classes = len(dataset.classes) + len(decisions.added_classes)
        _require(decisions.codes.shape == everyone and decisions.codes.max() < classes, "decisions")


def _check_dataset(dataset: Dataset) -> None:
    count, labels, values = len(dataset), dataset.labels, dataset.values
    _require(values.ndim > 1 and len(values) == count and values.shape[3:] in ((), (3,)), "samples")
    _require(values.dtype.kind in "biuf" and 0 < dataset.train_count <= count, "samples")
    _require(
        labels.dtype.kind == "i" and UNLABELLED <= labels.min() <= labels.max() < len(dataset.classes),
        "labels",
    )
    columns = (labels, dataset.truth, dataset.groups)
    _require(all(column is None or column.shape == (count,) for column in columns), "samples")
    _require(dataset.ids is None or len(dataset.ids) == count, "samples")
    if (table := dataset.table) is not None:
        _require(len(table) == count and len(table.features) == values[0].size, "columns")
        for cells, positions in zip(table.parts, table.positions, strict=True):
            _require(len(positions) == len(table.columns) and max(positions) < cells.width, "columns")
            _require(cells.starts[-1] == len(cells.text) and len(cells.row_numbers) == len(cells), "cells")
    if (thumbnails := dataset.thumbnails) is not None:
        _require(len(thumbnails) == count and thumbnails.offsets[-1] == len(thumbnails.blob), "thumbnails")
        _require(thumbnails.levels is None or thumbnails.levels.shape == (count, 2), "thumbnails")


def _check_study(study: Study) -> None:
    steps, classes = study.removals.shape, study.class_baseline.shape
    _require(study.random_correct.shape[1:] == steps, "curves")
    _require(study.class_tested.shape == study.class_trained.shape == classes, "curves")
    for curve in study.curves.values():
        _require(curve.class_correct.shape == curve.class_removed.shape == steps + classes, "curves")
        _require(curve.gains.shape == curve.losses.shape == curve.fair_gains.shape == steps, "curves")


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"its {what} do not fit the rest")
