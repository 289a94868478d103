"""Which of a source's named parts are for training and which for testing."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from oddlens.errors import InputError

PART_WORDS = {
    "training": "train",
    "train": "train",
    "testing": "test",
    "test": "test",
    "t10k": "test",
    "validation": "validation",
    "valid": "validation",
    "val": "validation",
}
WHOLE = ""
"""The part of samples that are not split."""


def split_parts(
    present: Collection[str], source: Path, separate_test: bool, notices: list[str]
) -> tuple[list[str], list[str]]:
    """The parts that make the training set, and those that make the test set."""
    train = [part for part in (WHOLE, "train") if part in present]
    test = [part for part in ("test", "validation") if part in present]
    if not train:
        train, test = test[-1:], test[:-1]
    if separate_test and "test" in test:
        raise InputError(f"{source} has a test set of its own, so it cannot take another.")
    if "validation" in test:
        if "test" in test or separate_test:
            train.append(test.pop())
            notices.append("The validation samples were added to the training set.")
        else:
            notices.append("The validation samples serve as the test set.")
    return train, test


def parts_for_testing(present: Collection[str], source: Path, notices: list[str]) -> list[str]:
    """The part to take from a source that was given as the test set."""
    best = [part for part in ("test", "validation", WHOLE, "train") if part in present][:1]
    if len(present) > 1:
        notices.append(f"Of {source.name}, only the {best[0] or 'unsplit'} samples are used for testing.")
    return best
