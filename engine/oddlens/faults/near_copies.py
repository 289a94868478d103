"""Pairs of samples that are closer together than chance would put any pair."""

from __future__ import annotations

import numpy as np

from oddlens.algebra import Components, squared_distances
from oddlens.arrays import Array, spans
from oddlens.data.dataset import Dataset
from oddlens.data.pixels import grey, resample
from oddlens.jobs import Job
from oddlens.neighbours.points import Points
from oddlens.neighbours.search import Index

FINGERPRINT_SIDE = 12
NEIGHBOURS = 10
PROBES, PROBED_AMONG = 100, 10_000
CHANCE_PAIRS = 0.1
"""How many pairs of unrelated samples would pass, if the data were locally uniform."""
LARGEST_RATIO = 0.3
MOST_SEARCHED_EXACTLY = 20_000
MOST_COLUMNS_SEARCHED_EXACTLY = 10
"""However many rows: in so few columns, boxes rule out nearly all of them."""
ROUNDS, CELL, CUT_COMPONENTS = 4, 1400, 32


def fingerprints(dataset: Dataset, samples: Array, job: Job) -> Points:
    """Coarse pictures of equal brightness and contrast, which recompression and resizing hardly change."""
    size = [min(side, FINGERPRINT_SIDE) for side in dataset.values.shape[1:3]]
    rows = np.empty((len(samples), size[0] * size[1]), np.uint8)

    def fill(part: slice) -> None:
        coarse = resample(grey(dataset.tone.levels(dataset.values[samples[part]])), *size).reshape(
            -1, rows.shape[1]
        )
        coarse = coarse - coarse.mean(axis=1, keepdims=True)
        coarse *= 30 / np.maximum(coarse.std(axis=1, keepdims=True), 0.02)
        rows[part] = np.clip(coarse + 110.5, 0, 255)

    job.map(fill, spans(len(samples), 400_000 // dataset.values[0].size))
    return Points.of_numbers(rows)


def near_pairs(points: Points, is_images: bool, job: Job) -> tuple[Array, Array]:
    """Each point that has a near copy, and the nearest of those."""
    if len(points) <= 2 * NEIGHBOURS:
        return np.empty(0, int), np.empty(0, int)
    usual, dimension = _usual_distance_and_dimension(points)
    # In d dimensions, a ball of r times the radius holds r to the power d times as many samples.
    ratio = min(LARGEST_RATIO, (CHANCE_PAIRS / (NEIGHBOURS * len(points))) ** (1 / dimension))
    with job.part(0.8) as step:
        owners, nearest, distances = _nearest_within(points, ratio * usual, step)
    if not len(owners):
        return owners, nearest
    with job.part(0.2) as step:
        around = Index(points, step).search(points[owners], NEIGHBOURS + 1, step, within=distances / ratio)
    # Where all samples lie close together, being close means nothing; but a burst of photos is such a place.
    stands_out = (around.sizes <= NEIGHBOURS) | (is_images & (distances < ratio * usual / 4))
    return owners[stands_out], nearest[stands_out]


def _nearest_within(points: Points, reach: float, job: Job) -> tuple[Array, Array, Array]:
    """The points that have another within `reach`, those others, and the distances."""
    if len(points) <= MOST_SEARCHED_EXACTLY or points.columns <= MOST_COLUMNS_SEARCHED_EXACTLY:
        found = Index(points, job, within=reach).search(None, 1, job)
        return found.owners, found.indices, found.distances
    # A random cut rarely parts a close pair, and several rounds of cuts hardly ever part it each time.
    rng = np.random.default_rng(0)
    components = Components.fit(points[rng.permutation(len(points))[:2000]].numbers(), CUT_COMPONENTS)
    parts = spans(len(points), 200_000 // points.columns)
    reduced = np.concatenate(
        job.map(lambda part: components.split(points[part].numbers())[0], parts, counted=False)
    )

    def search_cell(cell: Array) -> Array:
        with job.part(0) as step:
            found = Index(Points.of_numbers(reduced[cell]), step, within=reach).search(None, 1, step)
        left, right = cell[found.owners], cell[found.indices]
        return np.array(
            [
                left,
                right,
                np.linalg.norm(points[left].numbers().astype(float) - points[right].numbers(), axis=1),
            ]
        )

    cells = [cell for _ in range(ROUNDS) for cell in _random_cells(reduced, rng, job)]
    left, right, distances = np.concatenate(job.map(search_cell, cells), axis=1)
    close = np.flatnonzero(distances <= reach)
    close = close[np.argsort(distances[close], kind="stable")]
    best = close[np.unique(left[close], return_index=True)[1]]
    return left[best].astype(int), right[best].astype(int), distances[best]


def _random_cells(rows: Array, rng: np.random.Generator, job: Job) -> list[Array]:
    cells = [np.arange(len(rows))]
    while len(cells[0]) > CELL:
        job.check()
        heights = rows @ rng.standard_normal(rows.shape[1], np.float32)
        halved = (cell[np.argpartition(heights[cell], len(cell) // 2)] for cell in cells)
        cells = [half for cell in halved for half in np.array_split(cell, 2)]
    return cells


def _usual_distance_and_dimension(points: Points) -> tuple[float, float]:
    """The median distance to the tenth neighbour, and Levina and Bickel's intrinsic dimension."""
    count = int(np.clip(4_000_000 // points.columns, 1000, PROBED_AMONG))
    rows = points[np.random.default_rng(0).permutation(len(points))[:count]].numbers().astype(float)
    rows -= np.median(rows[:PROBES], axis=0)
    squares = np.partition(squared_distances(rows[:PROBES], rows), NEIGHBOURS, axis=1)[:, : NEIGHBOURS + 1]
    # The nearest is the probe itself, and the next may be the very copy that is sought.
    distances = np.sqrt(np.sort(squares, axis=1)[:, 2:]) + 1e-150
    growth = np.median(np.log(distances[:, -1:] / distances[:, :-1]).mean(axis=1))
    return float(np.median(distances[:, -1])), float(np.clip(0.8 / max(growth, 1e-3), 1, points.columns))
