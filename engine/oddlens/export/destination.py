"""A folder that appears whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oddlens.data.dataset import Dataset
from oddlens.data.exported import DATA
from oddlens.data.images.sources import Folder, source_at
from oddlens.errors import InputError
from oddlens.files import hidden_sibling


def check_destination(folder: str | Path, dataset: Dataset) -> Path:
    """The real path of `folder`, or `InputError` if an export cannot go there."""
    target = Path(os.path.realpath(Path(folder).expanduser()))
    with _writing(folder):
        for source in _source_folders(dataset):
            if any(place.exists() and place.samefile(source) for place in (target, *target.parents)):
                raise InputError(f"{folder} lies inside the source, {source}. Choose a folder elsewhere.")
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            what = "a folder that is not empty" if target.is_dir() else "a file"
            raise InputError(f"{folder} exists, and is {what}. Choose a new folder.")
    return target


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a hidden sibling with an empty data folder, which becomes `target` if the block succeeds."""
    stage = hidden_sibling(target)
    try:
        with _writing(target):
            (stage / DATA).mkdir(parents=True)
            yield stage
            if target.exists():
                target.rmdir()  # Fails if anything was put there meanwhile.
            stage.rename(target)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def _writing(folder: str | Path) -> Iterator[None]:
    try:
        yield
    except (OSError, InputError) as error:
        # A failed write of one file names the hidden folder, which means nothing to the user.
        cause = error if isinstance(error, OSError) else error.__cause__
        if not isinstance(cause, OSError) or not (cause is error or str(error).startswith("Cannot write")):
            raise
        raise InputError(
            f"Cannot write {folder}: {os.strerror(cause.errno) if cause.errno else cause}."
        ) from error


def _source_folders(dataset: Dataset) -> Iterator[Path]:
    for path in filter(None, (dataset.source, dataset.test_source)):
        if path.is_dir():
            yield path
        elif path.exists() and dataset.checksums is not None and isinstance(source_at(path), Folder):
            yield path.parent  # Copies of the images there would confuse the table of labels.
