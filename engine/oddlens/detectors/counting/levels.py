"""Columns cut into a few levels, for the detectors that count values."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.detectors.chunks import VALUES_PER_CHUNK
from oddlens.detectors.counting.columns import each_column
from oddlens.detectors.records import Parameter
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

BINS = Parameter("bins", 10, 2, 100, "A column with more values is cut into this many bins.", whole=True)


@dataclass(frozen=True, eq=False)
class Levels:
    """A column with few values has a level for each. The last level is for values outside the range."""

    low: Array
    high: Array
    edges: Array
    """(bins - 1, columns), ascending and padded with infinity. A level starts at its edge."""

    @classmethod
    def of(cls, points: Points, bins: int, job: Job, equal_counts: bool = False) -> Levels:
        """Bins have equal widths, or else about equal counts."""
        if points.is_bits:
            return cls(np.zeros(points.columns), np.ones(points.columns), np.full((1, points.columns), 0.5))
        steps = np.arange(1, bins)

        def cut(block: Array) -> Array:
            block.sort()
            found = np.full((len(block), bins + 1), np.inf)
            found[:, 0], found[:, 1] = block[:, 0], block[:, -1]
            for values, changes, row in zip(block, block[:, 1:] != block[:, :-1], found, strict=True):
                starts = np.flatnonzero(changes) + 1
                if len(starts) < bins:
                    edges = values[starts]
                elif equal_counts:
                    edges = np.unique(values[np.maximum(steps * len(values) // bins, starts[0])])
                else:
                    edges = values[0] + (values[-1] - values[0]) * steps / bins
                row[2 : 2 + len(edges)] = edges
            return found

        table = each_column(cut, points, job).T.copy()
        return cls(table[0], table[1], table[2:])

    @property
    def shape(self) -> tuple[int, int]:
        """(columns, levels) of a table with an entry for each item."""
        return len(self.low), len(self.edges) + 2

    @property
    def possible(self) -> Array:
        """(columns, 1): how many levels each column has within its range."""
        return np.asarray(np.isfinite(self.edges).sum(axis=0)[:, None] + 1)

    def items(self, values: Array) -> Array:
        """For each value, the place of its column and level in a flattened table."""
        columns, width = self.shape
        values, levels = values.astype(np.float64, copy=False), np.zeros(values.shape, np.uint8)
        for edge in self.edges:
            levels += values >= edge
        levels[(values < self.low) | (values > self.high)] = width - 1
        return levels + np.arange(columns) * width

    def count(self, points: Points, job: Job) -> Array:
        """The table of how many points have each item."""
        counts = np.zeros(self.shape, np.int64)
        for span in spans(len(points), VALUES_PER_CHUNK // points.columns):
            job.check()
            items = self.items(points[span].numbers())
            counts += np.bincount(items.ravel(), minlength=counts.size).reshape(self.shape)
        return counts
