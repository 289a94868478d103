"""The distance between two rows, chosen at compile time by the rows' type."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from oddlens.arrays import Array
from oddlens.compiled import kernel
from oddlens.compiled.vectors import popcount


def distance(left: Array, i: int, right: Array, j: int) -> float:
    """Between `left[i]` and `right[j]`: Hamming for uint64 words, otherwise Euclidean. Kernels only."""
    raise TypeError("distance is only callable from a kernel")


def _hamming(left: Array, i: int, right: Array, j: int) -> float:
    total = 0
    for word in range(left.shape[1]):
        total += popcount(left[i, word] ^ right[j, word])
    return float(total)


def _between_bytes(left: Array, i: int, right: Array, j: int) -> float:
    # 32-bit sums vectorise four times as well as 64-bit ones, and are exact over this many columns.
    stretch, total = 32768, 0
    for start in range(0, left.shape[1], stretch):
        partial = np.int32(0)
        for column in range(np.uint64(start), np.uint64(min(start + stretch, left.shape[1]))):
            step = np.int32(np.int32(left[i, column]) - np.int32(right[j, column]))
            partial = np.int32(partial + np.int32(step * step))
        total += int(partial)
    return math.sqrt(total)


def _between_floats(left: Array, i: int, right: Array, j: int) -> float:
    total = np.float64(0)
    for column in range(left.shape[1]):
        step = np.float64(left[i, column]) - np.float64(right[j, column])
        total += step * step
    return math.sqrt(total)


def _choose(left: Array, i: int, right: Array, j: int) -> Any:
    if left.dtype == types.uint64:
        return _hamming
    return _between_bytes if left.dtype == right.dtype == types.uint8 else _between_floats


overload(distance, jit_options={"fastmath": {"reassoc", "contract"}, "forceinline": True, "_nrt": False})(
    _choose
)


def term(left: Any, right: Any) -> Any:
    """What one column adds to a Hamming distance, or to a squared Euclidean one. Kernels only."""
    raise TypeError("term is only callable from a kernel")


def _differing_bits(left: Any, right: Any) -> Any:
    return popcount(left ^ right)


def _squared_step(left: Any, right: Any) -> Any:
    step = np.float64(left) - np.float64(right)
    return step * step


def _choose_term(left: Any, right: Any) -> Any:
    return _differing_bits if left == types.uint64 else _squared_step


overload(term, jit_options={"forceinline": True, "_nrt": False})(_choose_term)


@kernel
def fill_distances(rows: Array, row: int, others: Array, distances: Array) -> None:
    for at in range(len(others)):
        distances[at] = distance(rows, row, rows, others[at])
