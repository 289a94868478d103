"""Whole columns of cells as arrays, parsed by DuckDB. Only what it cannot parse becomes Python strings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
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
        path = base.store("cells.csv", cells.text)
        if any(want.kind == "date" for want in wanted.values()):
            base.run("SET TimeZone = 'UTC'")
        try:
            return _scan(base, path, cells, wanted)
        except duckdb.ConversionException:
            return _scan(base, path, cells, {at: Wanted(want.kind) for at, want in wanted.items()})


def _scan(base: Database, path: str, cells: Cells, wanted: Mapping[int, Wanted]) -> dict[int, Scanned]:
    types, picks = ["VARCHAR"] * cells.width, {}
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
    columns = ", ".join(f"c{at}: '{kind}'" for at, kind in enumerate(types))
    longest = min(LONGEST_ROW, int(np.diff(cells.starts).max()) + 1024)
    query = (
        f"SELECT {', '.join(f'{pick} AS {name}' for name, pick in picks.items())} "
        f"FROM read_csv(?, delim=?, columns={{{columns}}}, header=false, auto_detect=false, quote='\"', "
        f"escape='\"', max_line_size={max(longest, 2_000_000)})"
    )
    parameters = [path, cells.delimiter]
    if unknown := [at for at in wanted if f"t{at}" in picks and at not in levels]:
        base.run(f"CREATE OR REPLACE TABLE parsed AS {query}", parameters)
        picks = {name: name for name in picks}
        counts = ", ".join(f"count(t{at})" for at in unknown)
        for at, found in zip(unknown, base.run(f"SELECT {counts} FROM parsed"), strict=True):
            if found[0]:
                levels[at] = _define_levels(
                    base, at, f"SELECT DISTINCT t{at} FROM parsed WHERE t{at} IS NOT NULL"
                )
                picks[f"t{at}"] = f"enum_code(t{at}::levels{at})"
            else:
                del picks[f"t{at}"]
        query, parameters = f"SELECT {', '.join(picks.values()) or 1} FROM parsed", []
    arrays = base.run(query, parameters)
    if len(arrays[0]) != len(cells):
        raise InputError(f"{cells.file} has irregular rows. Save it again from a spreadsheet.")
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
