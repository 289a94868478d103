"""Telling tables of file names and labels from other files."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from oddlens.data.images.names import Finder
from oddlens.data.images.sources import Folder, Source
from oddlens.data.images.walk import is_named_as_image, walk
from oddlens.data.options import ChoiceNeeded, ReadOptions
from oddlens.data.parts import PART_WORDS
from oddlens.errors import InputError
from oddlens.jobs import Job

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (*_TEXT_SUFFIXES, ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")
_LABEL_WORDS = (
    {"label", "labels"},
    {"class", "classes", "classid", "classname", "category", "target", "y"},
    {"species", "breed", "diagnosis", "dx"},
)
_FILE_WORDS = {"file", "filename", "fname", "path", "filepath", "image", "img", "photo", "picture"}
_LABEL_FILE_WORDS = {*_LABEL_WORDS[0], "annotations", "classes", "truth", "groundtruth"}
_GUESS_FILE_WORDS = {"submission", "prediction", "predictions"}
_MOST_TABLES = 24
_ROWS_TRIED = 2000
_FOLDERS_GLANCED_AT = 50
_FOLDERS_SEARCHED = 3000
_IMAGE_NAME = re.compile(rb"\.(?:jpe?g|png|tif|bmp|webp|gif)", re.IGNORECASE)
_TEXT_BYTES_GLANCED_AT = 1 << 15
_LARGEST_WORKBOOK_GLANCED_AT = 8 << 20


@dataclass(frozen=True)
class LabelTable:
    path: str
    names: list[str]
    """Each row's file name, as typed."""
    files: list[list[str]]
    """The images that fit each row's name."""
    columns: dict[str, list[str]]
    """All but that of the names."""

    @property
    def part(self) -> str | None:
        return _part_in(PurePosixPath(self.path).stem)

    @property
    def is_named_for_labels(self) -> bool:
        return bool(_words(PurePosixPath(self.path).stem) & _LABEL_FILE_WORDS)


def label_columns(names: Iterable[str]) -> list[str]:
    """The columns whose names say most clearly that they hold labels."""
    # A lone y is a label, but beside x it is a position.
    worded = {name: _words(name) for name in names}
    position = {"y"} if any("x" in words for words in worded.values()) else set()
    for known in (words - position for words in _LABEL_WORDS):
        whole = [name for name, words in worded.items() if words and words <= known]
        if found := whole or [name for name, words in worded.items() if words & (known - {"y"})]:
            return found
    return []


def find_tables(
    source: Source,
    others: Sequence[str],
    images: Collection[str],
    options: ReadOptions,
    job: Job,
    notices: list[str],
) -> list[LabelTable]:
    """Those of the files `others` that name `images`."""
    paths = [path for path in others if path.lower().endswith(_TABLE_SUFFIXES)]
    if not paths:
        return []
    finder, tables = Finder(images), []
    # A text file named after an image is that image's caption or boxes.
    paths = [p for p in paths if not _words(p) & _GUESS_FILE_WORDS and not finder.find(p.rpartition(".")[0])]
    paths.sort(key=lambda path: (not _words(path) & _LABEL_FILE_WORDS, path.count("/")))
    for path in paths[:_MOST_TABLES]:
        job.check()
        try:
            if table := _read_if_labels(source, path, finder, options):
                tables.append(table)
            elif _words(PurePosixPath(path).stem) & _LABEL_WORDS[0]:
                notices.append(f"{path} is not used for labels: none of its columns names the images.")
        except (InputError, OSError) as error:
            if _words(PurePosixPath(path).stem) & {*_LABEL_FILE_WORDS, *PART_WORDS}:
                if isinstance(error, ChoiceNeeded):
                    raise
                notices.append(f"{path} could not be read as a table of labels: {error}")
    return tables


def read_table(source: Source, path: str, finder: Finder, options: ReadOptions) -> LabelTable | None:
    with source.open(path) as file:
        return _match(file.read(), path, finder, options, whole=True)


