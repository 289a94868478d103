"""Half-space depth in the plane, by sweeping a line around each row."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array
from oddlens.compiled import kernel
from oddlens.detectors.pairs import each_run
from oddlens.jobs import Job

ROUNDING = 1e-9
"""Places this close, in deviations, coincide, and directions this close are one."""
NOWHERE = 100.0
"""The direction of a row that coincides with the query. It sorts last."""


def depths(queries: Array, rows: Array, job: Job) -> Array:
    """The fewest `rows` in a closed half-plane around each query, which counts if it is not among them."""
    # Depth ignores the scale of each axis, and the tolerance should too.
    deviations = rows.std(axis=0)
    scale = np.where(deviations > 0, deviations, 1.0)
    queries, axes = queries / scale, (rows / scale).T.copy()

    def measure(span: slice) -> Array:
        directions = np.empty((span.stop - span.start, len(rows)))
        _aim(queries[span], axes, directions)
        directions.sort(axis=1)
        found = np.empty(len(directions))
        _sweep(directions, found)
        return found

    return each_run(measure, len(queries), len(rows), job)


@kernel
def _aim(queries: Array, axes: Array, directions: Array) -> None:
    """A stand-in for the angle that needs no trigonometry: a full turn is 4, and opposites differ by 2."""
    for query in range(len(queries)):
        x, y = queries[query, 0], queries[query, 1]
        for row in range(axes.shape[1]):
            dx, dy = axes[0, row] - x, axes[1, row] - y
            length = abs(dx) + abs(dy)
            slope = dy / length
            directions[query, row] = NOWHERE if length <= ROUNDING else (2 - slope if dx < 0 else slope)


@kernel
def _sweep(directions: Array, found: Array) -> None:
    """The emptiest closed half-plane lies opposite the fullest open one."""
    for query in range(len(found)):
        around, count = directions[query], directions.shape[1]
        while count and around[count - 1] == NOWHERE:
            count -= 1
        # Widen the run of directions while some start still keeps it within half a turn.
        fullest = 0
        for start in range(count):
            while fullest < count:
                end = start + fullest
                if (around[end] if end < count else around[end - count] + 4) >= around[start] + 2 - ROUNDING:
                    break
                fullest += 1
        found[query] = count - fullest + max(1, len(around) - count)
