"""Exact Hamming search on bit-sliced blocks.

Rows are clustered, XORed with their cluster's centre, sorted by their distance from it (their
radius), and stored transposed in blocks of 256, so that one register holds one bit of every row.
For a query q and a row x, both relative to the centre, d = |q| + |x| - 2|q & x|. So a block is
skipped if its radii are too far from |q|; otherwise only the planes of q's few set bits are added
up, and the sums are compared with the query's reach while still sliced.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.compiled import inlined, kernel
from oddlens.compiled.distances import distance
from oddlens.compiled.shortlist import Shortlists, offer
from oddlens.compiled.vectors import (
    add_to_lanes,
    aligned_zeros,
    any_bit,
    load_8_ints,
    load_256_bits,
    lowest_bit,
    popcount,
    repeat_word,
    store,
)
from oddlens.jobs import Job
from oddlens.neighbours.bit_clusters import cluster_bits, nearest_centres
from oddlens.neighbours.lists import offsets_of
from oddlens.neighbours.points import Points

BLOCK = 256
WORDS_PER_PLANE = BLOCK // 64
LOW_LEVELS = 4
"""The counter's lowest bits stay in registers; one round of sixteen planes carries out of them once."""

# For each byte, the word offsets of the planes of its set bits.
_BYTE_PLANES = np.array(
    [
        np.argsort([-(byte >> bit & 1) for bit in range(8)], kind="stable") * WORDS_PER_PLANE
        for byte in range(256)
    ],
    np.uint32,
)


class _Blocks(NamedTuple):
    centres: Array
    first_block: Array
    """Per cluster, and one past the end."""
    members: Array
    """(blocks, 256) rows, padded with -1."""
    radii: Array
    """(blocks, 2): the smallest and the largest."""
    planes: Array
    """(blocks, planes, 4): a plane per bit, an empty one, then the counter's starting value."""


