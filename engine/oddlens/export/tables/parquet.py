"""Parquet, filtered from the session's copy of the file so that every column keeps its type."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from oddlens.data.cells import Route
from oddlens.export.tables.part import Part
from oddlens.jobs import Job

if TYPE_CHECKING:
    from oddlens.data.tables.database import Database


def write_parquet(part: Part, path: Path, job: Job, notices: list[str]) -> None:
    from oddlens.data.tables.database import database

    assert part.cells.original is not None
    with database(part.cells.file, job) as base:
        base.connection.read_parquet(base.store("table.parquet", part.cells.original)).create_view("source")
        names = sorted(set(part.new_labels.values()))
        number = {name: at for at, name in enumerate(names, 1)}
        codes = np.where(part.kept, 0, -1)
        codes[list(part.new_labels)] = [number[name] for name in part.new_labels.values()]
        base.connection.register("fates", {"code": codes})
        replaced = ""
        if names:
            base.run("SET VARIABLE names = ?", [names])
            replaced = f"REPLACE ({_relabelled(base, part, names, notices)})"
        written = base.folder / "kept.parquet"
        base.run(
            f"COPY (SELECT source.* {replaced} FROM source POSITIONAL JOIN fates WHERE fates.code >= 0) "
            "TO ? (FORMAT parquet)",
            [str(written)],
        )
        with written.open("rb") as kept, part.create(path) as file:
            shutil.copyfileobj(kept, file)


def _relabelled(base: Database, part: Part, names: list[str], notices: list[str]) -> str:
    """SQL for the column that holds the label, with the new labels in place."""
    from oddlens.data.tables.typed_files import selector

    route = part.cells.routes[part.label_column]
    old = selector(route, "source")
    kind = base.connection.sql(f"SELECT {old} FROM source").types[0]
    [fitted] = base.run(f"SELECT TRY_CAST(unnest(?) AS {kind})::VARCHAR", [names])
    new = "getvariable('names')[fates.code]"
    if all(cast in (name, f"{name}.0") for name, cast in zip(names, fitted.tolist(), strict=True)):
        new = f"{new}::{kind}"
    else:
        old += "::VARCHAR"
        notices.append(f"{part.cells.header[part.label_column]!r} became a column of text, for a new label.")

    def holder(route: Route, value: str) -> str:
        *outer, step = route
        around = selector(tuple(outer), "source")
        if isinstance(step, int):
            return holder(tuple(outer), f"{around}[:{step}] || [{value}] || {around}[{step + 2}:]")
        name = selector((step,), "").removeprefix(".")
        return (
            holder(tuple(outer), f"struct_update({around}, {name} := {value})")
            if outer
            else f"{value} AS {name}"
        )

    return holder(route, f"CASE WHEN fates.code > 0 THEN {new} ELSE {old} END")
