"""A k-d split of rows into blocks. It decides how fast the Euclidean search is, never what it finds."""

from __future__ import annotations

from functools import partial

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.jobs import Job

BLOCK = 256
SAMPLED = 64
ROWS_PER_CHUNK = 50_000


class Splits:
    """Each range of blocks is halved along its widest coordinate. A cut is known by the block after it."""

    def __init__(self, coordinates: Array, job: Job) -> None:
        self._count = count = -(-len(coordinates) // BLOCK)
        self.members = np.arange(len(coordinates), dtype=np.int32)
        """The rows in block order."""
        self._axes, self._values = np.zeros(count, int), np.zeros(count)
        ranges = np.array([[0, count]])
        while len(ranges := ranges[ranges[:, 1] - ranges[:, 0] > 1]):
            parts = spans(len(ranges), max(1, ROWS_PER_CHUNK * len(ranges) // len(coordinates)))
            job.map(partial(self._halve, coordinates), [ranges[part] for part in parts], counted=False)
            ranges = np.insert(ranges, 1, ranges.sum(axis=1) // 2, axis=1)[:, [0, 1, 1, 2]].reshape(-1, 2)

    def _halve(self, coordinates: Array, ranges: Array) -> None:
        starts, stops = np.minimum(ranges * BLOCK, len(coordinates)).T
        sampled = starts[:, None] + (stops - starts)[:, None] * np.arange(SAMPLED) // SAMPLED
        middles = ranges.sum(axis=1) // 2
        self._axes[middles] = coordinates.take(self.members[sampled], axis=0).var(axis=1).argmax(axis=1)
        for start, middle, stop in zip(starts.tolist(), middles.tolist(), stops.tolist(), strict=True):
            rows, cut = self.members[start:stop], middle * BLOCK - start
            values = coordinates[:, self._axes[middle]][rows]
            order = values.argpartition(cut)
            rows[:], self._values[middle] = rows.take(order), values[order[cut]]

    def blocks_of(self, coordinates: Array) -> Array:
        first, stop = np.zeros(len(coordinates), np.int32), np.full(len(coordinates), self._count, np.int32)
        rows = np.arange(len(coordinates))
        for _ in range((self._count - 1).bit_length()):
            middle = (first + stop) // 2  # In a range of one block this is `first`, which then stays.
            below = coordinates[rows, self._axes[middle]] < self._values[middle]
            first, stop = np.where(below, first, middle), np.where(below, middle, stop)
        return first
