"""A plain table, and how to write one as CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.data.tables import numbers
from oddlens.files import replace_atomically
from oddlens.jobs import Job

_NEEDS_CARE = re.compile(r'[-=+@,"\r\n]')
_HARMLESS = re.compile(r"[+-]((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)|[-+]+|[=@]", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Sheet:
    title: str
    columns: dict[str, Array]
    """Numbers, or Python strings in object arrays. NaN is an empty cell."""
    styles: tuple[str, ...] = ()
    """Each column's format for display, where the sheet is meant for that."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def styled(self) -> dict[str, tuple[Array, str]]:
        return dict(zip(self.columns, zip(self.columns.values(), self.styles, strict=True), strict=True))

    def shown_rows(self) -> list[tuple[str, ...]]:
        columns = (
            [format(v, style) if v == v else "–" for v in values] for values, style in self.styled.values()
        )
        return list(zip(*columns, strict=True))


def spreadsheet_text(text: str) -> str:
    """With an apostrophe before anything that a spreadsheet would take for a formula."""
    bare = text.strip()
    if not bare.startswith(("=", "+", "-", "@")) or _HARMLESS.fullmatch(bare):
        return text
    return text if bare[0] in "+-" and numbers.readings(bare) else f"'{text}"


def write_csv(sheet: Sheet, path: str | Path, job: Job | None = None) -> None:
    """Numbers keep full precision, and no text becomes a formula in a spreadsheet."""
    job = job or Job()
    with (
        replace_atomically(Path(path)) as temporary,
        temporary.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        file.write(",".join(map(_cell, sheet.columns)) + "\n")
        for part in spans(len(sheet), 2000):
            rows = zip(*(_cells(column[part]) for column in sheet.columns.values()), strict=True)
            file.write("\n".join(map(",".join, rows)) + "\n")
            job.advance_to(part.stop / len(sheet))


def quoted_cell(cell: str, delimiter: str) -> str:
    if delimiter in cell or '"' in cell or "\n" in cell or "\r" in cell or (not cell and delimiter == " "):
        return '"' + cell.replace('"', '""') + '"'
    return cell


def _cells(values: Array) -> Iterable[str]:
    """Most stretches of a column need no look at each cell."""
    items = values.tolist()
    if values.dtype.kind in "iub" or (values.dtype.kind == "f" and not np.isnan(values).any()):
        return map(repr, items)
    if set(map(type, items)) == {str} and not _NEEDS_CARE.search("".join(items)):
        return list(items)
    return map(_cell, items)


def _cell(value: object) -> str:
    if isinstance(value, str):
        return quoted_cell(spreadsheet_text(value), ",")
    return "" if value is None or value != value else str(value)
