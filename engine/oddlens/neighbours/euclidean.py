"""Exact Euclidean search behind two lower bounds.

A k-d split cuts the rows into blocks, and a query skips each block whose box is out of reach. In
the others, integer products of the rows' codes (see `sketch`) rule out nearly every row. The few
that are left get their true distance, by direct differences in float64.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.compiled import helper, inlined, int64, kernel
from oddlens.compiled.distances import distance
from oddlens.compiled.shortlist import Shortlists, offer
from oddlens.compiled.vectors import (
    add_pair_products,
    aligned_zeros,
    lanes_at_least,
    load_16_ints,
    lowest_bit,
)
from oddlens.jobs import Job
from oddlens.neighbours.points import Points
from oddlens.neighbours.sketch import Sketch

BLOCK = 256
STRIP = 16
NEVER = -(2**31)
"""The starting sum of a padding row, below every bar."""
BOX_SLACK = 1e-9
"""Relative; far above the rounding of a float64 rotation."""


class _Blocks(NamedTuple):
    members: Array
    """The rows in block order."""
    lows: Array
    """(blocks, leading coordinates)."""
    highs: Array
    strips: Array
    """(strips, 1 + pairs, 16) int32: minus half of each code's squared norm, then its pairs of int16."""
    scale: float
    slack: float


class _Queries(NamedTuple):
    rows: Array
    leading: Array
    """(leading coordinates, queries)."""
    pairs: Array
    squares: Array
    own: Array
    bars: Array
    """The least value of query . row - |row|^2 / 2, in codes, that a row within reach can have."""


