"""What a sample of a column's cells says about the column."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddlens.arrays import Array
from oddlens.data.cells import Cells
from oddlens.data.table import Role
from oddlens.data.tables import dates, numbers

_PLAIN = re.compile(r"(?:(?:-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)?\n)*+")
_WHOLE = re.compile(r"(?:-?\d+(?:[.,]0+)?\n)*+")
_PADDED = re.compile(r"0\d+")
_SAMPLED_ROWS, _SAMPLED_CELLS, _RUN = 1000, 60_000, 10


def sampled_rows(cells: Cells) -> Array:
    """Runs of neighbouring rows from all over the table, or all rows of a small one."""
    count = max(2 * _RUN, min(_SAMPLED_ROWS, _SAMPLED_CELLS // cells.width))
    if len(cells) <= count:
        return np.arange(len(cells))
    return np.unique(np.linspace(0, len(cells) - _RUN, count // _RUN).astype(int)[:, None] + np.arange(_RUN))


@dataclass(frozen=True, eq=False)
class Profile:
    name: str
    """As typed, and empty if the column has none."""
    cells: Sequence[str]
    rows: Array
    """Where `cells` come from."""
    is_whole_column: bool
    has_header: bool

    @cached_property
    def words(self) -> list[str]:
        """Such as ["passenger", "id"] for PassengerId."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", self.name))
        return re.findall(r"[^\W_]+|#", spaced.casefold())

    @cached_property
    def counts(self) -> Counter[str]:
        """Of the cells that are not blank."""
        return Counter(filter(None, map(str.strip, self.cells)))

    @cached_property
    def is_plain(self) -> bool:
        """Whether every cell is empty or a number as programs write them."""
        return bool(_PLAIN.fullmatch("\n".join(self.cells) + "\n"))

    @cached_property
    def values(self) -> list[str]:
        """The different cells that are numbers."""
        return [cell for cell in self.counts if self.is_plain or numbers.readings(cell)]

    @cached_property
    def kind(self) -> Role:
        """Number, date or category, whatever the column is for."""
        if self.is_plain and self.counts:
            return Role.number
        said = {cell: count for cell, count in self.counts.items() if not numbers.is_valueless(cell)}
        total = sum(said.values())
        enough = min(0.7 * total, max(total - 1, total / 2 + 0.5))
        if said and sum(said[cell] for cell in self.values) >= enough:
            return Role.number
        if said and sum(count for cell, count in said.items() if dates.readings(cell)) >= enough:
            return Role.date
        return Role.category

    @cached_property
    def is_integers(self) -> bool:
        return self.kind == Role.number and bool(_WHOLE.fullmatch("\n".join(self.values) + "\n"))

    @property
    def is_padded(self) -> bool:
        """Whether its numbers are codes such as 007."""
        return self.is_integers and any(map(_PADDED.fullmatch, self.values))

    @property
    def variety(self) -> float:
        """1 if the cells are all different."""
        return len(self.counts) / max(1, self.counts.total())

    @property
    def counts_rows(self) -> bool:
        if not (self.is_integers and self.variety == 1 and len(self.values) == len(self.cells) > 4):
            return False
        values = np.array([numbers.number(cell, "point") for cell in self.values])
        shuffled = self.is_whole_column and len(values) > 19 and np.ptp(values) == len(values) - 1
        return bool(shuffled or np.ptp(values - self.rows) == 0)
