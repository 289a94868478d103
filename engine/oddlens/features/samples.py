"""Some samples with all that a model may look at: features, labels and pictures."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.features.result import Features
from oddlens.neighbours.points import Points

DESCRIPTIVE_KINDS = ("gradients", "neural", "attached")


@dataclass(frozen=True, eq=False)
class Samples:
    """A selection from a data set. It copies nothing until asked."""

    dataset: Dataset
    features: Features
    numbers: Array

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, selection: slice | Array) -> Samples:
        return replace(self, numbers=self.numbers[selection])

    @property
    def points(self) -> Points:
        return self.features.points[self.numbers]

    @property
    def labels(self) -> Array:
        return np.asarray(self.dataset.labels[self.numbers])

    @property
    def describes_images(self) -> bool:
        """Whether the features say more than the pixels do."""
        return self.features.kind in DESCRIPTIVE_KINDS

    def levels(self) -> Array:
        return self.dataset.tone.levels(self.dataset.values[self.numbers])
