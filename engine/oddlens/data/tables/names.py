"""Column names: made unique, found as the user types them, and matched with a test set's."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

from oddlens.data.cells import Cells
from oddlens.data.wording import listed
from oddlens.errors import InputError


def column_names(cells: Cells) -> list[str]:
    names: dict[str, None] = {}
    copies: dict[str, int] = {}
    for at, typed in enumerate(cells.header or [""] * cells.width):
        name = stem = " ".join(typed.split()) or f"column {at + 1}"
        while name in names:
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem} ({copies[stem]})"
        names[name] = None
    return list(names)


def find_columns(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    """The position of each wanted name, or -1. Case and spacing count only where they must."""
    exact = {name: at for at, name in enumerate(names)}
    taken = set(wanted)
    loose = {_loosely(name): at for name, at in reversed(exact.items()) if name not in taken}
    return [exact.get(name, loose.get(_loosely(name), -1)) for name in wanted]


def require_columns(wanted: Sequence[str], names: Sequence[str], file: str) -> list[int]:
    positions = find_columns(wanted, names)
    if missing := [repr(name) for name, at in zip(wanted, positions, strict=True) if at < 0]:
        raise InputError(
            f"{file} has no column {listed(missing)}. It has: {listed([*map(repr, names)], 20)}."
        )
    return positions


def _loosely(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())
