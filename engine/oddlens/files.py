"""Writing files without losing any."""

from __future__ import annotations

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from oddlens.data.arrays import idx
from oddlens.data.arrays.hdf5 import is_session
from oddlens.errors import InputError

if TYPE_CHECKING:
    from oddlens.data.dataset import Dataset


@contextmanager
def replace_atomically(path: str | Path) -> Iterator[Path]:
    """Yield an empty sibling file with the same suffix, which becomes `path` if the block succeeds."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    temporary = target.parent / f".oddlens-{secrets.token_hex(6)}{target.suffix}"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "read-only")
        temporary.touch(exist_ok=False)
        if target.exists():
            with suppress(OSError):  # Some drives keep no permissions.
                shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {os.strerror(error.errno) if error.errno else error}."
        ) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def refuse_source(path: str | Path, dataset: Dataset) -> None:
    """Raise `InputError` if writing `path` would overwrite what `dataset` was read from."""
    target = Path(path).expanduser()
    for source in filter(None, (dataset.source, dataset.test_source)):
        with suppress(OSError):  # What does not exist cannot be overwritten.
            # A session that is kept in a source folder must be free to be saved again.
            if target.is_file() and _belongs_to(target, source) and not is_session(target):
                raise InputError(f"{path} is part of the data being read. Choose another name or folder.")


def _belongs_to(target: Path, source: Path) -> bool:
    if source.is_dir():
        return any(
            folder.samefile(source) for folder in (*target.absolute().parents, *target.resolve().parents)
        )
    return target.samefile(source) or any(
        target.samefile(file) for file in idx.files_in(source.parent).values()
    )
