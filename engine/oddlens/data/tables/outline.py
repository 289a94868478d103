"""Where in a sheet the table lies: below titles and a header, and above totals and notes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from oddlens.data.tables import dates, numbers, summaries

Row = Sequence[str]
_MOST_TITLE_ROWS = 60
_COLUMNS_JUDGED = 40


@dataclass(frozen=True)
class Outline:
    header: int | None
    start: int
    """The first row of data."""
    footer: int
    """How many rows at the end are not data."""
    measured: tuple[int, ...]
    """Some columns that hold numbers or dates."""

    def is_heading(self, row: Row) -> bool:
        """Whether a row has words wherever the data has numbers."""
        cells = [cell for at in self.measured if (cell := _cell(row, at))]
        return 2 * len(cells) > len(self.measured) and all(map(_is_word, cells))


def filled(row: Row) -> list[int]:
    return [at for at, cell in enumerate(row) if cell.strip()]


def find_outline(rows: Sequence[Row], whole: bool) -> Outline:
    """`rows` has something in it. Unless they are `whole`, the middle of a long table is left out."""
    used = [at for at, row in enumerate(rows) if any(map(str.strip, row))]
    middle = used[len(used) // 3 :] if len(used) > 2 else used[-1:]
    body = [rows[at] for at in middle[:: len(middle) // 20 + 1]]
    uses = Counter(at for row in body for at in filled(row))
    dense = sorted(at for at, count in uses.items() if 2 * count >= len(body)) or sorted(uses)
    judged = dense if len(dense) <= _COLUMNS_JUDGED else dense[: _COLUMNS_JUDGED - 1] + dense[-1:]
    measured = tuple(at for at in judged if _mostly_values([_cell(row, at) for row in body]))
    shape = Outline(None, 0, 0, measured)

    top = _first_row(rows, used[:_MOST_TITLE_ROWS], len(dense), shape)
    below = [at for at in used if at > top]
    is_header = _is_header(rows[top], [rows[at] for at in below[:50]], shape)
    start = top + is_header
    if is_header and len(below) > 2 and _holds_units(rows[below[0]], shape):
        start = below[0] + 1
    footer = _footer(rows, start, judged, len(dense), shape, whole)
    return Outline(top if is_header else None, start, footer, measured)


def _cell(row: Row, at: int) -> str:
    return row[at].strip() if at < len(row) else ""


def _is_value(cell: str) -> bool:
    return bool(numbers.readings(cell) or dates.readings(cell))


def _is_word(cell: str) -> bool:
    return not (numbers.is_valueless(cell) or _is_value(cell))


def _mostly_values(cells: Sequence[str]) -> bool:
    return sum(map(_is_value, cells)) > sum(map(_is_word, cells))


def _first_row(rows: Sequence[Row], used: Sequence[int], width: int, shape: Outline) -> int:
    """The header, or else the first row of data."""
    sizes = {at: len(filled(rows[at])) for at in used}
    for at, following in pairwise([*used, used[-1]]):
        remark = rows[at][filled(rows[at])[0]].startswith("#") or following > at + 1 or width == 1
        if following > at and remark and shape.is_heading(rows[following]):
            continue
        if sizes[at] >= width:
            break
    earlier = [row for row in used if row < at]
    if shape.is_heading(rows[at]) and not (earlier and _is_bracketed(rows[at])):
        return at
    # The first full row may be data, under a header with blank names or after rows with blank cells.
    headings = [row for row in earlier if shape.is_heading(rows[row]) and sizes[row] > (width > 2)]
    if headings:
        return max(reversed(headings), key=sizes.__getitem__)
    return next((row for row in earlier if 2 * sizes[row] > width or _follows_on(rows, row, at, shape)), at)


def _follows_on(rows: Sequence[Row], row: int, full: int, shape: Outline) -> bool:
    """Whether a thin row is part of the table all the same."""
    cells = [cell for cell in rows[row] if cell.strip()]
    unnamed_index = not _cell(rows[row], 0) and row + 1 == full and bool(_cell(rows[full], 0))
    return unnamed_index or (all(map(_is_value, cells)) and all(map(filled, rows[row:full])))


def _is_header(row: Row, below: Sequence[Row], shape: Outline) -> bool:
    if not shape.measured:
        repeats = sum(any(_cell(other, at) == row[at].strip() for other in below) for at in filled(row))
        return 2 * repeats < len(filled(row)) or not repeats
    cells = [_cell(row, at) for at in shape.measured]
    words, values = sum(map(_is_word, cells)), sum(map(_is_value, cells))
    if words >= values:
        return bool(words) or any(map(_is_word, row))
    # Columns may be named by number: 0, 1, 2, or years, or wavelengths.
    names = _numbers(row, shape)
    steps = {second - first for first, second in pairwise(names)}
    counting = steps == {1} and (names[0] == 0 or 1900 <= names[0] <= 2100 or len(names) > 3)
    ordered = counting or (_is_ordered(names) and (words or len(names) > 7))
    return bool(ordered) and not all(_is_ordered(_numbers(other, shape)) and not counting for other in below)


def _numbers(row: Row, shape: Outline) -> list[float]:
    return [
        numbers.number(cell, "point") for at in shape.measured if numbers.readings(cell := _cell(row, at))
    ]


def _is_ordered(values: Sequence[float]) -> bool:
    return len(set(values)) == len(values) and list(values) in (sorted(values), sorted(values)[::-1])


def _is_bracketed(row: Row) -> bool:
    return all(re.fullmatch(r"\(.*\)|\[.*\]", row[at].strip()) for at in filled(row))


def _holds_units(row: Row, shape: Outline) -> bool:
    """Whether a row has no value at all, and words over the measurements but not beside them."""
    if all(re.fullmatch(r"[-–—=]+", row[at].strip()) for at in filled(row)):
        return True  # No units, or a rule under the header.
    cells = {at: row[at].strip() for at in filled(row) if not numbers.is_valueless(row[at])}
    over = {cell for at, cell in cells.items() if at in shape.measured}
    beside = [cell for at, cell in cells.items() if at not in shape.measured]
    if not over or any(map(_is_value, cells.values())):
        return False
    captioned = all(re.match(r"\W*(unit|einheit)|[(\[]", cell, re.IGNORECASE) for cell in beside)
    return _is_bracketed(row) or (captioned and len(shape.measured) > 1)


def _is_summary(rows: Sequence[Row], start: int, at: int, judged: Sequence[int], whole: bool) -> bool:
    place = filled(rows[at])[0]
    caption, body = _cell(rows[at], place), [row for row in rows[start:at] if filled(row)]
    if not (body and summaries.is_caption(caption)) or any(_cell(row, place) == caption for row in body):
        return False
    if not filled(rows[at - 1]) or _is_summary(rows, start, at - 1, judged, whole):
        return True
    beside = [column for column in judged if column != place]
    columns = [[_cell(row, column) for row in body] for column in beside]
    # A word among numbers is no name.
    return _mostly_values([_cell(row, place) for row in body]) or summaries.summarises(
        caption, [_cell(rows[at], column) for column in beside], columns, whole
    )


def _footer(
    rows: Sequence[Row], start: int, judged: Sequence[int], width: int, shape: Outline, whole: bool
) -> int:
    end = len(rows)
    for at in range(len(rows) - 1, max(start, len(rows) - _MOST_TITLE_ROWS), -1):
        if places := filled(rows[at]):
            first = rows[at][places[0]].strip()
            column = [_cell(row, places[0]) for row in rows[max(start, at - 200) : at]]
            summary = bool(shape.measured) and _is_summary(rows, start, at, judged, whole)
            recent = rows[max(start + 1, at - 8) : at]
            apart = next(
                (not filled(r) for r in recent[::-1] if len(filled(r)) not in range(1, width)), False
            )
            wordier = len(first.split()) > max(len(cell.split()) for cell in column[:20])
            prose = wordier or not first[0].isalnum() or places[0] in shape.measured
            thin = len(places) == 1 < width or (apart and 2 * len(places) <= width)
            if not (summary or (thin and _is_word(first) and first not in column and (apart or prose))):
                break
        end = at
    return len(rows) - end
