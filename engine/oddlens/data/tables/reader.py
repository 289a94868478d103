"""A data set from one or two table files, and from a table that was read before."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from oddlens.data.cells import Cells
from oddlens.data.dataset import Dataset
from oddlens.data.options import NoSuchSheet, ReadOptions
from oddlens.data.table import Column, Role, Table
from oddlens.data.tables.build import build
from oddlens.data.tables.files import read_file
from oddlens.data.tables.names import column_names, find_columns, require_columns
from oddlens.data.wording import listed
from oddlens.errors import InputError
from oddlens.jobs import Job


def read_table(path: Path, options: ReadOptions, job: Job) -> Dataset:
    if options.samples:
        raise InputError(f"{path.name} is a table, so it has no array {options.samples!r}.")
    notices: list[str] = []
    with job.part(0.15 if options.test else 0.3) as step:
        found = read_file(path, options, step, notices)
    names = column_names(found.cells)
    if renamed := [
        repr(n)
        for n, typed in zip(names, found.cells.header, strict=False)
        if typed.split() not in ([], n.split())
    ]:
        notices.append(f"Columns whose name repeats were numbered: {listed(renamed)}.")
    parts, positions = [found.cells], [tuple(range(len(names)))]
    if options.test:
        with job.part(0.15) as step:
            parts.append(_read_test(options.test, options, step, notices))
        positions.append(_match(names, parts[1], notices))
    columns = tuple(Column(name, Role.ignored, Role.ignored, "") for name in names)
    table = Table(
        columns,
        tuple(parts),
        tuple(positions),
        found.sheets,
        found.sheet,
        options.decimal,
        options.dates,
        tuple(notices),
    )
    given = dict.fromkeys(options.ignore, Role.ignored) | dict(options.roles)
    given |= {name: role for name, role in ((options.label, Role.label), (options.truth, Role.truth)) if name}
    with job.part(0.7) as step:
        name = Path(path.name.removesuffix(".gz")).stem
        return build(name, table, _by_exact_name(given, table), step, options.wants_labels)


def change_roles(dataset: Dataset, roles: Mapping[str, Role], job: Job) -> Dataset:
    if (table := dataset.table) is None:
        raise InputError(f"{dataset.name} is not a table, so it has no columns with roles.")
    roles = _by_exact_name(roles, table)
    # A column that loses a single role to another goes back to what its cells suggest.
    taken = {role for role in roles.values() if Role(role).is_single}
    kept = {c.name: c.role for c in table.columns if c.role != c.guess and c.role not in taken}
    changed = build(dataset.name, table, kept | roles, job)
    return replace(changed, source=dataset.source, test_source=dataset.test_source)


def _read_test(path: Path, options: ReadOptions, job: Job, notices: list[str]) -> Cells:
    """The sheet that was named holds for the test set too, if that has such a sheet."""
    if options.sheet is not None:
        with suppress(NoSuchSheet):
            return read_file(path, options, job, notices).cells
    return read_file(path, replace(options, sheet=None), job, notices).cells


def _match(names: Sequence[str], test: Cells, notices: list[str]) -> tuple[int, ...]:
    if not test.header and test.width == len(names):
        return tuple(range(test.width))
    own = column_names(test)
    positions = find_columns(names, own)
    if extra := [repr(own[at]) for at in sorted(set(range(test.width)) - set(positions))]:
        notices.append(f"Columns that only {test.file} has, and that are not used: {listed(extra)}.")
    return tuple(positions)


def _by_exact_name(roles: Mapping[str, Role], table: Table) -> dict[str, Role]:
    names = [column.name for column in table.columns]
    positions = require_columns(list(roles), names, table.parts[0].file)
    return {names[at]: role for at, role in zip(positions, roles.values(), strict=True)}
