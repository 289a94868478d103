"""Changes to a training set, in the order in which they are tried."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array

REMOVED = -1


@dataclass(frozen=True, eq=False)
class Edit:
    positions: Array
    """In the training set."""
    labels: Array
    """The new label of each, or `REMOVED`."""
    counts: Array
    """How many of them are in force at each point of the curve; ascending."""

    @classmethod
    def removal(cls, order: Array, counts: Array) -> Edit:
        return cls(order[: counts[-1]], np.full(counts[-1], REMOVED), counts)

    def applied(self, labels: Array, count: int) -> Array:
        edited = labels.copy()
        edited[self.positions[:count]] = self.labels[:count]
        return edited
