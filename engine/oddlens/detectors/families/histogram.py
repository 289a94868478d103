"""HBOS: each column has its own histogram, and a row adds up how rare its bins are.

A column with two values has a bin for each. A constant column scores 0, for new rows too.
"""

from __future__ import annotations

import math

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.compiled import inlined, kernel
from oddlens.detectors.chunks import VALUES_PER_CHUNK, each_chunk
from oddlens.detectors.group import Group
from oddlens.detectors.records import Family, Fitted
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

FAMILY = Family("Histograms", position=30)


@FAMILY.detector(
    "hbos",
    "HBOS",
    explanation="A sample is unusual if many of its values, each taken alone, are rare.",
    suits="very large data, and faults in single columns",
    citation="Goldstein and Dengel (2012)",
    cost=0.4,
)
def static(group: Group, job: Job) -> Fitted:
    return _fit(group.points, job, dynamic=False)


@FAMILY.detector(
    "hbos-dynamic",
    "HBOS (dynamic bins)",
    explanation="A sample is unusual if many of its values lie in thinly filled stretches of their columns.",
    suits="columns with long tails or wide gaps",
    citation="Goldstein and Dengel (2012)",
    cost=0.4,
)
def dynamic(group: Group, job: Job) -> Fitted:
    return _fit(group.points, job, dynamic=True)


def _fit(points: Points, job: Job, dynamic: bool) -> Fitted:
    model = _BitCosts(points, job) if points.is_bits else _Histograms(points, dynamic, job)
    return Fitted(model.score(points, job), lambda batch, job: model.score(batch.points, job))


class _BitCosts:
    def __init__(self, points: Points, job: Job) -> None:
        ones = each_chunk(lambda bits, _: bits.sum(axis=0, dtype=np.int32)[None], points, job).sum(axis=0)
        counts = np.stack([len(points) - ones, ones], axis=1)
        tallest = counts.max(axis=1, keepdims=True)
        self._costs = np.log10(tallest / np.where(counts, counts, tallest))

    def score(self, points: Points, job: Job) -> Array:
        return each_chunk(lambda bits, _: _look_up(bits, self._costs), points, job)


class _Histograms:
    """Column j's value x costs `costs[j, i]`, where i counts the `edges[j]` that are at most x."""

    def __init__(self, points: Points, dynamic: bool, job: Job) -> None:
        count, columns = points.rows.shape
        bins = round(math.sqrt(count))
        quota = max(1, count // bins) if dynamic else 0
        # An overfull value may close a bin early, before filling its own.
        most = 4 + (2 * (count // quota) if dynamic else bins)
        self._edges, self._costs = np.full((columns, most), np.inf), np.full((columns, most + 1), np.nan)
        are_bytes = points.rows.dtype == np.uint8

        def build(span: slice) -> None:
            ordered = points.rows[:, span].T.copy()
            ordered.sort(kind="stable" if are_bytes else None)
            _build(ordered.astype(np.float64, copy=False), bins, quota, self._edges[span], self._costs[span])

        job.map(build, spans(columns, 4 * VALUES_PER_CHUNK // count), counted=False)
        self._of_byte = None
        if are_bytes and count > 256:
            self._of_byte = self._cost_of(np.arange(256)[:, None].repeat(columns, axis=1))

    def score(self, points: Points, job: Job) -> Array:
        if (table := self._of_byte) is not None and points.rows.dtype == np.uint8:
            return each_chunk(lambda values, _: _look_up(values, table), points, job)
        return each_chunk(lambda values, _: self._cost_of(values).sum(axis=0), points, job)

    def _cost_of(self, values: Array) -> Array:
        """(columns, rows)."""
        found = np.array(values.T, np.float64, order="C")
        _replace_by_costs(found, self._edges, self._costs)
        return found


def _look_up(values: Array, table: Array) -> Array:
    totals = np.empty(len(values))
    _add_up(values, table, totals)
    return totals


@kernel
def _add_up(values: Array, table: Array, totals: Array) -> None:
    for row in range(len(values)):
        total = 0.0
        for column in range(values.shape[1]):
            total += table[column, values[row, column]]
        totals[row] = total


@kernel
def _replace_by_costs(values: Array, edges: Array, costs: Array) -> None:
    for column in range(len(values)):
        for row in range(values.shape[1]):
            value, below, size = values[column, row], 0, costs.shape[1]
            while size > 1:
                half = size >> 1
                below += half * (edges[column, below + half - 1] <= value)
                size -= half
            values[column, row] = costs[column, below]


@inlined
def _static_bins(values: Array, bins: int, edges: Array, heights: Array) -> int:
    at = 0
    for number in range(bins):
        edges[number], start = values[0] + (values[-1] - values[0]) * number / bins, at
        end = values[0] + (values[-1] - values[0]) * (number + 1) / bins
        while at < len(values) and (values[at] < end or number == bins - 1):
            at += 1
        heights[number] = math.log10(at - start)
    return bins


@inlined
def _dynamic_bins(values: Array, quota: int, edges: Array, heights: Array) -> int:
    bins, at = 0, 0
    while at < len(values):
        start = at
        while at < len(values) and values[at] == values[start]:
            at += 1
        is_last = at == len(values)
        # A bin that opened at the maximum would have no width.
        if bins == 0 or (not is_last and (heights[bins - 1] >= quota or at - start > quota)):
            edges[bins], heights[bins] = values[start], 0.0
            bins += 1
        heights[bins - 1] += at - start
    for number in range(bins):
        end = edges[number + 1] if number + 1 < bins else values[-1]
        heights[number] = math.log10(heights[number]) - math.log10(end - edges[number])
    return bins


@kernel
def _build(ordered: Array, static_bins: int, quota: int, all_edges: Array, all_costs: Array) -> None:
    """Bin each sorted column: dynamically if there is a `quota`. Heights are logarithms, -inf if empty."""
    count = ordered.shape[1]
    for column in range(len(ordered)):
        values, edges, costs = ordered[column], all_edges[column], all_costs[column]
        heights, lowest = costs[1:], 1
        while lowest < count and values[lowest] == values[0]:
            lowest += 1
        if lowest == count:
            costs[0] = 0.0
            continue
        if values[lowest] == values[-1]:
            edges[0], edges[1], edges[2] = values[0], np.nextafter(values[0], np.inf), values[-1]
            heights[0], heights[1], heights[2] = math.log10(lowest), -np.inf, math.log10(count - lowest)
            bins = 3
        elif quota:
            bins = _dynamic_bins(values, quota, edges, heights)
        else:
            bins = _static_bins(values, static_bins, edges, heights)
        edges[bins] = np.nextafter(values[-1], np.inf)
        costs[0] = heights[bins] = -np.inf
        tallest, shortest = -np.inf, np.inf
        for number in range(bins):
            if heights[number] > -np.inf:
                tallest, shortest = max(tallest, heights[number]), min(shortest, heights[number])
        for at in range(bins + 2):
            costs[at] = tallest - max(costs[at], shortest - math.log10(2.0))
