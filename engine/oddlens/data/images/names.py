"""Finding the image that a table's cell names."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from oddlens.data.images.walk import is_named_as_image


class Finder:
    def __init__(self, files: Collection[str]) -> None:
        self.count, self._files = len(files), files
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for file in files:
            self._by_stem[_stem(_steps(file)[-1])].append(file)

    @cached_property
    def _by_path(self) -> dict[str, list[str]]:
        """Only needed where images share a name."""
        found = defaultdict(list)
        for file in self._files:
            *folders, name = _steps(file)
            for start in range(len(folders)):
                found["/".join([*folders[start:], _stem(name)])].append(file)
        return found

    def find(self, cell: str, homes: Sequence[str] = ()) -> list[str]:
        """The files that fit best. `homes` are the folders to try first, each ending in "/"."""
        *folders, name = _steps(cell)
        stem = _stem(name)
        if not (found := self._by_stem.get(stem, [])):
            return found
        if len(found) > 1:
            paths = ["/".join([*folders[start:], stem]) for start in range(len(folders))]
            whole = "/".join([*folders, stem])
            paths = [*(_folded(home) + whole for home in homes if home), *paths]
            found = next((self._by_path[path] for path in paths if path in self._by_path), found)
        if len(found) > 1:
            typed = cell.strip().replace("\\", "/").removeprefix("./")
            # Exact spelling settles what is left: a.jpg and a.png, or a.jpg and A.jpg.
            found = [file for file in found if _folded(file).endswith(name)] or found
            found = [file for file in found if f"/{file}".endswith(f"/{typed}")] or found
            found = [file for file in found if file == typed] or found
        return found


def _steps(path: str) -> list[str]:
    return _folded(path.strip().replace("\\", "/")).split("/")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())


def _stem(name: str) -> str:
    stem = name.rpartition(".")[0] if is_named_as_image(name) else name
    # Spreadsheets drop the zeros of 00017.
    return stem.lstrip("0") or "0" if stem.isdecimal() else stem
