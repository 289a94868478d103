"""What the paths of images say about their part and their class."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from oddlens.data.parts import PART_WORDS, WHOLE
from oddlens.data.wording import listed


def arrange(files: Sequence[str], folders: Sequence[str], notices: list[str]) -> dict[str, dict[str, str]]:
    """By part, each file's class, which is blank outside class folders. Names in `folders` end in "/"."""
    filled = {file[: file.rfind("/") + 1] for file in files}
    top = _unwrapped(filled)
    below = {folder[len(top) :].partition("/")[0] for folder in filled} - {""}
    named = {name: PART_WORDS[name.lower()] for name in below if name.lower() in PART_WORDS}
    # "train" and "valid" are also names of classes, so one of them among other folders is no split.
    split = len(named) == len(below) > 0 or ("train" in named.values() and len(named) > 1)
    part_of = {f"{top}{name}/": part for name, part in named.items()} if split else {top: WHOLE}
    roots = {
        _unwrapped({f for f in filled if f.startswith(root)}, root): part for root, part in part_of.items()
    }

    def place(folder: str) -> tuple[str, str] | None:
        root = next((root for root in roots if folder.startswith(root)), None)
        return None if root is None else (root, folder[len(root) :].partition("/")[0])

    places = {folder: place(folder) for folder in filled}
    parts: dict[str, dict[str, str]] = defaultdict(dict)
    outside = []
    for file in files:
        if found := places[file[: file.rfind("/") + 1]]:
            parts[roots[found[0]]][file] = found[1]
        else:
            outside.append(file)
    if outside:
        notices.append(f"Left out, as they lie outside the training and test folders: {listed(outside)}.")
    used = set(places.values())
    if empty := sorted(
        {"".join(at) for folder in folders if (at := place(folder)) and at[1] and at not in used}
    ):
        notices.append(f"Folders without images, which are not classes: {listed(empty)}.")
    return dict(parts)


def _unwrapped(filled: set[str], top: str = "") -> str:
    """Descend through folders that only wrap several others, as an unpacked archive does."""
    if len(filled) < 2:
        return top
    while (
        top not in filled and len(names := {folder[len(top) :].partition("/")[0] for folder in filled}) == 1
    ):
        name = names.pop()
        if f"{top}{name}/" in filled:
            break
        top += name + "/"
    return top
