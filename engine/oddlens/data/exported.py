"""The note in an exported folder that says where its data lies and how to read it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePath

import numpy as np

from oddlens.data.dataset import UNLABELLED, Dataset
from oddlens.data.labels import class_identity, natural_key
from oddlens.data.options import ReadOptions
from oddlens.data.stored import reading
from oddlens.data.table import Role

GUIDE = "oddlens-export.json"
DATA = "data"


@dataclass(frozen=True)
class Guide:
    """Apart from `data` and `classes`, the fields are those of `ReadOptions`."""

    data: str = DATA
    test: str | None = None
    classes: Mapping[str, str] = field(default_factory=dict)
    """The real names of classes that had to be written differently."""
    label: str | None = None
    no_label: bool = False
    truth: str | None = None
    samples: str | None = None
    roles: Mapping[str, Role] = field(default_factory=dict)
    decimal: str | None = None
    dates: str | None = None
    encoding: str | None = None

    def write(self, folder: Path) -> None:
        (folder / GUIDE).write_text(json.dumps({k: v for k, v in asdict(self).items() if v}, indent=2) + "\n")

    @classmethod
    def find(cls, folder: Path) -> Guide | None:
        with reading(folder / GUIDE):
            if not (folder / GUIDE).is_file():
                return None
            match json.loads((folder / GUIDE).read_bytes()):
                case dict(content) if all(_is_valid(*item) for item in content.items()):
                    return cls(**content)
            raise ValueError("it is not as Oddlens wrote it")

    def options(self, folder: Path, given: ReadOptions) -> ReadOptions:
        """What the user says wins."""
        relabelled = given.no_label or given.label is not None or Role.label in given.roles.values()
        taken = {role for role in given.roles.values() if Role(role).is_single}
        taken |= {
            role for role, is_given in ((Role.label, relabelled), (Role.truth, given.truth)) if is_given
        }
        roles = {
            name: role for name, role in self.roles.items() if role not in taken and name not in given.ignore
        }
        return replace(
            given,
            test=given.test or (folder / self.test if self.test else None),
            label=given.label if relabelled else self.label,
            no_label=given.no_label if relabelled else self.no_label,
            truth=given.truth or self.truth,
            samples=given.samples or self.samples,
            roles=roles | dict(given.roles),
            decimal=given.decimal or self.decimal,
            dates=given.dates or self.dates,
            encoding=given.encoding or self.encoding,
        )

    def restore_classes(self, dataset: Dataset) -> Dataset:
        real = {class_identity(written): name for written, name in self.classes.items()}
        names = [real.get(class_identity(name), name) for name in dataset.classes]
        classes = tuple(sorted(set(names), key=natural_key))
        number = {name: label for label, name in enumerate(classes)}
        labels = np.array([*(number[name] for name in names), UNLABELLED], np.int32)[dataset.labels]
        return replace(dataset, labels=labels, classes=classes)


def _is_valid(name: str, value: object) -> bool:
    if name in ("classes", "roles"):
        return isinstance(value, dict) and all(isinstance(item, str) for item in value.values())
    if name in ("data", "test"):
        return (
            isinstance(value, str)
            and PurePath(value).parts[:1] == (DATA,)
            and ".." not in PurePath(value).parts
        )
    return name in Guide.__dataclass_fields__ and isinstance(value, bool if name == "no_label" else str)
