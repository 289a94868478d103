"""Taking decisions along when the same samples are read again, perhaps with other roles or a test set."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from isal.isal_zlib import crc32

from oddlens.arrays import Array, spans
from oddlens.review.decisions import UNDECIDED, Decisions

if TYPE_CHECKING:
    from oddlens.data.dataset import Dataset


@dataclass(frozen=True)
class Identity:
    """What decisions refer to: the samples, and what their labels mean."""

    parts: tuple[tuple[int, int], ...]
    """The size and checksum of each run of samples."""
    classes: tuple[str, ...]
    label_column: str

    @classmethod
    def of(cls, dataset: Dataset) -> Identity:
        """Reads all samples, so make it on a worker."""
        if (table := dataset.table) is not None:
            parts = [(len(cells), _checksum(cells.text)) for cells in table.parts]
            label = next((column.name for column in table.columns if column.role == "label"), "")
            return cls(tuple(parts), dataset.classes, label)
        parts = []
        for part in map(dataset.part, ("train", "test")):
            # A photo's values depend on the other photos' sizes; its path does not.
            if dataset.thumbnails is not None and dataset.ids is not None:
                checksum = crc32("\n".join(dataset.ids[part]).encode(errors="backslashreplace"))
            else:
                checksum = _checksum(dataset.values[part])
            parts.append((part.stop - part.start, checksum))
        return cls(tuple(parts), dataset.classes, "")


def carry_over(decisions: Decisions, old: Identity, new: Identity) -> tuple[Decisions, int]:
    """The decisions that still make sense, and how many do not."""
    codes = Decisions.none(sum(size for size, _ in new.parts)).codes
    shared = 0
    for before, after in zip(old.parts, new.parts, strict=False):
        if before != after:
            break
        shared += before[0]
    codes[:shared] = decisions.codes[:shared]
    relabelled, labels = codes >= 0, {name: label for label, name in enumerate(new.classes)}
    if new.classes and old.label_column == new.label_column:
        names = old.classes + decisions.added_classes
        for label in np.unique(codes[relabelled]):
            labels.setdefault(names[label], len(labels))
        codes[relabelled] = np.array([labels.get(name, UNDECIDED) for name in names])[codes[relabelled]]
    else:
        codes[relabelled] = UNDECIDED
    lost = np.count_nonzero(decisions.codes != UNDECIDED) - np.count_nonzero(codes != UNDECIDED)
    return Decisions(codes, tuple(labels)[len(new.classes) :]), int(lost)


def _checksum(values: Array) -> int:
    checksum = 0
    for span in spans(len(values), (1 << 23) // max(1, values[:1].nbytes)):
        checksum = crc32(np.ascontiguousarray(values[span]).data, checksum)
    return checksum
