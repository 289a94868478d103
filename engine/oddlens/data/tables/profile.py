"""What a sample of a column's cells says about the column."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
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
_LETTERED = re.compile(r"[A-Z].*\d")
_DATE_WORDS = {"date", "datum", "fecha", "datetime", "timestamp", "dob"}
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
    def unit(self) -> str:
        """The one that most cells end with, or that some share with the column's name."""
        if self._is_all_numbers:
            return ""
        units: Counter[str] = Counter()
        for cell, count in self._said.items():
            units[numbers.split_unit(cell)[1]] += count
        unit = max(filter(None, units), key=units.__getitem__, default="")
        # A few levels such as "5 mg", "10 mg" and "control" are a category.
        is_usual = units[unit] == units.total() or (len(self._said) > 10 and 2 * units[unit] > units.total())
        return unit if is_usual or unit.casefold() in self.words else ""

    def bare(self, cell: str) -> str:
        """Without the column's unit. Any other stays, so that 500 g is never read as 500 kg."""
        number, unit = numbers.split_unit(cell) if self.unit else (cell, "")
        return number if unit.casefold() == self.unit.casefold() else cell

    @cached_property
    def is_plain_with_commas(self) -> bool:
        return bool(_PLAIN.fullmatch("\n".join(self.cells).translate(numbers.SWAPPED_MARKS) + "\n"))

    @cached_property
    def values(self) -> list[str]:
        """The different cells that are numbers."""
        return [
            cell for cell in map(self.bare, self.counts) if self._is_all_numbers or numbers.readings(cell)
        ]

    @cached_property
    def kind(self) -> Role:
        """Number, date or category, whatever the column is for."""
        if self._is_all_numbers and not self.is_named_as_date:
            return Role.number if self.counts else Role.category
        is_dated = self.is_named_as_date or any(map(dates.readings, self._said))
        if is_dated and self._is_mostly(dates.column_readings):
            return Role.date
        if self._is_mostly(lambda cell: numbers.readings(self.bare(cell))) and not self._has_lettered_codes:
            return Role.number
        return Role.category

    @property
    def is_named_as_date(self) -> bool:
        return not _DATE_WORDS.isdisjoint(self.words)

    @property
    def _is_all_numbers(self) -> bool:
        return self.is_plain or self.is_plain_with_commas

    @cached_property
    def _said(self) -> dict[str, int]:
        return {cell: count for cell, count in self.counts.items() if not numbers.is_valueless(cell)}

    def _is_mostly(self, fits: Callable[[str], object]) -> bool:
        total = sum(self._said.values())
        enough = min(0.7 * total, max(total - 1, total / 2 + 0.5))
        return total > 0 and sum(count for cell, count in self._said.items() if fits(cell)) >= enough

    @property
    def _has_lettered_codes(self) -> bool:
        """Whether the numbers stand among the likes of "PC 17599", as ticket numbers do."""
        lettered = [cell for cell in self._said if _LETTERED.fullmatch(cell) and not numbers.readings(cell)]
        return len(lettered) > max(2, len(self._said) / 10) and all(map(str.isdigit, self.values))

    @cached_property
    def is_integers(self) -> bool:
        return self.kind == Role.number and bool(_WHOLE.fullmatch("\n".join(self.values) + "\n"))

    @property
    def could_be_dates(self) -> bool:
        """Whether its numbers may be dates that lost their format in a spreadsheet."""
        first, last = dates.RECENT_SERIALS
        return all(first <= numbers.number(cell, "point") < last for cell in self.values)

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
        return bool(shuffled or np.ptp(values - self.rows) == 0) and not (self.could_be_dates or self.unit)
