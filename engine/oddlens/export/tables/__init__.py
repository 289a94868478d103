"""A table in the format that it came in, from the session's cells."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from oddlens.data.exported import DATA, Guide
from oddlens.data.table import Role
from oddlens.data.wording import listed
from oddlens.export.changes import Changes, Written
from oddlens.export.names import Paths, portable
from oddlens.export.tables.json_rows import write_json
from oddlens.export.tables.parquet import write_parquet
from oddlens.export.tables.part import Part
from oddlens.export.tables.text import write_text
from oddlens.export.tables.workbook import write_workbook
from oddlens.jobs import Job
from oddlens.sheet import spreadsheet_text


def write_table(changes: Changes, folder: Path, job: Job, notices: list[str]) -> Written:
    table = changes.dataset.table
    assert table is not None
    label = next((at for at, column in enumerate(table.columns) if column.role == Role.label), None)
    paths, files, first = Paths(), [], 0
    for cells, positions in zip(table.parts, table.positions, strict=True):
        samples, first = slice(first, first + len(cells)), first + len(cells)
        if not changes.kept[samples].any():
            notices.append(f"{cells.file} was left out, as all its rows were removed.")
            continue
        column = -1 if label is None else positions[label]
        rows = np.flatnonzero(changes.relabelled[samples]).tolist()
        if column < 0:
            notices += changes.unrecorded(samples, cells.file)
            rows = []
        new_labels = {row: changes.classes[changes.labels[samples.start + row]] for row in rows}
        part = Part(cells, changes.kept[samples], column, new_labels)
        name = portable(cells.file)
        if cells.form.format == "workbook" and not name.lower().endswith(".xlsx"):
            name = f"{Path(name).stem}.xlsx"
            notices.append(f"{cells.file} was written as {name}.")
        files.append(paths.claim(f"{DATA}/{name}"))
        with job.part(len(cells) / len(table), "Writing the table") as step:
            if cells.form.format == "workbook":
                write_workbook(part, folder / files[-1], table.sheet, step)
            else:
                write = {"text": write_text, "parquet": write_parquet}.get(cells.form.format, write_json)
                write(part, folder / files[-1], step, notices)
        if any(map(any, cells.below)) and not part.kept.all():
            notices.append(
                f"The rows below the data of {cells.file} are unchanged, so totals there are out of date."
            )
    if others := [repr(name) for name in table.sheets if name != table.sheet]:
        notices.append(f"Sheets that are not part of the export: {listed(others)}.")

    encodings = {cells.form.encoding for cells in table.parts if cells.form.format == "text"}
    guide = Guide(
        files[0],
        files[1] if files[1:] else None,
        {safe: name for name in changes.classes if encodings and (safe := spreadsheet_text(name)) != name},
        no_label=label is None,
        roles={
            _written_name(c.name, changes): c.role
            for c in table.columns
            if c.role != c.guess or c.role.is_single
        },
        decimal=table.decimal,
        dates=table.dates,
        encoding=encodings.pop() if len(encodings) == 1 and "utf_8" not in encodings else None,
    )
    return Written(guide)


def _written_name(column: str, changes: Changes) -> str:
    table = changes.dataset.table
    return spreadsheet_text(column) if table and table.parts[0].form.format == "text" else column
