"""Labels in the encoding of the array that they came from."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from oddlens.arrays import Array
from oddlens.data.arrays.origin import ArrayOrigin
from oddlens.export.changes import Changes


class Encoding:
    """A new class that an array of numbers cannot spell gets the next free number."""

    def __init__(self, changes: Changes, origins: list[ArrayOrigin]) -> None:
        self._changes = changes
        numeric = [origin for origin in origins if np.dtype(origin.dtype).kind in "biuf"]
        self._width = max((origin.shape[1] for origin in numeric if _is_one_hot(origin)), default=0)
        kinds: set[str] = {np.dtype(origin.dtype).kind for origin in numeric}
        own = len(changes.dataset.classes)
        self._numbers = [self._number(name, kinds, at < own) for at, name in enumerate(changes.classes)]
        self.real_names: dict[str, str] = {}
        free = max([self._width, *(int(number) + 1 for number in self._numbers if number is not None)])
        for label in np.unique(changes.labels[changes.relabelled]).tolist() if numeric else ():
            if self._numbers[label] is None:
                self._numbers[label], self.real_names[str(free)] = free, changes.classes[label]
                free += 1
        if self.real_names and "b" in kinds and not self._width:
            self.real_names |= {"0": "False", "1": "True"}

    def _number(self, name: str, kinds: set[str], is_own: bool) -> float | None:
        if name in ("False", "True") and "b" in kinds:
            return int(name == "True")
        if is_own and re.fullmatch(r"-?[0-9]+", name):
            return int(name)
        if self._width:
            return int(name) if re.fullmatch("0|[1-9][0-9]{0,5}", name) and int(name) <= self._width else None
        if re.fullmatch(r"0|-?[1-9][0-9]{0,8}", name) and "b" not in kinds:
            return int(name)
        return float(name) if "f" in kinds and re.fullmatch(r"-?([0-9]+\.[0-9]*[1-9]|inf)", name) else None

    def array(self, origin: ArrayOrigin, stored: Array | None) -> Array:
        """The labels of all samples of `origin`. Of those `stored` in the source, only new ones change."""
        changes, dtype = self._changes, np.dtype(origin.dtype)
        rows = np.flatnonzero(changes.relabelled[origin.samples] | (stored is None))
        labels = changes.labels[origin.samples][rows]
        if _is_one_hot(origin):
            columns = np.array([-1 if n is None else n for n in (*self._numbers, None)], int)
            width = max(origin.shape[1], 1 + columns[changes.labels].max())
            result = np.zeros((origin.shape[0], width), dtype)
            if stored is not None:
                result[:, : stored.shape[1]] = stored
            result[rows] = columns[labels][:, None] == np.arange(width)
            return result
        used, codes = np.unique(labels, return_inverse=True)
        values = self._values(used.tolist(), dtype)
        result = np.empty(origin.shape[0], values.dtype)
        if stored is not None:
            result[:] = stored.ravel()
        result[rows] = values[codes]
        return result.reshape(origin.shape)

    def _values(self, labels: list[int], dtype: np.dtype[Any]) -> Array:
        """In `dtype`, or a wider one if they do not fit."""
        if dtype.kind in "OSU":
            names = [self._changes.classes[label] if label >= 0 else "" for label in labels]
            values = np.array(names if dtype.kind == "U" else [name.encode() for name in names], dtype.kind)
            return values.astype(np.promote_types(dtype, values.dtype))
        numbers = np.array([self._numbers[label] if label >= 0 else np.nan for label in labels])
        if dtype.kind == "f":
            return numbers.astype(dtype)
        fitting = (wide for wide in (dtype, np.int32, np.int64) if (numbers.astype(wide) == numbers).all())
        return numbers.astype(next(fitting, numbers.dtype))


def _is_one_hot(origin: ArrayOrigin) -> bool:
    return len(origin.shape) == 2 and origin.shape[1] > 1
