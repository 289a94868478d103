"""A table's cells as they were typed, kept as delimited text so that a million rows cost no objects."""

from __future__ import annotations

import csv
from dataclasses import dataclass

from oddlens.arrays import Array
from oddlens.data.limits import LONGEST_ROW

csv.field_size_limit(LONGEST_ROW)


@dataclass(frozen=True)
class Form:
    """How a table was saved."""

    format: str
    """One of "text", "workbook", "parquet" and "jsonl"."""
    delimiter: str = ","
    encoding: str = "utf_8"
    byte_order_mark: bool = False
    newline: str = "\n"
    gzipped: bool = False


@dataclass(frozen=True, eq=False)
class Cells:
    """The rows of one file, without its header, title and notes."""

    file: str
    form: Form
    header: tuple[str, ...]
    """As typed, one per cell of a row. Empty where the file has none."""
    text: Array
    """UTF-8 as uint8: CSV with `delimiter`, in which every row has `width` cells."""
    delimiter: str
    width: int
    starts: Array
    """Where each row starts in `text`, and where the last one ends."""
    row_numbers: Array
    """Each row's number in the file, as a spreadsheet shows it."""
    above: tuple[tuple[str, ...], ...] = ()
    """The rows above the header."""
    below: tuple[tuple[str, ...], ...] = ()
    """The totals and notes below the table."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def row(self, row: int) -> list[str]:
        line = self.text[self.starts[row] : self.starts[row + 1]].tobytes().decode()
        return next(csv.reader([line], delimiter=self.delimiter)) or [""]
