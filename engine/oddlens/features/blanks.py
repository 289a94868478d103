"""Filling blank cells, and keeping mostly blank rows from passing for normal ones."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array, positions_by_value
from oddlens.compiled import kernel
from oddlens.features.survey import Survey, chunks, drawn, quantiles, sampled, widened
from oddlens.jobs import Job

MOSTLY = 0.6
"""Of the cells that rows usually fill."""
_DONORS = 256
_UNRELATED = 2.0
"""The mean squared difference between two standardised values that have nothing in common."""
_ANY_CLASS = -2


class Filler:
    """Fills blocks of rows from the training rows."""

    def __init__(
        self,
        values: Array,
        labels: Array,
        training: Array,
        survey: Survey,
        levels: dict[int, Array],
        how: str,
        job: Job,
    ) -> None:
        """`levels` holds, for each category column, how many training rows have each level."""
        self._values, self._how = values, how
        self._usual = survey.filled * survey.varies
        self._weights = survey.varies / np.where(survey.varies, survey.deviation, 1)
        self._is_category = np.isin(np.arange(values.shape[1]), list(levels))
        if how in ("similar", "median"):
            block = widened(values, sampled(training, values.shape[1]))
            self._constants = np.nan_to_num(quantiles(block, (0.5,))[0])
        else:
            self._constants = survey.mean * (how == "mean")
        for column, counts in levels.items():
            self._constants[column] = counts.argmax()
        # A held-out row's class is what the study predicts, so it must not shape the row.
        self._pool_of = np.full(len(values), _ANY_CLASS, np.int32)
        self._pool_of[training] = labels[training]
        self._join_copies(job)
        pools = {label: training[at] for label, at in positions_by_value(labels[training]).items()}
        self._donors = {
            label: drawn(rows, _DONORS) for label, rows in {**pools, _ANY_CLASS: training}.items()
        }

    def lacking(self, block: Array) -> Array:
        """The share of its usual cells that each row lacks."""
        rows, columns = np.divmod(np.flatnonzero(~np.isfinite(block)), block.shape[1])
        return np.asarray(np.bincount(rows, self._usual[columns], len(block)) / (self._usual.sum() or 1))

    def fill(self, block: Array, rows: Array) -> None:
        """Fill `block`, which holds `rows`."""
        if self._how == "similar":
            gapped = _gapped(block)
            for pool, at in positions_by_value(self._pool_of[rows[gapped]]).items():
                donors = np.ascontiguousarray(widened(self._values, self._donors[pool]).T)
                _borrow(
                    block, gapped[at], donors, self._weights, self._is_category, np.empty(donors.shape[1])
                )
        np.copyto(block, self._constants, where=~np.isfinite(block))

    def _join_copies(self, job: Job) -> None:
        """Give equal rows with blanks the same donors, so that they stay equal."""
        values = self._values
        factors = np.random.default_rng(0).integers(2**64, size=values.shape[1], dtype=np.uint64)
        factors |= np.uint64(1)

        def fingerprint(span: slice) -> tuple[Array, Array]:
            gapped = span.start + _gapped(values[span])
            block = widened(values, gapped)
            bits = np.where(np.isfinite(block), block + 0.0, np.inf).view(np.uint64)
            return gapped, (bits ^ (bits >> np.uint64(32))) @ factors

        found = job.map(fingerprint, chunks(*values.shape), counted=False)
        gapped, prints = map(np.concatenate, zip(*found, strict=True))
        copy_of, pools = np.unique(prints, return_inverse=True)[1], np.full(len(gapped), _ANY_CLASS, np.int32)
        np.maximum.at(pools, copy_of, self._pool_of[gapped])
        self._pool_of[gapped] = pools[copy_of]


def _gapped(block: Array) -> Array:
    """The rows that have a blank."""
    rows = np.flatnonzero(~np.isfinite(block)) // block.shape[1]
    return np.asarray(rows[np.diff(rows, prepend=-1) > 0])


def lift_mostly_blank(scores: Array, labels: Array, mostly_blank: Array) -> None:
    """Raise mostly blank rows to the median score of their class's other rows.

    However they are filled, many such rows resemble each other, which detectors take for normality.
    """
    for members in positions_by_value(labels).values():
        blank = members[mostly_blank[members]]
        others = scores[members[~mostly_blank[members]]]
        if len(blank) and len(others := others[~np.isnan(others)]):
            scores[blank] = np.maximum(scores[blank], np.median(others))


@kernel
def _borrow(
    block: Array, gapped: Array, donors: Array, weights: Array, is_category: Array, distances: Array
) -> None:
    """Give each blank the value of the nearest donor that has one. `donors` is (columns, donors)."""
    columns, count = donors.shape
    for row in gapped:
        for donor in range(count):
            distances[donor] = 0.0
        for column in range(columns):
            value, weight, category = block[row, column], weights[column], is_category[column]
            if value - value == 0:
                for donor in range(count):
                    gap = (donors[column, donor] - value) * weight
                    unrelated = (gap - gap != 0) | (category & (gap != 0))
                    distances[donor] += _UNRELATED if unrelated else gap * gap
        for column in range(columns):
            if block[row, column] - block[row, column] != 0:
                nearest = np.inf
                for donor in range(count):
                    if distances[donor] < nearest and np.isfinite(donors[column, donor]):
                        nearest, block[row, column] = distances[donor], donors[column, donor]
