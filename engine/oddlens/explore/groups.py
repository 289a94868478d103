"""Samples sorted into few enough groups for each to have its own colour."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.data.dataset import UNLABELLED
from oddlens.data.wording import counted
from oddlens.explore.axes import commonest

MOST_CLASSES = 10
MOST_MARKED = 200
BANDS = {"Top 1%": 0.01, "Next 4%": 0.05, "Next 15%": 0.2, "Next 30%": 0.5, "Lower half": 1.0}


@dataclass(frozen=True, eq=False)
class Groups:
    codes: Array
    """For each scored sample, a position in `names`."""
    names: tuple[str, ...]
    named: int
    """How many of the groups are one class or band. A group after those holds all other samples."""
    are_bands: bool = False

    @property
    def sizes(self) -> Array:
        return np.bincount(self.codes, minlength=len(self.names))


def by_class(analysis: Analysis, only: int | None = None) -> Groups:
    """The largest classes, or `only` one, and the rest."""
    dataset = analysis.dataset
    labels = dataset.labels[analysis.scored]
    if not dataset.classes:
        return Groups(np.zeros(len(labels), np.uint8), ("All samples",), 1)
    if only is not None:
        return Groups((labels != only).astype(np.uint8), (dataset.classes[only], "All others"), 1)
    labelled = labels != UNLABELLED
    numbers, kept = commonest(labels[labelled], len(dataset.classes), MOST_CLASSES)
    codes = np.full(len(labels), len(kept), np.uint8)
    codes[labelled] = numbers
    rest = "All others" if len(kept) < len(dataset.classes) else "Unlabelled"
    names = [dataset.classes[label] for label in kept] + [rest] * bool(np.any(codes == len(kept)))
    return Groups(codes, tuple(names), len(kept))


def by_rank(analysis: Analysis, order: Array) -> Groups:
    """Bands of the ranking `order`. Unlike the scores themselves, these suit every detector."""
    scored = analysis.scored
    codes = np.full(scored.stop - scored.start, len(BANDS), np.uint8)
    for band, share in reversed(list(enumerate(BANDS.values()))):
        codes[order[: int(np.ceil(share * len(order)))] - scored.start] = band
    return Groups(codes, (*BANDS, *["Not scored"] * (len(order) < len(codes))), len(BANDS), True)


@dataclass(frozen=True, eq=False)
class Suspects:
    marked: Array
    """Positions among the scored samples, most unusual first."""
    caption: str

    @classmethod
    def of(cls, analysis: Analysis, order: Array, cut: int) -> Suspects:
        """The top `cut` of the ranking `order`, or as many of them as a plot can hold."""
        marked = order[: min(cut, MOST_MARKED)] - analysis.scored.start
        caption = f"The top {len(marked)} suspects" if cut > len(marked) else counted(cut, "suspect")
        return cls(marked, f"○ {caption}" if cut else "No suspects")
