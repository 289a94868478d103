"""Whole columns of cells as arrays, parsed by DuckDB. Only what it cannot parse becomes Python strings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import duckdb
import numpy as np

from oddlens.arrays import Array
from oddlens.data.cells import Cells
from oddlens.data.labels import Spelt
from oddlens.data.limits import LONGEST_ROW
from oddlens.data.tables.database import Database, database
from oddlens.errors import InputError
from oddlens.jobs import Job

_MANY_COLUMNS = 50
_CASTS = {
    "point": "TRY_CAST({0} AS DOUBLE)",
    "comma": "CASE WHEN NOT contains({0}, '.') THEN TRY_CAST(replace({0}, ',', '.') AS DOUBLE) END",
    "whole": "CASE WHEN NOT contains({0}, '.') THEN TRY_CAST({0} AS DOUBLE) END",
    "date": "CASE WHEN {0} LIKE '____-__-__%' THEN epoch(TRY_CAST({0} AS TIMESTAMPTZ)) / 86400 END",
}


@dataclass(frozen=True)
class Wanted:
    kind: Literal["point", "comma", "whole", "date", "text"]
    """Numbers with that decimal mark or with none, dates, or text."""
    plain: bool = False
    """Whether all cells are expected to be plain numbers or, for text, among `levels`."""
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
        source = _Source(base, base.store("cells.csv", cells.text), cells)
        if any(want.kind == "date" for want in wanted.values()):
            base.run("SET TimeZone = 'UTC'")
        try:
            return _scan(source, wanted)
        except duckdb.ConversionException:
            return _scan(source, {at: Wanted(want.kind) for at, want in wanted.items()})


@dataclass(frozen=True)
class _Source:
    base: Database
    path: str
    cells: Cells

    @property
    def parameters(self) -> list[str]:
        return [self.path, self.cells.delimiter]

    def query(self, types: Mapping[int, str]) -> str:
        """The rows, as columns c0, c1 and so on."""
        columns = ", ".join(f"c{at}: '{types.get(at, 'VARCHAR')}'" for at in range(self.cells.width))
        longest = min(LONGEST_ROW, int(np.diff(self.cells.starts).max()) + 1024)
        return (
            f"read_csv(?, delim=?, columns={{{columns}}}, header=false, auto_detect=false, quote='\"', "
            f"escape='\"', max_line_size={max(longest, 2_000_000)})"
        )


def _scan(source: _Source, wanted: Mapping[int, Wanted]) -> dict[int, Scanned]:
    found: dict[int, Scanned] = {}
    for want, count in Counter(wanted.values()).items():
        if count > _MANY_COLUMNS and not want.plain:
            found |= _scan_as_one(source, [at for at in wanted if wanted[at] == want], want)
    if rest := {at: want for at, want in wanted.items() if at not in found}:
        found |= _fetch(source, rest, source.query, len(source.cells))
    return found


def _scan_as_one(source: _Source, columns: Sequence[int], want: Wanted) -> dict[int, Scanned]:
    """Columns of one kind as one long column, since DuckDB is slow to plan thousands of expressions."""
    names = ", ".join(f"c{at}" for at in columns)
    count = len(source.cells) * len(columns)
    long = _fetch(
        source, {0: want}, lambda _: f"(SELECT unnest([{names}]) AS c0 FROM {source.query({})})", count
    )[0]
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


def _fetch(
    source: _Source, wanted: Mapping[int, Wanted], rows: Callable[[Mapping[int, str]], str], count: int
) -> dict[int, Scanned]:
    base, types, picks = source.base, {}, {}
    levels: dict[int, Sequence[str]] = {}
    for at, want in wanted.items():
        if want.plain and want.kind == "text":
            levels[at] = _define_levels(base, at, "SELECT unnest(?)", [list(want.levels)])
            types[at], picks[f"t{at}"] = f"levels{at}", f"enum_code(c{at})"
        elif want.plain:
            types[at], picks[f"v{at}"] = "DOUBLE", f"c{at}"
        elif want.kind == "text":
            picks[f"t{at}"] = f"c{at}"
        else:
            picks[f"v{at}"] = _CASTS[want.kind].format(f"c{at}")
            picks[f"t{at}"] = f"CASE WHEN v{at} IS NULL THEN c{at} END"
    query = f"SELECT {', '.join(f'{pick} AS {name}' for name, pick in picks.items())} FROM {rows(types)}"
    parameters = source.parameters
    if unknown := [at for at in wanted if f"t{at}" in picks and at not in levels]:
        base.run(f"CREATE OR REPLACE TABLE parsed AS {query}", parameters)
        picks = {name: name for name in picks}
        counts = base.run(f"SELECT {', '.join(f'count(t{at})' for at in unknown)} FROM parsed")
        for at, texts in zip(unknown, counts, strict=True):
            if texts[0]:
                distinct = f"SELECT DISTINCT t{at} FROM parsed WHERE t{at} IS NOT NULL"
                levels[at] = _define_levels(base, at, distinct)
                picks[f"t{at}"] = f"enum_code(t{at}::levels{at})"
            else:
                del picks[f"t{at}"]
        query, parameters = f"SELECT {', '.join(picks.values()) or 1} FROM parsed", []
    arrays = base.run(query, parameters)
    if len(arrays[0]) != count:
        raise InputError(f"{source.cells.file} has irregular rows. Save it again from a spreadsheet.")
    results = dict(zip(picks, arrays, strict=False))
    return {at: _scanned(results.get(f"v{at}"), results.get(f"t{at}"), levels.get(at, ())) for at in wanted}


def _define_levels(base: Database, at: int, query: str, parameters: Sequence[object] = ()) -> list[str]:
    base.run(f"CREATE OR REPLACE TABLE levels AS {query}", parameters)
    base.run(f"CREATE OR REPLACE TYPE levels{at} AS ENUM (FROM levels)")
    return list(base.run("FROM levels")[0])


def _scanned(values: Array | None, codes: Array | None, levels: Sequence[str]) -> Scanned:
    return Scanned(
        None if values is None else np.ma.filled(values, np.nan),
        None if codes is None else Spelt([*levels, ""], np.ma.filled(codes.astype(np.int32), len(levels))),
    )
