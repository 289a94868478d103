"""A table's cells as they were typed, kept as delimited text so that a million rows cost no objects."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.data.limits import LONGEST_ROW

csv.field_size_limit(LONGEST_ROW)
_BLOCK_BYTES = 1 << 20
Route = tuple[str | int, ...]
"""The keys and list positions that lead to a value within a row."""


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
    header_at: int = 0
    """How many rows of `above` come before the header. The others hold units."""
    places: tuple[int, ...] = ()
    """Each cell's column in the file, where empty columns were left out."""
    is_value: Array | None = None
    """By row and column of a workbook's sheet: whether the cell holds anything but text."""
    original: Array | None = None
    """A Parquet or JSON file as uint8, for the types and the nesting that `text` lacks."""
    routes: tuple[Route, ...] = ()
    """Where each cell lies in a row of `original`."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    def rows(self, start: int, stop: int) -> Iterator[list[str]]:
        text = self.text[self.starts[start] : self.starts[stop]].tobytes().decode()
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=self.delimiter):
            yield row + [""] * (self.width - len(row))

    def row(self, row: int) -> list[str]:
        return next(self.rows(row, row + 1))

    def column(self, at: int) -> Iterator[str]:
        """Without the spaces around each cell. Rows without quotes are split no further than needed."""
        for span in spans(len(self), _BLOCK_BYTES * len(self) // len(self.text)):
            text = self.text[self.starts[span.start] : self.starts[span.stop]].tobytes().decode()
            lines = text.removesuffix("\n").split("\n")
            rows: Iterator[list[str]] = (line.split(self.delimiter, at + 1) for line in lines)
            if '"' in text or len(lines) != span.stop - span.start:
                rows = self.rows(span.start, span.stop)
            yield from [row[at].strip() if at < len(row) else "" for row in rows]


@dataclass(frozen=True, eq=False)
class ColumnText:
    """One column's cells. It is indexed like an array of strings, and makes only those asked for."""

    parts: tuple[Cells, ...]
    positions: tuple[int, ...]
    """The column's place in each part, or -1."""

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def __iter__(self) -> Iterator[str]:
        for cells, at in zip(self.parts, self.positions, strict=True):
            yield from cells.column(at) if at >= 0 else [""] * len(cells)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            row = range(len(self))[index]
            part = int(row >= len(self.parts[0]))
            at = self.positions[part]
            return self.parts[part].row(row - part * len(self.parts[0]))[at].strip() if at >= 0 else ""
        rows = np.arange(len(self))[index]
        if 4 * len(rows) > len(self):
            return np.array(list(self), object)[rows]
        return np.array([self[row] for row in rows], object)
