"""What an export removes and relabels, and the manifest that lists it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.data.exported import Guide
from oddlens.errors import InputError
from oddlens.review.decisions import REMOVE, UNDECIDED, Decisions
from oddlens.sheet import Sheet


def own_decisions(analysis: Analysis) -> Decisions:
    return analysis.decisions or Decisions.none(len(analysis.dataset))


def with_top_removed(analysis: Analysis, count: int, key: str | None = None) -> Decisions:
    """The user's decisions, and removal for those of the ranking's top `count` that have none."""
    if count < 0:
        raise InputError(f"The number to remove cannot be negative, as {count} is.")
    decisions = own_decisions(analysis)
    if not count:
        return decisions
    top, codes = analysis.ranking(key, count), decisions.codes.copy()
    codes[top[codes[top] == UNDECIDED]] = REMOVE
    return replace(decisions, codes=codes)


@dataclass(frozen=True, eq=False)
class Changes:
    dataset: Dataset
    decisions: Decisions
    in_bulk: Array
    """True for samples that the bulk removal took."""

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return (*self.dataset.classes, *self.decisions.added_classes)

    @cached_property
    def kept(self) -> Array:
        return ~self.decisions.removed

    @cached_property
    def labels(self) -> Array:
        return self.decisions.relabel(self.dataset.labels)

    @cached_property
    def relabelled(self) -> Array:
        return np.asarray(self.labels != self.dataset.labels)

    def unrecorded(self, samples: slice, file: str) -> list[str]:
        """The notice for samples whose file has no place for a label."""
        if not self.relabelled[samples].any():
            return []
        return [f"{file} has no labels, so the new labels of its samples are only in the manifest."]


@dataclass(frozen=True, eq=False)
class Written:
    """What a writer of cleaned data tells."""

    guide: Guide
    paths: Mapping[int, str] = field(default_factory=dict)
    """By sample, where its image file went."""
    renamed: frozenset[int] = frozenset()


def manifest(changes: Changes, written: Written) -> Sheet:
    """A row for each sample that was removed, relabelled or renamed."""
    dataset = changes.dataset
    renamed = np.zeros(len(dataset), bool)
    renamed[list(written.renamed)] = True
    samples = np.flatnonzero(~changes.kept | changes.relabelled | renamed)
    removed, relabelled = ~changes.kept[samples], changes.relabelled[samples]
    is_test = samples >= dataset.train_count
    index = samples - is_test * dataset.train_count
    names = np.array([*changes.classes, ""], object)
    kinds = np.array(["removed", "relabelled", "renamed", "relabelled and renamed"], object)
    by = np.select([changes.in_bulk[samples], removed | relabelled], ["bulk removal", "user"], "export")
    columns = {
        "part": np.array(["train", "test"], object)[is_test.astype(int)],
        "index": index,
        "id": index if dataset.ids is None else dataset.ids[samples],
        "change": kinds[relabelled + 2 * renamed[samples]],
        "by": by.astype(object),
        "label": names[dataset.labels[samples]],
        "new label": np.where(relabelled, names[changes.labels[samples]], ""),
    }
    if dataset.table:
        columns["source row"] = np.concatenate([part.row_numbers for part in dataset.table.parts])[samples]
    if written.paths:
        columns["exported as"] = np.array([written.paths.get(at, "") for at in samples.tolist()], object)
    return Sheet("Changes", columns)
