"""From labels as people save them to class numbers."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import UNLABELLED
from oddlens.data.limits import MOST_CLASSES
from oddlens.data.wording import counted, dimensions, listed
from oddlens.errors import InputError

_FULL_STOP = re.compile(r"(?<=[^\W\d])\.$")
_NOT_CLASSES = "Choose other labels with --label, or none with --no-label."


@dataclass(frozen=True, eq=False)
class Spelt:
    """Sample i is labelled `names[codes[i]]`. A blank name is no label."""

    names: Sequence[str]
    codes: Array

    @classmethod
    def blank(cls, count: int) -> Spelt:
        return cls([""], np.zeros(count, np.int32))

    @classmethod
    def of(cls, values: Array, what: str) -> Spelt:
        """Read numbers, text or one-hot rows. `what` names them in errors."""
        if values.dtype.kind not in "biufOSU":
            raise InputError(f"{what} cannot be labels: they are neither numbers nor text. {_NOT_CLASSES}")
        if values.size != len(values):
            return cls._of_one_hot(values, what)
        values = values.ravel()
        codes: Array
        if values.dtype.kind in "OSU":
            items = values.tolist()
            if values.dtype.kind == "O" and not set(map(type, items)) <= {str, bytes}:
                raise InputError(f"{what} cannot be labels: it has several values per sample. {_NOT_CLASSES}")
            code_of = {item: code for code, item in enumerate(dict.fromkeys(items))}
            distinct, codes = (
                list(code_of),
                np.fromiter(map(code_of.__getitem__, items), np.int32, len(items)),
            )
        else:
            found = np.unique(values)
            if (
                values.dtype.kind == "f"
                and len(found) > max(20, len(values) / 2)
                and (found != found.round()).any()
            ):
                raise InputError(f"{what} holds measurements, not classes. {_NOT_CLASSES}")
            distinct, codes = list(found), np.searchsorted(found, values)
        if len(distinct) > MOST_CLASSES:
            raise InputError(f"{what} has more than {MOST_CLASSES:,} classes. {_NOT_CLASSES}")
        return cls([_spelling(value) for value in distinct], codes)

    @classmethod
    def _of_one_hot(cls, values: Array, what: str) -> Spelt:
        if values.ndim == 2 and values.dtype.kind in "biuf":
            ones = values == 1
            per_row = ones.sum(axis=1)
            if per_row.max() <= 1 and (ones | (values == 0) | np.isnan(values)).all():
                names = [*map(str, range(values.shape[1])), ""]
                return cls(names, np.where(per_row, ones.argmax(axis=1), values.shape[1]))
        raise InputError(
            f"{what} is {dimensions(values.shape)}: neither one label per sample nor one-hot. {_NOT_CLASSES}"
        )


def natural_key(name: str) -> tuple[float, list[str | int], str]:
    """Numbers by value, then text with its digits by value: -1, 2, 10, a2, a10."""
    number = float(name) if re.fullmatch(r"[-+]?\d+(\.\d+)?", name) else np.inf
    pieces = re.split(r"(\d{1,30})", name.casefold())
    return number, [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)], name


def number_classes(parts: Sequence[Spelt], train_count: int) -> tuple[Array, tuple[str, ...], list[str]]:
    """The labels, classes and notices of a data set whose samples are those of `parts`, in order."""
    spellings: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for part in parts:
        for name, uses in zip(part.names, np.bincount(part.codes).tolist(), strict=False):
            if uses and (key := class_identity(name)):
                spellings[key][name] += uses
    shown = {key: max(sorted(uses), key=uses.__getitem__).strip() for key, uses in spellings.items()}
    keys = sorted(shown, key=lambda key: natural_key(shown[key]))
    number_of = {key: number for number, key in enumerate(keys)}
    tables = [
        np.array([number_of.get(class_identity(name), UNLABELLED) for name in p.names], np.int32)
        for p in parts
    ]
    labels = np.concatenate([table[part.codes] for table, part in zip(tables, parts, strict=True)])
    classes = tuple(shown[key] for key in keys)

    notices = []
    if merged := [" = ".join(map(repr, sorted(uses))) for uses in spellings.values() if len(uses) > 1]:
        notices.append(f"Labels that are typed almost alike are one class: {listed(merged)}.")
    if classes and (blank := int((labels == UNLABELLED).sum())):
        notices.append(f"Without a class, and so unlabelled: {counted(blank, 'sample')}.")
    trained = np.bincount(labels[:train_count] + 1, minlength=len(classes) + 1)[1:]
    if untrained := [repr(classes[label]) for label in np.flatnonzero(trained == 0)]:
        notices.append(f"Classes that only the test set has: {listed(untrained)}.")
    return labels, classes, notices


def class_identity(name: str) -> str:
    """The same for "Cat", " cat", "cat." and its full-width form."""
    return _FULL_STOP.sub("", unicodedata.normalize("NFKC", name).strip().casefold())


def _spelling(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, np.floating):
        return "" if np.isnan(value) else np.format_float_positional(value + 0, trim="-")
    return str(value)
