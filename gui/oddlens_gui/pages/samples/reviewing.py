"""The review commands, with their keys, and what they do to the selection."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from oddlens.arrays import Array
from oddlens.data.wording import counted
from oddlens.explain.ranked import Ranked
from oddlens.review.decisions import KEEP, REMOVE, UNDECIDED
from oddlens.review.review import Review
from oddlens_gui.dialogs.removal import RemovalDialog
from oddlens_gui.menus.commands import Commands
from oddlens_gui.pages.samples.class_picker import ClassPicker
from oddlens_gui.state.document import Document

Standard = QKeySequence.StandardKey
Modifier = Qt.KeyboardModifier
LARGE_SELECTION = 20
"""Removing more than this many at once first shows what it does to each class."""


class View(Protocol):
    modifiers: Modifier
    """Those held while the latest sample was picked."""

    def sequence(self) -> Array:
        """The samples to review, in reading order."""

    def position(self, sample: int | None) -> int | None:
        """Where in `sequence` the user picked `sample`."""

    def go_to(self, position: int) -> None: ...


class Reviewing(QObject):
    def __init__(
        self, page: QWidget, document: Document, commands: Commands, view: Callable[[], View | None]
    ) -> None:
        """`view` gives the samples on the screen, if there are any."""
        super().__init__(page)
        self._page, self._document, self._view = page, document, view
        self._anchor: int | None = None
        self._conditions: dict[QAction, Callable[[], object]] = {}
        menu = commands.review_menu

        def selected() -> bool:
            return document.selection.sample is not None

        def labelled() -> bool:
            return selected() and bool(self._review.classes)

        def add(
            text: str, command: Callable[[], None], when: Callable[[], object], *keys: str | Standard
        ) -> QAction:
            action = menu.addAction(text)
            bound = [
                each
                for key in keys
                for each in (
                    QKeySequence.keyBindings(key) if isinstance(key, Standard) else [QKeySequence(key)]
                )
            ]
            action.setShortcuts(bound)
            action.setAutoRepeat(False)
            action.triggered.connect(lambda: command())
            self._conditions[action] = when
            return action

        self.keep = add("&Keep", partial(self._decide, KEEP), selected, "K")
        self.remove = add("&Remove", self._remove, selected, "R", "Del")
        self.accept = add("Give the suggested &label", self._accept, labelled, "L")
        self.relabel = add("Choose a &class…", self._relabel, labelled, "C")
        add("Leave u&ndecided", partial(self._decide, UNDECIDED), selected, "U")
        menu.addSeparator()
        self.undo = add(
            "&Undo", partial(self._turn_back, Review.undo), lambda: self._review.can_undo, Standard.Undo
        )
        self.redo = add(
            "Re&do", partial(self._turn_back, Review.redo), lambda: self._review.can_redo, Standard.Redo
        )
        menu.addSeparator()
        add("Select &all", self._select_all, lambda: True, Standard.SelectAll)
        self.remove_top = add("Remove the &top N…", self._remove_top, lambda: not document.analysing)
        menu.setEnabled(True)
        for signal in (
            document.selection.changed,
            document.decided,
            document.changed,
            document.work.busy_changed,
        ):
            signal.connect(self.enable)
        self.enable()

    @property
    def _review(self) -> Review:
        assert self._document.review is not None
        return self._document.review

    def enable(self) -> None:
        is_open = self._view() is not None and not (self._document.work.busy and self._document.leaving)
        for action, when in self._conditions.items():
            action.setEnabled(is_open and bool(when()))

    def pick(self, view: View, sample: int) -> None:
        """Select `sample`: alone, from the last one on with Shift, or as one more or fewer with Ctrl."""
        document = self._document
        if not view.modifiers & (Modifier.ShiftModifier | Modifier.ControlModifier):
            document.selection.select(sample)
            return
        if document.selection.chosen is None:
            self._anchor = view.position(document.selection.sample)
        chosen, position = np.zeros(len(self._review.dataset), bool), view.position(sample)
        if view.modifiers & Modifier.ControlModifier:
            chosen[document.selection.samples] = True
        if view.modifiers & Modifier.ShiftModifier and self._anchor is not None and position is not None:
            first, last = sorted((self._anchor, position))
            chosen[view.sequence()[first : last + 1]] = True
        else:
            chosen[sample], self._anchor = not chosen[sample], position
        if chosen.any():
            document.selection.select(sample if chosen[sample] else int(chosen.argmax()), chosen)

    def _select_all(self) -> None:
        if (view := self._view()) is not None and len(samples := view.sequence()):
            chosen, self._anchor = np.zeros(len(self._review.dataset), bool), 0
            chosen[samples] = True
            self._document.selection.select(int(samples[0]), chosen)

    def _decide(self, code: int) -> None:
        self._step(partial(self._review.decide, codes=code), self._document.selection.samples)

    def _remove(self) -> None:
        samples = self._document.selection.samples
        if len(samples) <= LARGE_SELECTION or RemovalDialog(self._page, self._document, samples).ask():
            self._decide(REMOVE)

    def _remove_top(self) -> None:
        if (decisions := RemovalDialog(self._page, self._document).ask()) is not None:
            before = self._review.counts().removed
            self._review.adopt(decisions)
            self._document.said.emit(f"Removed {counted(self._review.counts().removed - before, 'sample')}.")

    def _accept(self) -> None:
        document = self._document
        if (ranked := document.ranked) is None or document.selection.sample is None:
            return
        if document.selection.chosen is None:
            label = ranked.offer(document.selection.sample)
            self._relabel() if label is None else self._decide(label)
            return
        samples, labels = ranked.offers(document.selection.chosen)
        if len(samples):
            self._step(partial(self._review.decide, codes=labels), samples)
        else:
            document.said.emit("None of these looks like another class. Press C to choose one.")

    def _relabel(self) -> None:
        samples = self._document.selection.samples
        if (name := ClassPicker(self._page, self._review.classes, len(samples)).ask()) is not None:
            self._step(partial(self._review.relabel, name=name), samples)

    def _step(self, decide: Callable[[Array], None], samples: Array) -> None:
        """Decide, say so, and move on."""
        document, review, view = self._document, self._review, self._view()
        if view is None or not len(samples):
            return
        was_undecided = review.first_undecided(samples) is not None
        decide(samples)
        words = review.describe(samples[0]) or "Undecided again"
        said = f"{words}." if len(samples) == 1 else f"Decided about {len(samples):,} samples."
        sequence, position = view.sequence(), view.position(document.selection.sample)
        ranked, suspects = document.ranked, np.empty(0, int)
        if was_undecided and ranked is not None and ranked.is_suggested[samples].any():
            suspects = np.flatnonzero(ranked.is_suggested[sequence])
            if review.first_undecided(sequence[suspects]) is None:
                said += f" {_next_step(ranked, review)}"
        document.said.emit(said)
        if position is None:
            document.selection.select(document.selection.sample)
            return
        # The overview mingles suspects with samples that are merely the oddest of their class.
        later = suspects[suspects > position]
        if (found := review.first_undecided(sequence[later])) is not None:
            view.go_to(int(later[found]))
        else:
            # Someone who goes over earlier decisions wants each in turn.
            waiting = review.first_undecided(sequence, position + 1) if was_undecided else None
            view.go_to(min(position + 1, len(sequence) - 1) if waiting is None else waiting)

    def _turn_back(self, turn: Callable[[Review], Array]) -> None:
        samples, view = turn(self._review), self._view()
        self._document.said.emit(f"{turn.__name__.capitalize()}: {counted(len(samples), 'sample')}.")
        if view is not None and len(samples) and (position := view.position(int(samples[0]))) is not None:
            view.go_to(position)


def _next_step(ranked: Ranked, review: Review) -> str:
    """For someone who has decided about every suspect on view."""
    if left := ranked.cut - sum(review.counts(ranked.order[: ranked.cut])):
        return f"No suspect is left in this view; All samples, unfiltered, has {left:,} more."
    return "Every suspect is reviewed. Export writes the cleaned data."
