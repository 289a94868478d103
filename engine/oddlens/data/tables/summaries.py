"""Telling a row of totals from a last sample that happens to be called Max, Total or SD."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from oddlens.data.tables import numbers

_TOTAL = "total|totale|totaal|gesamt|sum|suma|somme"
_ALSO_A_NAME = re.compile(f"{_TOTAL}|min|max|sd|sem|count")
_CAPTION = re.compile(
    rf"((grand |sub)?totals?|{_ALSO_A_NAME.pattern}|summe|mean|average|avg|mittelwert|moyenne|median|std"
    r"|st\.? ?dev)\b ?(:|\(.*\))?"
)


def is_caption(cell: str) -> bool:
    return bool(_CAPTION.fullmatch(cell.casefold()))


def summarises(caption: str, cells: Sequence[str], columns: Sequence[Sequence[str]], whole: bool) -> bool:
    """Whether the `cells` beside a caption are about the `columns` above them, which may be excerpts."""
    if not _ALSO_A_NAME.fullmatch(caption := caption.casefold()) or 2 * sum(map(bool, cells)) < len(cells):
        return True
    agree, words = [], []
    for cell, column in zip(cells, columns, strict=True):
        values = [value for other in column if not math.isnan(value := _number(other))]
        if 2 * len(values) > len(column) and numbers.readings(cell):
            agree.append(_is_statistic(caption, _number(cell), values, whole))
        elif all(column) and not values:
            words.append(cell)
    if words and not any(words):
        return True
    # One sum is telling, since it dwarfs the values. One largest value may be chance.
    if re.fullmatch(_TOTAL, caption):
        return any(agree)
    return bool(agree) and all(agree) and not any(words)


def _number(cell: str) -> float:
    return numbers.number(cell, "point")


def _is_statistic(caption: str, value: float, values: Sequence[float], whole: bool) -> bool:
    if caption in ("sd", "sem"):
        spread = float(np.std(values)) / (math.sqrt(len(values)) if caption == "sem" else 1)
        return math.isclose(value, spread, rel_tol=0.2)
    if caption in ("min", "max", "count"):
        bound = {"min": min(values), "max": max(values), "count": len(values)}[caption]
        return value == bound or (not whole and (value < bound) == (caption == "min"))
    if whole:
        return math.isclose(value, sum(values), rel_tol=0.02)
    return abs(value) > 10 * max(map(abs, values))
