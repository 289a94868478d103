"""One decision per sample: none, keep, remove, or a new label."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array

UNDECIDED, KEEP, REMOVE = -1, -2, -3


@dataclass(frozen=True, eq=False)
class Decisions:
    codes: Array
    """int32 for every sample of the data set: `UNDECIDED`, `KEEP`, `REMOVE`, or the new label."""
    added_classes: tuple[str, ...] = ()
    """Classes that the user made. Their labels follow the data set's own."""

    @classmethod
    def none(cls, count: int) -> Decisions:
        return cls(np.full(count, UNDECIDED, np.int32))

    @property
    def made(self) -> Array:
        return np.asarray(self.codes != UNDECIDED)

    @property
    def removed(self) -> Array:
        return np.asarray(self.codes == REMOVE)

    def relabel(self, labels: Array) -> Array:
        """The data set's `labels` with the new ones in place."""
        return np.where(self.codes >= 0, self.codes, labels)
