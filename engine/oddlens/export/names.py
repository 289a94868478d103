"""Names for exported folders and files that are safe and cannot be confused on any system."""

from __future__ import annotations

import re

from oddlens.data.images.walk import is_clutter
from oddlens.data.labels import class_identity

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f]|^[ .]|[ .]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)", re.IGNORECASE)
_MOST_BYTES = 240
"""File systems allow 255, and a clash adds a number."""


def portable(name: str) -> str:
    """One step of a path: `name` itself wherever Windows, macOS and Linux all allow it."""
    stem, suffix = _split(name)
    while len(f"{stem}{suffix}".encode(errors="replace")) > _MOST_BYTES:
        stem = stem[: min(len(stem) - 1, _MOST_BYTES)]
    name = _FORBIDDEN.sub("_", stem + suffix)
    return f"_{name}" if not name or _DEVICE.match(name) or is_clutter(name) else name


class Paths:
    """Hands out paths that differ in more than letter case."""

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        path, key = wanted, class_identity(wanted)
        while class_identity(path) in self._uses:
            self._uses[key] += 1
            stem, suffix = _split(wanted)
            path = f"{stem} ({self._uses[key]}){suffix}"
        self._uses[class_identity(path)] = 1
        return path

    def is_free(self, path: str) -> bool:
        return class_identity(path) not in self._uses


def _split(name: str) -> tuple[str, str]:
    stem, dot, suffix = name.rpartition(".")
    return (stem, dot + suffix) if stem and suffix.isalpha() and len(suffix) < 6 else (name, "")
