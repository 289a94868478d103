"""From the rows of a sheet to the cells of its table."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from oddlens.arrays import spans
from oddlens.data.cells import Cells, Form
from oddlens.data.limits import MOST_COLUMNS
from oddlens.data.tables.outline import Outline, Row, filled, find_outline
from oddlens.data.wording import counted, listed, quoted
from oddlens.errors import InputError
from oddlens.jobs import Job

END_ROWS = 200
"""How many rows at each end show where a table lies."""


def require_width(width: int, file: str) -> None:
    if width > MOST_COLUMNS:
        raise InputError(f"{file} has {width:,} columns, and the limit is {MOST_COLUMNS:,}.")


def report_margins(cells: Cells, notices: list[str]) -> None:
    for where, rows in (("above", cells.above), ("below", cells.below)):
        if texts := [quoted(" ".join(map(_rounded, filter(None, row)))) for row in rows if filled(row)]:
            notices.append(f"Rows {where} the data of {cells.file} that were not read: {listed(texts, 4)}.")
    if not cells.header:
        notices.append(f"{cells.file} has no header, so its columns are numbered.")


def _rounded(cell: str) -> str:
    """A sum is stored with rounding errors that its spreadsheet never shows."""
    return f"{float(cell):.12g}" if re.fullmatch(r"-?\d+\.\d{7,}", cell) else cell


def report_gaps(count: int, file: str, notices: list[str]) -> None:
    if count:
        notices.append(f"Skipped in {file}: {counted(count, 'empty row')}.")


def margins(rows: Sequence[Row], outline: Outline) -> tuple[tuple[tuple[str, ...], ...], ...]:
    """The rows above and below the data, without the header."""
    above = tuple(tuple(row) for at, row in enumerate(rows[: outline.start]) if at != outline.header)
    return above, tuple(map(tuple, rows[len(rows) - outline.footer :]))


def cells_of_rows(rows: list[list[str]], file: str, form: Form, job: Job, notices: list[str]) -> Cells:
    used = [at for at, row in enumerate(rows) if any(map(str.strip, row))]
    if not used:
        raise InputError(f"{file} is empty.")
    require_width(max(map(len, rows)), file)
    rows = rows[: used[-1] + 1]
    reach = used[0] + END_ROWS
    whole = len(rows) <= reach + END_ROWS
    outline = find_outline(rows if whole else rows[:reach] + rows[-END_ROWS:], whole)
    header = [] if outline.header is None else rows[outline.header]
    kept = [at for at in used if outline.start <= at < len(rows) - outline.footer]
    if not kept:
        raise InputError(f"{file} has no rows of data.")
    report_gaps(kept[-1] - kept[0] + 1 - len(kept), file, notices)
    kept = _without_headings(rows, kept, header, outline, file, notices)
    if form.format == "text":
        header = _fit_lengths(rows, kept, header, file, notices)
    width = max(len(header), *(len(rows[at]) for at in kept))
    for row in (*([header] if header else []), *(rows[at] for at in kept if len(rows[at]) < width)):
        row.extend([""] * (width - len(row)))
    columns = [
        column
        for column in range(width)
        if (header and header[column].strip()) or any(rows[at][column].strip() for at in kept)
    ]
    _refuse_neighbours(rows, kept, header, columns, file)

    lines: list[bytes] = []
    writer = csv.writer(SimpleNamespace(write=lambda line: lines.append(line.encode())))
    for span in spans(len(kept), 100_000 // width):
        chosen = (rows[at] for at in kept[span])
        writer.writerows(chosen if len(columns) == width else ([row[c] for c in columns] for row in chosen))
        job.advance_to(span.stop / len(kept))
    above, below = margins(rows, outline)
    return Cells(
        file,
        form,
        tuple(header[column] for column in columns) if header else (),
        np.frombuffer(b"".join(lines), np.uint8),
        ",",
        len(columns),
        np.cumsum([0, *map(len, lines)]),
        np.array(kept, np.int32) + 1,
        above,
        below,
        header_at=outline.header or 0,
        places=tuple(columns) if len(columns) < width else (),
    )


def _two_tables(file: str, where: str) -> InputError:
    return InputError(f"{file} seems to hold two tables, {where}. Give each a sheet or a file of its own.")


def _without_headings(
    rows: Sequence[Row], kept: list[int], header: Row, outline: Outline, file: str, notices: list[str]
) -> list[int]:
    """Joined files repeat their header. Another header after an empty row starts another table."""
    repeats = {at for at in kept if rows[at] == header} if outline.measured or len(header) > 1 else set()
    for place in range(1, len(kept) - 1):
        if kept[place] > kept[place - 1] + 1:
            at = kept[place + (len(filled(rows[kept[place]])) == 1)]
            names = [cell for cell in rows[at] if cell.strip()]
            if at not in repeats and len(set(names)) == len(names) > 1 and outline.is_heading(rows[at]):
                raise _two_tables(file, f"the second from row {at + 1}")
    if repeats:
        places = listed([str(at + 1) for at in sorted(repeats)])
        notices.append(f"Rows of {file} that repeat the header, and were skipped: {places}.")
    return [at for at in kept if at not in repeats]


def _fit_lengths(
    rows: Sequence[Row], kept: list[int], header: list[str], file: str, notices: list[str]
) -> list[str]:
    """The header. A row with more cells than the others has lost track of its columns."""
    lengths = np.array([len(rows[at]) for at in kept])
    if header and (lengths == len(header) + 1).all() and all(rows[at][-1] for at in kept):
        notices.append(f"The header of {file} is one name short, so the first column is taken as unnamed.")
        return ["", *header]
    width = len(header) or int(np.sort(lengths)[len(lengths) // 2])
    for at in (kept[place] for place in np.flatnonzero(lengths > width)):
        if filled(rows[at][width:]):
            raise InputError(
                f"Row {at + 1} of {file} has {len(rows[at])} cells where {width} are expected, and ends with "
                f"{quoted(rows[at][-1])}. Put quotes around any cell that contains the delimiter."
            )
    named = filled(header)[-1] + 1 if header else width
    if short := [str(kept[place] + 1) for place in np.flatnonzero(lengths < named)]:
        notices.append(f"Rows of {file} that end early, and were filled up with blanks: {listed(short)}.")
    return header


def _refuse_neighbours(
    rows: Sequence[Row], kept: list[int], header: Row, columns: list[int], file: str
) -> None:
    """Beside an empty column, rows that end at different heights or repeat the names are unrelated."""
    for place in range(2, len(columns) - 1):
        if columns[place] > columns[place - 1] + 1 and header:
            sides = columns[:place], columns[place:]
            names = [[header[column].strip() for column in side] for side in sides]
            last = [any(rows[kept[-1]][column].strip() for column in side) for side in sides]
            if all(names[1]) and (names[0] == names[1] or not all(last)):
                raise _two_tables(file, f"side by side, the second from column {columns[place] + 1}")
