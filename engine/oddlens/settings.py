"""What the user chooses about an analysis."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field

from oddlens.errors import InputError

MOST_NEIGHBOURS = 1000
MOST_COMPONENTS = 1000
FEATURES = {
    "auto": "Chosen to suit the data",
    "raw": "The values as they are",
    "gradients": "The directions of edges, with brightness and colour",
    "neural": "What the photo model sees",
    "attached": "Embeddings from a file",
    "table": "Prepared columns",
    "bits": "Each image as 16×16 black or white pixels",
}
BLANKS = {
    "similar": "Fill from the most similar row",
    "median": "Fill with the column's median",
    "mean": "Fill with the column's mean",
    "zero": "Fill with zero",
}
CATEGORIES = {
    "one-hot": "Same or different (one-hot)",
    "frequency": "By how common each value is",
    "ignore": "Leave them out",
}
SCALINGS = {
    "standard": "Standard: by mean and standard deviation",
    "minmax": "Min-max: from 0 to 1",
    "robust": "Robust: by median and quartiles",
    "none": "None: large units count more",
}
REDUCTIONS = {
    "none": "None",
    "pca": "Principal components (PCA)",
    "svd": "Singular vectors (SVD)",
    "ica": "Independent components (ICA)",
}
MERGES = {
    "raw": "By raw score, as in the paper",
    "standardised": "By score standardised within each class",
}
PARTS = {"train": "The training set", "test": "The test set"}
FITS = {
    "scored": "The samples that are scored",
    "train": "The training set, when the test set is scored",
    "normal": "The training set's known-normal samples, when the test set is scored",
}
CLASSIFIERS = {"1nn": "1-NN", "knn": "5-NN", "logistic": "logistic regression", "tree": "decision tree"}
CHOICES = {
    "fit": FITS,
    "classifier": CLASSIFIERS,
    "features": FEATURES,
    "merge": MERGES,
    "part": PARTS,
    "blanks": BLANKS,
    "categories": CATEGORIES,
    "scaling": SCALINGS,
    "reduction": REDUCTIONS,
}


@dataclass(frozen=True)
class Settings:
    detectors: tuple[str, ...] = ("recommended",)
    """Keys of detectors or of presets."""
    features: str = "auto"
    k: int = 10
    seed: int = 0
    merge: str = "raw"
    """How the classes' rankings join into one."""
    part: str = "train"
    """Which samples are scored."""
    fit: str = "scored"
    """Which samples the detectors learn from."""
    classifier: str = "1nn"
    """The study's."""
    removals: str | tuple[int, ...] = "auto"
    """The study's values of N: "auto", "paper" or the numbers."""
    parameters: Mapping[str, float] = field(default_factory=dict)
    """Detectors' own parameters, such as {"loop.extent": 2}."""
    blanks: str = "similar"
    categories: str = "one-hot"
    scaling: str = "standard"
    reduction: str = "none"
    components: int = 10
    """How many columns a reduction keeps."""
    model: str = ""
    """A folder of DINOv2's weights or an ONNX file, in place of the downloaded photo model."""
    embeddings: str = ""
    """The file of the "attached" features."""

    def __post_init__(self) -> None:
        # Lists and comma-separated text are what programs and command lines naturally pass.
        object.__setattr__(self, "detectors", _items(self.detectors))
        if not (isinstance(self.removals, str) and self.removals in ("auto", "paper")):
            object.__setattr__(self, "removals", _removals(self.removals))
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}.")
        for name in ("model", "embeddings"):
            # Absolute, so that a session finds the file from any working folder.
            path = getattr(self, name)
            object.__setattr__(self, name, os.path.abspath(os.path.expanduser(path)) if path else "")  # noqa: PTH100, PTH111
        if self.features == "attached" and not self.embeddings:
            raise InputError("Attached features need a file of embeddings. Choose one (--embeddings FILE).")
        if not self.detectors:
            raise InputError("Choose at least one detector.")
        for name, low, high in (
            ("k", 1, MOST_NEIGHBOURS),
            ("seed", 0, 2**32 - 1),
            ("components", 1, MOST_COMPONENTS),
        ):
            value = getattr(self, name)
            if not (low <= value <= high and value == int(value)):
                raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value}.")
            object.__setattr__(self, name, int(value))


def _items(given: str | tuple[object, ...]) -> tuple[str, ...]:
    items = given.split(",") if isinstance(given, str) else given
    return tuple(text for item in items if (text := str(item).strip().lower()))


def _removals(given: str | tuple[int, ...]) -> tuple[int, ...]:
    items = _items(given)
    if not all(item.isdecimal() for item in items) or not any(map(int, items)):
        raise InputError(f"removals must be auto, paper or whole numbers such as 10,50,200, not {given!r}.")
    return tuple(sorted(set(map(int, items)) - {0}))


PAPER = Settings(detectors=("paper",), features="bits", merge="raw", removals="paper")
