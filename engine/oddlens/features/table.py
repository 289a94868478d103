"""Prepared columns: blanks filled, numbers scaled, categories encoded, and all of them reduced."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from oddlens.arrays import Array
from oddlens.compiled import kernel
from oddlens.data.dataset import Dataset
from oddlens.data.limits import require_memory
from oddlens.data.wording import counted, listed
from oddlens.errors import InputError
from oddlens.features.blanks import MOSTLY, Filler
from oddlens.features.categories import count_levels, encode
from oddlens.features.reduction import Reduction
from oddlens.features.result import Features
from oddlens.features.survey import Survey, chunks, quantiles, sampled, widened
from oddlens.jobs import Job
from oddlens.neighbours.points import Points
from oddlens.settings import Settings

_LARGEST_WIDENED = 2**24
"""Narrow types with more values than this give float32, because memory then matters more."""
_BLANK_DISTANCE = 3.0
"""How far an empty row is set apart, in typical distances of a row from the centre."""


def extract_table(dataset: Dataset, training: Array, settings: Settings, job: Job) -> Features:
    """Also serves the kind "raw", which neither scales nor reduces."""
    if not dataset.values.size:
        raise InputError(
            f"{dataset.name} has no column to compare rows by. "
            "Give at least one column the role number, category or date."
        )
    raw = settings.features == "raw"
    settings = replace(settings, scaling="none", reduction="none") if raw else settings
    with job.part(0.4) as step:
        recipe = _Recipe(dataset, training, settings, step)
    notices, width, reduction = _describe_constants(dataset, recipe.constant), recipe.width, None
    if settings.reduction != "none":
        reduction = Reduction.fit(recipe.prepare(sampled(training, width))[0], settings)
        if (width := reduction.axes.shape[1]) < settings.components:
            notices.append(f"Components were lowered to {width}, since the columns hold no more.")

    narrow = dataset.values.itemsize <= 4 and dataset.values.size > _LARGEST_WIDENED
    dtype = np.dtype(np.float32 if narrow else np.float64)
    require_memory(len(dataset) * width * dtype.itemsize, "The prepared table")
    # The last column sets mostly blank rows apart.
    marked = recipe.has_mostly_blank_rows
    points, lacking = np.empty((len(dataset), width + marked), dtype), np.zeros(len(dataset))

    def fill(span: slice) -> None:
        block, lacking[span] = recipe.prepare(np.arange(span.start, span.stop))
        points[span, :width] = reduction.apply(block) if reduction else block

    with job.part(0.6) as step:
        step.map(fill, chunks(len(dataset), max(recipe.width, dataset.values[0].size)))
    mostly_blank = lacking > MOSTLY if marked else None
    if mostly_blank is not None:
        radius = np.sqrt(points[sampled(training, width), :width].var(axis=0, dtype=float).sum()) or 1
        points[:, width] = mostly_blank * lacking * _BLANK_DISTANCE * radius
        notices.append(f"Mostly blank, and so never ranked as normal: {counted(mostly_blank.sum(), 'row')}.")
    return Features(settings.features, Points.of_numbers(points), tuple(notices), True, mostly_blank)


class _Recipe:
    """How each column is prepared, learnt from the training rows alone."""

    def __init__(self, dataset: Dataset, training: Array, settings: Settings, job: Job) -> None:
        self._values = values = dataset.values.reshape(len(dataset), -1)
        survey, levels = Survey.of(values, training, job), count_levels(dataset, training)
        raw = settings.features == "raw"
        if settings.categories == "ignore" and len(levels) == values.shape[1]:
            raise InputError(f"{dataset.name} has only categories, so they cannot be left out.")
        self.constant = np.flatnonzero(survey.filled == 0 if raw else ~survey.varies)
        self._numbers = np.setdiff1d(np.arange(values.shape[1]), [*self.constant, *levels]).astype(np.int64)
        centre, scale = _centre_and_scale(values, training, survey, settings.scaling)
        self._centre, self._scale = centre[self._numbers], scale[self._numbers]
        deviations = survey.deviation[self._numbers] / self._scale
        unit = None if raw else float(np.median(deviations)) if len(deviations) else 1.0
        self._codes = {at: encode(counts, settings.categories, unit) for at, counts in levels.items()}
        self.width = max(1, len(self._numbers) + sum(codes.shape[1] for codes in self._codes.values()))
        self._filler, self.has_mostly_blank_rows = None, False
        if has_blanks(values, job):
            self._filler = filler = Filler(
                values, dataset.labels, training, survey, levels, settings.blanks, job
            )
            most = job.map(lambda span: filler.lacking(values[span]).max(), chunks(*values.shape))
            self.has_mostly_blank_rows = bool(max(most) > MOSTLY)

    def prepare(self, rows: Array) -> tuple[Array, Array | float]:
        """Some rows, prepared, and the share of its usual cells that each lacked."""
        block = widened(self._values, rows)
        lacking: Array | float = 0.0
        if self._filler:
            lacking = self._filler.lacking(block)
            self._filler.fill(block, rows)
        prepared, start = np.zeros((len(rows), self.width)), len(self._numbers)
        _scale(block, self._numbers, self._centre, self._scale, prepared)
        for column, codes in self._codes.items():
            prepared[:, start : start + codes.shape[1]] = codes[block[:, column].astype(int)]
            start += codes.shape[1]
        return prepared, lacking


def has_blanks(values: Array, job: Job) -> bool:
    return values.dtype.kind == "f" and not all(
        job.map(lambda span: np.isfinite(values[span]).all(), chunks(*values.shape), counted=False)
    )


def _centre_and_scale(values: Array, training: Array, survey: Survey, scaling: str) -> tuple[Array, Array]:
    if scaling == "standard":
        return survey.mean, survey.deviation
    if scaling == "minmax":
        return survey.low, survey.high - survey.low
    if scaling == "robust":
        low, median, high = quantiles(widened(values, sampled(training, values.shape[1])), (0.25, 0.5, 0.75))
        # Where the quartiles coincide, a scale of 1 would let the column's unit count.
        return np.nan_to_num(median), np.where(high > low, high - low, survey.deviation)
    return np.zeros_like(survey.mean), np.ones_like(survey.mean)


def _describe_constants(dataset: Dataset, columns: Array) -> list[str]:
    if dataset.is_images or not len(columns):
        return []
    names = [f"'{dataset.column_names[at]}'" for at in columns]
    return [f"Columns that never vary in the training rows are not compared: {listed(names)}."]


@kernel
def _scale(block: Array, numbers: Array, centre: Array, scale: Array, prepared: Array) -> None:
    for row in range(block.shape[0]):
        for at in range(len(numbers)):
            prepared[row, at] = (block[row, numbers[at]] - centre[at]) / scale[at]
