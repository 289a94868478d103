"""Listing the files of a folder."""

from __future__ import annotations

import os
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from oddlens.jobs import Job

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin", "system volume information"}


@dataclass
class Listing:
    """POSIX paths inside the source."""

    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Each with its reason."""


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER


def walk(root: Path, job: Job) -> Listing:
    """Follows links, but enters no folder twice and none that holds `root`."""
    listing, seen, waiting = Listing(), set(root.resolve().parents), deque([""])
    while waiting:
        job.check()
        folder = waiting.popleft()
        try:
            if (real := Path(os.path.realpath(root / folder))) in seen:
                listing.skipped.append(f"{folder} (a link that loops or repeats a folder)")
                continue
            seen.add(real)
            with os.scandir(real) as found:
                entries = sorted(
                    (entry for entry in found if not is_clutter(entry.name)), key=lambda e: e.name
                )
        except OSError as error:
            if not folder:
                raise
            listing.skipped.append(f"{folder} ({error.strerror})")
            continue
        listing.folders.append(folder)
        for entry in entries:
            name = folder + entry.name
            if entry.is_symlink() and not Path(entry).exists():
                listing.skipped.append(f"{name} (a broken link)")
            elif entry.is_dir():
                # Links wait until last, so that a folder goes by its own name.
                (waiting.append if entry.is_symlink() else waiting.appendleft)(name + "/")
            elif entry.is_file():
                listing.files.append(name)
    return listing
