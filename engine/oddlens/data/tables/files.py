"""From a table file of any format to its cells."""

from __future__ import annotations

import codecs
import gzip
import io
import re
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import ZipFile

from oddlens.data.arrays.idx import GZIP_SIGNATURE
from oddlens.data.cells import Cells
from oddlens.data.limits import require_memory
from oddlens.data.options import NoSuchSheet, ReadOptions
from oddlens.data.stored import reading
from oddlens.data.tables.grid import report_margins
from oddlens.data.tables.text import read_text
from oddlens.jobs import Job

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"')
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x19]|^[\x80\x89]|^\x93NUMPY|^%PDF")
_BLOCK_BYTES = 1 << 24
_COPIES = 4
"""The text, its scratch copy, the parsed columns and the values."""


@dataclass(frozen=True)
class TableFile:
    cells: Cells
    sheet: str | None = None
    sheets: tuple[str, ...] = ()


def is_table(path: Path) -> bool:
    with reading(path):
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(512)
        if head.startswith(b"PK\x03\x04"):
            with ZipFile(path) as archive:
                return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())
        if head.startswith(GZIP_SIGNATURE):
            with gzip.open(path) as stream:
                head = stream.read(512)
    if head.startswith((b"PAR1", _OLD_EXCEL, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return True
    if not head.startswith(b"\0\0") and head.count(0) > len(head) / 4:
        head = head.replace(b"\0", b"")  # UTF-16 without a mark.
    return bool(head) and not _NOT_TEXT.search(head)


def read_file(path: Path, options: ReadOptions, job: Job, notices: list[str]) -> TableFile:
    with reading(path):
        require_memory(path.stat().st_size * _COPIES, str(path))
        return read_content(job.call(path.read_bytes), path.name, options, job, notices)


def read_content(data: bytes, file: str, options: ReadOptions, job: Job, notices: list[str]) -> TableFile:
    if data.startswith((b"PK\x03\x04", _OLD_EXCEL)):
        from oddlens.data.tables.workbook import read_workbook

        found = TableFile(*read_workbook(data, file, options.sheet, job, notices))
    elif options.sheet is not None:
        raise NoSuchSheet(f"{file} is not a workbook, so it has no sheet {options.sheet!r}.")
    elif data.startswith(GZIP_SIGNATURE):
        found = read_content(_unpacked(data, file, job), file, options, job, notices)
        return replace(found, cells=replace(found.cells, form=replace(found.cells.form, gzipped=True)))
    elif data.startswith(b"PAR1") and _NOT_TEXT.search(data[:512]):
        from oddlens.data.tables.typed_files import read_parquet

        found = TableFile(read_parquet(data, file, job))
    elif _JSON.match(data):
        from oddlens.data.tables.typed_files import read_json_lines

        found = TableFile(read_json_lines(data.removeprefix(codecs.BOM_UTF8), file, job))
    else:
        found = TableFile(read_text(data, file, options.encoding, job, notices))
    report_margins(found.cells, notices)
    return found


def _unpacked(data: bytes, file: str, job: Job) -> bytes:
    blocks: list[bytes] = []
    with gzip.open(io.BytesIO(data)) as stream:
        while block := stream.read(_BLOCK_BYTES):
            blocks.append(block)
            require_memory(len(blocks) * _BLOCK_BYTES * _COPIES, f"{file}, once unpacked,")
            job.check()
    return b"".join(blocks)
