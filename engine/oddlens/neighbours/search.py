"""Exact nearest neighbours, in chunks of queries that run side by side."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.compiled.shortlist import empty_shortlists, settle
from oddlens.jobs import Job
from oddlens.neighbours.euclidean import EuclideanScanner
from oddlens.neighbours.exhaustive import ExhaustiveScanner
from oddlens.neighbours.hamming import HammingScanner
from oddlens.neighbours.lists import Neighbours, offsets_of
from oddlens.neighbours.points import Points

CHUNK_WORK = 2e8
"""About 50 ms, in the scanners' `work_per_query`."""
CHUNK_CANDIDATES = 500_000
Scanner = ExhaustiveScanner | HammingScanner | EuclideanScanner


class _Chunk(NamedTuple):
    rows: Array
    forms: Array
    homes: Array
    own: Array
    """Each query's own row among the points, or -1."""
    reach: Array
    k: int
    most: int
    tolerance: float
    excluded: Array | None


class Index:
    """Points arranged for searching."""

    def __init__(self, points: Points, job: Job, within: float = np.inf) -> None:
        """`within` is how far searches look, unless they say otherwise."""
        self.points, self._within = points, within
        self._scanner = _scanner_for(points, within, job)

    def search(
        self,
        queries: Points | None,
        k: int,
        job: Job,
        *,
        most: int | None = None,
        tolerance: float = 0.0,
        excluded: Array | None = None,
        within: Array | None = None,
    ) -> Neighbours:
        """Each query's k nearest points; with `queries` None, each point's k nearest others.

        Points that tie with the k-th, to within a relative `tolerance`, are listed too, up to `most`
        in all (default k); the lowest-numbered ties win. Points marked in `excluded` are never listed,
        nor those beyond a query's distance in `within`.
        """
        rows = (self.points if queries is None else queries).rows
        k = min(k, len(self.points))
        if k == 0 or len(rows) == 0:
            return Neighbours(np.zeros(len(rows) + 1, np.int64), np.empty(0, np.int32), np.empty(0))
        most = min(most or k, len(self.points))
        reach = np.full(len(rows), float(self._within)) if within is None else within
        with job.part(0.05) as step:
            homes, forms = self._scanner.locate(queries, step)
        # Queries that lie close together need the same blocks.
        order = np.argsort(homes, kind="stable")

        def chunk_of(part: slice) -> _Chunk:
            chosen = order[part]
            own = chosen if queries is None else np.full(len(chosen), -1)
            return _Chunk(
                rows[chosen], forms[chosen], homes[chosen], own, reach[chosen], k, most, tolerance, excluded
            )

        size = min(int(np.clip(CHUNK_WORK / self._scanner.work_per_query, 64, 256)), CHUNK_CANDIDATES // most)
        parts = spans(len(rows), size)
        with job.part(0.95) as step:
            found = step.spread(_scan, self._scanner, [partial(chunk_of, part) for part in parts])
        return _in_query_order(found, order, parts)


def _scanner_for(points: Points, within: float, job: Job) -> Scanner:
    if ExhaustiveScanner.suits(points):
        return ExhaustiveScanner(points)
    return HammingScanner(points, job) if points.is_bits else EuclideanScanner(points, within, job)


def _scan(scanner: Scanner, chunk: _Chunk) -> tuple[Array, Array, Array]:
    """The length of each query's list, and the lists' rows and distances."""
    lists = empty_shortlists(chunk.reach, chunk.k, chunk.most, chunk.tolerance)
    excluded = np.empty(0, bool) if chunk.excluded is None else chunk.excluded
    scanner.scan(chunk.rows, chunk.forms, chunk.homes, chunk.own, excluded, lists)
    total = settle(lists)
    return lists.counts, lists.rows.ravel()[:total].copy(), lists.distances.ravel()[:total].copy()


def _in_query_order(found: list[tuple[Array, Array, Array]], order: Array, parts: list[slice]) -> Neighbours:
    sizes = np.empty(len(order), np.int64)
    sizes[order] = np.concatenate([counts for counts, _, _ in found])
    offsets = offsets_of(sizes)
    indices, distances = np.empty(offsets[-1], np.int32), np.empty(offsets[-1])
    for part in reversed(parts):
        counts, chunk_indices, chunk_distances = found.pop()
        entries = np.repeat(offsets[order[part] + 1] - np.cumsum(counts), counts) + np.arange(
            len(chunk_indices)
        )
        indices[entries], distances[entries] = chunk_indices, chunk_distances
    return Neighbours(offsets, indices, distances)
