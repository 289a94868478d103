"""Offers the user the work of a window that died."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from oddlens.jobs import Job
from oddlens_gui.dialogs import prompts
from oddlens_gui.state.document import Document
from oddlens_gui.state.loading import Origin
from oddlens_gui.tasks import Lane

if TYPE_CHECKING:
    from oddlens.session.recovery import Abandoned


class Recovering(QObject):
    def __init__(
        self, window: QWidget, document: Document, after_saving: Callable[[Callable[[], object]], None]
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._after_saving = window, document, after_saving
        self._lane = Lane(self)

    def start(self, path: Path | None) -> None:
        """At the start: offer any such work, and otherwise open `path`."""
        self._look(partial(self._found_at_start, path))

    def offer(self) -> None:
        self._after_saving(partial(self._look, self._found))

    def _look(self, found: Callable[[Abandoned | None], None]) -> None:
        def work(_: Job) -> Abandoned | None:
            from oddlens.session.recovery import claim_abandoned

            return claim_abandoned()

        self._lane.start(work, found, partial(self._document.failed.emit, "Could not look for unsaved work"))

    def _found(self, work: Abandoned | None) -> None:
        if work is None:
            self._document.said.emit("There is no unsaved work to restore.")
        elif self._ask(work) == prompts.Answer.Discard:
            self._look(self._found)

    def _found_at_start(self, path: Path | None, work: Abandoned | None) -> None:
        document = self._document
        has_begun = document.work.busy or document.analysis is not None
        if work is not None:
            if has_begun or (path is not None and work.is_about(path)):
                work.recovery.release()
            elif self._ask(work) == prompts.Answer.Discard:
                self.start(path)
                return
        if path is not None and not has_begun and not document.work.busy:
            document.open(Origin(path.absolute()))

    def _ask(self, work: Abandoned) -> prompts.Answer:
        answer = prompts.ask_to_restore(self._window, work.text)
        if answer == prompts.Answer.Open:
            self._document.restore(work)
        elif answer == prompts.Answer.Discard:
            work.recovery.discard()
        else:
            work.recovery.release()
        return answer
