"""Reading data sets. See docs/inputs.md."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

from oddlens.arrays import Array
from oddlens.data.dataset import UNLABELLED, Dataset
from oddlens.data.formats import read
from oddlens.data.options import ChoiceNeeded, ReadOptions
from oddlens.data.table import Role
from oddlens.jobs import Job

__all__ = [
    "UNLABELLED",
    "ChoiceNeeded",
    "Dataset",
    "ReadOptions",
    "Role",
    "load",
    "open_original",
    "original_picture",
    "with_roles",
]


def load(
    path: str | Path,
    *,
    test: str | Path | None = None,
    label: str | None = None,
    no_label: bool = False,
    truth: str | None = None,
    ignore: Iterable[str] = (),
    samples: str | None = None,
    sheet: str | None = None,
    roles: Mapping[str, Role] | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    job: Job | None = None,
) -> Dataset:
    """Read a file or a folder. The options are those of `ReadOptions`."""
    ignored = (ignore,) if isinstance(ignore, str) else tuple(ignore)
    test = _absolute(test) if test else None
    options = ReadOptions(
        test, label, no_label, truth, ignored, samples, sheet, roles or {}, decimal, dates, encoding
    )
    return read(_absolute(path), options, job or Job())


def with_roles(dataset: Dataset, roles: Mapping[str, Role], job: Job | None = None) -> Dataset:
    """A table with other roles for the named columns. The source is not needed."""
    from oddlens.data.tables.reader import change_roles

    with (job or Job()).part(1.0, "Reading") as step:
        return change_roles(dataset, roles, step)


def original_picture(dataset: Dataset, sample: int, longest_side: int) -> Array | None:
    """A sample's image file as uint8 pixels within `longest_side`, or None if there is none any more."""
    from oddlens.data.images.originals import read_original

    return read_original(dataset, sample, longest_side)


def open_original(dataset: Dataset, sample: int) -> IO[bytes]:
    """A sample's image file, from its folder or zip, for the caller to close. `InputError` if it is gone."""
    from oddlens.data.images import originals

    return originals.open_original(dataset, sample)


def _absolute(path: str | Path) -> Path:
    # Links stay unresolved, so that a linked IDX file keeps its name and its neighbours.
    return Path(os.path.normpath(Path(path).expanduser().absolute()))
