"""Writing files without losing any."""

from __future__ import annotations

import errno
import os
import re
import secrets
import shutil
import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from oddlens.data.arrays import idx
from oddlens.data.arrays.hdf5 import is_session
from oddlens.errors import InputError

if TYPE_CHECKING:
    from oddlens.data.dataset import Dataset
    from oddlens.settings import Settings


def hidden_sibling(target: Path) -> Path:
    """A new name beside `target` for work in progress. What dead processes left there is deleted."""
    import psutil

    # On a shared drive, a process number means nothing without its computer.
    prefix = f".oddlens-{zlib.crc32(os.fsencode(socket.gethostname())):08x}-"
    with suppress(OSError):
        for left in list(target.parent.glob(f"{prefix}*")):
            owner = re.fullmatch(r"(\d{1,9})-[0-9a-f]{8}(\.[^.]*)?", left.name.removeprefix(prefix))
            if owner and not psutil.pid_exists(int(owner[1])):
                shutil.rmtree(left, ignore_errors=True) if left.is_dir() else left.unlink()
    return target.parent / f"{prefix}{os.getpid()}-{secrets.token_hex(4)}{target.suffix}"


@contextmanager
def replace_atomically(path: str | Path) -> Iterator[Path]:
    """Yield an empty sibling file with the same suffix, which becomes `path` if the block succeeds."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    temporary = hidden_sibling(target)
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


def refuse_source(path: str | Path, dataset: Dataset, *settings: Settings) -> None:
    """Raise `InputError` if writing `path` would overwrite what `dataset` or `settings` read."""
    target = Path(path).expanduser()
    attached = [Path(file) for each in settings for file in (each.embeddings, each.model) if file]
    for source in filter(None, (dataset.source, dataset.test_source, *attached)):
        with suppress(OSError):  # What does not exist cannot be overwritten.
            # A session that is kept in a source folder must be free to be saved again.
            is_read = target.is_file() and (
                _belongs_to(target, source) or _is_listed(target, source, dataset)
            )
            if is_read and not is_session(target):
                raise InputError(f"{path} is part of the data being read. Choose another name or folder.")


def _is_listed(target: Path, table: Path, dataset: Dataset) -> bool:
    """Whether `target` is one of the images that a table of labels names."""
    if dataset.checksums is None or dataset.ids is None or not table.is_file():
        return False
    image, folder = target.resolve(), table.parent.resolve()
    return image.is_relative_to(folder) and image.relative_to(folder).as_posix() in list(dataset.ids[:])


def _belongs_to(target: Path, source: Path) -> bool:
    if source.is_dir():
        return any(
            folder.samefile(source) for folder in (*target.absolute().parents, *target.resolve().parents)
        )
    return target.samefile(source) or any(
        target.samefile(file) for file in idx.files_in(source.parent).values()
    )
