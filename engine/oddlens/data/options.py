"""What the user may say about how to read a data set, and how a reader asks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from oddlens.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    test: Path | None = None
    """A separate test set, where the data holds none."""
    label: str | None = None
    """The array of class labels. An empty name means that there is none."""
    no_label: bool = False
    truth: str | None = None
    """The array that marks known outliers."""
    ignore: tuple[str, ...] = ()
    samples: str | None = None
    """The array of samples, in a file with unusual names."""

    def __post_init__(self) -> None:
        if self.label and self.no_label:
            raise InputError("Give either --label or --no-label, not both.")

    @property
    def wants_labels(self) -> bool:
        return not self.no_label and self.label != ""


class ChoiceNeeded(InputError):
    """Reading can go on once the field `option` of `ReadOptions` is set to a key of `choices`."""

    def __init__(self, option: str, question: str, choices: Mapping[str, str]) -> None:
        self.option, self.question, self.choices = option, question, dict(choices)
        ways = (
            f"\n  --{option} {name}  ({about})" if name else f"\n  --no-{option}"
            for name, about in choices.items()
        )
        super().__init__(f"{question} Pass one of:{''.join(ways)}")
