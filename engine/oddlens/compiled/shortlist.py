"""The candidates of a chunk of queries while a search runs: the k nearest so far, and their ties."""

from typing import Any, NamedTuple

import numpy as np

from oddlens.arrays import Array
from oddlens.compiled import helper, inlined, kernel

MOST_HEATS = 256


class Shortlists(NamedTuple):
    reach: Array
    """Per query, the farthest distance that can still enter."""
    best: Array
    """(queries, k): the smallest distances so far, ascending."""
    distances: Array
    """(queries, capacity): every candidate offered since the last trim, in no order."""
    rows: Array
    counts: Array
    most: int
    tolerance: float


def empty_shortlists(reach: Array, k: int, most: int, tolerance: float) -> Shortlists:
    queries = len(reach)
    shape = (queries, 2 * most + 41)  # Room between trims; odd, so that queries do not share cache sets.
    reach, best = reach.copy(), np.repeat(reach[:, None], k, axis=1)
    counts = np.zeros(queries, np.int64)
    return Shortlists(reach, best, np.empty(shape), np.empty(shape, np.int32), counts, most, float(tolerance))


def empty_heats(lists: Shortlists, dtype: Any) -> Array:
    """Room for `qualifying_score`. With three heats a place, about 1.2 scores a place qualify."""
    return np.empty(min(MOST_HEATS, 32 * -(-lists.best.shape[1] // 12)), dtype)


@helper
def qualifying_score(scores: Array, places: int, heats: Array, never: Any) -> Any:
    """A score that at least `places` of the scores reach, and not many more; or else `never`.

    The scores are dealt into heats, and only the winners are ranked. That takes no branches, whereas
    offering rows in any order enters five times as many as stay, each a mispredicted branch or two.
    """
    for heat in range(len(heats)):
        heats[heat] = never
    for start in range(0, len(scores), len(heats)):
        entrants = scores[start : start + len(heats)]
        for heat in range(len(entrants)):
            heats[heat] = entrants[heat] if entrants[heat] > heats[heat] else heats[heat]
    bar = never
    for heat in range(len(heats)):
        winner, reaching = heats[heat], 0
        for rival in range(len(heats)):
            reaching += heats[rival] >= winner
        bar = winner if (reaching >= places) & (winner > bar) else bar
    return bar


@inlined
def offer(lists: Shortlists, query: int, row: int, distance: float) -> None:
    """Enter a candidate that is within the query's reach."""
    best = lists.best
    at = last = best.shape[1] - 1
    if distance < best[query, last]:
        while at and best[query, at - 1] > distance:
            best[query, at] = best[query, at - 1]
            at -= 1
        best[query, at] = distance
        lists.reach[query] = best[query, last] * (1 + lists.tolerance)
    count = lists.counts[query]
    lists.distances[query, count], lists.rows[query, count] = distance, row
    lists.counts[query] = count + 1
    if count + 1 == lists.rows.shape[1]:
        _trim(lists, query)


@helper
def _trim(lists: Shortlists, query: int) -> None:
    """Drop what is out of reach, and then the highest-numbered ties until `most` remain."""
    distances, rows, reach = lists.distances[query], lists.rows[query], lists.reach[query]
    tied_from = lists.best[query, -1] * (1 - lists.tolerance)
    count, last_row, step = lists.counts[query], 2**31 - 1, 2**30
    while step and count > lists.most:
        kept = 0
        for at in range(count):
            kept += (distances[at] < tied_from) | ((distances[at] <= reach) & (rows[at] <= last_row))
        if kept == lists.most or (kept < lists.most and step == 2**30):
            break
        last_row += -step if kept > lists.most else step
        step >>= 1
    kept = 0
    for at in range(count):
        distances[kept], rows[kept] = distances[at], rows[at]
        kept += (distances[at] < tied_from) | ((distances[at] <= reach) & (rows[at] <= last_row))
    lists.counts[query] = kept


@kernel
def settle(lists: Shortlists) -> int:
    """Trim and sort every list, move them end to end to the start of their arrays, and count the entries."""
    all_distances, all_rows = lists.distances.reshape(-1), lists.rows.reshape(-1)
    total = 0
    for query in range(len(lists.counts)):
        _trim(lists, query)
        distances, rows, count = lists.distances[query], lists.rows[query], lists.counts[query]
        gap = count
        while gap > 1:  # Shell sort: the lists are short, and it is quick to compile.
            gap = gap // 3 + 1 if gap > 24 else 1
            for start in range(gap, count):
                distance, row, at = distances[start], rows[start], start
                while at >= gap and (
                    distances[at - gap] > distance
                    or (distances[at - gap] == distance and rows[at - gap] > row)
                ):
                    distances[at], rows[at] = distances[at - gap], rows[at - gap]
                    at -= gap
                distances[at], rows[at] = distance, row
        for at in range(count):
            all_distances[total + at], all_rows[total + at] = distances[at], rows[at]
        total += count
    return total
