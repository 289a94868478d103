"""Which cells make a row unusual for its class."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from oddlens.arrays import Array, positions_by_value, spans
from oddlens.data.dataset import UNLABELLED, Dataset
from oddlens.data.table import Role
from oddlens.features.survey import drawn, quantiles, widened
from oddlens.jobs import Job

SMALLEST_CLASS = 5
"""A smaller class has no usual values of its own, and is held against the whole table."""
RARE_SHARE = 0.02
_PROFILED_VALUES = 200_000
_ROWS_FOR_TAILS = 30
_BLANK_STRENGTH = 3.0
# For normal data, these turn each measure of spread into the standard deviation.
_PER_MEDIAN_DEVIATION, _PER_MEAN_DEVIATION, _PER_DECILE = 1.4826, 1.2533, 0.7803

Kind = Literal["high", "low", "rare", "blank"]


@dataclass(frozen=True)
class Finding:
    column: int
    """A position in `Dataset.column_names`."""
    kind: Kind
    strength: float
    """About the number of standard deviations from the typical value."""
    typical: str
    phrase: str


@dataclass(frozen=True, eq=False)
class _Usual:
    """What some rows are like, column by column."""

    typical: Array
    below: Array
    above: Array
    """The spreads on either side differ, so that the long tail of a skewed column is not all marked."""
    filled: Array
    levels: dict[int, dict[int, int]]
    """By category column, how many rows have each level."""


class Profile:
    """Each class's usual values. Make it on a worker; asking about a row is quick."""

    def __init__(self, dataset: Dataset, job: Job | None = None) -> None:
        self.dataset, self._names = dataset, dataset.column_names
        columns = dataset.table.features if dataset.table else ()
        self._levels = {at: c.levels for at, c in enumerate(columns) if c.role == Role.category}
        self._dates = {at for at, c in enumerate(columns) if c.role == Role.date}
        # Among many columns, some stray this far by chance.
        self._threshold = max(3.0, float(np.sqrt(2 * np.log(20 * max(1, len(self._names))))))
        classes = {
            label: rows
            for label, rows in positions_by_value(dataset.labels).items()
            if label != UNLABELLED and len(rows) >= SMALLEST_CLASS
        }
        self._whole, *usuals = (job or Job()).map(self._learn, [np.arange(len(dataset)), *classes.values()])
        self._classes = dict(zip(classes, usuals, strict=True))

    def scope(self, sample: int) -> str:
        """What the sample is held against."""
        return "this class" if self.dataset.labels[sample] in self._classes else "this table"

    def typical(self, sample: int, column: int) -> str:
        """The median, or the most common level, of the sample's class."""
        value = self._usual(sample).typical[column]
        if np.isnan(value):
            return ""
        if column in self._levels:
            return self._levels[column][int(value)]
        if column in self._dates:
            return str(np.datetime64(int(value // 1), "D"))
        spread = self._usual(sample).above[column]
        # Enough digits to tell values of this column apart.
        digits = 3 + np.log10(max(1, abs(value) / spread)) if spread else 7
        return np.format_float_positional(
            value, int(max(digits, np.log10(abs(value) + 1) + 1)), True, False, "-"
        )

    def findings(self, sample: int, most: int | None = None) -> list[Finding]:
        """The cells that stand out, strongest first. With none, only their combination can be unusual."""
        usual, values = self._usual(sample), self.dataset.values[sample].astype(float)
        strengths = self._strengths(usual, values[None])[0]
        marked = np.flatnonzero(strengths)
        strongest = marked[np.argsort(-strengths[marked], kind="stable")][:most].tolist()
        return [self._finding(sample, at, values[at], float(strengths[at])) for at in strongest]

    def has_findings(self, samples: Array) -> Array:
        """For each of `samples`, whether any cell stands out."""
        found, step = np.zeros(len(samples), bool), _PROFILED_VALUES // max(1, len(self._names)) + 1
        for members in positions_by_value(self.dataset.labels[samples]).values():
            usual = self._usual(samples[members[0]])
            for at in (members[span] for span in spans(len(members), step)):
                found[at] = self._strengths(usual, self.dataset.values[samples[at]].astype(float)).any(axis=1)
        return found

    def _strengths(self, usual: _Usual, values: Array) -> Array:
        """For (rows, columns) `values`, how far each cell stands out: 0 for an ordinary one."""
        offsets, blank = values - usual.typical, ~np.isfinite(values)
        with np.errstate(divide="ignore", invalid="ignore"):
            strengths = np.abs(offsets) / np.where(offsets > 0, usual.above, usual.below)
        strengths[~(strengths >= self._threshold)] = 0
        for column, counts in usual.levels.items():
            levels = values[~blank[:, column], column].tolist()
            rarities = {level: _rarity(counts, int(level)) for level in set(levels)}
            strengths[~blank[:, column], column] = [rarities[level] for level in levels]
        return np.where(blank, _BLANK_STRENGTH * (usual.filled > 0.5), strengths)

    def _usual(self, sample: int) -> _Usual:
        return self._classes.get(int(self.dataset.labels[sample]), self._whole)

    def _learn(self, rows: Array) -> _Usual:
        values = self.dataset.values
        block = widened(values, drawn(rows, max(500, _PROFILED_VALUES // max(1, values.shape[1]))))
        low, typical, high = quantiles(block, (0.1, 0.5, 0.9))
        offsets, known = np.abs(block - typical), np.isfinite(block)
        count = np.maximum(known.sum(axis=0), 1)
        middle = _PER_MEDIAN_DEVIATION * quantiles(offsets, (0.5,))[0]
        mean = _PER_MEAN_DEVIATION * np.where(known, offsets, 0).sum(axis=0) / count
        # Few rows often look closer together than their class is.
        spread = np.where(middle > 0, middle, mean) * (1 + 3 / count)
        below, above = (
            np.maximum(spread, _PER_DECILE * tail * (count >= _ROWS_FOR_TAILS))
            for tail in (typical - low, high - typical)
        )
        levels = {}
        for column in self._levels:
            codes = values[rows, column]
            present, counts = np.unique(codes[np.isfinite(codes)].astype(int), return_counts=True)
            levels[column] = dict(zip(present.tolist(), counts.tolist(), strict=True))
            typical[column] = present[counts.argmax()] if len(present) else np.nan
        return _Usual(typical, below, above, known.mean(axis=0), levels)

    def _finding(self, sample: int, column: int, value: float, strength: float) -> Finding:
        typical, scope = self._usual(sample).typical[column], self.scope(sample)
        kind: Kind = "high" if value > typical else "low"
        if not np.isfinite(value):
            kind, words = "blank", self._describe_gap(sample, column)
        elif column in self._levels:
            kind, words = "rare", f"'{self._levels[column][int(value)]}' is rare in {scope}"
        elif column in self._dates:
            words = f"is much {'later' if kind == 'high' else 'earlier'} than {scope}'s usual"
        else:
            words = f"is {_compare(value, typical, self._usual(sample).below[column])} {scope}'s usual"
        return Finding(column, kind, strength, self.typical(sample, column), f"{self._names[column]} {words}")

    def _describe_gap(self, sample: int, column: int) -> str:
        if (table := self.dataset.table) is None:
            return "is infinite" if np.isinf(self.dataset.values[sample, column]) else "is blank"
        place = [each.name for each in table.columns].index(self._names[column])
        typed = table.cells(np.array([sample]))[0][place].strip()
        return f"'{typed}' is not a usable {table.columns[place].role}" if typed else "is blank"


def _rarity(counts: dict[int, int], level: int) -> float:
    """A level is rare only beside common ones: where all are rare, none stands out."""
    count, total = counts[level], sum(counts.values())
    as_rare = sum(other for other in counts.values() if other <= count)
    rare = (count == 1 or count <= RARE_SHARE * total) and as_rare <= 0.1 * total
    return 1 + float(np.sqrt(2 * np.log(total / as_rare))) if rare else 0.0


def _compare(value: float, typical: float, spread: float) -> str:
    # A ratio means nothing for a column that hovers around zero.
    if value > 0 and typical > spread and (ratio := max(value / typical, typical / value)) >= 2:
        times = f"{ratio:.2g}" if ratio < 10 else f"{ratio:,.0f}" if ratio < 1e9 else f"{ratio:.0e}"
        if value > typical:
            return f"{times}×"
        if ratio >= 10:
            return f"1/{times} of"
    return "far above" if value > typical else "far below"
