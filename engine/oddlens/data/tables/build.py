"""From a table's cells and roles to a data set."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.data.cells import ColumnText
from oddlens.data.dataset import Dataset
from oddlens.data.flat_images import as_images, image_shape
from oddlens.data.labels import Spelt, number_classes
from oddlens.data.limits import MOST_CLASSES, require_memory
from oddlens.data.table import Column, Role, Table
from oddlens.data.tables import numbers
from oddlens.data.tables.columns import Measured, profile_columns, read_columns
from oddlens.data.tables.conventions import Conventions
from oddlens.data.tables.profile import Profile
from oddlens.data.tables.roles import NORMAL_MARKS, OUTLIER_MARKS, ROW_INDEX, guess_roles, plain_guess
from oddlens.data.wording import counted, listed, quoted
from oddlens.errors import InputError
from oddlens.jobs import Job

_BYTES_PER_CELL = 24
"""A float in DuckDB, in its column, and in the rows."""


def build(name: str, table: Table, chosen: Mapping[str, Role], job: Job, labelled: bool = True) -> Dataset:
    """Of `table.columns`, only the names count. Each gets its `chosen` role, or else its guess."""
    with job.part(0.05) as step:
        profiles = [profile_columns(cells, step) for cells in table.parts]
    columns = _assign(table, profiles[0], chosen, labelled)
    with job.part(0.85) as step:
        measured, spelt, notices = _read(table, columns, profiles, step)
    train_count = len(table.parts[0])

    for at, parts in spelt.items():
        if columns[at].role == Role.category:
            parts = [Spelt(["" if numbers.is_error(n) else n for n in p.names], p.codes) for p in parts]
            codes, levels, _ = number_classes(parts, train_count)
            measured[at] = np.where(codes < 0, np.nan, codes)
            columns[at] = replace(columns[at], levels=levels)
            if merged := {name.strip() for part in parts for name in part.names} - {"", *levels}:
                notices.append(
                    f"In {columns[at].name!r}, these count as the value that is typed almost alike: "
                    f"{listed([*map(repr, sorted(merged))])}."
                )
    shape = _find_pixels(columns, measured, chosen, labelled, bool(table.parts[0].header))
    if shape is None:
        _drop_constants(columns, measured, chosen)
    features = [at for at, column in enumerate(columns) if column.role.is_feature]
    if blank := {at: count for at in features if (count := np.count_nonzero(np.isnan(measured[at])))}:
        where = listed([f"{count:,} in {columns[at].name!r}" for at, count in blank.items()])
        notices.append(f"Cells without a value, whose rows are kept: {where}.")
    values = _stack([measured[at] for at in features], job) if features else np.empty((len(table), 0))

    single = {column.role: at for at, column in enumerate(columns) if column.role.is_single}
    marks = [Spelt.blank(len(table))]
    if (at := single.get(Role.label, -1)) >= 0:
        marks = spelt.get(at) or [Spelt.of(measured[at], repr(columns[at].name))]
        if max(len(part.names) for part in marks) > MOST_CLASSES + 1:
            raise InputError(
                f"{columns[at].name!r} has more than {MOST_CLASSES:,} classes. Choose another --label."
            )
    labels, classes, label_notices = number_classes(marks, train_count)
    table = replace(table, columns=tuple(columns))
    return Dataset(
        name,
        values if shape is None else as_images(values, shape, notices),
        labels,
        classes,
        train_count,
        ids=_identifiers(table),
        truth=_truth(table, single[Role.truth], spelt) if Role.truth in single else None,
        groups=_groups(spelt[single[Role.group]]) if Role.group in single else None,
        notices=(*table.notices, *notices, *label_notices),
        table=table,
    )


def _assign(
    table: Table, profiles: Sequence[Profile], chosen: Mapping[str, Role], labelled: bool
) -> list[Column]:
    for role in Role:
        if role.is_single and len(rivals := [repr(name) for name in chosen if chosen[name] == role]) > 1:
            raise InputError(f"Only one column can be the {role.display_name.lower()}, not {listed(rivals)}.")
    columns, taken = [], set(chosen.values())
    for column, profile, guess in zip(table.columns, profiles, guess_roles(profiles), strict=True):
        role = guess.role
        if role.is_single and role in taken:
            plain = plain_guess(profile).role
            role = Role.ignored if plain.is_single else plain
        elif role == Role.label and not labelled:
            role = Role.ignored
        columns.append(Column(column.name, Role(chosen.get(column.name, role)), guess.role, guess.why))
    return columns


def _read(
    table: Table, columns: Sequence[Column], profiles: Sequence[Sequence[Profile]], job: Job
) -> tuple[dict[int, Array], dict[int, list[Spelt]], list[str]]:
    """By column, over all parts: numbers and dates, and text. Then notices."""
    needed = {at: c.role for at, c in enumerate(columns) if c.role.is_feature or c.role.is_single}
    require_memory(len(table) * len(needed) * _BYTES_PER_CELL, table.parts[0].file)
    found: dict[int, list[Measured | Spelt]] = {at: [] for at in needed}
    for cells, positions, sampled in zip(table.parts, table.positions, profiles, strict=True):
        lacking = [at for at in needed if positions[at] < 0]
        if names := [repr(columns[at].name) for at in lacking if needed[at].is_feature]:
            raise InputError(
                f"{cells.file} lacks these columns: {listed(names)}. Add them, or --ignore them."
            )
        for at in (at for at, role in needed.items() if role == Role.number):
            usual, own = profiles[0][at].unit, sampled[positions[at]].unit
            if usual and own and usual.casefold() != own.casefold():
                raise InputError(
                    f"{columns[at].name!r} is in {own} in {cells.file}, but in {usual} in "
                    f"{table.parts[0].file}. Use one unit for both."
                )
        roles = {positions[at]: role for at, role in needed.items() if positions[at] >= 0}
        with job.part(len(cells) / len(table)) as step:
            read = read_columns(
                cells, Conventions(cells.form, sampled, table.decimal, table.dates), roles, step
            )
        for at in needed:
            found[at].append(read.get(positions[at]) or Spelt.blank(len(cells)))

    measured, spelt, faults = {}, {}, []
    for at, parts in found.items():
        if not (pieces := [part for part in parts if isinstance(part, Measured)]):
            spelt[at] = [part for part in parts if isinstance(part, Spelt)]
            continue
        measured[at] = np.concatenate([p.values for p in pieces]) if len(pieces) > 1 else pieces[0].values
        if unusable := sum(piece.unusable for piece in pieces):
            examples = [example for piece in pieces for example in piece.examples]
            more = f" and {unusable - len(examples):,} more" if unusable > len(examples) else ""
            faults.append(
                f"Not a {needed[at]}, and so taken as blank, in {columns[at].name!r}: "
                f"{', '.join(examples)}{more}."
            )
    if len(faults) > 10:
        faults[10:] = [f"Such cells are also in {counted(len(faults) - 10, 'other column')}."]
    return measured, spelt, faults


def _find_pixels(
    columns: list[Column],
    measured: Mapping[int, Array],
    chosen: Mapping[str, Role],
    labelled: bool,
    named: bool,
) -> tuple[int, ...] | None:
    """The shape of the images that the features are. A spare column at either end becomes their label."""
    features = [at for at, column in enumerate(columns) if column.role.is_feature]
    if len(features) < 64 or any(columns[at].role != Role.number for at in features):
        return None
    sample = np.column_stack([measured[at][:: len(measured[at]) // 500 + 1] for at in features])
    if (shape := image_shape(sample)) or named or any(column.role == Role.label for column in columns):
        return shape
    ends = [(features[0], sample[:, 0], sample[:, 1:]), (features[-1], sample[:, -1], sample[:, :-1])]
    # A corner pixel follows its neighbour, and a label does not.
    ends.sort(
        key=lambda end: (
            -np.mean(end[1] != end[2][:, 0 if end[0] == features[0] else -1])
            * (len(np.unique(end[1])) <= 100)
        )
    )
    at, _, pixels = ends[0]
    if columns[at].name not in chosen and (shape := image_shape(pixels)):
        columns[at] = Column(
            columns[at].name, Role.label if labelled else Role.ignored, Role.label, "beside the pixels"
        )
    return shape


def _drop_constants(columns: list[Column], measured: Mapping[int, Array], chosen: Mapping[str, Role]) -> None:
    constant = [
        at
        for at, values in measured.items()
        if (values[:100] == values[0]).all() and (values == values[0]).all() and columns[at].guess.is_feature
    ]
    # Rows that are all equal are still scored, equally.
    if len(constant) < len(measured):
        for at in constant:
            role = chosen.get(columns[at].name, Role.ignored)
            columns[at] = replace(columns[at], role=Role(role), guess=Role.ignored, why="always the same")


def _stack(columns: Sequence[Array], job: Job) -> Array:
    values = np.empty((len(columns[0]), len(columns)))

    def fill(span: slice) -> None:
        values[span] = np.array([column[span] for column in columns]).T

    with job.part(0.1) as step:
        step.map(fill, spans(len(values), max(1024, 100_000 // len(columns))))
    return values


def _identifiers(table: Table) -> ColumnText | None:
    """Of several, one that has a name of its own says more than a row number."""
    found = [at for at, column in enumerate(table.columns) if column.role == Role.identifier]
    if not found:
        return None
    at = min(
        found,
        key=lambda at: (
            table.columns[at].why == ROW_INDEX or table.columns[at].name.casefold() in ("column 1", "index")
        ),
    )
    return ColumnText(table.parts, tuple(positions[at] for positions in table.positions))


def _truth(table: Table, at: int, spelt: Mapping[int, list[Spelt]]) -> Array:
    marks = [np.array([name.strip().casefold() for name in part.names]) for part in spelt[at]]
    flags, known = (
        np.concatenate(
            [np.isin(names, [*words])[part.codes] for names, part in zip(marks, spelt[at], strict=True)]
        )
        for words in (OUTLIER_MARKS, OUTLIER_MARKS | NORMAL_MARKS)
    )
    if not known.all():
        row = int(known.argmin())
        raise InputError(
            f"{table.columns[at].name!r} must hold 1 for each known outlier and 0 for every other row, "
            f"but {table.place(row)} has {quoted(table.cells(np.array([row]))[0][at])}. "
            "Correct it, or --ignore the column."
        )
    return flags


def _groups(parts: Sequence[Spelt]) -> Array:
    """A row without a subject is a group of its own."""
    names = sorted({name.strip() for part in parts for name in part.names})
    number = {name: at if name else -1 for at, name in enumerate(names)}
    groups = np.concatenate(
        [np.array([number[n.strip()] for n in p.names], np.int32)[p.codes] for p in parts]
    )
    alone = np.flatnonzero(groups < 0)
    groups[alone] = len(names) + np.arange(len(alone))
    return groups
