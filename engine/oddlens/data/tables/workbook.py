"""Excel and OpenDocument workbooks."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple
from zipfile import ZipFile, is_zipfile

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from oddlens.arrays import Array
from oddlens.data.cells import Cells, Form
from oddlens.data.limits import MOST_WORKBOOK_BYTES, require_memory
from oddlens.data.options import ChoiceNeeded, NoSuchSheet
from oddlens.data.tables.grid import END_ROWS, cells_of_rows
from oddlens.data.tables.outline import filled, find_outline
from oddlens.data.wording import counted, listed
from oddlens.errors import InputError
from oddlens.jobs import Job

_BYTES_PER_CELL = 150
_OBVIOUSLY_LARGER = 3
_NOTES = re.compile(
    r"read.?me|notes?|about|info|instructions|legend|contents|meta.?data|code.?book|(data.)?dictionary",
    re.IGNORECASE,
)


def read_workbook(
    data: bytes, file: str, sheet: str | None, job: Job, notices: list[str]
) -> tuple[Cells, str, tuple[str, ...]]:
    """The cells and name of one sheet, and the names of all filled ones."""
    if is_zipfile(io.BytesIO(data)):
        size = sum(member.file_size for member in ZipFile(io.BytesIO(data)).infolist())
        if size > MOST_WORKBOOK_BYTES:
            raise InputError(
                f"{file} unpacks to {size / 1e9:,.1f} GB, and the limit is {MOST_WORKBOOK_BYTES / 1e9:g} GB."
            )
        require_memory(2 * size, file)
    try:
        sheets, hidden = job.call(lambda: _filled_sheets(data))
    except PasswordError:
        raise InputError(f"{file} is protected by a password. Save a copy without one.") from None
    except CalamineError as error:
        raise InputError(
            f"Cannot read {file}: it is damaged, too large, or not a workbook ({error})."
        ) from error
    if not sheets:
        raise InputError(f"{file} is empty.")
    if sheet is None:
        sheet = _obvious(
            [found for name, found in sheets.items() if name not in hidden] or [*sheets.values()], file
        )
        if others := [repr(name) for name in sheets if name != sheet]:
            notices.append(f"Of {file}, the sheet {sheet!r} was read, and not {listed(others)}.")
    elif sheet not in sheets:
        raise NoSuchSheet(
            f"{file} has no filled sheet {sheet!r}. It has: {listed([*map(repr, sheets)], 20)}."
        )
    chosen = sheets[sheet]
    require_memory((chosen.total_height + 1) * (chosen.total_width + 1) * _BYTES_PER_CELL, file)
    rows, flags = [], bytearray()
    for row in job.call(lambda: chosen.to_python(skip_empty_area=False, preserve_errors=True)):
        rows.append([cell if type(cell) is str else _spelt(cell) for cell in row])
        flags.extend([type(cell) is not str for cell in row])
        job.check()
    is_value = np.frombuffer(flags, bool).reshape(len(rows), -1)
    with suppress(MergedCellsNotSupported):
        _fill_merged(rows, is_value, chosen.merged_cell_ranges)
    cells = cells_of_rows(rows, file, Form("workbook"), job, notices)
    return replace(cells, is_value=is_value), sheet, tuple(sheets)


def _fill_merged(
    rows: list[list[str]], is_value: Array, ranges: Sequence[tuple[tuple[int, int], tuple[int, int]]]
) -> None:
    """A cell merged down a column, such as a treatment beside its samples, holds for each of its rows."""
    for (top, left), (bottom, right) in ranges:
        for at in range(len(rows))[top + 1 : bottom + 1] if left == right < len(rows[0]) else ():
            if any(rows[at]):
                rows[at][left], is_value[at, left] = rows[top][left], is_value[top, left]


def _filled_sheets(data: bytes) -> tuple[dict[str, CalamineSheet], set[str]]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    facts = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
    sheets = {about.name: sheet for about in facts if (sheet := _sheet(book, about.name)).height}
    return sheets, {about.name for about in facts if about.visible != SheetVisibleEnum.Visible}


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _obvious(sheets: Sequence[CalamineSheet], file: str) -> str:
    """The only sheet that is more than notes, or the one that dwarfs the others, as data does a summary."""
    if len(sheets) == 1:
        return sheets[0].name
    glances = sorted(map(_glance, sheets), key=lambda glance: glance.is_notes)
    tables = [glance for glance in glances if not glance.is_notes] or glances
    largest, *rest = sorted(tables, key=lambda glance: -glance.rows * glance.columns)
    if rest and largest.rows * largest.columns < _OBVIOUSLY_LARGER * rest[0].rows * rest[0].columns:
        choices = {g.name: f"{counted(g.rows, 'row')}, {counted(g.columns, 'column')}" for g in glances}
        raise ChoiceNeeded("sheet", f"Which sheet of {file} holds the data?", choices)
    return largest.name


class _Glance(NamedTuple):
    name: str
    rows: int
    """Without titles and header."""
    columns: int
    is_notes: bool


def _glance(sheet: CalamineSheet) -> _Glance:
    rows = [[*map(_spelt, row)] for row in sheet.to_python(nrows=2 * END_ROWS)]
    if not any(map(filled, rows)):
        return _Glance(sheet.name, 0, 0, True)
    whole = len(rows) >= sheet.height
    outline = find_outline(rows, whole)
    body = rows[outline.start : len(rows) - outline.footer * whole]
    count = sum(map(bool, map(filled, body))) + max(0, sheet.height - len(rows))
    is_prose = not outline.measured and sheet.width <= 2 and whole
    return _Glance(
        sheet.name, count, sheet.width, count < 3 or is_prose or bool(_NOTES.fullmatch(sheet.name))
    )


def _spelt(cell: object) -> str:
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    if isinstance(cell, str):
        return cell
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, timedelta):
        cell = cell / timedelta(days=1)
    return str(cell).removesuffix(".0")
