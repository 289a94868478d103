"""The cells of a large delimited text whose rows are alike, without a Python string for each."""

from __future__ import annotations

import csv
import io

import numpy as np

from oddlens.arrays import Array
from oddlens.data.cells import Cells, Form
from oddlens.data.tables.grid import END_ROWS, margins, report_gaps, require_width
from oddlens.data.tables.outline import filled, find_outline
from oddlens.data.tables.records import find_records
from oddlens.jobs import Job

_MOST_GAPS = 20_000


def regular_cells(data: bytes, file: str, form: Form, job: Job, notices: list[str]) -> Cells | None:
    """None if the rows need more tidying than the removal of empty ones."""
    data = data if data.endswith(b"\n") else data + form.newline.encode()
    if not data.endswith(b"\n") or (records := find_records(data, form.delimiter, job)) is None:
        return None
    bounds, count = records.starts, len(records.starts) - 1

    def split(start: int, stop: int) -> list[list[str]]:
        text = data[bounds[start] : bounds[stop]].decode()
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=form.delimiter))

    reach = max(12, min(END_ROWS, 50_000 * count // max(1, records.delimiters)))
    if count <= 2 * reach:
        return None
    rows = split(0, reach) + split(count - reach, count)
    if len(rows) != 2 * reach or not (any(map(filled, rows[:reach])) and any(map(filled, rows[reach:]))):
        return None
    outline = find_outline(rows, whole=False)
    header = () if outline.header is None else tuple(rows[outline.header])
    if not (body := list(filter(filled, rows[outline.start : len(rows) - outline.footer]))):
        return None
    require_width(width := len(body[0]), file)
    if any(len(row) != width for row in body) or len(header) not in (0, width):
        return None
    if not all((header and header[at].strip()) or any(row[at] for row in body) for at in range(width)):
        return None
    first, stop = outline.start, count - outline.footer
    if (
        outline.header is not None
        and data.find(data[bounds[outline.header] : bounds[outline.header + 1]], bounds[first]) >= 0
    ):
        return None

    text, starts = np.frombuffer(data, np.uint8), bounds[first : stop + 1]
    returns = data.find(b"\r", starts[0], starts[-1]) >= 0
    if returns and not (text[starts[1:] - 2] == ord("\r")).all():
        return None
    lengths = np.diff(starts)
    short = np.flatnonzero(lengths <= width + returns)
    if len(short) > _MOST_GAPS:
        return None
    gaps = [row for at in (short + first).tolist() for row in split(at, at + 1)]
    # After an empty row, another table may start.
    following = (row for at in (short + first).tolist() for row in split(at + 1, min(at + 3, count)))
    if any(map(filled, gaps)) or any(map(outline.is_heading, following)):
        return None
    above, below = margins(rows, outline)
    outer = sum(max(0, len(row) - 1) for row in (*above, header, *gaps, *below))
    if records.delimiters - outer != (len(lengths) - len(gaps)) * (width - 1):
        return None
    numbers = np.delete(np.arange(first + 1, stop + 1, dtype=np.int32), short)
    report_gaps(int(numbers[-1] - numbers[0]) + 1 - len(numbers), file, notices)
    return Cells(
        file,
        form,
        header,
        _without(text, starts, short),
        form.delimiter,
        width,
        np.concatenate([[0], np.delete(lengths, short).cumsum()]),
        numbers,
        above,
        below,
        outline.header or 0,
    )


def _without(text: Array, starts: Array, rows: Array) -> Array:
    pieces = [
        text[a:b] for a, b in zip([starts[0], *starts[rows + 1]], [*starts[rows], starts[-1]], strict=True)
    ]
    return np.concatenate(pieces) if len(rows) else pieces[0]
