"""Listing the files of a folder."""

from __future__ import annotations

import math
import os
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from oddlens.jobs import Job

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin", "system volume information"}
_IMAGE_SUFFIXES = {
    *("bmp", "gif", "jfif", "jpeg", "jpg", "pbm", "pgm", "png", "pnm", "ppm", "tif", "tiff", "webp"),
    *("avif", "cr2", "dcm", "dng", "heic", "heif", "jp2", "jxl", "nef", "svg"),
}


@dataclass
class Listing:
    """POSIX paths inside the source."""

    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """Each with its reason."""


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER


def is_named_as_image(name: str) -> bool:
    _, dot, suffix = name.rpartition(".")
    return bool(dot) and suffix.lower() in _IMAGE_SUFFIXES


def walk(root: Path, job: Job, most_folders: float = math.inf) -> Listing:
    """Follows links, but enters no folder twice and none that holds `root`."""
    listing, seen, waiting = Listing(), set(root.resolve().parents), deque([""])
    links: deque[str] = deque()
    while (waiting or links) and len(listing.folders) < most_folders:
        job.check()
        # Links wait until last, so that a folder goes by its own name.
        folder = (waiting or links).popleft()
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
                (links if entry.is_symlink() else waiting).append(name + "/")
            elif entry.is_file():
                listing.files.append(name)
    return listing
