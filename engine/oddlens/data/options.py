"""What the user may say about how to read a data set, and how a reader asks."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from oddlens.data.table import Role
from oddlens.errors import InputError

DECIMALS = {"point": "1,234.5", "comma": "1.234,5"}
DATES = {"day-first": "31/12/2024", "month-first": "12/31/2024"}


@dataclass(frozen=True)
class ReadOptions:
    test: Path | None = None
    """A separate test set, where the data holds none."""
    label: str | None = None
    """The column or array of class labels. An empty name means that there is none."""
    no_label: bool = False
    truth: str | None = None
    """The column or array that marks known outliers."""
    ignore: tuple[str, ...] = ()
    samples: str | None = None
    """The array of samples, in a file with unusual names."""
    sheet: str | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)
    """By column name, in place of the guesses."""
    decimal: str | None = None
    """A key of `DECIMALS`, for numbers that can be read both ways."""
    dates: str | None = None
    """A key of `DATES`, for dates that can be read both ways."""
    encoding: str | None = None
    """Of a text table, in place of the detected one."""

    def __post_init__(self) -> None:
        if self.label and self.no_label:
            raise InputError("Give either --label or --no-label, not both.")
        for name, choices in (("decimal", DECIMALS), ("dates", DATES)):
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"--{name} must be {' or '.join(choices)}, not {getattr(self, name)!r}.")
        for role in self.roles.values():
            if role not in tuple(Role):
                raise InputError(f"A role must be one of {', '.join(Role)}, not {role!r}.")

    @property
    def wants_labels(self) -> bool:
        return not self.no_label and self.label != ""


class NoSuchSheet(InputError):
    """The file lacks the sheet that was named."""


class ChoiceNeeded(InputError):
    """Reading can go on once the field `option` of `ReadOptions` is set to a key of `choices`."""

    def __init__(self, option: str, question: str, choices: Mapping[str, str]) -> None:
        self.option, self.question, self.choices = option, question, dict(choices)
        ways = (
            f"\n  --{option} {shlex.quote(name)}  ({about})" if name else f"\n  --no-{option}"
            for name, about in choices.items()
        )
        super().__init__(f"{question} Pass one of:{''.join(ways)}")
