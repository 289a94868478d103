"""Parquet and JSON Lines, which name their columns and need no search for the table."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from oddlens.data.cells import Cells, Form, Route
from oddlens.data.limits import require_memory
from oddlens.data.tables.database import Database, database, literal
from oddlens.data.tables.grid import require_width
from oddlens.data.tables.records import find_records
from oddlens.errors import InputError
from oddlens.jobs import Job

_BYTES_PER_CELL = 32
_NUMERIC = re.compile(r"DOUBLE|FLOAT|DECIMAL|[A-Z]*INT(EGER)?$")


def read_parquet(data: bytes, file: str, job: Job) -> Cells:
    with database(file, job) as base:
        rows = base.connection.read_parquet(base.store("table.parquet", data))
        rows.create_view("rows")
        shape = dict(zip(rows.columns, map(_shape, rows.types), strict=True))
        routes = _columns(base, shape, lambda route: f"len({selector(route)})", file)
        count = int(base.run("SELECT count(*) FROM rows")[0][0])
        require_memory(count * len(routes) * _BYTES_PER_CELL, file)
        query = f"SELECT {', '.join(map(selector, routes))} FROM rows"
        return _cells(base, query, routes, file, Form("parquet"), data)


def read_json_lines(data: bytes, file: str, job: Job) -> Cells:
    with database(file, job) as base:
        base.run(
            "CREATE TABLE rows AS FROM read_json_objects(?, format='auto')", [base.store("table.json", data)]
        )
        if base.run("SELECT count(*) FROM rows WHERE json_type(json) <> 'OBJECT'")[0][0]:
            raise InputError(f"{file} is not a table: each of its JSON values must be an object.")
        # In the order of the file, so that the columns' order does not depend on the threads.
        layouts = "SELECT json_structure(json) FROM rows GROUP BY 1 ORDER BY min(rowid)"
        shape = reduce(_merged, map(json.loads, base.run(layouts)[0]), None)
        if not isinstance(shape, dict):
            raise InputError(f"{file} has no rows of data.")
        routes = _columns(base, shape, lambda r: f"nullif(json_array_length(json, {_pointer(r)}), 0)", file)
        picks = ", ".join(f"v[{at + 1}]" for at in range(len(routes)))
        pointers = ", ".join(map(_pointer, routes))
        query = f"SELECT {picks} FROM (SELECT json_extract_string(json, [{pointers}]) AS v FROM rows)"
        return _cells(base, query, routes, file, Form("jsonl"), data)


def _shape(kind: Any) -> object:
    """A DuckDB type as `json_structure` would describe it."""
    if kind.id == "struct":
        return {name: _shape(child) for name, child in kind.children}
    return [_shape(kind.children[0][1])] if kind.id in ("list", "array") else str(kind)


def _merged(known: object, new: object) -> object:
    if isinstance(known, dict) and isinstance(new, dict):
        known.update({key: _merged(known.get(key), shape) for key, shape in new.items()})
    return new if known in (None, "NULL", "JSON", ["NULL"]) else known


def _columns(base: Database, shape: object, length_of: Callable[[Route], str], file: str) -> list[Route]:
    """A column for each field of a record, and for each item of lists of numbers that have one length."""

    def leaves(shape: object, route: Route) -> Iterator[Route]:
        if isinstance(shape, dict):
            for key, child in shape.items():
                yield from leaves(child, (*route, key))
            return
        lengths = []
        if isinstance(shape, list) and _NUMERIC.match(str(shape[0])):
            query = f"SELECT DISTINCT {length_of(route)} AS n FROM rows WHERE n > 0 LIMIT 2"
            lengths = base.run(query)[0].tolist()
        if len(lengths) == 1:
            require_width(lengths[0], file)
        yield from ((*route, at) for at in range(lengths[0])) if len(lengths) == 1 else [route]

    if not (routes := list(leaves(shape, ()))):
        raise InputError(f"{file} has no rows of data.")
    require_width(len(routes), file)
    return routes


def selector(route: Route, table: str = "rows") -> str:
    steps = (f"[{s + 1}]" if isinstance(s, int) else '."' + s.replace('"', '""') + '"' for s in route)
    return table + "".join(steps)


def _pointer(route: Route) -> str:
    return literal("".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in route))


def _cells(
    base: Database, query: str, routes: Sequence[Route], file: str, form: Form, original: bytes
) -> Cells:
    names = [".".join(map(str, route)) for route in routes]
    path = Path(base.folder, "table.csv")
    base.run(f"COPY ({query}) TO ? (FORMAT csv, HEADER false)", [str(path)])
    data = path.read_bytes()
    if not data or (records := find_records(data, ",", base.job)) is None:
        raise InputError(f"{file} has no rows of data.")
    numbers = np.arange(1, len(records.starts), dtype=np.int32)
    return Cells(
        file,
        form,
        tuple(names),
        np.frombuffer(data, np.uint8),
        ",",
        len(names),
        records.starts,
        numbers,
        original=np.frombuffer(original, np.uint8),
        routes=tuple(routes),
    )
