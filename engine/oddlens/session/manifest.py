"""An analysis as JSON plus named arrays, laid out by the dataclasses' fields and type hints."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from pathlib import Path
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.data.thumbnails import Thumbnails
from oddlens.features import Features

_IMPORTED_FOR_HINTS_ONLY = {"Features": Features, "Thumbnails": Thumbnails}


def describe(analysis: Analysis) -> tuple[Any, dict[str, Array]]:
    arrays: dict[str, Array] = {}

    def encode(value: Any, place: str) -> Any:
        if isinstance(value, np.ndarray):
            if value.dtype.kind in "OU":
                return {"text": value.ravel().tolist(), "shape": value.shape}
            place = next((name for name, kept in arrays.items() if _same_memory(value, kept)), place)
            arrays.setdefault(place, np.atleast_1d(value))
            return {"array": place, "shape": value.shape}
        if is_dataclass(value):
            return {
                f.name: encode(getattr(value, f.name), f"{place}/{f.name}".lstrip("/")) for f in fields(value)
            }
        if isinstance(value, Mapping):
            # Keys may be any text, so the arrays under them are numbered instead.
            return [[key, encode(item, f"{place}/{at}")] for at, (key, item) in enumerate(value.items())]
        if isinstance(value, tuple | list):
            return [encode(item, f"{place}/{at}") for at, item in enumerate(value)]
        if isinstance(value, Enum):
            return value.value
        if isinstance(value, np.generic):
            return value.item()
        return str(value) if isinstance(value, Path) else value

    return encode(analysis, ""), arrays


def rebuild(manifest: Any, arrays: Mapping[str, Array]) -> Analysis:
    """Raises `TypeError`, `KeyError` or `ValueError` where the manifest does not fit the types."""

    def decode(value: Any, hint: Any) -> Any:
        if hint == Array:
            if "text" in value:
                return np.array(value["text"], object).reshape(value["shape"])
            return arrays[value["array"]].reshape(value["shape"])
        kind, inner = get_origin(hint) or hint, get_args(hint)
        if kind in (Union, UnionType):
            for option in inner:
                with suppress(TypeError):
                    return decode(value, option)
        elif is_dataclass(hint) and isinstance(value, dict):
            hints = get_type_hints(hint, localns=_IMPORTED_FOR_HINTS_ONLY)
            return kind(
                **{f.name: decode(value[f.name], hints[f.name]) for f in fields(hint) if f.name in value}
            )
        elif kind in (Mapping, dict):
            return {decode(key, inner[0]): decode(item, inner[1]) for key, item in value}
        elif kind in (tuple, list) and isinstance(value, list):
            hinted = inner[:1] * len(value) if kind is list or inner[-1] is ... else inner
            return kind(decode(item, item_hint) for item, item_hint in zip(value, hinted, strict=True))
        elif issubclass(kind, Path | Enum):
            return kind(value)
        elif isinstance(value, int | float if kind is float else kind):
            return value
        raise TypeError(f"expected {hint}")

    analysis: Analysis = decode(manifest, Analysis)
    return analysis


def _same_memory(one: Array, other: Array) -> bool:
    """Whether one is the other reshaped, as raw features are."""
    alike = one.dtype == other.dtype and one.size == other.size and one.ctypes.data == other.ctypes.data
    return alike and one.flags.c_contiguous and other.flags.c_contiguous
