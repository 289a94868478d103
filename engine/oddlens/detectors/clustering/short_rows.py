"""Lloyd's iterations for short rows, where measuring every distance in vectors beats keeping bounds."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array
from oddlens.compiled import summing_kernel

MOST_COLUMNS = 24
BLOCK = 128


@summing_kernel
def iterate_short(
    rows: Array,
    weights: Array,
    labels: Array,
    sizes: Array,
    sums: Array,
    centres: Array,
    settled: float,
    iterations: int,
) -> bool:
    """As `lloyd._iterate`. The columns of `centres` are padded with zeros to a multiple of four."""
    (clusters, padded), width = centres.shape, rows.shape[1]
    block, squares = np.zeros((padded, BLOCK)), np.empty((clusters, BLOCK))
    least, nearest = np.empty(BLOCK), np.zeros(BLOCK, np.int64)
    for _ in range(iterations):
        moved = 0
        for start in range(0, len(rows), BLOCK):
            part = rows[start : start + BLOCK]
            for i in range(len(part)):
                least[i] = np.inf
                for column in range(width):
                    block[column, i] = part[i, column]
            for c in range(clusters):
                total = squares[c]
                for i in range(len(part)):
                    total[i] = 0.0
                for at in range(0, padded, 4):
                    w, x, y, z = block[at], block[at + 1], block[at + 2], block[at + 3]
                    cw, cx, cy, cz = (
                        centres[c, at],
                        centres[c, at + 1],
                        centres[c, at + 2],
                        centres[c, at + 3],
                    )
                    for i in range(len(part)):
                        total[i] += (w[i] - cw) ** 2 + (x[i] - cx) ** 2 + (y[i] - cy) ** 2 + (z[i] - cz) ** 2
                for i in range(len(part)):
                    square, before, held = total[i], least[i], nearest[i]
                    least[i], nearest[i] = min(before, square), c if square < before else held
            for i in range(len(part)):
                own, best = labels[start + i], nearest[i]
                if own >= 0 and squares[own, i] <= least[i]:
                    continue
                labels[start + i], weight = best, np.float64(weights[start + i])
                moved += 1
                sizes[best] += weight
                for column in range(width):
                    sums[best, column] += weight * part[i, column]
                if own >= 0:
                    sizes[own] -= weight
                    for column in range(width):
                        sums[own, column] -= weight * part[i, column]
        if moved <= settled:
            return True
        for c in range(clusters):
            for column in range(width):
                centres[c, column] = sums[c, column] / sizes[c] if sizes[c] else np.inf
    return False
