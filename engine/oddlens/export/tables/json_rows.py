"""JSON Lines and JSON arrays. Each kept row is copied from the session's copy of the file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from oddlens.data.cells import Route
from oddlens.export.tables.part import Part
from oddlens.jobs import Job

_LITERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?|true|false")


class _Literal(str):
    """A number or truth value as it is typed, so that 1.10 stays 1.10."""


_DECODER = json.JSONDecoder(parse_float=_Literal, parse_int=_Literal, parse_constant=_Literal)


def write_json(part: Part, path: Path, job: Job, notices: list[str]) -> None:
    assert part.cells.original is not None
    text = part.cells.original.tobytes().decode()
    is_array = text[: text.index("{")].strip() == "["
    rows = [line for line in text.split("\n") if line.strip()]
    if is_array or len(rows) != len(part.cells):
        rows = list(_objects(text, job))
    route = part.cells.routes[part.label_column]
    labels_are_text = bool(part.new_labels) and _holds_text(rows, route)
    for at, label in part.new_labels.items():
        job.check()
        is_literal = not labels_are_text and _LITERAL.fullmatch(label)
        row = _with(_DECODER.decode(rows[at]), route, _Literal(label) if is_literal else label)
        rows[at] = _typed(row) + "\r" * rows[at].endswith("\r")
    kept = [row for row, is_kept in zip(rows, part.kept.tolist(), strict=True) if is_kept]
    with part.create(path) as file:
        file.write(("[\n" + ",\n".join(kept) + "\n]\n" if is_array else "\n".join(kept) + "\n").encode())


def _objects(text: str, job: Job) -> Iterator[str]:
    end = 0
    while (start := text.find("{", end)) >= 0:
        job.advance_to(start / len(text))
        _, end = _DECODER.raw_decode(text, start)
        yield text[start:end]


def _holds_text(rows: list[str], route: Route) -> bool:
    for row in rows:
        value = json.loads(row)
        with suppress(LookupError, TypeError):
            for step in route:
                value = value[step]
            if value is not None:
                return isinstance(value, str)
    return True


def _with(holder: Any, route: Route, label: str) -> Any:
    if not route:
        return label
    step = route[0]
    if isinstance(step, int):
        holder = holder if isinstance(holder, list) and holder else [None] * (step + 1)
        holder[step] = label
        return holder
    holder = holder if isinstance(holder, dict) else {}
    return holder | {step: _with(holder.get(step), route[1:], label)}


def _typed(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_typed(key)}: {_typed(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_typed, value)) + "]"
    return value if isinstance(value, _Literal) else json.dumps(value, ensure_ascii=False)
