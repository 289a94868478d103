"""Which way to read 1,234 and 01/02/2024: as the other cells show, or else as the user says."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from oddlens.data.cells import Form
from oddlens.data.options import DATES, DECIMALS, ChoiceNeeded
from oddlens.data.table import Role
from oddlens.data.tables import dates, numbers
from oddlens.data.tables.profile import Profile

Reader = Callable[[str], dict[str, float]]
_ONES = str.maketrans("23456789", "11111111")


@dataclass(frozen=True)
class Conventions:
    """Those of one file."""

    form: Form
    profiles: Sequence[Profile]
    decimal: str | None
    dates: str | None

    def decimal_of(self, profile: Profile) -> str | None:
        """None if nothing tells."""
        if profile.is_plain and self._writes_points:
            is_open = self.decimal and self.form.format == "text" and not _shown_marks(profile.values)
            return self.decimal if is_open else "point"
        own = _shown_marks(profile.values)
        if self.form.format != "text" and any("." in cell and "," not in cell for cell in profile.values):
            return "point"  # Stored numbers are spelt with one, whatever was typed beside them.
        return _only(own) or self.decimal or _only(self._marks) or self._usual(profile)

    def order_of(self, cells: Iterable[str]) -> str | None:
        """None if nothing tells."""
        own = _shown(cells, dates.readings)
        return _only(own) or self.dates or (None if own else _only(self._orders))

    @property
    def _writes_points(self) -> bool:
        return self.form.format != "text" or (
            self.form.delimiter == "," and "comma" not in self._dressed_marks
        )

    def _usual(self, profile: Profile) -> str | None:
        points_only = not any("," in cell for cell in profile.values)
        return "point" if points_only and self.form.delimiter != ";" and not self._marks else None

    @cached_property
    def _dressed_marks(self) -> set[str]:
        columns = (p for p in self.profiles if not p.is_plain and p.kind == Role.number)
        return _shown_marks(cell for p in columns for cell in p.values)

    @cached_property
    def _marks(self) -> set[str]:
        plain = (cell for p in self.profiles if p.is_plain for cell in p.values if "." in cell)
        return self._dressed_marks | _shown_marks(plain)

    @cached_property
    def _orders(self) -> set[str]:
        return _shown(
            (cell for p in self.profiles if p.kind == Role.date for cell in p.counts), dates.readings
        )


def ask(role: Role, cell: str, column: str, place: str) -> ChoiceNeeded:
    question = f"{cell.strip()!r} in column {column!r}, {place}, can be read in two ways."
    if role == Role.date:
        return ChoiceNeeded("dates", f"{question} Which comes first, the day or the month?", DATES)
    return ChoiceNeeded("decimal", f"{question} Which is the decimal mark?", DECIMALS)


def _shown(cells: Iterable[str], read: Reader) -> set[str]:
    """The conventions of those cells that can be read in one way only."""
    return {next(iter(found)) for found in map(read, cells) if len(found) == 1}


def _shown_marks(cells: Iterable[str]) -> set[str]:
    """Cells that differ only in their digits show the same, so each pattern is read once."""
    return _shown({cell.translate(_ONES) for cell in cells}, numbers.readings)


def _only(conventions: set[str]) -> str | None:
    return next(iter(conventions)) if len(conventions) == 1 else None
