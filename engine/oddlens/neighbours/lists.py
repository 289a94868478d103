"""The result of a search: a list of neighbours for each query."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array

TIE_TOLERANCE = 1e-6
"""Distances this close, relatively, are equal. Otherwise a change of unit would reorder ties."""


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Query q owns entries `offsets[q]:offsets[q + 1]`, sorted by distance and then by index."""

    offsets: Array
    """int64, (queries + 1,)."""
    indices: Array
    """int32 rows of the searched points."""
    distances: Array
    """float64."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def sizes(self) -> Array:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Array:
        """The query of each entry."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)

    def kth(self, k: int) -> Array:
        """Each query's distance to its k-th neighbour."""
        return np.asarray(self.distances[self.offsets[:-1] + k - 1])

    def within(self, k: int) -> Neighbours:
        """The lists that a search for a smaller `k` gives, ties included."""
        owners = self.owners
        keep = self.distances <= self.kth(k)[owners] * (1 + TIE_TOLERANCE)
        offsets = offsets_of(np.bincount(owners[keep], minlength=len(self)))
        return Neighbours(offsets, self.indices[keep], self.distances[keep])


def offsets_of(sizes: Array) -> Array:
    return np.concatenate(([0], np.cumsum(sizes, dtype=np.int64)))
