"""Where a column's values lie on a plot, such that no wild value, blank or rare level spoils it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.data.table import Role

MOST_BINS = 60
MOST_LEVELS = 15
LOWER, HIGHER, BLANK = -0.07, 1.07, 1.17
"""The lanes beside the usual values, which lie from 0 to 1."""
LANE_WIDTH = 0.03
LARGEST = 1e300
"""Larger values count as infinite, since their differences could overflow."""


@dataclass(frozen=True, eq=False)
class Axis:
    name: str
    values: Array
    """float64. For a category, each level's place among `levels`."""
    low: float
    high: float
    bins: int
    is_discrete: bool = False
    """Whether each bin holds just one value."""
    is_date: bool = False
    levels: tuple[str, ...] = ()

    @classmethod
    def of_numbers(cls, name: str, values: Array, is_date: bool = False) -> Axis:
        values = values.astype(float)
        values[np.abs(values) > LARGEST] *= np.inf
        finite = values[np.isfinite(values)]
        low, high = usual_range(finite) if len(finite) else (0.0, 0.0)
        bins = int(np.clip(2 * np.sqrt(len(finite)), 10, MOST_BINS))
        if low == high:
            half = max(0.5, abs(low) * 1e-6)
            return cls(name, values, low - half, high + half, 1, True, is_date)
        if high - low < 1000 and abs(high) < 1e12 and not np.any(finite % 1):
            # Bins that hold unequally many whole numbers would show a comb that is not in the data.
            width = int(np.ceil((high - low + 1) / MOST_BINS))
            bins = int(np.ceil((high - low + 1) / width))
            return cls(name, values, low - 0.5, low - 0.5 + bins * width, bins, width == 1, is_date)
        return cls(name, values, low, high, bins, False, is_date)

    @classmethod
    def of_column(cls, dataset: Dataset, at: int, rows: slice) -> Axis:
        name, values = dataset.column_names[at], dataset.values[rows, at]
        column = dataset.table.features[at] if dataset.table else None
        if column is None or column.role != Role.category or not column.levels:
            return cls.of_numbers(name, values, column is not None and column.role == Role.date)
        filled = np.isfinite(values)
        codes = values[filled].astype(int)
        places, kept = commonest(codes, len(column.levels), MOST_LEVELS)
        levels = [column.levels[code] for code in kept] + ["others"] * (len(kept) < len(column.levels))
        placed = np.full(len(values), np.nan)
        placed[filled] = places
        return cls(name, placed, -0.5, len(levels) - 0.5, len(levels), True, False, tuple(levels))

    @property
    def lane_counts(self) -> dict[float, int]:
        """How many values lie in each lane that has any."""
        held = (self.values < self.low, self.values > self.high, np.isnan(self.values))
        return {
            lane: int(each.sum())
            for lane, each in zip((LOWER, HIGHER, BLANK), held, strict=True)
            if each.any()
        }

    def place(self, values: Array) -> Array:
        inside = (np.clip(values, self.low, self.high) - self.low) / (self.high - self.low)
        lanes = [values < self.low, values > self.high, np.isnan(values)]
        return np.select(lanes, [LOWER, HIGHER, BLANK], inside)

    def value_at(self, place: float) -> float:
        return self.low + place * (self.high - self.low)

    def scattered(self, rng: np.random.Generator) -> Array:
        """Every value's place, shaken within its bin or lane where equal values would hide each other."""
        places = self.place(self.values)
        room = np.where((places < 0) | (places > 1), LANE_WIDTH, 0.6 / self.bins * self.is_discrete)
        return np.asarray(places + room * (rng.random(len(places)) - 0.5))

    def text(self, value: float) -> str:
        if self.levels:
            return self.levels[round(value)]
        span = self.high - self.low
        if self.is_date:
            moment = str(np.datetime64(round(value * 1440), "m"))
            return moment[:10] if span > 6 or self.is_discrete else moment.replace("T", " ")
        digits = 4 + int(np.log10(max(1, abs(value) / span)))
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 and span > 50 else f"{value + 0:,.{digits}g}"

    def ticks(self) -> list[tuple[float, str]]:
        if self.levels or self.bins == 1:
            values = np.array([self.value_at((at + 0.5) / self.bins) for at in range(self.bins)])
        else:
            rough = max((self.high - self.low) / (6 if self.is_date else 8), self.is_discrete)
            power = 10 ** np.floor(np.log10(rough))
            step = next(power * times for times in (1, 2, 5, 10, 20) if power * times >= rough)
            values = np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1) * step
            values = values.clip(self.low, self.high)
        words = {LOWER: "lower", HIGHER: "higher", BLANK: "blank"}
        usual = zip(self.place(values).tolist(), map(self.text, values.tolist()), strict=True)
        lanes = [(lane, words[lane]) for lane in self.lane_counts]
        room = 0 if self.levels else 0.09
        return [*lanes, *(tick for tick in usual if all(abs(tick[0] - lane) > room for lane, _ in lanes))]


@dataclass(frozen=True, eq=False)
class Ruler:
    """What a plot needs of an axis."""

    name: str
    ticks: list[tuple[float, str]]
    start: float
    stop: float

    @classmethod
    def of(cls, axis: Axis) -> Ruler:
        ticks = axis.ticks()
        places = [0, 1, *(place for place, _ in ticks)]
        return cls(axis.name, ticks, min(places) - LANE_WIDTH, max(places) + LANE_WIDTH)


def usual_range(finite: Array) -> tuple[float, float]:
    """The least and the greatest of the values that are not wild."""
    low, high = -np.inf, np.inf
    # The second pair of fences keeps out a code such as -9999 that fills many cells.
    for share, reach in ((0.01, 1.5), (0.15, 20)):
        at = min(int(np.ceil(share * len(finite))), len(finite) // 5)
        first, last = np.partition(finite, [at, -1 - at])[[at, -1 - at]].tolist()
        if last > first:
            low, high = max(low, first - reach * (last - first)), min(high, last + reach * (last - first))
    usual = finite[(finite >= low) & (finite <= high)]
    return float(usual.min()), float(usual.max())


def commonest(codes: Array, count: int, most: int) -> tuple[Array, Array]:
    """Renumber `codes`, which are below `count`, with at most `most` numbers: the rarer share the last.

    Returns the new codes, and the old ones that have a number to themselves.
    """
    by_size = np.argsort(-np.bincount(codes, minlength=count), kind="stable")
    kept = np.sort(by_size[: most if count <= most else most - 1])
    numbers = np.full(count, len(kept), np.uint8)
    numbers[kept] = np.arange(len(kept))
    return numbers[codes], kept