class HammingScanner:
    def __init__(self, points: Points, job: Job) -> None:
        self._rows = points.rows
        centres, self._homes, radii = cluster_bits(points, job)
        order = np.lexsort((radii, self._homes))
        sizes = np.bincount(self._homes, minlength=len(centres))
        first_block = offsets_of(-(-sizes // BLOCK))
        slots = np.arange(len(order)) + np.repeat(first_block[:-1] * BLOCK - offsets_of(sizes)[:-1], sizes)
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
        scratch = np.empty(self._blocks.planes[0].size, np.uint64)
        chosen = np.empty(64 * queries.shape[1] + 32, np.uint32)
        _scan(
            self._blocks,
            self._rows,
            queries,
            homes,
            own,
            excluded,
            visits,
            lists,
            chosen,
            scratch,
            _BYTE_PLANES,
        )


@kernel
def _fill_planes(blocks: _Blocks, rows: Array, radii: Array, first: int, stop: int) -> None:
    counter = 64 * rows.shape[1] + 1
    for cluster in range(first, stop):
        for block in range(blocks.first_block[cluster], blocks.first_block[cluster + 1]):
            members, planes, count = blocks.members[block], blocks.planes[block], BLOCK
            while members[count - 1] < 0:
                count -= 1
            blocks.radii[block, 0], blocks.radii[block, 1] = radii[members[0]], radii[members[count - 1]]
            for slot in range(count):
                row, flag = members[slot], np.uint64(1) << np.uint64(slot & 63)
                for word in range(rows.shape[1]):
                    differing = np.int64(rows[row, word] ^ blocks.centres[cluster, word])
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
    ones, first = _add(
        ones, load_256_bits(planes, _item(chosen, at)), load_256_bits(planes, _item(chosen, at + 1))
    )
    ones, second = _add(
        ones, load_256_bits(planes, _item(chosen, at + 2)), load_256_bits(planes, _item(chosen, at + 3))
    )
    twos, carry = _add(twos, first, second)
    return ones, twos, carry


@inlined
def _item(array: Array, at: int) -> Any:
    return array[np.uint64(at)]  # An unsigned index spares the test for a negative one.


@inlined
def _at_least(so_far: Any, plane: Any, needed: int, level: int) -> Any:
    """Extend "counter >= needed" from the levels below `level` to this one."""
    return (so_far & plane) | (repeat_word((needed >> level & 1) - 1) & (so_far | plane))


@inlined
def _rows_reaching(
    planes: Array, chosen: Array, count: int, counter: int, largest: int, needed: int, upper: Array
) -> Any:
    """A bit for each row of the block whose counter, plus the chosen planes, is at least `needed`."""
    ones, twos = load_256_bits(planes, counter), load_256_bits(planes, counter + 4)
    fours, eights = load_256_bits(planes, counter + 8), load_256_bits(planes, counter + 12)
    levels = 0
    while largest >> (LOW_LEVELS + levels):
        store(upper, 4 * levels, load_256_bits(planes, counter + 4 * (LOW_LEVELS + levels)))
        levels += 1
    for at in range(0, count, 16):
        ones, twos, first = _add_four(planes, chosen, at, ones, twos)
        ones, twos, second = _add_four(planes, chosen, at + 4, ones, twos)
        fours, early = _add(fours, first, second)
        if at + 8 < count:
            ones, twos, first = _add_four(planes, chosen, at + 8, ones, twos)
            ones, twos, second = _add_four(planes, chosen, at + 12, ones, twos)
            fours, late = _add(fours, first, second)
            eights, carry = _add(eights, early, late)
        else:
            eights, carry = eights ^ early, eights & early
        for level in range(levels):
            plane = load_256_bits(upper, 4 * level)
            store(upper, 4 * level, plane ^ carry)
            carry = plane & carry
    reaching = _at_least(_at_least(repeat_word(-1), ones, needed, 0), twos, needed, 1)
    reaching = _at_least(_at_least(reaching, fours, needed, 2), eights, needed, 3)
    for level in range(levels):
        reaching = _at_least(reaching, load_256_bits(upper, 4 * level), needed, LOW_LEVELS + level)
    return reaching


@inlined
def _choose_planes(
    queries: Array, query: int, centres: Array, cluster: int, table: Array, chosen: Array
) -> None:
    """List the planes where the query differs from the centre, padded with the empty plane."""
    count, words = 0, queries.shape[1]
    for word in range(words):
        differing = np.int64(queries[query, word] ^ centres[cluster, word])
        for shift in range(0, 64, 8):
            byte = differing >> shift & 255
            store(
                chosen,
                count,
                add_to_lanes(load_8_ints(table, 8 * byte), (64 * word + shift) * WORDS_PER_PLANE),
            )
            count += popcount(byte)
    store(
        chosen,
        count,
        add_to_lanes(load_8_ints(table, 0) ^ load_8_ints(table, 0), 64 * words * WORDS_PER_PLANE),
    )


@kernel
def _scan(
    blocks: _Blocks,
    rows: Array,
    queries: Array,
    homes: Array,
    own: Array,
    excluded: Array,
    visits: Array,
    lists: Shortlists,
    chosen: Array,
    scratch: Array,
    table: Array,
) -> None:
    bits, radii, reaches = 64 * rows.shape[1], blocks.radii, lists.reach
    for visit in range(-1, len(visits)):  # Each query starts in its own cluster.
        for query in range(len(queries)):
            cluster = homes[query] if visit < 0 else visits[visit]
            if visit >= 0 and cluster == homes[query]:
                continue
            weight, listed = int(distance(queries, query, blocks.centres, cluster)), False
            first, last = blocks.first_block[cluster], blocks.first_block[cluster + 1] - 1
            while visit >= 0 and first <= last and weight - radii[first, 1] > reaches[query]:
                first += 1
            for block in range(first, last + 1):
                reach, largest = int(min(reaches[query], bits)), radii[block, 1]
                if weight - largest > reach or radii[block, 0] - weight > reach:
                    continue
                if not listed:
                    _choose_planes(queries, query, blocks.centres, cluster, table, chosen)
                    listed = True
                needed = max(0, (largest + weight - reach) >> 1)
                counter = (bits + 1) * WORDS_PER_PLANE
                found = _rows_reaching(
                    blocks.planes[block], chosen, weight, counter, largest, needed, scratch
                )
                if not any_bit(found):
                    continue
                store(scratch, 0, found)
                for word in range(WORDS_PER_PLANE):
                    slots = np.int64(scratch[word])
                    while slots:
                        row = blocks.members[block, 64 * word + lowest_bit(slots)]
                        slots &= slots - 1
                        if row >= 0 and row != own[query] and not excluded[row]:
                            exact = distance(queries, query, rows, row)
                            if exact <= reaches[query]:
                                offer(lists, query, row, exact)
