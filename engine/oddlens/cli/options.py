"""The options that the analysing commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from oddlens.errors import InputError
from oddlens.settings import FEATURES, MERGES, PARTS, Settings


def _reading(name: str, text: str, metavar: str | None = "COL") -> Any:
    return Option(name, help=text, metavar=metavar, rich_help_panel="Reading the data")


def _scoring(name: str, text: str, metavar: str) -> Any:
    return Option(
        name, help=text, metavar=metavar, rich_help_panel="Scoring (a session keeps its own settings)"
    )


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
    detectors: Annotated[
        str | None, _scoring("--detectors", "Keys from 'oddlens detectors', or paper, or all.", "A,B")
    ] = None
    features: Annotated[str | None, _scoring("--features", f"{', '.join(FEATURES)}.", "KIND")] = None
    k: Annotated[int | None, _scoring("--k", f"Neighbourhood size ({Settings.k}).", "N")] = None
    seed: Annotated[int | None, _scoring("--seed", f"Random state ({Settings.seed}).", "N")] = None
    merge: Annotated[
        str | None, _scoring("--merge", f"Join the classes by {' or '.join(MERGES)} scores.", "HOW")
    ] = None
    part: Annotated[str | None, _scoring("--part", f"Score the {' or the '.join(PARTS)} set.", "PART")] = None
    assignments: Annotated[
        list[str] | None, _scoring("--set", "A detector's parameter. Repeatable.", "KEY.NAME=N")
    ] = None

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
