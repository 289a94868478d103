"""CSV, TSV and other delimited text."""

from __future__ import annotations

import codecs
import csv
import io
import locale
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from oddlens.data.cells import Cells, Form
from oddlens.data.limits import require_memory
from oddlens.data.tables import numbers
from oddlens.data.tables.grid import END_ROWS, cells_of_rows
from oddlens.data.tables.large_text import regular_cells
from oddlens.data.wording import counted
from oddlens.errors import InputError
from oddlens.jobs import Job

LARGE_BYTES = 1 << 19
"""From here on, a regular file is not split into Python strings."""
_DELIMITERS = "\t;|,"
"""The rarer in ordinary cells, the earlier."""
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
"""Code page 1250 is too like 1252 to be told from it, so it counts only where it is the system's own."""
_DECLARED = re.compile(rb'"?sep=([ -~\t])"?[,;\t]*\r?(?:\n|(?<=\r))', re.IGNORECASE)
_REMARK = re.compile(r"^ *#.*", re.MULTILINE)
_BYTES_PER_SPLIT_BYTE = 20


def read_text(data: bytes, file: str, encoding: str | None, job: Job, notices: list[str]) -> Cells:
    data, encoding, marked = _as_utf8(data, file, encoding, notices)
    head = data[: max(1 << 16, 12 * data.find(b"\n"))]
    newline = re.search(rb"\r\n|\r|\n", head)
    if declared := _DECLARED.match(data):
        # An empty line in its place keeps the rows' numbers.
        delimiter, data = declared[1].decode(), b"\n" + data[declared.end() :]
    else:
        delimiter = _delimiter(head.decode(errors="ignore"))
    form = Form("text", delimiter, encoding, marked, newline[0].decode() if newline else "\n")
    if (
        len(data) >= LARGE_BYTES
        and delimiter != " "
        and (cells := regular_cells(data, file, form, job, notices))
    ):
        return cells
    require_memory(len(data) * _BYTES_PER_SPLIT_BYTE, file)
    text = data.decode()
    if delimiter == " " and (remarks := len(_REMARK.findall(text))):
        text = _REMARK.sub("", text)
        notices.append(f"Skipped in {file}: {counted(remarks, 'comment line')}.")
    return cells_of_rows(_all_rows(text, delimiter, file, job), file, form, job, notices)


def _as_utf8(data: bytes, file: str, encoding: str | None, notices: list[str]) -> tuple[bytes, str, bool]:
    """The text, the encoding that it had, and whether it had a byte order mark."""
    if encoding is None:
        from charset_normalizer import from_bytes

        telling, likely = data[:4096] if data.isascii() else data, [*_ENCODINGS, locale.getencoding()]
        match = from_bytes(telling, cp_isolation=likely, threshold=1, preemptive_behaviour=False).best()
        encoding = "utf_8" if match is None or match.encoding == "ascii" else match.encoding
        if not encoding.startswith("utf"):
            notices.append(f"{file} was read as {encoding}. If letters look wrong, pass --encoding.")
    marked = data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        data = data if encoding == "utf_8" and data.isascii() else data.decode(encoding).encode()
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{file} is not text in {encoding} ({error}). Name its --encoding.") from None
    if b"\0" in data:
        raise InputError(f"{file} is damaged, or not a table: it holds bytes that are not text.")
    return data.removeprefix(codecs.BOM_UTF8), encoding, marked


def _reader(text: str, delimiter: str) -> Iterator[list[str]]:
    if delimiter == " ":
        text = re.sub(r"(?m)^ +", "", text)
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=delimiter == " ")


def _delimiter(head: str) -> str:
    """The one that gives the most rows the same number of cells."""

    def split(delimiter: str) -> list[list[str]]:
        rows = [row for row in islice(_reader(head, delimiter), END_ROWS) if any(row)]
        return [row for row in rows if not row[0].startswith("#")] or rows

    def agreement(delimiter: str) -> float:
        rows = split(delimiter)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        strays = sum(any("\t" in cell or ";" in cell for cell in row) for row in rows)
        return (max(widths.values(), default=0) - strays / 2) / max(1, len(rows))

    lines = head.strip().splitlines() or [""]
    alone = all(re.fullmatch(r"-?[\d.]+(,\d+)?|", line) for line in lines[1:-1])
    if alone and len(lines) > 2 and re.fullmatch(r"[^,;\t|]*[^\W\d][^,;\t|]*", lines[0]):
        return ";"  # One named column, perhaps with decimal commas.
    if agreement(best := max(_DELIMITERS, key=agreement)) > 0.25:
        return best
    cells = [cell for row in split(" ")[1:20] for cell in row[:50]]
    spaced = agreement(" ") > 0.5 and 2 * sum(bool(numbers.readings(cell)) for cell in cells) >= len(cells)
    return " " if spaced else best if agreement(best) > 0 and best in lines[0] else ","


def _all_rows(text: str, delimiter: str, file: str, job: Job) -> list[list[str]]:
    if f'{delimiter} "' in text and delimiter != " ":
        # People type a space after the delimiter, also before a quote.
        mark = re.escape(delimiter)
        text = re.sub(rf'("[^"]*")|(?<={mark}) +(?=")', lambda match: match[1] or "", text)
    # This last row is swallowed by a quote that is never closed.
    reader = _reader(f"{text}\n\0", delimiter)
    rows: list[list[str]] = []
    try:
        while block := list(islice(reader, 2000)):
            rows += block
            job.check()
    except csv.Error as error:
        raise InputError(f"Row {len(rows) + 1} or a later one of {file} cannot be read: {error}.") from None
    if (last := rows.pop()) != ["\0"]:
        raise InputError(
            f"Row {len(rows) + 1} of {file} opens a quote that is never closed, before {last[-1][:20]!r}. "
            "Close or remove it."
        )
    return rows