class EuclideanScanner:
    def __init__(self, points: Points, within: float, job: Job) -> None:
        self._rows = points.rows
        self._sketch = job.call(lambda: Sketch.fit(points, within))
        leading, codes = self._sketch.encode(points.rows, job)
        self._splits: dict[tuple[int, int], tuple[int, float]] = {}
        members = self._split(leading, job)
        self._homes = np.empty(len(points), np.int32)
        self._homes[members] = np.arange(len(points)) // BLOCK
        ordered, starts = leading[members], np.arange(0, len(points), BLOCK)
        lows, highs = np.minimum.reduceat(ordered, starts), np.maximum.reduceat(ordered, starts)
        strips = _transpose(codes, members, job)
        self._blocks = _Blocks(members, lows, highs, strips, self._sketch.scale, self._sketch.slack)
        self.work_per_query = len(points) * self._sketch.width / 100

    def _split(self, leading: Array, job: Job) -> Array:
        """Order the rows by halving each range of blocks along its widest coordinate."""
        members = np.arange(len(leading), dtype=np.int32)

        def halve(blocks: tuple[int, int]) -> list[tuple[int, int]]:
            first, stop = blocks
            middle, rows = (first + stop) // 2, members[first * BLOCK : stop * BLOCK]
            axis = int(np.argmax(leading[rows[:: 1 + len(rows) // 64]].var(axis=0)))
            cut = (middle - first) * BLOCK
            rows[:] = rows[np.argpartition(leading[rows, axis], cut)]
            self._splits[blocks] = axis, leading[rows[cut], axis]
            return [(first, middle), (middle, stop)]

        ranges = [(0, -(-len(leading) // BLOCK))]
        while ranges := [(first, stop) for first, stop in ranges if stop - first > 1]:
            job.check()
            ranges = [half for blocks in ranges for half in halve(blocks)]
        return members

    def locate(self, queries: Points | None, job: Job) -> tuple[Array, Array]:
        """Each query's block, and the form of the queries that `scan` takes."""
        if queries is None:
            queries = Points(self._rows, self._rows.shape[1])
        leading, codes = self._sketch.encode(queries.rows, job)
        homes = np.empty(len(queries), np.int32)
        pending = [(0, len(self._blocks.lows), np.arange(len(queries)))]
        while pending:
            first, stop, rows = pending.pop()
            if stop - first == 1:
                homes[rows] = first
            elif len(rows):
                axis, value = self._splits[first, stop]
                below, middle = leading[rows, axis] < value, (first + stop) // 2
                pending += [(first, middle, rows[below]), (middle, stop, rows[~below])]
        return homes, np.column_stack((leading.view(np.int32), codes.view(np.int32)))

    def scan(
        self, rows: Array, forms: Array, homes: Array, own: Array, excluded: Array, lists: Shortlists
    ) -> None:
        cut = 2 * self._blocks.lows.shape[1]
        leading, pairs = forms[:, :cut].copy().view(float), forms[:, cut:].copy()
        codes = pairs.view(np.int16)
        squares = np.einsum("ij,ij->i", codes, codes, dtype=np.int64)
        queries = _Queries(rows, leading.T.copy(), pairs, squares, own, np.empty(len(rows), np.int32))
        box = np.stack((leading.min(axis=0), leading.max(axis=0)))
        margin = BOX_SLACK * np.abs(box).max()
        active, gaps = np.empty(len(rows) + 3, np.uint32), np.empty(len(rows))
        _scan(self._blocks, self._rows, queries, homes, box, margin, excluded, lists, active, gaps)


def _transpose(codes: Array, members: Array, job: Job) -> Array:
    strips = aligned_zeros((-(-len(codes) // STRIP), 1 + codes.shape[1] // 2, STRIP), np.int32)

    def fill(part: slice) -> None:
        chosen = codes[members[part.start * STRIP : part.stop * STRIP]]
        lanes = np.zeros(((part.stop - part.start) * STRIP, strips.shape[1]), np.int32)
        lanes[:, 0] = NEVER
        lanes[: len(chosen), 0] = -(np.einsum("ij,ij->i", chosen, chosen, dtype=np.int64) // 2)
        lanes[: len(chosen), 1:] = chosen.view(np.int32)
        strips[part] = lanes.reshape(-1, STRIP, strips.shape[1]).transpose(0, 2, 1)

    job.map(fill, spans(len(strips), 32_000 // codes.shape[1]))
    return strips


@inlined
def _box_within(lows: Array, highs: Array, box: Array, reach: float) -> bool:
    total = 0.0
    for axis in range(len(lows)):
        gap = max(box[0, axis] - highs[axis], lows[axis] - box[1, axis], 0.0)
        total += gap * gap
    return total <= reach * reach


@helper
def _squared_gaps(lows: Array, highs: Array, leading: Array, gaps: Array) -> None:
    """From every query to one box."""
    for query in range(len(gaps)):
        gaps[query] = 0
    for axis in range(len(lows)):
        low, high, values = lows[axis], highs[axis], leading[axis]
        for query in range(len(gaps)):
            gap = values[query] - min(max(values[query], low), high)
            gaps[query] += gap * gap


@inlined
def _set_bar(blocks: _Blocks, queries: _Queries, query: int, lists: Shortlists) -> None:
    reach = lists.reach[query] * blocks.scale + blocks.slack
    queries.bars[query] = math.floor(max((queries.squares[query] - reach * reach) / 2, NEVER + 1.0))


@inlined
def _check_survivors(
    blocks: _Blocks,
    rows: Array,
    queries: _Queries,
    query: int,
    strip: int,
    lanes: int,
    excluded: Array,
    lists: Shortlists,
) -> None:
    while lanes:
        row = blocks.members[strip * STRIP + lowest_bit(lanes)]
        lanes &= lanes - 1
        if row != queries.own[query] and not (len(excluded) and excluded[row]):
            exact = distance(queries.rows, query, rows, row)
            if exact <= lists.reach[query]:
                offer(lists, int64(query), row, exact)
                _set_bar(blocks, queries, query, lists)


@helper
def _scan_block(
    blocks: _Blocks,
    rows: Array,
    queries: _Queries,
    block: int,
    active: Array,
    count: int,
    excluded: Array,
    lists: Shortlists,
) -> None:
    pairs, bars = queries.pairs, queries.bars
    active[count] = active[count + 1] = active[count + 2] = active[0]
    for strip in range(block * BLOCK // STRIP, min((block + 1) * BLOCK // STRIP, len(blocks.strips))):
        codes = blocks.strips[strip]
        for at in range(0, count, 4):  # Four queries share each load, and their sums fill the registers.
            a, b, c, d = (
                pairs[active[at]],
                pairs[active[at + 1]],
                pairs[active[at + 2]],
                pairs[active[at + 3]],
            )
            sum_a = sum_b = sum_c = sum_d = load_16_ints(codes, 0)
            for pair in range(pairs.shape[1]):
                lanes = load_16_ints(codes, STRIP * (pair + 1))
                sum_a, sum_b = (
                    add_pair_products(sum_a, lanes, a[pair]),
                    add_pair_products(sum_b, lanes, b[pair]),
                )
                sum_c, sum_d = (
                    add_pair_products(sum_c, lanes, c[pair]),
                    add_pair_products(sum_d, lanes, d[pair]),
                )
            found = (
                lanes_at_least(sum_a, bars[active[at]])
                | lanes_at_least(sum_b, bars[active[at + 1]]) << 16
                | lanes_at_least(sum_c, bars[active[at + 2]]) << 32
                | lanes_at_least(sum_d, bars[active[at + 3]]) << 48
            )
            while found:
                which = lowest_bit(found) >> 4
                survivors = found >> 16 * which & 0xFFFF
                found ^= survivors << 16 * which
                if at + which < count:
                    _check_survivors(
                        blocks, rows, queries, active[at + which], strip, survivors, excluded, lists
                    )


@kernel
def _scan(
    blocks: _Blocks,
    rows: Array,
    queries: _Queries,
    homes: Array,
    box: Array,
    margin: float,
    excluded: Array,
    lists: Shortlists,
    active: Array,
    gaps: Array,
) -> None:
    count = int64(0)
    for query in range(len(homes)):  # Each query starts in its own block. `homes` is sorted.
        _set_bar(blocks, queries, query, lists)
        active[count] = query
        count += 1
        if query + 1 == len(homes) or homes[query + 1] != homes[query]:
            _scan_block(blocks, rows, queries, int64(homes[query]), active, count, excluded, lists)
            count = int64(0)
    farthest, middle = np.inf, homes[len(homes) // 2]
    for step in range(2 * len(blocks.lows)):  # Outwards in block order, which is roughly nearest first.
        block = middle + (step // 2 if step % 2 == 0 else -(step + 1) // 2)
        if not 0 <= block < len(blocks.lows):
            continue
        lows, highs = blocks.lows[block], blocks.highs[block]
        if not _box_within(lows, highs, box, farthest):
            continue
        _squared_gaps(lows, highs, queries.leading, gaps)
        count, farthest = int64(0), 0.0
        for query in range(len(homes)):
            reach = lists.reach[query] * (1 + BOX_SLACK) + margin
            farthest = max(farthest, reach)
            active[np.uint64(count)] = query
            count += (homes[query] != block) & (gaps[query] <= reach * reach)
        if count:
            _scan_block(blocks, rows, queries, block, active, count, excluded, lists)
