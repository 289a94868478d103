"""Isolation trees, stored as complete binary trees so that rows descend them without branching.

Node i has the children 2i and 2i + 1. A node that does not split sends every row to the left.
"""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.compiled import kernel
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct

TREES_PER_STEP = 10
ROWS_PER_DESCENT = 128


class Forest:
    def __init__(self, distinct: Distinct, trees: int, size: int, seed: int, job: Job) -> None:
        rows = np.sort(distinct.of_row)
        size = min(size, len(rows))
        self._depth = (size - 1).bit_length()
        leaves, expected = 1 << self._depth, _expected_depths(size)
        self._columns, self._limits = np.zeros((trees, leaves), np.uint32), np.full((trees, leaves), np.inf)
        self._lengths = np.zeros((trees, leaves))

        def grow(span: slice) -> None:
            random = np.random.default_rng([seed, span.start])
            candidates = np.arange(distinct.points.columns)
            for tree in range(span.start, span.stop):
                sample = distinct.points[rows[random.choice(len(rows), size, replace=False)]].numbers()
                starts, stops, depths = nodes = np.zeros((3, 2 * leaves), np.int64)
                _grow(
                    sample,
                    np.arange(size),
                    candidates,
                    random,
                    nodes,
                    self._columns[tree],
                    self._limits[tree],
                )
                self._lengths[tree] = (depths + expected[stops - starts])[leaves:] / (trees * expected[size])

        job.map(grow, spans(trees, TREES_PER_STEP))

    def score(self, values: Array) -> Array:
        totals, nodes = np.zeros(len(values)), np.empty(ROWS_PER_DESCENT, np.uint32)
        _descend(values, self._columns, self._limits, self._lengths, self._depth, nodes, totals)
        return np.asarray(np.exp2(-totals))


def _expected_depths(most: int) -> Array:
    """By the number of rows, the mean depth at which further splits would isolate one."""
    sizes = np.arange(3, most + 1)
    return np.concatenate([[0, 0, 1], 2 * (np.log(sizes - 1) + np.euler_gamma) - 2 * (sizes - 1) / sizes])


@kernel
def _grow(
    sample: Array,
    order: Array,
    candidates: Array,
    random: np.random.Generator,
    nodes: Array,
    columns: Array,
    limits: Array,
) -> None:
    """`nodes` receives each node's start and stop in `order`, and the number of splits above it."""
    nodes[1, 1] = len(order)
    for node in range(1, len(columns)):
        start, stop, depth = nodes[0, node], nodes[1, node], nodes[2, node]
        middle, untried = stop, len(candidates) if stop - start > 1 else 0
        while untried:
            pick = int(random.random() * untried)
            untried -= 1
            column = candidates[pick]
            candidates[pick], candidates[untried] = candidates[untried], column
            low, high = np.inf, -np.inf
            for at in range(start, stop):
                low, high = min(low, sample[order[at], column]), max(high, sample[order[at], column])
            if low < high:
                limit = low + random.random() * (high - low)
                columns[node], limits[node] = column, limit if limit < high else low
                middle, untried, depth = start, 0, depth + 1
                for at in range(start, stop):
                    if sample[order[at], column] <= limits[node]:
                        order[at], order[middle] = order[middle], order[at]
                        middle += 1
        nodes[0, 2 * node], nodes[1, 2 * node], nodes[2, 2 * node] = start, middle, depth
        nodes[0, 2 * node + 1], nodes[1, 2 * node + 1], nodes[2, 2 * node + 1] = middle, stop, depth


@kernel
def _descend(
    values: Array, columns: Array, limits: Array, lengths: Array, depth: int, nodes: Array, totals: Array
) -> None:
    # Many rows take each step together, so that the processor need not wait for one row's loads.
    for start in range(0, len(values), len(nodes)):
        block = values[start : start + len(nodes)]
        for tree in range(len(columns)):
            column, limit = columns[tree], limits[tree]
            for row in range(len(block)):
                nodes[row] = 1
            for _ in range(depth):
                for row in range(len(block)):
                    node = nodes[row]
                    nodes[row] = 2 * node + (block[row, column[node]] > limit[node])
            for row in range(len(block)):
                totals[start + row] += lengths[tree, nodes[row] - len(column)]
