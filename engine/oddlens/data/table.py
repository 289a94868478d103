"""The columns of a table, what each is used for, and its cells as typed."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from oddlens.arrays import Array
from oddlens.data.cells import Cells


class Role(StrEnum):
    number = "number"
    category = "category"
    date = "date"
    label = "label"
    truth = "truth"
    identifier = "identifier"
    group = "group"
    ignored = "ignored"

    @property
    def display_name(self) -> str:
        return {"label": "Class label", "truth": "Known-outlier flag"}.get(self, self.capitalize())

    @property
    def is_feature(self) -> bool:
        return self in (Role.number, Role.category, Role.date)

    @property
    def is_single(self) -> bool:
        """Whether at most one column can have this role."""
        return self in (Role.label, Role.truth, Role.group)


@dataclass(frozen=True)
class Column:
    name: str
    """Unique in its table."""
    role: Role
    guess: Role
    why: str
    """The reason for the guess, such as "all different"."""
    levels: tuple[str, ...] = ()
    """A category's values, in natural order."""


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    parts: tuple[Cells, ...]
    """The file's rows, then those of a separate test set."""
    positions: tuple[tuple[int, ...], ...]
    """For each part, where its rows hold each of `columns`; -1 where a test set lacks one."""
    sheets: tuple[str, ...] = ()
    """A workbook's filled sheets."""
    sheet: str | None = None
    decimal: str | None = None
    """As in `ReadOptions`, like `dates`."""
    dates: str | None = None
    notices: tuple[str, ...] = ()
    """Those of the data set's notices that hold whatever the roles are."""

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    @cached_property
    def features(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role.is_feature)

    def cells(self, rows: Array) -> list[list[str]]:
        found = []
        for row in rows:
            part, at = self._locate(int(row))
            typed = [*self.parts[part].row(at), ""]
            found.append([typed[position] for position in self.positions[part]])
        return found

    def place(self, row: int) -> str:
        """Such as "row 12 of plants.csv"."""
        part, at = self._locate(row)
        return f"row {self.parts[part].row_numbers[at]} of {self.parts[part].file}"

    def _locate(self, row: int) -> tuple[int, int]:
        first = len(self.parts[0])
        return (0, row) if row < first else (1, row - first)
