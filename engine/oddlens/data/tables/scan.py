"""Whole columns of cells as arrays, parsed by DuckDB. Only what it cannot parse becomes Python strings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import duckdb
import numpy as np

from oddlens.arrays import Array
from oddlens.data.cells import Cells
from oddlens.data.labels import Spelt
from oddlens.data.limits import LONGEST_ROW
from oddlens.data.tables.database import Database, database, literal
from oddlens.data.tables.dates import SERIAL, SERIAL_EPOCH
from oddlens.data.tables.numbers import SWAPPED_MARKS
from oddlens.errors import InputError
from oddlens.jobs import Job

_MANY_COLUMNS = 50
_FEW_SURPRISES = 5000
_CASTS = {
    "point": "TRY_CAST({0} AS DOUBLE)",
    "comma": "CASE WHEN NOT contains({0}, '.') THEN TRY_CAST(replace({0}, ',', '.') AS DOUBLE) END",
    "whole": "CASE WHEN NOT contains({0}, '.') THEN TRY_CAST({0} AS DOUBLE) END",
    "date": "CASE WHEN {0} LIKE '____-__-__%' THEN epoch(TRY_CAST({0} AS TIMESTAMPTZ)) / 86400 "
    + f"WHEN regexp_full_match({{0}}, '{SERIAL}') THEN replace({{0}}, ',', '.')::DOUBLE - {SERIAL_EPOCH} END",
}


@dataclass(frozen=True)
class Wanted:
    kind: Literal["point", "comma", "whole", "date", "text"]
    """Numbers with that decimal mark or with none, dates, or text."""
    plain: bool = False
    """Whether nearly all cells are expected to be plain values or, for text, among `levels`."""
    levels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Scanned:
    values: Array | None
    """NaN where the cell is blank or is left to `text`."""
    text: Spelt | None


def scan(cells: Cells, wanted: Mapping[int, Wanted], job: Job) -> dict[int, Scanned]:
    """The columns at the positions that are the keys of `wanted`."""
    if not wanted:
        return {}
    with database(cells.file, job) as base:
        source = _Source(base, cells)
        if any(want.kind == "date" for want in wanted.values()):
            base.run("SET TimeZone = 'UTC'")
        found = _scan_plain(source, {at: want for at, want in wanted.items() if want.plain})
        rest = {at: Wanted(want.kind) for at, want in wanted.items() if at not in found}
        for want, count in Counter(rest.values()).items():
            if count > _MANY_COLUMNS:
                found |= _scan_as_one(source, [at for at in rest if rest[at] == want], want)
        if rest := {at: want for at, want in rest.items() if at not in found}:
            found |= _fetch(source, rest, source.query({}), len(cells))
        return found


@dataclass(frozen=True)
class _Source:
    base: Database
    cells: Cells
    swapped: bool = False
    """Whether DuckDB sees commas as points and points as commas, which is quicker than replacing them."""

    @cached_property
    def path(self) -> str:
        if self.swapped:
            return self.base.store(
                "swapped.csv", self.cells.text.tobytes().translate(bytes.maketrans(b",.", b".,"))
            )
        return self.base.store("cells.csv", self.cells.text)

    def query(self, types: Mapping[int, str]) -> str:
        """The rows, as columns c0, c1 and so on."""
        columns = ", ".join(f"c{at}: '{types.get(at, 'VARCHAR')}'" for at in range(self.cells.width))
        longest = min(LONGEST_ROW, int(np.diff(self.cells.starts).max()) + 1024)
        # Left to itself, DuckDB takes a line break within a cell for the kind that ends the rows.
        newline = r"\r\n" if self.cells.text[-2:].tobytes() == b"\r\n" else r"\n"
        return (
            f"read_csv({literal(self.path)}, delim={literal(self.cells.delimiter)}, columns={{{columns}}}, "
            f"header=false, auto_detect=false, quote='\"', escape='\"', new_line='{newline}', "
            f"max_line_size={max(longest, 2_000_000)})"
        )

    def select(self, picks: Iterable[str], rows: str, count: int) -> list[Array]:
        arrays = self.base.run(f"SELECT {', '.join(picks) or 1} FROM {rows}")
        if len(arrays[0]) != count:
            raise InputError(f"{self.cells.file} has irregular rows. Save it again from a spreadsheet.")
        return arrays


def _scan_plain(source: _Source, wanted: Mapping[int, Wanted]) -> dict[int, Scanned]:
    """In one pass that keeps no strings. A column with more than a few surprises is left out."""
    cells = source.cells
    if cells.delimiter != "," and {want.kind for want in wanted.values()} - {"text", "date"} == {"comma"}:
        source = replace(source, swapped=True)
        wanted = {
            at: replace(want, kind="point") if want.kind == "comma" else want for at, want in wanted.items()
        }
    if len(wanted) > _MANY_COLUMNS:
        # DuckDB is slow to plan thousands of expressions, so it parses these as it reads.
        typed = {at: "DOUBLE" for at, want in wanted.items() if want.kind == "point"}
        try:
            arrays = (
                source.select((f"c{at}" for at in typed), source.query(typed), len(cells)) if typed else []
            )
        except duckdb.ConversionException:
            return {}
        return {at: _scanned(values, None, ()) for at, values in zip(typed, arrays, strict=True)}
    if not wanted:
        return {}
    picks, levels = [], {}
    for at, want in wanted.items():
        if want.kind == "text":
            levels[at] = want.levels
            seen = [level.translate(SWAPPED_MARKS) if source.swapped else level for level in want.levels]
            _define_levels(source.base, at, "SELECT unnest(?::VARCHAR[])", [seen])
            parsed, surprise = f"enum_code(TRY_CAST(c{at} AS levels{at}))::INTEGER", "-1"
        else:
            parsed, surprise = _cast(want, at), "'-inf'::DOUBLE"
        picks.append(f"coalesce({parsed}, CASE WHEN c{at} IS NOT NULL THEN {surprise} END) AS v{at}")
    found = {}
    for at, array in zip(wanted, source.select(picks, source.query({}), len(cells)), strict=True):
        rows = np.flatnonzero(np.ma.filled(array == (-1 if at in levels else -np.inf), False))
        if len(rows) <= _FEW_SURPRISES:
            found[at] = _with_surprises(
                array, levels.get(at), rows, [cells.row(row)[at] for row in rows.tolist()]
            )
    return found


def _with_surprises(array: Array, levels: Sequence[str] | None, rows: Array, typed: Sequence[str]) -> Scanned:
    if levels is None and not typed:
        return _scanned(array, None, ())
    names = {name: code for code, name in enumerate(dict.fromkeys([*(levels or ()), *typed]))}
    codes = np.full(len(array), len(names), np.int32) if levels is None else array
    codes[rows] = [names[cell] for cell in typed]
    if levels is None:
        array[rows] = np.nan
    return _scanned(array if levels is None else None, codes, list(names))


def _cast(want: Wanted, at: int) -> str:
    return _CASTS[want.kind].replace("{0}", f"c{at}")


def _scan_as_one(source: _Source, columns: Sequence[int], want: Wanted) -> dict[int, Scanned]:
    """Columns of one kind as one long column, since DuckDB is slow to plan thousands of expressions."""
    names = ", ".join(f"c{at}" for at in columns)
    count = len(source.cells) * len(columns)
    long = _fetch(source, {0: want}, f"(SELECT unnest([{names}]) AS c0 FROM {source.query({})})", count)[0]
    found = {}
    for place, at in enumerate(columns):
        own, text = slice(place, None, len(columns)), None
        if long.text is not None:
            # The blank stays last, as in any column.
            used, codes = np.unique(
                np.append(long.text.codes[own], len(long.text.names) - 1), return_inverse=True
            )
            text = Spelt([long.text.names[code] for code in used.tolist()], codes[:-1])
        found[at] = Scanned(None if long.values is None else long.values[own], text)
    return found


def _fetch(source: _Source, wanted: Mapping[int, Wanted], rows: str, count: int) -> dict[int, Scanned]:
    base, picks = source.base, {}
    for at, want in wanted.items():
        if want.kind == "text":
            picks[f"t{at}"] = f"c{at}"
        else:
            picks[f"v{at}"] = _cast(want, at)
            picks[f"t{at}"] = f"CASE WHEN v{at} IS NULL THEN c{at} END"
    named = ", ".join(f"{pick} AS {name}" for name, pick in picks.items())
    base.run(f"CREATE OR REPLACE TABLE parsed AS SELECT {named} FROM {rows}")
    picks, levels = {name: name for name in picks}, {}
    counts = base.run(f"SELECT {', '.join(f'count(t{at})' for at in wanted)} FROM parsed")
    for at, texts in zip(wanted, counts, strict=True):
        if texts[0]:
            levels[at] = _define_levels(
                base, at, f"SELECT DISTINCT t{at} FROM parsed WHERE t{at} IS NOT NULL"
            )
            picks[f"t{at}"] = f"enum_code(t{at}::levels{at})"
        else:
            del picks[f"t{at}"]
    results = dict(zip(picks, source.select(picks.values(), "parsed", count), strict=False))
    return {at: _scanned(results.get(f"v{at}"), results.get(f"t{at}"), levels.get(at, ())) for at in wanted}


def _define_levels(base: Database, at: int, query: str, parameters: Sequence[object] = ()) -> list[str]:
    base.run(f"CREATE OR REPLACE TABLE levels AS {query}", parameters)
    base.run(f"CREATE OR REPLACE TYPE levels{at} AS ENUM (FROM levels)")
    return list(base.run("FROM levels")[0])


def _scanned(values: Array | None, codes: Array | None, levels: Sequence[str]) -> Scanned:
    return Scanned(
        None if values is None else np.ma.filled(values, np.nan),
        None
        if codes is None
        else Spelt([*levels, ""], np.ma.filled(codes.astype(np.int32, copy=False), len(levels))),
    )
