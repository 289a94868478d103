"""Short int16 codes of numeric rows, whose distances bound the true ones from below.

Centring, projecting on orthonormal directions (with the norm of the remainder as one more
coordinate) and pulling far points onto a ball never increase a distance. Rounding to integers adds
at most `slack`, and the arithmetic on the codes is exact.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.algebra import squared_norms
from oddlens.arrays import Array, spans
from oddlens.jobs import Job
from oddlens.neighbours.points import Points, distances_from

CODE_RADIUS = 32_000
"""Products and norms of codes this long stay within int32."""
LEADING = 16
"""How many coordinates the boxes of the search use."""
WIDTHS = (17, 31, 63, 95, 127, 191)
FEWEST_ROWS_TO_PROJECT = 1500
FEWEST_SAMPLED = 256
SAMPLE_VALUES = 1_500_000
PROBES = 32
"""A few queries hold most of the survivors, and codes that are too short cost far more than too long."""


@dataclass(frozen=True, eq=False)
class Sketch:
    centre: Array
    directions: Array | None
    """(columns, m), strongest first. Without them the boxes use the first columns."""
    projects: bool
    """Whether the codes hold the projection, rather than every column."""
    scale: float

    @classmethod
    def fit(cls, points: Points, within: float) -> Sketch:
        rng = np.random.default_rng(0)
        may_project = points.columns > LEADING and len(points) >= FEWEST_ROWS_TO_PROJECT
        wanted = min(SAMPLE_VALUES // points.columns, len(points) // 4, 2000) if may_project else 0
        sample = points.rows[_some(points, max(wanted, FEWEST_SAMPLED), rng)].astype(float)
        centre = sample.mean(axis=0)
        sample -= centre
        norms = np.sort(np.sqrt(squared_norms(sample)))
        # A few far points must not take the resolution from all the others.
        scale = CODE_RADIUS / (min(2 * norms[-1], 8 * norms[len(norms) * 9 // 10]) or norms[-1] or 1)
        if not may_project:
            return cls(centre, None, False, scale)
        directions = _principal_directions(sample / (norms[-1] or 1), min(points.columns, WIDTHS[-1]), rng)
        width = _cheapest_width(points, within, centre, directions, rng)
        return cls(centre, np.ascontiguousarray(directions[:, : width or LEADING]), bool(width), scale)

    @property
    def width(self) -> int:
        """Coordinates per code, padded to pairs."""
        used = (
            self.directions.shape[1] + 1
            if self.directions is not None and self.projects
            else len(self.centre)
        )
        return used + used % 2

    @property
    def slack(self) -> float:
        """Half a unit per coordinate for each of two codes, and room for float64's own rounding."""
        return float(np.sqrt(self.width)) + 8

    def encode(self, rows: Array, job: Job) -> tuple[Array, Array]:
        """The rows' leading coordinates as float64, and their codes."""
        leading = np.empty((len(rows), min(LEADING, rows.shape[1])))
        codes = np.zeros((len(rows), self.width), np.int16)

        def encode_part(part: slice) -> None:
            kept = centred = rows[part] - self.centre
            squares = squared_norms(centred)
            projected = centred if self.directions is None else centred @ self.directions
            leading[part] = projected[:, :LEADING]
            if self.projects:
                kept = np.column_stack((projected, _remainder(squares, projected)))
            kept *= (CODE_RADIUS / np.maximum(np.sqrt(squares), CODE_RADIUS / self.scale))[:, None]
            codes[part, : kept.shape[1]] = np.rint(kept, out=kept)

        job.map(encode_part, spans(len(rows), max(64, 60_000 // rows.shape[1])))
        return leading, codes


def _some(points: Points, count: int, rng: np.random.Generator) -> Array:
    return rng.choice(len(points), min(count, len(points)), replace=False)


def _remainder(squares: Array, projected: Array) -> Array:
    return np.asarray(np.sqrt(np.maximum(0, squares - squared_norms(projected))))


def _principal_directions(sample: Array, count: int, rng: np.random.Generator) -> Array:
    """Approximate in direction (by subspace iteration), but orthonormal to float64's precision."""
    sample = sample.astype(np.float32)
    spanning = sample.T @ (sample @ (sample.T @ rng.standard_normal((len(sample), count), np.float32)))
    basis = np.linalg.qr(spanning.astype(float)).Q
    projected = (sample @ basis.astype(np.float32)).astype(float)
    return np.asarray(basis @ np.linalg.eigh(projected.T @ projected).eigenvectors[:, ::-1])


def _cheapest_width(
    points: Points, within: float, centre: Array, directions: Array, rng: np.random.Generator
) -> int:
    """Try the bound on a few queries. Returns 0 where filtering on every column costs least."""
    widths = [width for width in WIDTHS if width < 0.75 * points.columns]
    if not widths:
        return 0
    picks = _some(points, 500, rng)
    everyone = np.arange(0, len(points), 1 + len(points) // 10_000)
    reach = [np.partition(distances_from(points, probe, everyone), 6)[6] for probe in picks[:PROBES]]
    centred = points.rows[picks] - centre
    squares, projected = squared_norms(centred), centred @ directions
    # In units of one coordinate of one code.
    exact_cost = 1000 + points.columns * (4 if points.rows.dtype == np.uint8 else 16)
    costs = {0: float(points.columns)}
    for width in widths:
        codes = np.column_stack((projected[:, :width], _remainder(squares, projected[:, :width])))
        bounds = squares[PROBES:, None] + squares[:PROBES] - 2 * codes[PROBES:] @ codes[:PROBES].T
        costs[width] = width + exact_cost * float(np.mean(bounds <= np.minimum(reach, within) ** 2))
    return min(costs, key=costs.__getitem__)
