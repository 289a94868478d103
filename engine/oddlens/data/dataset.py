"""A data set in memory, whatever file it came from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from oddlens.arrays import Array
from oddlens.data.arrays.origin import Origin
from oddlens.data.cells import ColumnText
from oddlens.data.table import Table
from oddlens.data.tone import Tone

if TYPE_CHECKING:
    from oddlens.data.thumbnails import Thumbnails

UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Dataset:
    """Training samples first, then test samples. A sample's number is its position here."""

    name: str
    values: Array
    """Images as (n, height, width) or (n, height, width, 3), or rows as (n, columns)."""
    labels: Array
    """int32 positions in `classes`, or `UNLABELLED`."""
    classes: tuple[str, ...]
    """Empty where the data has no labels."""
    train_count: int
    ids: ColumnText | Array | None = None
    """Python strings: each image's path inside the source, or each row's identifier."""
    truth: Array | None = None
    """True for known outliers. Never a feature."""
    groups: Array | None = None
    """int32, equal for repeated measurements of one subject."""
    thumbnails: Thumbnails | None = None
    """Pictures to show, where `values` are reduced copies of larger images."""
    source: Path | None = None
    test_source: Path | None = None
    notices: tuple[str, ...] = ()
    table: Table | None = None
    """The columns and cells of a table file. `values` then has a column for each of its `features`."""
    origin: Origin | None = None
    """How an array file held the samples."""
    checksums: Array | None = None
    """uint32: the CRC-32 of each sample's image file."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def test_count(self) -> int:
        return len(self) - self.train_count

    @property
    def is_images(self) -> bool:
        return self.values.ndim > 2

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        """The name of each column of `values`, where those are rows."""
        if self.table is not None:
            return tuple(column.name for column in self.table.features)
        return tuple(f"column {at + 1}" for at in range(self.values.shape[1]))

    def part(self, name: str) -> slice:
        """The samples of "train" or "test"."""
        return slice(self.train_count, len(self)) if name == "test" else slice(0, self.train_count)

    def class_name(self, label: int) -> str:
        if label != UNLABELLED:
            return self.classes[label]
        return "unlabelled" if self.classes else "all"

    def picture(self, sample: int) -> Array:
        """An image to show: uint8, (height, width) or (height, width, 3)."""
        if self.thumbnails is not None:
            return self.thumbnails.picture(sample)
        low, high = self.value_range
        pixels = (self.values[sample].astype(float) - low) * (255 / (high - low or 1))
        return np.asarray(np.rint(pixels), np.uint8)

    @cached_property
    def value_range(self) -> tuple[float, float]:
        """Black and white, on one scale for the whole data set."""
        return float(self.values.min()), float(self.values.max())

    @cached_property
    def tone(self) -> Tone:
        return Tone.of(self.values[: self.train_count], *self.value_range)
