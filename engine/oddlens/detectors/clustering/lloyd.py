"""One run of k-means: k-means++ seeds, then Lloyd's iterations, with Elkan's bounds to skip distances.

Up to 1,000 distinct points, a run goes on until no point moves. With more, it stops once an iteration
moves at most 2% of the points beyond the first 1,000, as later iterations cost much and change
little. It always stops after 100 iterations. A cluster that loses all its rows stays empty.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from oddlens.arrays import Array
from oddlens.compiled import inlined, kernel, summing_kernel
from oddlens.compiled.distances import distance
from oddlens.compiled.vectors import popcount
from oddlens.detectors.clustering.short_rows import MOST_COLUMNS, iterate_short
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

SETTLED_SHARE = 0.02
FULLY_CONVERGED_POINTS = 1000
MOST_ITERATIONS = 100
VALUES_PER_CALL = 4_000_000
LANES = 16
"""The most clusters that a run on bits can have."""


@dataclass(frozen=True, eq=False)
class Run:
    seeds: Array
    """The points that the centres started from."""
    labels: Array
    sizes: Array
    """Rows in each cluster; may be 0."""
    centres: Array
    """float64, (clusters, columns): the mean of each cluster's rows."""


def run_kmeans(points: Points, weights: Array, draws: Array, job: Job) -> Run:
    """Find a cluster for each of `draws`, which are uniform in [0, 1) and choose the seeds."""
    rows, count, clusters = points.rows, len(points), len(draws)
    width = rows.shape[1] * (64 if points.is_bits else 1)
    is_short = rows.dtype.kind == "f" and width <= MOST_COLUMNS
    seeds, lower = np.empty(clusters, np.int64), np.empty((0 if is_short else count, clusters))
    _seed(rows, weights, draws, points.is_bits, seeds, lower, np.full(count, np.inf))

    labels, sizes, sums = np.full(count, -1, np.int8), np.zeros(clusters), np.zeros((clusters, width))
    padding = -width % 4 * is_short
    centres = np.zeros((clusters, width + padding), np.float32 if rows.dtype == np.uint8 else np.float64)
    centres[:, : points.columns] = points[seeds].numbers()
    state = (rows, weights, labels, sizes, sums, centres)
    if is_short:
        iterate = partial(iterate_short, *state)
    else:
        table = np.zeros((width // 4, 16, LANES), np.int32) if points.is_bits else None
        bounds = (lower, np.empty(count), np.empty(count), np.zeros(clusters), np.zeros(clusters))
        scratch = (np.empty(width, centres.dtype), np.empty(LANES, np.int32), np.zeros((4, clusters)))
        iterate = partial(_iterate, *state, table, *bounds, *scratch)
    settled = SETTLED_SHARE * max(0, count - FULLY_CONVERGED_POINTS)
    for_each_call = max(1, VALUES_PER_CALL // rows.size)
    for done in range(0, MOST_ITERATIONS, for_each_call):
        job.check()
        if iterate(settled, min(for_each_call, MOST_ITERATIONS - done)):
            break
    return Run(seeds, labels, sizes, sums[:, : points.columns] / np.maximum(sizes, 1)[:, None])


@kernel
def _seed(
    rows: Array, weights: Array, draws: Array, is_bits: bool, seeds: Array, apart: Array, nearest: Array
) -> None:
    """Draw each seed in proportion to its squared distance from the earlier ones, and fill any `apart`."""
    total = 0.0
    for i in range(len(rows)):
        total += weights[i]
    for cluster in range(len(draws)):
        left, seed = draws[cluster] * total, 0
        for i in range(len(rows)):
            share = weights[i] * (nearest[i] if cluster else 1.0)
            if share > 0:
                seed, left = i, left - share
                if left < 0:
                    break
        seeds[cluster], total = seed, 0.0
        for i in range(len(rows)):
            found = distance(rows, i, rows, seed)
            if len(apart):
                apart[i, cluster] = math.sqrt(found) if is_bits else found
            nearest[i] = min(nearest[i], found if is_bits else found * found)
            total += weights[i] * nearest[i]


@intrinsic  # type: ignore[untyped-decorator]
def _add_word(_: Any, products: Any, table: Any, position: Any, word: Any) -> Any:
    """Add a word's product with every cluster's sum, by one vector from `table` for each four bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, number = ir.VectorType(ir.IntType(32), LANES), ir.IntType(64)
        target, source = (
            builder.bitcast(context.make_array(kind)(context, builder, array).data, lanes.as_pointer())
            for kind, array in zip(signature.args[:2], arguments[:2], strict=True)
        )
        source = builder.gep(source, [builder.mul(arguments[2], number(256))])
        total = builder.load(target, align=4)
        for nibble in range(16):
            pattern = builder.and_(builder.lshr(arguments[3], number(60 - 4 * nibble)), number(15))
            entry = builder.gep(source, [builder.add(pattern, number(16 * nibble))])
            total = builder.add(total, builder.load(entry, align=4))
        builder.store(total, target, align=4)
        return context.get_dummy_value()

    return types.void(products, table, types.int64, types.uint64), generate


@inlined
def _tabulate(sums: Array, cluster: int, table: Array) -> None:
    """For each four columns and each pattern of bits in them, its product with the cluster's sum."""
    for nibble in range(len(table)):
        for bit in range(4):
            value = np.int32(sums[cluster, 4 * nibble + 3 - bit])
            for pattern in range(1 << bit):
                table[nibble, (1 << bit) + pattern, cluster] = table[nibble, pattern, cluster] + value


@summing_kernel
def _gap(point: Array, centres: Array, cluster: int) -> float:
    total = point[0] - point[0]
    for column in range(len(point)):
        step = point[column] - centres[cluster, column]
        total += step * step
    return math.sqrt(total)


@kernel
def _iterate(
    rows: Array,
    weights: Array,
    labels: Array,
    sizes: Array,
    sums: Array,
    centres: Array,
    table: Array | None,
    lower: Array,
    upper: Array,
    safe_until: Array,
    travelled: Array,
    clock: Array,
    point: Array,
    products: Array,
    per_cluster: Array,
    settled: float,
    iterations: int,
) -> bool:
    """Assign rows and move centres, `iterations` times or until settled, and say whether it settled.

    Bounds are stored offset by how far their centre had `travelled`, so that they loosen without
    being written. A row's lower bound for its own cluster is infinite. A cluster's `clock` adds up
    how much its rows' margins can have shrunk, which spares most rows even a look at their bounds.
    """
    clusters, width = centres.shape
    gaps, moves, norms, factors = per_cluster[0], per_cluster[1], per_cluster[2], per_cluster[3]
    for _ in range(iterations):
        moved = 0
        for i in range(len(rows)):
            own = labels[i]
            if own >= 0 and clock[own] < safe_until[i]:
                continue
            reach = upper[i] + travelled[own] if own >= 0 else np.inf
            rival = np.inf
            for c in range(clusters):
                gaps[c] = lower[i, c] - travelled[c]
                rival = min(rival, gaps[c])
            if rival >= reach and own >= 0:
                safe_until[i] = clock[own] + (rival - reach)
                continue

            if table is not None:
                if own >= 0:
                    ones = 0
                    for lane in range(LANES):
                        products[lane] = 0
                    for word in range(rows.shape[1]):
                        _add_word(products, table, word, rows[i, word])
                        ones += popcount(rows[i, word])
                    for c in range(clusters):
                        gaps[c] = math.sqrt(max(0.0, ones + norms[c] - factors[c] * products[c]))
            else:
                for column in range(width):
                    point[column] = rows[i, column]
                if own >= 0:
                    gaps[own] = reach = _gap(point, centres, own)
                    for c in range(clusters):
                        if c != own and gaps[c] < reach:
                            gaps[c] = _gap(point, centres, c)
                            reach = min(reach, gaps[c])

            best = max(own, 0)
            reach = gaps[best]
            for c in range(clusters):
                if gaps[c] < reach:
                    best, reach = c, gaps[c]
            gaps[best] = rival = np.inf
            for c in range(clusters):
                lower[i, c] = gaps[c] + travelled[c]
                rival = min(rival, gaps[c])
            upper[i], safe_until[i] = reach - travelled[best], clock[best] + (rival - reach)
            if best == own:
                continue

            labels[i], weight = best, np.float64(weights[i])
            moved += 1
            if table is not None:
                for word in range(rows.shape[1]):
                    bits = rows[i, word]
                    while bits:
                        below = bits - np.uint64(1)
                        column = 64 * word + 64 - popcount(bits ^ below)
                        sums[best, column] += weight
                        if own >= 0:
                            sums[own, column] -= weight
                        bits &= below
            else:
                for column in range(width):
                    sums[best, column] += weight * point[column]
                if own >= 0:
                    for column in range(width):
                        sums[own, column] -= weight * point[column]
            sizes[best] += weight
            if own >= 0:
                sizes[own] -= weight
        if moved <= settled:
            return True

        for c in range(clusters):
            if sizes[c] == 0:
                # Infinitely far from every row, whichever way its distance is measured.
                centres[c, 0], norms[c], moves[c] = np.inf, np.inf, 0.0
                continue
            for column in range(width):
                point[column] = sums[c, column] / sizes[c]
            moves[c], norm = _gap(point, centres, c), 0.0
            for column in range(width):
                centres[c, column] = point[column]
            if table is not None:
                for column in range(width):
                    norm += point[column] * point[column]
                norms[c], factors[c] = norm, 2 / sizes[c]
                _tabulate(sums, c, table)
        for c in range(clusters):
            furthest = 0.0
            for other in range(clusters):
                if other != c:
                    furthest = max(furthest, moves[other])
            travelled[c] += moves[c]
            clock[c] += moves[c] + furthest
    return False
