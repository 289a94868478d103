"""One file of a table, with what becomes of its rows."""

from __future__ import annotations

import gzip
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

from oddlens.arrays import Array, spans
from oddlens.data.cells import Cells
from oddlens.jobs import Job

_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True, eq=False)
class Part:
    cells: Cells
    kept: Array
    label_column: int
    new_labels: Mapping[int, str]
    """By row."""

    def blocks(self, job: Job) -> Iterator[slice]:
        count = len(self.cells)
        for span in spans(count, _BLOCK_BYTES * count // len(self.cells.text)):
            yield span
            job.advance_to(span.stop / count)

    def rows(self, job: Job) -> Iterator[tuple[int, list[str]]]:
        """The kept rows with their positions, and their new labels in place."""
        for span in self.blocks(job):
            for at, row in enumerate(self.cells.rows(span.start, span.stop), span.start):
                if at in self.new_labels:
                    row[self.label_column] = self.new_labels[at]
                if self.kept[at]:
                    yield at, row

    def spread(self, row: list[str]) -> list[str]:
        """`row` with the file's empty columns put back."""
        if not (places := self.cells.places):
            return row
        wide = [""] * (places[-1] + 1)
        for place, cell in zip(places, row, strict=True):
            wide[place] = cell
        return wide

    def top(self) -> list[list[str]]:
        """Titles, header and units."""
        rows = list(map(list, self.cells.above))
        if self.cells.header:
            rows.insert(self.cells.header_at, self.spread(list(self.cells.header)))
        return rows

    def create(self, path: Path) -> BufferedIOBase:
        return gzip.open(path, "xb", compresslevel=1) if self.cells.form.gzipped else path.open("xb")
