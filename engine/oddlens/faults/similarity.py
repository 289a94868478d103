"""The kernel function of the label classifier: a wide Gaussian, plus a sharp one."""

from __future__ import annotations

import numpy as np

from oddlens.algebra import squared_norms
from oddlens.arrays import Array
from oddlens.compiled import summing_kernel

WIDTH = 0.5
"""The wide Gaussian is exp(-WIDTH) at the typical distance between two samples."""
SHARP_WEIGHT = 0.2
"""Of the Gaussian that is eight times as sharp, and follows intricate borders between classes."""
LEAST_EXPONENT = -10.0
"""Smaller values would become slow subnormals."""
_SERIES = tuple(np.float32(1 / factorial) for factorial in (40320, 5040, 720, 120, 24, 6, 2, 1, 1))


class Similarity:
    def __init__(self, rows: Array, landmarks: Array) -> None:
        """`rows` set the scale. All are float32, and lie around the origin."""
        self._gamma = WIDTH / (2 * float(rows.var(axis=0).sum()) or 1)
        self._landmarks = np.ascontiguousarray(2 * self._gamma * landmarks.T)
        self._landmark_terms = self._gamma * squared_norms(landmarks)

    def of(self, rows: Array, offset: Array) -> Array:
        """(rows, landmarks), less each landmark's `offset`."""
        products = np.asarray(rows @ self._landmarks)
        _finish(products, self._gamma * squared_norms(rows), self._landmark_terms, offset)
        return products


@summing_kernel
def _finish(products: Array, row_terms: Array, landmark_terms: Array, offset: Array) -> None:
    """In one pass. Numba's `exp` does not vectorise, so this is its series at a sixteenth, squared back."""
    for row in range(len(products)):
        values, own = products[row], row_terms[row]
        for at in range(len(values)):
            exponent = min(
                max(values[at] - own - landmark_terms[at], np.float32(LEAST_EXPONENT)), np.float32(0)
            )
            wide = np.float32(0)
            for coefficient in _SERIES:
                wide = wide * (exponent * np.float32(1 / 16)) + coefficient
            for _ in range(4):
                wide *= wide
            sharp = wide
            for _ in range(3):
                sharp *= sharp
            values[at] = wide + np.float32(SHARP_WEIGHT) * sharp - offset[at]
