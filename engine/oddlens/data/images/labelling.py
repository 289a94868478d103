"""Each image's part and class, from its folders and from tables of labels."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from oddlens.data.images.label_tables import LabelTable, label_columns
from oddlens.data.labels import class_identity
from oddlens.data.options import ChoiceNeeded, ReadOptions
from oddlens.data.parts import PART_WORDS, WHOLE
from oddlens.data.wording import counted, listed
from oddlens.errors import InputError

Parts = dict[str, dict[str, str]]
"""By part, each file's class."""

FOLDERS = "folders"
"""As the label option: the class folders, whatever a table says."""
_ONE_HOT = {"0": False, "0.0": False, "": False, "1": True, "1.0": True}


def apply_tables(
    parts: Parts, tables: Sequence[LabelTable], options: ReadOptions, notices: list[str]
) -> Parts:
    in_folders = {part: len(set(classes.values()) - {""}) > 1 for part, classes in parts.items()}
    columns = {name for table in tables for name in table.columns}
    if options.label and options.label not in columns:
        if options.label == FOLDERS:
            return parts
        has = f"Its columns are {listed(sorted(columns))}" if columns else "No table names the images"
        raise InputError(f"There is no column {options.label!r} to label the images. {has}.")
    if not options.label and (clear := [t for t in tables if t.is_named_for_labels or t.part]):
        labelling = clear if any(table.columns for table in clear) else tables
    else:
        labelling = tables
    cells = _label_cells(labelling, options, any(in_folders.values())) if options.wants_labels else {}
    used = [table for table in tables if table.path in cells or table.part or _split_column(table)]
    if unused := [
        table.path for table in tables if table.path not in cells and (table.columns or table not in used)
    ]:
        notices.append(f"Not used for labels, though naming the images: {listed(unused)}.")
    for table in used:
        _report_rows(table, notices)
    labels = _labels(used, {path: column for path, (_, column) in cells.items()}, notices)
    if labels:
        notices.extend(f"The labels are {what} of {path}." for path, (what, _) in cells.items())

    moves = _moves(used, notices) if set(parts) == {WHOLE} else {}
    result: Parts = defaultdict(dict)
    for part, classes in parts.items():
        by_table = not labels.keys().isdisjoint(classes) or bool(cells and not in_folders[part])
        for file, folder in classes.items():
            result[moves.get(file, part)][file] = labels.get(file, "") if by_table else folder
    if moves and not any(in_folders.values()) and not cells:
        return {part: dict.fromkeys(classes, "") for part, classes in result.items()}
    _report_overruled(parts, labels, notices)
    return dict(result)


def _label_cells(
    tables: Sequence[LabelTable], options: ReadOptions, in_folders: bool
) -> dict[str, tuple[str, list[str]]]:
    """By table, what its labels are called and their cells."""
    offered = {
        table.path: {name: cells for name, cells in table.columns.items() if name != _split_column(table)}
        for table in tables
    }
    if in_folders and not options.label:
        # Beside class folders, a table of other facts about the images is not one of labels.
        tables = [t for t in tables if t.is_named_for_labels or t.part or label_columns(offered[t.path])]
    found, unclear = {}, {}
    named = any(label_columns(offered[table.path]) for table in tables)
    for table in tables:
        columns = offered[table.path]
        if options.label:
            columns = {options.label: table.columns[options.label]} if options.label in table.columns else {}
        elif named and (table.part == "test" or not table.is_named_for_labels or label_columns(columns)):
            columns = {name: columns[name] for name in label_columns(columns)}
        elif classes := _one_hot(columns):
            found[table.path] = ("the columns of ones and zeros", classes)
            continue
        elif len(columns) > 1 or not table.is_named_for_labels:
            columns = {name: cells for name, cells in columns.items() if _could_be_classes(cells)}
        if len(columns) == 1:
            [(name, cells)] = columns.items()
            found[table.path] = (f"column {name!r}", cells)
        else:
            unclear.update(columns)
    if unclear:
        choices = {name: listed(list(dict.fromkeys(cells)), 3) for name, cells in unclear.items()}
        choices |= {FOLDERS: "the images' folders"} if in_folders else {}
        raise ChoiceNeeded("label", "Which column holds the images' classes?", {**choices, "": "none"})
    return found


def _could_be_classes(cells: Sequence[str]) -> bool:
    return any(cells) and len(set(cells)) <= max(2, 0.9 * len(cells))


def _one_hot(columns: Mapping[str, list[str]]) -> list[str] | None:
    if len(columns) < 2 or not all(set(cells) <= _ONE_HOT.keys() for cells in columns.values()):
        return None
    rows = zip(*columns.values(), strict=True)
    marked = [[name for name, cell in zip(columns, row, strict=True) if _ONE_HOT[cell]] for row in rows]
    return [names[0] for names in marked] if all(len(names) == 1 for names in marked) else None


def _split_column(table: LabelTable) -> str | None:
    for name, cells in table.columns.items():
        words = {cell.strip().lower() for cell in set(cells)}
        if words <= PART_WORDS.keys() and not label_columns([name]):
            return name
    return None


def _report_rows(table: LabelTable, notices: list[str]) -> None:
    rows = [(name, len(files)) for name, files in zip(table.names, table.files, strict=True)]
    if missing := [name or "(blank)" for name, fits in rows if not fits]:
        notices.append(f"{counted(len(missing), 'row')} of {table.path} found no image: {listed(missing)}.")
    if vague := [name for name, fits in rows if fits > 1]:
        notices.append(f"Rows of {table.path} that fit several images, and are not used: {listed(vague)}.")


def _labels(
    tables: Sequence[LabelTable], cells: Mapping[str, list[str]], notices: list[str]
) -> dict[str, str]:
    labels: dict[str, str] = {}
    disputed: dict[str, dict[str, None]] = {}
    for table in tables:
        for files, label in zip(table.files, cells.get(table.path, ()), strict=False):
            if len(files) == 1 and label.strip():
                first = labels.setdefault(files[0], label)
                if first != label and class_identity(first) != class_identity(label):
                    disputed.setdefault(files[0], {first: None})[label] = None
    if disputed:
        cases = [f"{file} ({' or '.join(names)})" for file, names in disputed.items()]
        notices.append(f"Given different labels, and so left unlabelled: {listed(cases)}.")
    return labels | dict.fromkeys(disputed, "")


def _moves(tables: Sequence[LabelTable], notices: list[str]) -> dict[str, str]:
    """The part that the tables give each file."""
    moves: dict[str, str] = {}
    twice = {}
    for table in tables:
        column = _split_column(table)
        for row, files in enumerate(table.files):
            part = PART_WORDS[table.columns[column][row].strip().lower()] if column else table.part
            if part and len(files) == 1 and moves.setdefault(files[0], part) != part:
                twice[files[0]] = "train"
    if twice:
        notices.append(f"Listed in several parts, and used only for training: {listed(list(twice))}.")
    return moves | twice


def _report_overruled(parts: Parts, labels: Mapping[str, str], notices: list[str]) -> None:
    classes = set(labels.values()) - {""}
    if differing := [
        file
        for folders in parts.values()
        for file, folder in folders.items()
        if folder in classes and labels.get(file) not in (None, "", folder)
    ]:
        notices.append(f"Labelled by the table, though in the folder of another class: {listed(differing)}.")
