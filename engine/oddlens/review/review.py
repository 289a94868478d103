"""Deciding about samples, with undo and redo."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from oddlens.arrays import Array
from oddlens.errors import InputError
from oddlens.review.decisions import KEEP, REMOVE, UNDECIDED, Decisions

if TYPE_CHECKING:
    from oddlens.analysis import Analysis
    from oddlens.data.dataset import Dataset

Samples = int | Sequence[int] | Array
STATES: dict[str, Callable[[Array], Array]] = {
    "undecided": lambda codes: codes == UNDECIDED,
    "kept": lambda codes: codes == KEEP,
    "removed": lambda codes: codes == REMOVE,
    "relabelled": lambda codes: codes >= 0,
}
MOST_UNDONE_SAMPLES = 5_000_000
"""Beyond this many in all, the oldest steps can no longer be undone."""
_SEARCHED_AT_ONCE = 32_768


@dataclass(frozen=True, eq=False)
class Change:
    """New codes for some samples, and the classes that the user has made once they apply."""

    samples: Array
    codes: Array
    added_classes: tuple[str, ...]


class Counts(NamedTuple):
    kept: int
    removed: int
    relabelled: int

    @classmethod
    def of(cls, codes: Array) -> Counts:
        return cls(*(int(np.count_nonzero(STATES[state](codes))) for state in cls._fields))

    @property
    def text(self) -> str:
        """Such as "3 kept, 1 removed"."""
        return ", ".join(f"{count:,} {state}" for state, count in self._asdict().items() if count)


class Review:
    """The decisions about one data set. `on_change` hears of every change, undo and redo included."""

    def __init__(
        self,
        dataset: Dataset,
        decisions: Decisions | None = None,
        on_change: Callable[[Change], None] | None = None,
    ) -> None:
        decisions = decisions or Decisions.none(len(dataset))
        self.dataset, self.on_change = dataset, on_change
        self.revision = 0
        """Grows with every change."""
        self._codes, self._added = decisions.codes.copy(), decisions.added_classes
        self._undo: list[Change] = []
        self._redo: list[Change] = []
        self._remembered = 0

    @property
    def decisions(self) -> Decisions:
        """A copy, which later changes leave alone."""
        return Decisions(self._codes.copy(), self._added)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.dataset.classes + self._added

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def applied_to(self, analysis: Analysis) -> Analysis:
        """`analysis` with these decisions, ready to be saved, studied or exported."""
        return replace(analysis, decisions=self.decisions if any(self.counts()) else None)

    def keep(self, samples: Samples) -> None:
        self.decide(samples, KEEP)

    def remove(self, samples: Samples) -> None:
        self.decide(samples, REMOVE)

    def clear(self, samples: Samples) -> None:
        self.decide(samples, UNDECIDED)

    def relabel(self, samples: Samples, name: str) -> None:
        """Give `samples` the class `name`, which is made if there is none of that name."""
        name = name if name in self.classes else name.strip()
        if not name or not self.dataset.classes:
            raise InputError("A class needs a name." if not name else "This data has no labels to change.")
        added = self._added if name in self.classes else (*self._added, name)
        self._decide(samples, (self.dataset.classes + added).index(name), added)

    def decide(self, samples: Samples, codes: int | Array) -> None:
        """One step to undo. `codes` are those of `Decisions`: one for all `samples`, or one each."""
        self._decide(samples, codes, self._added)

    def adopt(self, decisions: Decisions) -> None:
        """Replace all decisions, as one step to undo."""
        samples = np.flatnonzero(decisions.codes != self._codes)
        self._decide(samples, decisions.codes[samples], decisions.added_classes)

    def undo(self) -> Array:
        """Take back the last step, and return its samples."""
        return self._turn_back(self._undo, self._redo)

    def redo(self) -> Array:
        return self._turn_back(self._redo, self._undo)

    def code(self, sample: int) -> int:
        return int(self._codes[sample])

    def describe(self, sample: int) -> str:
        """Such as "Removed" or "Relabelled 9"; empty while undecided."""
        if (code := self.code(sample)) >= 0:
            return f"Relabelled {self.classes[code]}"
        return {UNDECIDED: "", KEEP: "Kept", REMOVE: "Removed"}[code]

    def counts(self, samples: Array | None = None) -> Counts:
        return Counts.of(self._codes if samples is None else self._codes[samples])

    def filtered(
        self, order: Array, *, label: int | None = None, state: str | None = None, among: Array | None = None
    ) -> Array:
        """Those of `order` with this given label, in this one of `STATES`, and true in the mask `among`."""
        masks = [among] if among is not None else []
        if label is not None:
            masks.append(self.dataset.labels == label)
        if state is not None:
            masks.append(STATES[state](self._codes))
        return order[np.logical_and.reduce(masks)[order]] if masks else order

    def first_undecided(self, order: Array, start: int = 0) -> int | None:
        """The first position in `order`, from `start` on, that awaits a decision."""
        for first in range(start, len(order), _SEARCHED_AT_ONCE):
            waiting = self._codes.take(order[first : first + _SEARCHED_AT_ONCE]) == UNDECIDED
            if waiting.any():
                return first + int(waiting.argmax())
        return None

    def _decide(self, samples: Samples, codes: int | Array, added: tuple[str, ...]) -> None:
        at = np.atleast_1d(samples)
        if not len(at):
            return
        if at.dtype.kind not in "iu" or at.min() < 0 or at.max() >= len(self._codes):
            raise InputError(f"Samples are numbered from 0 to {len(self._codes) - 1:,}.")
        if np.min(codes) < REMOVE or np.max(codes) >= len(self.dataset.classes + added):
            raise InputError("There is no such class.")
        new = np.full(at.shape, codes, np.int32)
        if np.max(codes) >= 0:
            # Giving a sample the label that it has confirms that label.
            new[(new >= 0) & (new == self.dataset.labels[at])] = KEEP
        if np.array_equal(new, self._codes.take(at)):
            return
        self._remembered += len(at) - sum(len(step.samples) for step in self._redo)
        self._redo.clear()
        while self._undo and self._remembered > MOST_UNDONE_SAMPLES:
            self._remembered -= len(self._undo.pop(0).samples)
        self._apply(Change(at.astype(np.int32), new, added), self._undo)

    def _turn_back(self, source: list[Change], target: list[Change]) -> Array:
        if not source:
            return np.empty(0, np.int32)
        self._apply(change := source.pop(), target)
        return change.samples

    def _apply(self, change: Change, history: list[Change]) -> None:
        history.append(Change(change.samples, self._codes.take(change.samples), self._added))
        self._codes[change.samples], self._added = change.codes, change.added_classes
        self.revision += 1
        if self.on_change is not None:
            self.on_change(change)
