"""Parquet and JSON Lines, which name their columns and need no search for the table."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from oddlens.data.cells import Cells, Form
from oddlens.data.limits import require_memory
from oddlens.data.tables.database import Database, database
from oddlens.data.tables.grid import require_width
from oddlens.data.tables.records import find_records
from oddlens.errors import InputError
from oddlens.jobs import Job

_BYTES_PER_CELL = 32


def read_parquet(data: bytes, file: str, job: Job) -> Cells:
    with database(file, job) as base:
        path = base.store("table.parquet", data)
        names = base.run("DESCRIBE FROM read_parquet(?)", [path])[0].tolist()
        require_width(len(names), file)
        count = int(base.run("SELECT count(*) FROM read_parquet(?)", [path])[0][0])
        require_memory(count * len(names) * _BYTES_PER_CELL, file)
        return _cells(base, "FROM read_parquet($2)", [path], names, file, Form("parquet"))


def read_json_lines(data: bytes, file: str, job: Job) -> Cells:
    with database(file, job) as base:
        base.run(
            "CREATE TABLE lines AS FROM read_json_objects(?, format='auto')", [base.store("table.json", data)]
        )
        if base.run("SELECT count(*) FROM lines WHERE json_type(json) <> 'OBJECT'")[0][0]:
            raise InputError(f"{file} is not a table: each of its JSON values must be an object.")
        layouts = base.run("SELECT json_keys(json) FROM lines GROUP BY 1 ORDER BY min(rowid)")[0]
        names = list(dict.fromkeys(name for keys in layouts for name in keys))
        require_width(len(names), file)
        if not names:
            raise InputError(f"{file} has no rows of data.")
        pointers = ["/" + name.replace("~", "~0").replace("/", "~1") for name in names]
        picks = ", ".join(f"v[{at + 1}]" for at in range(len(names)))
        query = f"SELECT {picks} FROM (SELECT json_extract_string(json, $2) AS v FROM lines)"
        return _cells(base, query, [pointers], names, file, Form("jsonl"))


def _cells(
    base: Database, query: str, parameters: Sequence[object], names: list[str], file: str, form: Form
) -> Cells:
    path = Path(base.folder, "table.csv")
    base.run(f"COPY ({query}) TO $1 (FORMAT csv, HEADER false)", [str(path), *parameters])
    data = path.read_bytes()
    if not data or (records := find_records(data, ",", base.job)) is None:
        raise InputError(f"{file} has no rows of data.")
    numbers = np.arange(1, len(records.starts), dtype=np.int32)
    return Cells(
        file, form, tuple(names), np.frombuffer(data, np.uint8), ",", len(names), records.starts, numbers
    )
