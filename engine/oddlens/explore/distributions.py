"""Histograms and box plots, of columns and of scores."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.data.wording import counted
from oddlens.detectors import ranking_name
from oddlens.explore.axes import BLANK, HIGHER, LANE_WIDTH, LOWER, Axis, Ruler
from oddlens.explore.groups import Groups
from oddlens.ranking import standardised

WHISKER_REACH = 1.5
DISTINCT_PLACES = 300


@dataclass(frozen=True, eq=False)
class Histogram:
    ruler: Ruler
    centres: Array
    """The bins, then the lanes of lower values, higher values and blanks."""
    widths: Array
    counts: Array
    """(groups, bars)."""

    @classmethod
    def of(cls, axis: Axis, groups: Groups | None = None) -> Histogram:
        places, bins = axis.place(axis.values), axis.bins
        lanes = [places == lane for lane in (LOWER, HIGHER, BLANK)]
        bars = np.select(lanes, [bins, bins + 1, bins + 2], np.minimum((places * bins).astype(int), bins - 1))
        codes, count = (groups.codes.astype(int), len(groups.names)) if groups else (0, 1)
        counts = np.bincount(codes * (bins + 3) + bars, minlength=count * (bins + 3)).reshape(count, -1)
        centres = np.r_[(np.arange(bins) + 0.5) / bins, LOWER, HIGHER, BLANK]
        return cls(Ruler.of(axis), centres, np.r_[np.full(bins, 0.9 / bins), [LANE_WIDTH] * 3], counts)


@dataclass(frozen=True, eq=False)
class Box:
    group: int
    marks: Array
    """The places of the lower whisker, the three quartiles and the upper whisker."""
    strays: Array
    """The places of the values beyond the whiskers, and of blanks; only one of those that coincide."""


def boxes(axis: Axis, groups: Groups) -> list[Box]:
    """Tukey's box for each group that has a finite value."""
    found = []
    for group in range(len(groups.names)):
        values = axis.values[groups.codes == group]
        if len(finite := values[np.isfinite(values)]):
            quartiles = np.quantile(finite, [0.25, 0.5, 0.75])
            reach = WHISKER_REACH * (quartiles[2] - quartiles[0])
            within = (values >= quartiles[0] - reach) & (values <= quartiles[2] + reach)
            marks = axis.place(np.r_[values[within].min(), quartiles, values[within].max()])
            strays = np.unique(np.rint(axis.place(values[~within]) * DISTINCT_PLACES)) / DISTINCT_PLACES
            found.append(Box(group, marks, strays))
    return found


def describe(axis: Axis) -> str:
    """A column in a sentence."""
    finite, lanes = axis.values[np.isfinite(axis.values)], axis.lane_counts
    if not len(finite):
        return f"{axis.name} has no usable values."
    if axis.levels:
        counts = np.bincount(finite.astype(int))
        gist = f"is most often “{axis.levels[counts.argmax()]}” ({counts.max() / len(finite):.0%})"
    else:
        first, middle, last = map(axis.text, np.quantile(finite, [0.25, 0.5, 0.75]).tolist())
        gist = f"has a median of {middle}, and half of it lies from {first} to {last}"
    wild, blank = lanes.get(LOWER, 0) + lanes.get(HIGHER, 0), lanes.get(BLANK, 0)
    apart = [counted(count, noun) for count, noun in ((wild, "wild value"), (blank, "blank")) if count]
    return f"{axis.name} {gist}." + f" Drawn at the side: {' and '.join(apart)}." * bool(apart)


class Scores:
    """One ranking's scores, to be cut anywhere. Make it on a worker."""

    def __init__(self, analysis: Analysis, key: str, order: Array) -> None:
        scores, name = analysis.scores[key], f"{ranking_name(key)} score"
        if analysis.settings.merge == "standardised":
            scores = standardised(scores, analysis.dataset.labels[analysis.scored])
            name += ", standardised in each class"
        self.order = order
        self.axis = Axis.of_numbers(name, scores[order - analysis.scored.start])
        self.histogram = Histogram.of(self.axis)
        self._rising = self.axis.place(self.axis.values[::-1])

    def count_above(self, place: float) -> int:
        return len(self._rising) - int(np.searchsorted(self._rising, place, "right"))

    def place_of(self, count: int) -> float:
        """Where the cut lies that leaves the top `count` above it."""
        below, ruler = len(self._rising) - count, self.histogram.ruler
        if not (count and below):
            return ruler.start + LANE_WIDTH / 2 if count else ruler.stop - LANE_WIDTH / 2
        return float(self._rising[below - 1 : below + 1].mean())

    def sentence(self, count: int) -> str:
        values = self.axis.values
        if not count:
            return "No sample lies above the cut-off."
        lowest = float(values[count - 1])
        is_tied = count < len(values) and values[count] == lowest
        return (
            f"{count:,} of {len(values):,} samples ({100 * count / len(values):.3g}%) "
            f"{'lies' if count == 1 else 'lie'} above the cut-off, scoring {lowest:,.5g} or more."
        ) + " Some with just that score lie below it." * bool(is_tied)
