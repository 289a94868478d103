"""Exact Euclidean search behind two lower bounds.

A k-d split cuts the rows into blocks, and a query skips each block whose box is out of reach. In
the others, integer products of the rows' codes (see `sketch`) rule out nearly every row. The few
that are left get their true distance, by direct differences in float64. A query starts with the rows
of the highest products in the blocks around it, so that its reach is short from the outset.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.compiled import helper, inlined, int64, kernel
from oddlens.compiled.distances import distance
from oddlens.compiled.shortlist import Shortlists, empty_heats, offer, qualifying_score
from oddlens.compiled.vectors import (
    add_pair_products,
    aligned_zeros,
    lanes_at_least,
    load_16_ints,
    lowest_bit,
    store,
)
from oddlens.jobs import Job
from oddlens.neighbours.points import Points
from oddlens.neighbours.sketch import Sketch
from oddlens.neighbours.splits import BLOCK, Splits

STRIP = 16
MOST_FIRST_BLOCKS = 24
FIRST_QUERIES = 16
"""As many as have their products with the first blocks kept at once."""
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


class _Scratch(NamedTuple):
    active: Array
    """The queries that can reach the block at hand."""
    gaps: Array
    products: Array
    """(queries, rows of their first blocks)."""
    heats: Array


class EuclideanScanner:
    def __init__(self, points: Points, within: float, job: Job) -> None:
        self._rows = points.rows
        self._sketch = job.call(lambda: Sketch.fit(points, within))
        leading, codes = self._sketch.encode(points.rows, job)
        self._splits = Splits(leading, job)
        members = self._splits.members
        lows, highs, strips = _arrange(leading, codes, members, job)
        self._blocks = _Blocks(members, lows, highs, strips, self._sketch.scale, self._sketch.slack)
        self.work_per_query = len(points) * self._sketch.width / 100

    def locate(self, queries: Points | None, job: Job) -> tuple[Array, Array]:
        """Each query's block, and the form of the queries that `scan` takes."""
        if queries is None:
            queries = Points(self._rows, self._rows.shape[1])
        leading, codes = self._sketch.encode(queries.rows, job)
        return self._splits.blocks_of(leading), np.column_stack(
            (leading.view(np.int32), codes.view(np.int32))
        )

    def scan(
        self, rows: Array, forms: Array, homes: Array, own: Array, excluded: Array, lists: Shortlists
    ) -> None:
        cut = 2 * self._blocks.lows.shape[1]
        leading, pairs = forms[:, :cut].copy().view(float), forms[:, cut:].copy()
        codes = pairs.view(np.int16)
        squares = np.einsum("ij,ij->i", codes, codes, dtype=np.int32)
        queries = _Queries(rows, leading.T.copy(), pairs, squares, own, np.empty(len(rows), np.int32))
        box = np.stack((leading.min(axis=0), leading.max(axis=0)))
        margin = BOX_SLACK * np.abs(box).max()
        # The more columns, the less a query's own block says about where its neighbours are.
        count = len(self._blocks.lows)
        most = min(MOST_FIRST_BLOCKS, 1 + self._sketch.width // 5) if np.isinf(lists.reach).any() else 1
        span = math.ceil(count / math.ceil(count / most))
        scratch = _Scratch(
            active=np.empty(len(rows) + 3, np.uint32),
            gaps=np.empty(len(rows)),
            products=np.empty((FIRST_QUERIES, span * BLOCK), np.int32),
            heats=empty_heats(lists, np.int32),
        )
        _scan(self._blocks, self._rows, queries, homes // span, box, margin, excluded, lists, scratch)


def _arrange(leading: Array, codes: Array, members: Array, job: Job) -> tuple[Array, Array, Array]:
    """The blocks' boxes, and their codes in strips."""
    lows, highs = np.empty((2, -(-len(codes) // BLOCK), leading.shape[1]))
    strips = aligned_zeros((-(-len(codes) // STRIP), 1 + codes.shape[1] // 2, STRIP), np.int32)

    def fill(blocks: slice) -> None:
        rows = members[blocks.start * BLOCK : blocks.stop * BLOCK]
        by_axis, starts = leading.take(rows, axis=0).T.copy(), np.arange(0, len(rows), BLOCK)
        lows[blocks] = np.minimum.reduceat(by_axis, starts, axis=1).T
        highs[blocks] = np.maximum.reduceat(by_axis, starts, axis=1).T
        chosen = codes.take(rows, axis=0)
        filled = strips[blocks.start * BLOCK // STRIP : blocks.stop * BLOCK // STRIP]
        lanes = np.zeros((len(filled) * STRIP, strips.shape[1]), np.int32)
        lanes[:, 0] = NEVER
        lanes[: len(chosen), 0] = -(np.einsum("ij,ij->i", chosen, chosen, dtype=np.int32) // 2)
        lanes[: len(chosen), 1:] = chosen.view(np.int32)
        filled[:] = lanes.reshape(-1, STRIP, strips.shape[1]).transpose(0, 2, 1)

    job.map(fill, spans(len(lows), max(1, 800 // codes.shape[1])))
    return lows, highs, strips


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


@inlined
def _products(codes: Array, pairs: Array, active: Array, at: int) -> tuple[Any, Any, Any, Any]:
    """Of one strip with four queries, which share each load, and whose sums fill the registers."""
    a, b, c, d = pairs[active[at]], pairs[active[at + 1]], pairs[active[at + 2]], pairs[active[at + 3]]
    sum_a = sum_b = sum_c = sum_d = load_16_ints(codes, 0)
    for pair in range(pairs.shape[1]):
        lanes = load_16_ints(codes, STRIP * (pair + 1))
        sum_a, sum_b = add_pair_products(sum_a, lanes, a[pair]), add_pair_products(sum_b, lanes, b[pair])
        sum_c, sum_d = add_pair_products(sum_c, lanes, c[pair]), add_pair_products(sum_d, lanes, d[pair])
    return sum_a, sum_b, sum_c, sum_d


@helper
def _scan_first(
    blocks: _Blocks,
    rows: Array,
    queries: _Queries,
    region: int,
    count: int,
    excluded: Array,
    lists: Shortlists,
    scratch: _Scratch,
) -> None:
    """The active queries' own region of blocks: the likeliest rows, and then any others within reach."""
    active, products, width = scratch.active, scratch.products, scratch.products.shape[1]
    first = region * width // STRIP
    strips = min(width // STRIP, len(blocks.strips) - first)
    for strip in range(strips):
        for at in range(0, count, 4):
            a, b, c, d = _products(blocks.strips[first + strip], queries.pairs, active, at)
            store(products[at], strip * STRIP, a)
            store(products[at + 1], strip * STRIP, b)
            store(products[at + 2], strip * STRIP, c)
            store(products[at + 3], strip * STRIP, d)
    for at in range(count):
        query, scores = active[at], products[at, : strips * STRIP]
        places = lists.best.shape[1] + (queries.own[query] >= 0)
        likely = qualifying_score(scores, places, scratch.heats, np.int32(NEVER + 1))
        for flip in (0, 0xFFFF):
            for strip in range(strips if not flip or queries.bars[query] < likely else 0):
                sums = load_16_ints(scores, strip * STRIP)
                lanes = lanes_at_least(sums, queries.bars[query]) & (lanes_at_least(sums, likely) ^ flip)
                _check_survivors(blocks, rows, queries, query, first + strip, lanes, excluded, lists)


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
    bars = queries.bars
    for strip in range(block * BLOCK // STRIP, min((block + 1) * BLOCK // STRIP, len(blocks.strips))):
        codes = blocks.strips[strip]
        for at in range(0, count, 4):
            a, b, c, d = _products(codes, queries.pairs, active, at)
            found = (
                lanes_at_least(a, bars[active[at]])
                | lanes_at_least(b, bars[active[at + 1]]) << 16
                | lanes_at_least(c, bars[active[at + 2]]) << 32
                | lanes_at_least(d, bars[active[at + 3]]) << 48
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
    regions: Array,
    box: Array,
    margin: float,
    excluded: Array,
    lists: Shortlists,
    scratch: _Scratch,
) -> None:
    active, gaps, span = scratch.active, scratch.gaps, scratch.products.shape[1] // BLOCK
    count = int64(0)
    for query in range(len(regions)):  # `regions` is sorted.
        _set_bar(blocks, queries, query, lists)
        active[count] = active[count + 1] = active[count + 2] = active[count + 3] = query
        count += 1
        if count == FIRST_QUERIES or query + 1 == len(regions) or regions[query + 1] != regions[query]:
            _scan_first(blocks, rows, queries, int64(regions[query]), count, excluded, lists, scratch)
            count = int64(0)
    farthest, middle = np.inf, regions[len(regions) // 2] * span + span // 2
    for step in range(2 * (len(blocks.lows) + span)):  # Outwards in block order, so roughly nearest first.
        block = middle + (step // 2 if step % 2 == 0 else -(step + 1) // 2)
        if not 0 <= block < len(blocks.lows):
            continue
        lows, highs, region = blocks.lows[block], blocks.highs[block], block // span
        if not _box_within(lows, highs, box, farthest):
            continue
        _squared_gaps(lows, highs, queries.leading, gaps)
        count, farthest = int64(0), 0.0
        for query in range(len(regions)):
            reach = lists.reach[query] * (1 + BOX_SLACK) + margin
            farthest = max(farthest, reach)
            active[np.uint64(count)] = query
            count += (regions[query] != region) & (gaps[query] <= reach * reach)
        if count:
            active[count] = active[count + 1] = active[count + 2] = active[0]
            _scan_block(blocks, rows, queries, block, active, count, excluded, lists)
