"""Which arrays of a file are the samples, the labels and the known outliers."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from oddlens.data.options import ChoiceNeeded, ReadOptions
from oddlens.data.parts import PART_WORDS, WHOLE
from oddlens.data.stored import Stored
from oddlens.data.wording import listed
from oddlens.errors import InputError
from oddlens.jobs import Job

_SAMPLE_WORDS = {"x", "data", "images", "image", "imgs", "features", "samples", "inputs"}
_LABEL_WORDS = {"y", "target", "targets", "label", "labels"}
_PART = re.compile(rf"(?:(?<![a-z])|(?<=^[xy]))({'|'.join(PART_WORDS)})(?:(?![a-z])|(?=[xy]$))")

Family = dict[str, Stored]
"""By part, arrays whose names differ only in the part, such as x_train and x_test."""


@dataclass(frozen=True)
class Piece:
    samples: Stored
    labels: Stored | None
    truth: Stored | None


def find_pieces(
    arrays: Sequence[Stored], source: Path, options: ReadOptions, notices: list[str]
) -> dict[str, Piece]:
    """The arrays to read, by part."""
    free: dict[str, Family] = {}
    for array in arrays:
        stem, part = _parse(array.name)
        family = free.setdefault(stem, {})
        if part in family:
            family = free.setdefault(array.name + " ", {})
        family[part] = array

    def take(name: str | None) -> Family:
        if not name:
            return {}
        exact = [stem for stem, family in free.items() if any(a.name == name for a in family.values())]
        if (stem := exact[0] if exact else _parse(name)[0]) not in free:
            names = listed([a.name for family in free.values() for a in family.values()], 20)
            raise InputError(f"{source} has no unused array {name!r}. It has: {names or 'no others'}.")
        return free.pop(stem)

    truth, labels, samples = take(options.truth), take(options.label), take(options.samples)
    ignored = [array for name in options.ignore for array in take(name).values()]
    samples = samples or free.pop(_guess_samples(free, source))
    if "train" in samples:
        samples.pop(WHOLE, None)
    if not labels and options.wants_labels:
        labels = take(_guess_labels(free, _first(samples), source, notices))

    pieces = {}
    for part, array in samples.items():
        array.check()
        partners = (_partner(family, part, array, len(samples) == 1) for family in (labels, truth))
        pieces[part] = Piece(array, *partners)
    used = {a.name for p in pieces.values() for a in (p.samples, p.labels, p.truth, *ignored) if a}
    if unused := [array.name for array in arrays if array.name not in used]:
        notices.append(f"Arrays of {source.name} that are not used: {listed(unused)}.")
    if labels and not any(piece.labels for piece in pieces.values()):
        raise InputError(f"{_first(labels)} does not belong to the same part as {_first(samples)}.")
    return pieces


def if_present(name: str | None, arrays: Sequence[Stored]) -> str | None:
    """The name, or an empty one if no part has such an array."""
    return name and (name if any(_parse(a.name)[0] == _parse(name)[0] for a in arrays) else "")


def part_of(name: str) -> str:
    return _parse(name)[1]


def _parse(name: str) -> tuple[str, str]:
    """Such as ("x", "train") for X_train, trainX or train/x."""
    match = _PART.search(name := name.lower())
    return re.sub(r"[\W_]+", "", _PART.sub("", name, 1)), PART_WORDS[match[1]] if match else WHOLE


def _first(family: Family) -> Stored:
    return family.get("train") or next(iter(family.values()))


def _choices(arrays: Sequence[Stored]) -> dict[str, str]:
    return {array.name: array.description for array in arrays}


def _guess_samples(free: dict[str, Family], source: Path) -> str:
    firsts = {stem: _first(family) for stem, family in free.items() if stem not in _LABEL_WORDS}
    numeric = {stem: array for stem, array in firsts.items() if array.shape and array.dtype.kind in "biuf"}
    known = [stem for stem in firsts if stem in _SAMPLE_WORDS]
    candidates = known or [stem for stem, array in numeric.items() if len(array.shape) > 1] or list(numeric)
    if not candidates:
        for array in firsts.values():
            array.check()
        raise InputError(f"{source} holds no array of numbers that could be the samples.")
    if len(candidates) > 1:
        question = f"Which array of {source.name} holds the samples?"
        raise ChoiceNeeded("samples", question, _choices([firsts[stem] for stem in candidates]))
    return candidates[0]


def _guess_labels(free: dict[str, Family], samples: Stored, source: Path, notices: list[str]) -> str | None:
    firsts = {stem: _first(family) for stem, family in free.items()}
    if (twin := _parse(samples.name)[0].replace("images", "labels")) in firsts:
        return firsts[twin].name
    known = [array for stem, array in firsts.items() if stem in _LABEL_WORDS]
    if len(known) == 1:
        return known[0].name
    candidates = known or [a for a in firsts.values() if a.count == samples.count and 0 < len(a.shape) <= 2]
    if not candidates:
        return None
    only = candidates[0]
    plain = len(candidates) == len(only.shape) == 1 and only.dtype.kind in "iuSU"
    if plain and len(np.unique(only.read(Job()))) <= only.count / 2:
        notices.append(f"The array {only.name!r} was taken as the labels.")
        return only.name
    question = f"Which array of {source.name} holds the labels?"
    raise ChoiceNeeded("label", question, _choices(candidates) | {"": "No labels"})


def _partner(family: Family, part: str, samples: Stored, alone: bool) -> Stored | None:
    array = family.get(part) or (_first(family) if alone and len(family) == 1 else None)
    if array is None:
        return None
    array.check()
    if array.shape == (1, samples.count) and samples.count > 1:
        row = array.rows
        array = replace(array, shape=(samples.count,), rows=lambda: (block[0] for block in row()))
    if array.count != samples.count or (array.count and not math.prod(array.shape)):
        raise InputError(f"{array} has {array.count:,} entries, but {samples} has {samples.count:,} samples.")
    return array
