"""What a feature extractor returns."""

from __future__ import annotations

from dataclasses import dataclass

from oddlens.arrays import Array
from oddlens.neighbours.points import Points


@dataclass(frozen=True, eq=False)
class Features:
    kind: str
    """Never "auto"."""
    points: Points
    """Of all samples, training and test."""
    notices: tuple[str, ...] = ()
    fitted: bool = False
    """Whether anything was learnt from the training rows."""
    mostly_blank: Array | None = None
    """True for rows that lack most of their cells, if there are any."""
