"""What the training rows say about each column. Blank and infinite cells do not count."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.compiled import kernel
from oddlens.jobs import Job

VALUES_PER_CHUNK = 1 << 18
_SAMPLED_VALUES = 4_000_000
_LEAST_SAMPLED_ROWS = 2000
_ROUNDING = 4 * np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Survey:
    """One entry per column. A column without any value has zeros."""

    filled: Array
    """The share of rows that have a value."""
    mean: Array
    deviation: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, values: Array, training: Array, job: Job) -> Survey:
        def summarise(span: slice) -> Array:
            summary = np.zeros((5, values.shape[1]))
            summary[3], summary[4] = np.inf, -np.inf
            _summarise(widened(values, training[span]), *summary)
            return summary

        parts = job.map(summarise, chunks(len(training), values.shape[1]))
        counts, means, squares, lows, highs = np.stack(parts, axis=1)
        count = counts.sum(axis=0)
        mean = (counts * means).sum(axis=0) / np.maximum(count, 1)
        variance = (squares + counts * (means - mean) ** 2).sum(axis=0) / np.maximum(count, 1)
        low, high = np.where(count, lows.min(axis=0), 0), np.where(count, highs.max(axis=0), 0)
        return cls(count / len(training), mean, np.sqrt(variance), low, high)

    @property
    def varies(self) -> Array:
        """Differences that are mere rounding, as between 0.1 + 0.2 and 0.3, do not count."""
        return np.asarray((self.high - self.low > _ROUNDING * np.abs(self.mean)) & (self.deviation > 0))


def chunks(count: int, columns: int) -> list[slice]:
    return spans(count, max(64, VALUES_PER_CHUNK // max(1, columns)))


def widened(values: Array, rows: Array) -> Array:
    """A float64 copy of some rows, so that each kernel compiles for one type."""
    return np.ascontiguousarray(
        values.take(rows, axis=0) if values.flags.c_contiguous else values[rows], float
    )


def drawn(rows: Array, most: int) -> Array:
    """All rows, or always the same random `most`. A stride could fall in step with the data."""
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def sampled(rows: Array, columns: int) -> Array:
    """As many rows as a fit needs."""
    return drawn(rows, max(_LEAST_SAMPLED_ROWS, _SAMPLED_VALUES // columns))


def quantiles(block: Array, shares: tuple[float, ...]) -> Array:
    """(shares, columns), of the finite cells; NaN for a column without any."""
    finite = np.isfinite(block)
    ordered = np.sort(np.where(finite, block, np.nan), axis=0)
    places = np.outer(shares, np.maximum(finite.sum(axis=0) - 1, 0))
    below, above = (np.take_along_axis(ordered, end(places).astype(int), 0) for end in (np.floor, np.ceil))
    return np.asarray(below + (above - below) * (places % 1))


@kernel
def _summarise(block: Array, count: Array, mean: Array, squares: Array, low: Array, high: Array) -> None:
    for row in range(block.shape[0]):
        for column in range(block.shape[1]):
            value = block[row, column]
            known = value - value == 0
            count[column] += 1.0 if known else 0.0
            mean[column] += value if known else 0.0
            low[column] = value if known & (value < low[column]) else low[column]
            high[column] = value if known & (value > high[column]) else high[column]
    for column in range(block.shape[1]):
        mean[column] /= max(count[column], 1.0)
    for row in range(block.shape[0]):
        for column in range(block.shape[1]):
            offset = block[row, column] - mean[column]
            squares[column] += offset * offset if offset - offset == 0 else 0.0
