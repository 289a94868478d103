"""Exact Hamming search on bit-sliced blocks.

Rows are clustered, XORed with their cluster's centre, sorted by their distance from it (their
radius), and stored transposed in blocks of 512, so that one cache line holds one bit of every row.
For a query q and a row x, both relative to the centre, d = |q| + |x| - 2|q & x|. So a block is
skipped if its radii are too far from |q|; otherwise only the planes of q's few set bits are added
up, and the sums are compared with the query's reach while still sliced.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.compiled import helper, inlined, int64, kernel
from oddlens.compiled.distances import distance
from oddlens.compiled.shortlist import Shortlists, offer
from oddlens.compiled.vectors import (
    add_to_lanes,
    aligned_zeros,
    any_bit,
    load_8_ints,
    load_512_bits,
    lowest_bit,
    popcount,
    repeat_word,
    store,
)
from oddlens.jobs import Job
from oddlens.neighbours.bit_clusters import cluster_bits, nearest_centres
from oddlens.neighbours.lists import offsets_of
from oddlens.neighbours.points import Points

BLOCK = 512
WORDS_PER_PLANE = BLOCK // 64
LOW_LEVELS = 6
"""The counter's lowest bits, which stay in registers."""
PADDING = 24
"""Room after a list of chosen planes, to fill the last round with the empty one."""

# For each byte, the word offsets of the planes of its set bits.
_BYTE_PLANES = np.array(
    [([bit * WORDS_PER_PLANE for bit in range(8) if byte >> bit & 1] + [0] * 8)[:8] for byte in range(256)],
    np.uint32,
)


class _Blocks(NamedTuple):
    centres: Array
    first_block: Array
    """Per cluster, and one past the end."""
    members: Array
    """(blocks, 512) rows, padded with -1."""
    radii: Array
    """(blocks, 2): the smallest and the largest."""
    planes: Array
    """(blocks, planes, 8): a plane per bit, an empty one, then the counter's starting value."""


class _Queries(NamedTuple):
    rows: Array
    words: Array
    """`rows`, transposed."""
    homes: Array
    own: Array


class _Scratch(NamedTuple):
    active: Array
    """The queries that can reach the cluster at hand."""
    weights: Array
    """Each query's distance from its centre."""
    chosen: Array
    """Per active query, the word offsets of the planes where it differs from that centre."""
    upper: Array
    """The counter's levels above `LOW_LEVELS`."""
    byte_planes: Array


