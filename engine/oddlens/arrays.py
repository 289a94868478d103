"""Array vocabulary shared by the whole engine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def spans(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into consecutive slices of at most `size`."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def positions_by_value(values: Array) -> dict[int, Array]:
    """For each integer in `values`, ascending, the positions that hold it, ascending."""
    order = np.argsort(values, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(values[order])) + 1)
    return {int(values[part[0]]): part for part in parts if len(part)}
