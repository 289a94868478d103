"""An Excel workbook with one sheet. Text is never written as a formula."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import date, datetime, time
from pathlib import Path
from tempfile import TemporaryDirectory

from oddlens.export.tables.part import Part
from oddlens.jobs import Job

_DATE_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}
_LONGEST_SHEET_NAME = 31

Value = str | bool | float | date | time


def write_workbook(part: Part, path: Path, sheet_name: str | None, job: Job) -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    with TemporaryDirectory(dir=path.parent) as scratch, ExitStack() as stack:
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        name = re.sub(r"[][:*?/\\]", "_", sheet_name or "")[:_LONGEST_SHEET_NAME].strip("'")
        sheet = book.add_worksheet(name or None)
        # After a cancel or a failure it would stay open, and keep its space on the disk.
        stack.callback(lambda: sheet.row_data_fh.close())
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}
        dated = set()
        for at, row in enumerate(_values(part, job)):
            for column, value in enumerate(row):
                if isinstance(value, str):
                    if value:
                        sheet.write_string(at, column, value)
                elif isinstance(value, bool):
                    sheet.write_boolean(at, column, value)
                elif isinstance(value, float):
                    sheet.write_number(at, column, value)
                else:
                    sheet.write_datetime(at, column, value, formats[type(value)])
                    dated.add(column)
        for column in dated:
            sheet.set_column(column, column, 19)  # Too narrow a column shows a date as ####.
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _values(part: Part, job: Job) -> Iterator[list[Value]]:
    cells = part.cells
    is_value = cells.is_value
    assert is_value is not None

    def typed(row: list[str], source_row: int) -> list[Value]:
        found = is_value[min(source_row, len(is_value) - 1)].tolist()
        return [_value(cell) if flag else cell for cell, flag in zip(row, found, strict=False)]

    for at, row in enumerate(part.top()):
        yield typed(row, at)
    place = cells.places[part.label_column] if cells.places else part.label_column
    labels_are_values = is_value[cells.row_numbers - 1, place].mean() > 0.5
    for at, row in part.rows(job):
        values = typed(part.spread(row), cells.row_numbers[at] - 1)
        if label := part.new_labels.get(at):
            # Only where nothing of its spelling is lost, as that of 007 would be.
            value = _value(label)
            is_exact = str(value).removesuffix(".0").upper() == label.upper()
            values[place] = value if labels_are_values and is_exact else label
        yield values
    for at, note in enumerate(cells.below, int(cells.row_numbers[-1])):
        yield typed(list(note), at)


def _value(cell: str) -> Value:
    """Undoes the reader's spelling. An error such as #DIV/0! stays text."""
    if cell in ("TRUE", "FALSE"):
        return cell == "TRUE"
    with suppress(ValueError):
        return number if math.isfinite(number := float(cell)) else cell
    with suppress(ValueError):
        if ":" not in cell:
            return date.fromisoformat(cell)
        return datetime.fromisoformat(cell) if "-" in cell else time.fromisoformat(cell)
    return cell