class HammingScanner:
    def __init__(self, points: Points, job: Job) -> None:
        self._rows = points.rows
        centres, self._homes, radii = cluster_bits(points, job)
        order = np.lexsort((radii, self._homes))
        sizes = np.bincount(self._homes, minlength=len(centres))
        first_block = offsets_of(-(-sizes // BLOCK))
        # The padding goes in a cluster's innermost block, which is the one most often skipped.
        slots = np.arange(len(order)) + np.repeat(first_block[1:] * BLOCK - offsets_of(sizes)[1:], sizes)
        members = np.full((first_block[-1], BLOCK), -1, np.int32)
        members.flat[slots] = order
        bits = 64 * points.rows.shape[1]
        levels = max(LOW_LEVELS, bits.bit_length())
        planes = aligned_zeros((len(members), bits + 1 + levels, WORDS_PER_PLANE), np.uint64)
        self._blocks = _Blocks(centres, first_block, members, np.empty((len(members), 2), np.int64), planes)
        job.map(
            lambda part: _fill_planes(self._blocks, self._rows, radii, part.start, part.stop),
            spans(len(centres), 32),
        )
        self.work_per_query = len(points) * bits / 1000

    def locate(self, queries: Points | None, job: Job) -> tuple[Array, Array]:
        """Each query's nearest cluster, and the form of the queries that `scan` takes."""
        if queries is None:
            return self._homes, self._rows
        return nearest_centres(queries.rows, self._blocks.centres, job)[0], queries.rows

    def scan(
        self, queries: Array, _: Array, homes: Array, own: Array, excluded: Array, lists: Shortlists
    ) -> None:
        centres = self._blocks.centres
        # Near clusters first, so that the reach shrinks early.
        visits = np.argsort(np.bitwise_count(centres ^ centres[homes[len(homes) // 2]]).sum(axis=1))
        count, words = queries.shape
        scratch = _Scratch(
            active=np.empty(count + 1, np.uint64),
            weights=np.empty(count, np.int64),
            chosen=np.empty((count, 64 * words + PADDING), np.uint32),
            upper=aligned_zeros((64 * WORDS_PER_PLANE,), np.uint64),
            byte_planes=_BYTE_PLANES,
        )
        chunk = _Queries(queries, np.ascontiguousarray(queries.T), homes, own)
        _scan(self._blocks, self._rows, chunk, excluded, visits, lists, scratch)


@kernel
def _fill_planes(blocks: _Blocks, rows: Array, radii: Array, first: int, stop: int) -> None:
    counter = 64 * rows.shape[1] + 1
    for cluster in range(first, stop):
        for block in range(blocks.first_block[cluster], blocks.first_block[cluster + 1]):
            members, planes, padding = blocks.members[block], blocks.planes[block], 0
            while members[padding] < 0:
                padding += 1
            blocks.radii[block, 0], blocks.radii[block, 1] = radii[members[padding]], radii[members[-1]]
            for slot in range(padding, BLOCK):
                row, flag = members[slot], np.uint64(1) << np.uint64(slot & 63)
                for word in range(rows.shape[1]):
                    differing = int64(rows[row, word] ^ blocks.centres[cluster, word])
                    while differing:
                        planes[64 * word + lowest_bit(differing), slot >> 6] |= flag
                        differing &= differing - 1
                start = (blocks.radii[block, 1] - radii[row]) >> 1
                while start:
                    planes[counter + lowest_bit(start), slot >> 6] |= flag
                    start &= start - 1


@inlined
def _add(total: Any, left: Any, right: Any) -> tuple[Any, Any]:
    """A carry-save adder: the sum and the carry of three planes."""
    either = left ^ right
    return total ^ either, (left & right) | (total & either)


@inlined
def _add_four(planes: Array, chosen: Array, at: int, ones: Any, twos: Any) -> tuple[Any, Any, Any]:
    ones, first = _add(ones, _chosen_plane(planes, chosen, at), _chosen_plane(planes, chosen, at + 1))
    ones, second = _add(ones, _chosen_plane(planes, chosen, at + 2), _chosen_plane(planes, chosen, at + 3))
    twos, carry = _add(twos, first, second)
    return ones, twos, carry


@inlined
def _chosen_plane(planes: Array, chosen: Array, at: int) -> Any:
    return load_512_bits(planes, chosen[np.uint64(at)])  # Unsigned, to spare the test for a negative index.


@inlined
def _level(planes: Array, start: int, level: int) -> Any:
    return load_512_bits(planes, start + level * WORDS_PER_PLANE)


@inlined
def _at_least(so_far: Any, plane: Any, needed: int, level: int) -> Any:
    """Extend "counter >= needed" from the levels below `level` to this one."""
    return (so_far & plane) | (repeat_word((needed >> level & 1) - 1) & (so_far | plane))


@inlined
def _rows_reaching(
    planes: Array, chosen: Array, count: int, counter: int, levels: int, needed: int, upper: Array
) -> Any:
    """A bit for each row of the block whose counter, plus the chosen planes, is at least `needed`."""
    ones, twos = _level(planes, counter, 0), _level(planes, counter, 1)
    fours, eights = _level(planes, counter, 2), _level(planes, counter, 3)
    sixteens, thirty_twos = _level(planes, counter, 4), _level(planes, counter, 5)
    for level in range(LOW_LEVELS, levels):
        store(upper, level * WORDS_PER_PLANE, _level(planes, counter, level))
    for at in range(0, count, 16):
        ones, twos, first = _add_four(planes, chosen, at, ones, twos)
        ones, twos, second = _add_four(planes, chosen, at + 4, ones, twos)
        fours, early = _add(fours, first, second)
        late = repeat_word(0)
        if at + 8 < count:
            ones, twos, first = _add_four(planes, chosen, at + 8, ones, twos)
            ones, twos, second = _add_four(planes, chosen, at + 12, ones, twos)
            fours, late = _add(fours, first, second)
        eights, carry = _add(eights, early, late)
        sixteens, carry = sixteens ^ carry, sixteens & carry
        thirty_twos, carry = thirty_twos ^ carry, thirty_twos & carry
        for level in range(LOW_LEVELS, levels):
            plane = _level(upper, 0, level)
            store(upper, level * WORDS_PER_PLANE, plane ^ carry)
            carry = plane & carry
    reaching = _at_least(_at_least(repeat_word(-1), ones, needed, 0), twos, needed, 1)
    reaching = _at_least(_at_least(reaching, fours, needed, 2), eights, needed, 3)
    reaching = _at_least(_at_least(reaching, sixteens, needed, 4), thirty_twos, needed, 5)
    for level in range(LOW_LEVELS, levels):
        reaching = _at_least(reaching, _level(upper, 0, level), needed, level)
    return reaching


@helper
def _choose_planes(query: Array, centre: Array, byte_planes: Array, chosen: Array) -> None:
    """List the planes where the query differs from the centre, padded with the empty plane."""
    count = 0
    for word in range(len(query)):
        differing = int64(query[word] ^ centre[word])
        for byte in range(8):
            value = differing >> 8 * byte & 255
            first_plane = (64 * word + 8 * byte) * WORDS_PER_PLANE
            store(chosen, count, add_to_lanes(load_8_ints(byte_planes, 8 * value), first_plane))
            count += popcount(value)
    store(chosen, count, add_to_lanes(load_8_ints(byte_planes, 0), 64 * len(query) * WORDS_PER_PLANE))


@helper
def _next_hit(
    planes: Array, lowest: int, highest: int, reaches: Array, scratch: _Scratch, start: int, stop: int
) -> int:
    """The first active query from `start` with candidates in the block, which are left in `scratch.upper`."""
    bits = scratch.chosen.shape[1] - PADDING
    levels = LOW_LEVELS
    while highest >> levels:
        levels += 1
    for at in range(start, stop):
        query = scratch.active[np.uint64(at)]
        weight, reach = scratch.weights[query], int(min(reaches[query], bits))
        if max(weight - highest, lowest - weight) <= reach:
            needed, chosen = max(0, (highest + weight - reach) >> 1), scratch.chosen[np.uint64(at)]
            found = _rows_reaching(
                planes, chosen, weight, (bits + 1) * WORDS_PER_PLANE, levels, needed, scratch.upper
            )
            if any_bit(found):
                store(scratch.upper, 0, found)
                return at
    return stop


@helper
def _weigh(words: Array, centre: Array, weights: Array) -> None:
    for query in range(len(weights)):
        weights[query] = 0
    for word in range(len(centre)):
        column, value = words[word], centre[word]
        for query in range(len(weights)):
            weights[query] += popcount(column[query] ^ value)


@kernel
def _scan(
    blocks: _Blocks,
    rows: Array,
    queries: _Queries,
    excluded: Array,
    visits: Array,
    lists: Shortlists,
    scratch: _Scratch,
) -> None:
    homes, active, reaches = queries.homes, scratch.active, lists.reach
    for visit in range(-len(homes), len(visits)):
        at_home = visit < 0  # Each query starts in its own cluster. `homes` is sorted.
        cluster = homes[visit] if at_home else visits[visit]
        first, stop = blocks.first_block[cluster], blocks.first_block[cluster + 1]
        if first == stop or (visit < -1 and homes[visit + 1] == cluster):
            continue
        _weigh(queries.words, blocks.centres[cluster], scratch.weights)
        count, radius = np.uint64(0), blocks.radii[stop - 1, 1]
        for query in range(len(homes)):
            active[count] = query
            count += np.uint64(
                ((homes[query] == cluster) == at_home) & (scratch.weights[query] - radius <= reaches[query])
            )
        end = int64(count)
        for at in range(end):
            _choose_planes(
                queries.rows[active[at]], blocks.centres[cluster], scratch.byte_planes, scratch.chosen[at]
            )
        for block in range(first, stop):
            planes, lowest, highest = blocks.planes[block], blocks.radii[block, 0], blocks.radii[block, 1]
            start = int64(0)
            while start < end:
                hit = _next_hit(planes, lowest, highest, reaches, scratch, start, end)
                if hit == end:
                    break
                query, start = active[hit], hit + 1
                for word in range(WORDS_PER_PLANE):
                    slots = int64(scratch.upper[word])
                    while slots:
                        row = blocks.members[block, 64 * word + lowest_bit(slots)]
                        slots &= slots - 1
                        if row >= 0 and row != queries.own[query] and not (len(excluded) and excluded[row]):
                            exact = distance(queries.rows, query, rows, row)
                            if exact <= reaches[query]:
                                offer(lists, int64(query), row, exact)
