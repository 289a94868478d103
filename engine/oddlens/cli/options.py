"""The options that the analysing commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from oddlens.errors import InputError
from oddlens.settings import CHOICES, FEATURES, MERGES, PARTS, Settings

_PREPARING = "Preparing a table"


def _reading(name: str, text: str, metavar: str | None = "COL") -> Any:
    return Option(name, help=text, metavar=metavar, rich_help_panel="Reading the data")


def _scoring(name: str, text: str, metavar: str) -> Any:
    return Option(
        name, help=text, metavar=metavar, rich_help_panel="Scoring (a session keeps its own settings)"
    )


def _preparing(name: str, what: str) -> Any:
    text = f"{what}: {', '.join(CHOICES[name])} ({getattr(Settings, name)})."
    return Option(f"--{name}", help=text, metavar="HOW", rich_help_panel=_PREPARING)


@dataclass(frozen=True)
class Request:
    """Fields that share a name with one of `ReadOptions` or `Settings` set it, unless they are None."""

    data: Annotated[Path, Argument(help="A file, a folder, or a session, whose results are reused.")]
    csv: Annotated[Path | None, Option(help="Write the results as CSV.", metavar="FILE")] = None
    save: Annotated[Path | None, Option(help="Save a session for the window.", metavar="SESSION.h5")] = None
    test: Annotated[Path | None, _reading("--test", "A separate test set.", "PATH")] = None
    label: Annotated[str | None, _reading("--label", "The column or array of classes.")] = None
    no_label: Annotated[bool, _reading("--no-label", "Treat the data as one class.", None)] = False
    truth: Annotated[str | None, _reading("--truth", "Marks known outliers; never a feature.")] = None
    ignore: Annotated[list[str] | None, _reading("--ignore", "Leave a column out. Repeatable.")] = None
    samples: Annotated[
        str | None, _reading("--samples", "The array of samples, in an array file.", "NAME")
    ] = None
    sheet: Annotated[str | None, _reading("--sheet", "The sheet of a workbook.", "NAME")] = None
    role: Annotated[
        list[str] | None,
        _reading(
            "--role",
            "number, category, date, label, truth, identifier, group or ignored. Repeatable.",
            "COL=ROLE",
        ),
    ] = None
    decimal: Annotated[str | None, _reading("--decimal", "point or comma, where unclear.", "MARK")] = None
    dates: Annotated[str | None, _reading("--dates", "day-first or month-first, where unclear.", "ORDER")] = (
        None
    )
    encoding: Annotated[str | None, _reading("--encoding", "Of a text table, such as cp1252.", "NAME")] = None
    blanks: Annotated[str | None, _preparing("blanks", "What fills blank cells")] = None
    categories: Annotated[str | None, _preparing("categories", "How categories count")] = None
    scaling: Annotated[str | None, _preparing("scaling", "How columns are made comparable")] = None
    reduction: Annotated[str | None, _preparing("reduction", "Reduce the columns by")] = None
    components: Annotated[
        int | None,
        Option(
            help=f"How many a reduction keeps ({Settings.components}).",
            metavar="N",
            rich_help_panel=_PREPARING,
        ),
    ] = None
    detectors: Annotated[
        str | None, _scoring("--detectors", "Keys from 'oddlens detectors', or paper, or all.", "A,B")
    ] = None
    features: Annotated[str | None, _scoring("--features", f"{', '.join(FEATURES)}.", "KIND")] = None
    model: Annotated[
        Path | None, _scoring("--model", "The photo model's folder, or an ONNX model of your own.", "PATH")
    ] = None
    embeddings: Annotated[
        Path | None, _scoring("--embeddings", "A row per sample, in .npy, .npz or HDF5.", "FILE")
    ] = None
    k: Annotated[int | None, _scoring("--k", f"Neighbourhood size ({Settings.k}).", "N")] = None
    seed: Annotated[int | None, _scoring("--seed", f"Random state ({Settings.seed}).", "N")] = None
    merge: Annotated[
        str | None, _scoring("--merge", f"Join the classes by {' or '.join(MERGES)} scores.", "HOW")
    ] = None
    part: Annotated[str | None, _scoring("--part", f"Score the {' or the '.join(PARTS)} set.", "PART")] = None
    fit: Annotated[
        str | None,
        _scoring(
            "--fit",
            "train or normal: learn from the training set, or its normal part, and score the test set.",
            "ON",
        ),
    ] = None
    cluster: Annotated[
        str | None, Option(help="Search for neighbours on a Dask cluster that you trust.", metavar="ADDRESS")
    ] = None
    assignments: Annotated[
        list[str] | None, _scoring("--set", "A detector's parameter. Repeatable.", "KEY.NAME=N")
    ] = None

    def __post_init__(self) -> None:
        # Naming a file chooses the features that use it, even over a session's own.
        for name, kind in (("model", "neural"), ("embeddings", "attached")):
            if getattr(self, name) is None:
                continue
            if self.features not in (None, "auto", kind):
                raise InputError(f"--{name} gives the {kind} features, so it cannot go with {self.features}.")
            object.__setattr__(self, "features", kind)

    @property
    def roles(self) -> dict[str, str]:
        pairs = [given.rpartition("=") for given in self.role or ()]
        if wrong := [role for _, equals, role in pairs if not equals]:
            raise InputError(f"--role takes COL=ROLE, not {wrong[0]!r}.")
        return {name: role.strip().lower() for name, _, role in pairs}

    def fields_of(self, target: type) -> dict[str, Any]:
        given = {field.name: getattr(self, field.name, None) for field in fields(target)}
        return {name: tuple(v) if isinstance(v, list) else v for name, v in given.items() if v is not None}

    def parsed_assignments(self) -> dict[str, float]:
        values = {}
        for assignment in self.assignments or ():
            name, _, value = assignment.partition("=")
            try:
                values[name.strip()] = float(value)
            except ValueError:
                raise InputError(f"--set takes KEY.NAME=NUMBER, not {assignment!r}.") from None
        return values


def with_request(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Request` in place of the command's first parameter."""
    shared = inspect.signature(Request).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    def run(**values: Any) -> None:
        command(Request(**{name: values.pop(name) for name in shared}), **values)

    parameters = [*shared.values(), *own]
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    vars(run)["__signature__"] = inspect.Signature(parameters)
    return run
