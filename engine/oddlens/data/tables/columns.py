"""The columns of one file: profiled from a sample, then read whole as numbers or as text."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from oddlens.arrays import Array
from oddlens.data.cells import Cells
from oddlens.data.labels import Spelt
from oddlens.data.limits import LARGEST_NUMBER
from oddlens.data.table import Role
from oddlens.data.tables import dates, numbers
from oddlens.data.tables.conventions import Conventions, ask
from oddlens.data.tables.profile import Profile, sampled_rows
from oddlens.data.tables.scan import Scanned, Wanted, scan
from oddlens.data.wording import quoted
from oddlens.jobs import Job

_SHOWN_CELLS = 3
_MANY_ROWS = 20_000
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True, eq=False)
class Measured:
    values: Array
    unusable: int = 0
    """How many cells hold something that is neither a value nor a way to say "missing"."""
    examples: tuple[str, ...] = ()


def profile_columns(cells: Cells, job: Job) -> list[Profile]:
    rows = sampled_rows(cells)
    whole, names = len(rows) == len(cells), cells.header or [""] * cells.width
    columns = zip(*(cells.row(row)[: cells.width] for row in rows), strict=True)
    profiles = [
        Profile(name.strip(), column, rows, whole, bool(cells.header))
        for name, column in zip(names, columns, strict=True)
    ]
    # A sample may miss all that a sparse column holds.
    sparse = {
        at: Wanted("text")
        for at, p in enumerate(profiles)
        if not whole and len(p.counts) < 2 and 2 * p.counts.total() < len(rows)
    }
    for at, found in scan(cells, sparse, job).items():
        if (text := found.text) is not None:
            held = np.flatnonzero(text.codes != len(text.names) - 1)[: len(rows)]
            profiles[at] = replace(
                profiles[at],
                cells=[*(text.names[code] for code in text.codes[held]), *[""] * len(held)],
                rows=held,
            )
    return profiles


def read_columns(
    cells: Cells, conventions: Conventions, roles: Mapping[int, Role], job: Job
) -> dict[int, Measured | Spelt]:
    """By position: numbers and dates measured, and the columns of any other role spelt."""
    profiles = conventions.profiles
    marks = {at: conventions.decimal_of(profiles[at]) for at, role in roles.items() if role == Role.number}
    wanted = {at: _wanted(profiles[at], role, marks.get(at), len(cells)) for at, role in roles.items()}
    found: dict[int, Measured | Spelt] = {}
    for at, scanned in scan(cells, wanted, job).items():
        job.check()
        if roles[at] in (Role.number, Role.date):
            names = scanned.text.names if scanned.text else ()
            way = marks[at] if at in marks else conventions.order_of(names)
            found[at] = _measure(scanned, roles[at], way, profiles[at], cells, at)
        else:
            found[at] = scanned.text or Spelt.blank(len(cells))
    return found


def _wanted(profile: Profile, role: Role, decimal: str | None, count: int) -> Wanted:
    if role == Role.number:
        if decimal == "point":
            return Wanted("point", profile.is_plain)
        return Wanted("comma" if decimal else "whole", profile.is_plain_with_commas)
    if role == Role.date:
        return Wanted("date", all(map(_ISO_DATE.match, profile.counts)))
    closed = count > _MANY_ROWS and min(profile.counts.values(), default=0) > 1
    return Wanted("text", closed, tuple(sorted(set(profile.cells) - {""})) if closed else ())


def _measure(
    scanned: Scanned, role: Role, way: str | None, profile: Profile, cells: Cells, at: int
) -> Measured:
    values, text = scanned.values, scanned.text
    assert values is not None
    unusable = np.zeros(0, int)
    if text is not None:
        read = dates.column_readings if role == Role.date else numbers.readings
        parsed = np.full(len(text.names), np.nan)
        doubtful = []
        for code, options in enumerate(map(read, map(profile.bare, text.names))):
            if way is None and len(set(options.values())) > 1:
                doubtful.append(code)
            parsed[code] = options.get(way or "", next(iter(options.values()), np.nan))
        if doubtful:
            row = int(np.isin(text.codes, doubtful).argmax())
            name = cells.header[at].strip() if cells.header else f"column {at + 1}"
            raise ask(
                role, text.names[text.codes[row]], name, f"row {cells.row_numbers[row]} of {cells.file}"
            )
        values = np.where(text.codes == len(parsed) - 1, values, parsed[text.codes])
        words = np.isnan(parsed)
        words[words] = [not numbers.is_missing(text.names[code]) for code in np.flatnonzero(words).tolist()]
        unusable = np.flatnonzero(words[text.codes])
    if max(np.fmax.reduce(values), -np.fmin.reduce(values)) > LARGEST_NUMBER:
        huge = np.abs(values) > LARGEST_NUMBER
        unusable, values = np.union1d(unusable, np.flatnonzero(huge)), np.where(huge, np.nan, values)
    return Measured(values, len(unusable), _examples(cells, unusable, at))


def _examples(cells: Cells, rows: Sequence[int] | Array, at: int) -> tuple[str, ...]:
    return tuple(
        f"{quoted(cells.row(row)[at].strip())} in row {cells.row_numbers[row]} of {cells.file}"
        for row in rows[:_SHOWN_CELLS]
    )
