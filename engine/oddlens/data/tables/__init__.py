"""Reading tables. See docs/tables.md."""

from __future__ import annotations

from pathlib import Path

from oddlens.data.options import ReadOptions
from oddlens.data.stored import reading
from oddlens.data.tables.files import read_content
from oddlens.data.tables.names import column_names
from oddlens.jobs import Job


def read_text_columns(data: bytes, name: str, options: ReadOptions | None = None) -> dict[str, list[str]]:
    """The cells of a table file's content as typed, by column name."""
    with reading(Path(name)):
        cells = read_content(data, name, options or ReadOptions(), Job(), []).cells
    columns = zip(*cells.rows(0, len(cells)), strict=True)
    return dict(zip(column_names(cells), map(list, columns), strict=True))
