"""aLOCI: LOCI's counts, estimated from the cells of randomly shifted grids."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors.counting.loci import shortfall
from oddlens.detectors.pairs import each_run
from oddlens.jobs import Job

GRIDS = 20
LEVELS = 10
COARSER = 4
"""How many levels a sampling cell lies above the counting cells."""
MOST_COLUMNS = 5
"""The most for which a cell's number fits in 64 bits; with more, nearly every row has a cell to itself."""
RADIX = 2 ** (LEVELS + 1) + 4


@dataclass(frozen=True, eq=False)
class _Tally:
    """Sums by cell number."""

    cells: Array
    sums: Array

    @classmethod
    def of(cls, cells: Array, *terms: Array) -> tuple[_Tally, Array]:
        """Also, for each cell, where it occurs."""
        found, places = np.unique(cells, return_inverse=True)
        examples = np.empty(len(found), np.int64)
        examples[places] = np.arange(len(places))
        return cls(found, np.stack([np.bincount(places, term) for term in terms])), examples

    def __getitem__(self, cells: Array) -> Array:
        places = np.searchsorted(self.cells, cells).clip(max=len(self.cells) - 1)
        return np.asarray(self.sums[:, places] * (self.cells[places] == cells))


class Grids:
    def __init__(self, values: Array, weights: Array, seed: int, job: Job) -> None:
        self._low = values.min(axis=0).astype(float)
        self._side = float((values.max(axis=0) - self._low).max()) * (1 + 1e-9) or 1.0
        self.shifts = np.random.default_rng(seed).random((GRIDS, values.shape[1]))
        self.shifts[0] = 0
        shifted = self._in_cube(values)[:, None] + self.shifts.T[:, :, None]
        grids, all_weights = np.repeat(np.arange(GRIDS), len(values)), np.tile(weights, GRIDS)

        def count(level: int) -> tuple[_Tally, _Tally]:
            cells = (shifted * 2.0**level).astype(np.int64).reshape(len(shifted), -1)
            fine, examples = _Tally.of(_numbers(grids, cells), all_weights)
            parents, counts = _numbers(grids[examples], cells[:, examples] >> COARSER), fine.sums[0]
            return fine, _Tally.of(parents, counts, counts**2, counts**3)[0]

        self._levels = job.map(count, range(COARSER, LEVELS + 1))

    def scores(self, values: Array, job: Job, *, are_new: bool) -> Array:
        return each_run(lambda span: self._score(values[span], are_new), len(values), GRIDS, job)

    def _in_cube(self, values: Array) -> Array:
        """(columns, rows), from 0 to 1 for the fitted rows."""
        return np.ascontiguousarray(((values - self._low) / self._side).T)

    def _score(self, values: Array, are_new: bool) -> Array:
        exact = self._in_cube(values)
        # A new row beyond the fitted ones is compared with those at their edge, but shares no cell with them.
        places, best = exact.clip(0, 1), np.zeros(len(values))
        beyond = np.abs(exact - places).max(axis=0)
        for level, (fine, coarse) in enumerate(self._levels, COARSER):
            grids, cells = self._best_cells(places, level)
            own = fine[_numbers(grids, cells)][0] * (beyond < 0.5**level) + are_new
            centres = (cells + 0.5) * 0.5**level - self.shifts[grids].T
            sums = coarse[_numbers(*self._best_cells(centres, level - COARSER))]
            np.maximum(best, shortfall(own, *sums), out=best)
        return best

    def _best_cells(self, places: Array, level: int) -> tuple[Array, Array]:
        """The grid whose cell centres each place best, and that cell."""
        off_centre = np.zeros((GRIDS, places.shape[1]))
        for column, shifts in zip(places * 2.0**level, self.shifts.T * 2.0**level, strict=True):
            within = column + shifts[:, None]
            within -= np.floor(within) + 0.5
            np.maximum(off_centre, np.abs(within, out=within), out=off_centre)
        grids = off_centre.argmin(axis=0)
        return grids, np.floor((places + self.shifts[grids].T) * 2.0**level).astype(np.int64)


def _numbers(grids: Array, cells: Array) -> Array:
    numbers = grids.astype(np.int64)
    for column in cells:
        numbers = numbers * RADIX + column + 1
    return numbers