def labels_images_beside_it(path: Path, options: ReadOptions, job: Job) -> bool:
    """Every table that is opened is asked this, so it takes only a glance at the table and its folder."""
    if not path.name.lower().endswith(_TABLE_SUFFIXES) or not path.is_file():
        return False
    with suppress(InputError, OSError):
        content, whole = _start_of(Folder(path.parent), path.name)
        folders = _FOLDERS_SEARCHED if _IMAGE_NAME.search(content) else _FOLDERS_GLANCED_AT
        if images := list(filter(is_named_as_image, walk(path.parent, job, folders).files)):
            table = _match(content, path.name, Finder(images), options, whole)
            # A table of measurements is data in its own right, even if it names each row's image.
            return table is not None and sum(map(_is_measurement, table.columns.values())) < 3
    return False


def _read_if_labels(source: Source, path: str, finder: Finder, options: ReadOptions) -> LabelTable | None:
    if not _words(path) & _LABEL_FILE_WORDS:
        content, whole = _start_of(source, path)
        if (table := _match(content, path, finder, options, whole)) is None or whole:
            return table
    return read_table(source, path, finder, options)


def _start_of(source: Source, path: str) -> tuple[bytes, bool]:
    """The first lines of a text file, or all of a modest workbook; and whether that is all."""
    text = path.lower().endswith(_TEXT_SUFFIXES)
    most = _TEXT_BYTES_GLANCED_AT if text else _LARGEST_WORKBOOK_GLANCED_AT
    if len(content := source.head(path, most)) < most:
        return content, True
    if not text:
        raise InputError(f'it is over {most >> 20} MB. Put "labels" in its name, and open its folder.')
    # In little-endian UTF-16, a line ends one byte later.
    return content[: content.rfind(b"\n") + 1 + content.startswith(b"\xff\xfe")], False


def _match(content: bytes, path: str, finder: Finder, options: ReadOptions, whole: bool) -> LabelTable | None:
    from oddlens.data.tables import read_text_columns

    columns = read_text_columns(content, path, options)
    folder, _, name = path.rpartition("/")
    part = _part_in(name)
    part_folders = [f"{word}{end}/" for word, p in PART_WORDS.items() if p == part for end in ("", "_images")]
    homes = [f"{folder}/", f"{folder}/images/", *part_folders] if folder else [*part_folders, "images/"]

    def named_images(column: str) -> int:
        cells = columns[column]
        stride = 1 + len(cells) // _ROWS_TRIED
        hits = {cell for cell in cells[::stride] if finder.find(cell, homes)}
        if any(map(is_named_as_image, hits)):
            return 2 * len(hits)
        if 2 * stride * len(hits) < min(len(cells), finder.count) or label_columns([column]):
            return 0
        if _words(column) & _FILE_WORDS or not all(cell.strip().isdecimal() for cell in hits):
            return len(hits)
        # Numbers fit numbered images by chance, so the table must look like labels in other ways too.
        covers = not whole or 2 * stride * len(hits) >= finder.count
        for_labels = _words(name) & _LABEL_FILE_WORDS or (len(columns) == 2 and label_columns(columns))
        return len(hits) if (covers and for_labels) or (part and len(columns) <= 3) else 0

    fits = {column: named_images(column) for column in columns}
    if not any(fits.values()):
        return None
    key = max(fits, key=lambda column: (fits[column], bool(_words(column) & _FILE_WORDS)))
    if is_named_as_image(key) or (finder.find(key) and not _words(key) & _FILE_WORDS):
        # What was taken for a header is the first row.
        columns = {f"column {at}": [first, *cells] for at, (first, cells) in enumerate(columns.items(), 1)}
        key = f"column {list(fits).index(key) + 1}"
    names = columns.pop(key)
    return LabelTable(path, names, [finder.find(cell, homes) for cell in names], columns)


def _is_measurement(cells: Sequence[str]) -> bool:
    return 2 * sum(bool(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell)) for cell in cells[:50]) > len(cells[:50])


def _part_in(name: str) -> str | None:
    parts = {PART_WORDS[word] for word in _words(name) if word in PART_WORDS}
    return parts.pop() if len(parts) == 1 else None


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
