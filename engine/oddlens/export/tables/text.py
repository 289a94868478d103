"""Delimited text. Rows that need no change are copied as they are."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from oddlens.arrays import Array
from oddlens.data.wording import counted
from oddlens.errors import InputError
from oddlens.export.tables.part import Part
from oddlens.jobs import Job
from oddlens.sheet import quoted_cell, spreadsheet_text


def write_text(part: Part, path: Path, job: Job, notices: list[str]) -> None:
    form, lines = part.cells.form, _Lines(part)
    encoder = codecs.getincrementalencoder(form.encoding)()
    with part.create(path) as file:
        # Some encoders begin with a mark of their own.
        file.write(encoder.encode("") or encoder.encode("\ufeff" * form.byte_order_mark))
        try:
            for text in lines.blocks(job):
                file.write(encoder.encode(text))
        except UnicodeEncodeError as error:
            letters = error.object[error.start : error.end]
            raise InputError(
                f"A new label holds {letters!r}, which {part.cells.file} cannot: it is in {form.encoding}. "
                "Name the class without it."
            ) from None
    if lines.guarded:
        notices.append(
            f"So that no spreadsheet takes them for formulas, an apostrophe was put before "
            f"{counted(lines.guarded, 'cell')} of {part.cells.file}."
        )


class _Lines:
    def __init__(self, part: Part) -> None:
        self._part, self._form, self.guarded = part, part.cells.form, 0
        mark = re.escape(part.cells.delimiter)
        digits = re.escape("0123456789.,".replace(part.cells.delimiter, ""))
        # Finds more than it must, but passes over plain negative numbers, which are many.
        self._suspect = re.compile(
            rf"[-+=@](?<![!#-+\--:<-{{}}~].)(?:(?<=[=@])|(?![{digits}]+(?:[eE][-+]?\d+)?[{mark}\r\n]))".encode()
        )

    def blocks(self, job: Job) -> Iterator[str]:
        part, cells = self._part, self._part.cells
        yield "".join(map(self._line, part.top()))
        relabelled = np.zeros(len(cells), bool)
        relabelled[list(part.new_labels)] = True
        for span in part.blocks(job):
            if cells.delimiter == self._form.delimiter and not cells.places:
                yield self._copied(span, relabelled[span])
            else:
                rows = enumerate(cells.rows(span.start, span.stop), span.start)
                yield "".join(self._row(at, row) for at, row in rows if part.kept[at])
        yield "".join(self._line(list(row)) for row in cells.below)

    def _copied(self, span: slice, relabelled: Array) -> str:
        part, cells = self._part, self._part.cells
        starts = cells.starts[span.start : span.stop + 1] - cells.starts[span.start]
        text = cells.text[cells.starts[span.start] : cells.starts[span.stop]].tobytes()
        special = relabelled | ~part.kept[span]
        suspects = [match.start() for match in self._suspect.finditer(text)]
        special[np.searchsorted(starts, suspects, "right") - 1] = True
        # Rows that the reader tidied end in CRLF, whatever the file's did. A cell may hold a line break too.
        ending = b"\r\n" if text.endswith(b"\r\n") else b"\n"
        newline = self._form.newline.encode()
        if ending != newline:
            returns = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\r"))
            special |= np.diff(np.searchsorted(returns, starts)) != 1
        pieces, done = [], 0
        for at in np.flatnonzero(special).tolist():
            pieces.append(text[done : starts[at]].replace(ending, newline))
            if part.kept[row := span.start + at]:
                pieces.append(self._row(row, cells.row(row)).encode())
            done = starts[at + 1]
        return b"".join([*pieces, text[done:].replace(ending, newline)]).decode()

    def _row(self, at: int, row: list[str]) -> str:
        if at in self._part.new_labels:
            row[self._part.label_column] = self._part.new_labels[at]
        return self._line(self._part.spread(row))

    def _line(self, row: list[str]) -> str:
        delimiter = self._form.delimiter
        line = delimiter.join(row)
        if "=" in line or "-" in line or "+" in line or "@" in line:
            typed, row = row, list(map(spreadsheet_text, row))
            self.guarded += sum(map(str.__ne__, typed, row))
            line = delimiter.join(row)
        if (
            line.count(delimiter) >= len(row)
            or '"' in line
            or "\n" in line
            or "\r" in line
            or delimiter == " "
        ):
            line = delimiter.join(quoted_cell(cell, delimiter) for cell in row)
        return line + self._form.newline
