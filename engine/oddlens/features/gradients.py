"""Each image as histograms of edge directions, with a coarse copy of its brightness and colour."""

from __future__ import annotations

import math

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.compiled import kernel
from oddlens.data.dataset import Dataset
from oddlens.data.pixels import grey, resample
from oddlens.errors import InputError
from oddlens.features.result import Features
from oddlens.jobs import Job
from oddlens.neighbours.points import Points
from oddlens.settings import Settings

PIXELS_PER_CELL = 3.4
MOST_CELLS = 8
DIRECTIONS = 8
CELL_BLUR = 0.65
"""In cells. They overlap, so that a small shift changes little."""
BRIGHTNESS_WEIGHT = 0.5
COLOUR_WEIGHT = 0.5
_OPPONENTS = np.array([[1, -1, 0], [0.5, 0.5, -1]], np.float32)


def extract_gradients(dataset: Dataset, training: Array, settings: Settings, job: Job) -> Features:
    if not dataset.is_images:
        raise InputError(f"The gradients features need images, but {dataset.name} holds rows. Use auto.")
    tone, values = dataset.tone, dataset.values
    rows = np.empty((len(values), describe(tone.levels(values[:1])).shape[1]), np.uint8)

    def fill(part: slice) -> None:
        rows[part] = describe(tone.levels(values[part]))

    job.map(fill, spans(len(values), 400_000 // values[0].size))
    return Features("gradients", Points.of_numbers(rows))


def describe(levels: Array) -> Array:
    """(n, features) uint8, from the result of `Tone.levels`."""
    count, height, width = levels.shape[:3]
    down, across = (int(np.clip(round(side / PIXELS_PER_CELL), 1, MOST_CELLS)) for side in (height, width))
    edges = np.zeros((count, down, across * DIRECTIONS), np.float32)
    row = np.empty(across * DIRECTIONS, np.float32)
    _pool_edges(
        levels.reshape(count, height, width, -1), _cells(height, down), _cells(width, across), row, edges
    )
    # The power 3/8, by square roots for speed: whether an edge is there matters more than its strength.
    root = np.sqrt(np.sqrt(edges.reshape(count, -1)))
    parts = [root * np.sqrt(root)]
    parts.append(
        BRIGHTNESS_WEIGHT * resample(grey(levels), *(min(s, 12, max(4, s // 2)) for s in (height, width)))
    )
    if levels.ndim == 4:
        parts.append(0.5 + COLOUR_WEIGHT * resample(levels, min(height, 6), min(width, 6)) @ _OPPONENTS.T)
    joined = np.concatenate([part.reshape(count, -1) for part in parts], axis=1)
    return np.asarray(np.minimum(255 * joined + 0.5, 255).astype(np.uint8))


def _cells(pixels: int, cells: int) -> Array:
    """(pixels, cells): each pixel's weight in each cell."""
    size = pixels / cells
    offsets = (np.arange(pixels)[:, None] + 0.5) / size - (np.arange(cells) + 0.5)
    weights = np.exp(-0.5 * (offsets / CELL_BLUR) ** 2)
    return np.asarray(weights / weights.sum(axis=0), np.float32)


@kernel
def _pool_edges(levels: Array, down: Array, across: Array, row: Array, edges: Array) -> None:
    count, height, width, channels = levels.shape
    for image in range(count):
        pixels = levels[image]
        for y in range(height):
            for at in range(len(row)):
                row[at] = 0
            for x in range(width):
                dx = dy = squared = np.float32(0)
                for channel in range(channels):  # The channel that changes most.
                    cx = pixels[y, min(x + 1, width - 1), channel] - pixels[y, max(x - 1, 0), channel]
                    cy = pixels[min(y + 1, height - 1), x, channel] - pixels[max(y - 1, 0), x, channel]
                    if cx * cx + cy * cy > squared:
                        dx, dy, squared = cx, cy, cx * cx + cy * cy
                if squared == 0:
                    continue
                # Split the gradient between the nearest axis (0 to 3) and the nearest diagonal (4 to 7).
                damping = np.float32(1 / math.sqrt(math.sqrt(squared) + 0.001))
                axis = np.uint64(int(dx < 0) if abs(dx) > abs(dy) else 2 + int(dy < 0))
                diagonal = np.uint64(4 + int(dx < 0) + 2 * int(dy < 0))
                along_axis = abs(abs(dx) - abs(dy)) * damping
                along_diagonal = min(abs(dx), abs(dy)) * np.float32(math.sqrt(2)) * damping
                for cell in range(across.shape[1]):
                    start = np.uint64(cell * DIRECTIONS)
                    row[start + axis] += across[x, cell] * along_axis
                    row[start + diagonal] += across[x, cell] * along_diagonal
            for cell in range(down.shape[1]):
                weight, pooled = down[y, cell], edges[image, cell]
                for at in range(len(row)):
                    pooled[at] += weight * row[at]
