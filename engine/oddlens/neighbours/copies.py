"""Identical rows, collapsed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array
from oddlens.compiled import inlined, kernel
from oddlens.neighbours.points import Points


@dataclass(frozen=True, eq=False)
class Distinct:
    points: Points
    """In lexicographic order, so that nothing computed from them depends on the order of the rows."""
    weights: Array
    """How many rows equal each point."""
    of_row: Array
    """Each row's point."""

    @classmethod
    def of(cls, rows: Points) -> Distinct:
        of_row = copy_numbers(rows)
        weights = np.bincount(of_row)
        example = np.empty(len(weights), np.int64)
        example[of_row] = np.arange(len(rows))
        return cls(rows[example], weights, of_row)


def copy_numbers(points: Points) -> Array:
    """Number the distinct rows in lexicographic order, and return each row's number."""
    rows = points.rows
    if rows.dtype.kind != "f" or not rows.size:
        return _by_all_columns(rows)
    # NumPy sorts the first column several times faster, and only its ties need the other columns.
    order = np.argsort(rows[:, 0].copy())
    first = rows[:, 0][order]
    same = first[1:] == first[:-1]
    tied = np.flatnonzero(np.r_[same, False] | np.r_[False, same])
    if 2 * len(tied) > len(rows):
        return _by_all_columns(rows)
    among = _by_all_columns(rows.take(order[tied], axis=0))
    order[tied] = order[tied[np.argsort(among)]]
    is_new, numbers = np.ones(len(rows), bool), np.empty(len(rows), np.int32)
    is_new[tied[1:]] = np.diff(np.sort(among)) > 0
    numbers[order] = np.cumsum(is_new) - 1
    return numbers


def _by_all_columns(rows: Array) -> Array:
    numbers = np.empty(len(rows), np.int32)
    if len(rows):
        _number_rows(rows, np.arange(len(rows), dtype=np.int32), np.empty_like(numbers), numbers)
    return numbers


def linked_sets(count: int, left: Array, right: Array) -> Array:
    """For each of `count` items, a number that it shares with all that links chain it to."""
    if not len(left):
        return np.arange(count)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(left), bool), (left, right)), shape=(count, count))
    return np.asarray(connected_components(links, directed=False)[1])


@inlined
def _precedes(rows: Array, i: int, j: int) -> bool:
    for column in range(rows.shape[1]):
        if rows[i, column] != rows[j, column]:
            return bool(rows[i, column] < rows[j, column])
    return False


@kernel
def _number_rows(rows: Array, order: Array, spare: Array, numbers: Array) -> None:
    # A merge sort that stops each comparison at the first difference; NumPy's lexsort reads every column.
    count, width = len(order), 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle, stop = min(start + width, count), min(start + 2 * width, count)
            left, right = start, middle
            for at in range(start, stop):
                if left == middle or (right < stop and _precedes(rows, order[right], order[left])):
                    spare[at] = order[right]
                    right += 1
                else:
                    spare[at] = order[left]
                    left += 1
        order, spare, width = spare, order, 2 * width
    number = 0
    for at in range(count):
        if at and _precedes(rows, order[at - 1], order[at]):
            number += 1
        numbers[order[at]] = number
