"""Writing the document's session, on a worker."""

from __future__ import annotations

from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from oddlens.jobs import Job
from oddlens.settings import Settings

if TYPE_CHECKING:
    from oddlens.analysis import Analysis
    from oddlens.session.recovery import SavedSession


class Saver:
    """A save that is cancelled too late still replaces the file, and the window never hears of it.

    It must neither land on top of the next save, nor pass for the work of another window.
    """

    def __init__(self) -> None:
        self._turn = Lock()
        self._last: SavedSession | None = None

    def save(
        self, analysis: Analysis, settings: Settings, target: Path, known: SavedSession | None, job: Job
    ) -> SavedSession:
        """With `known`, only over that version of the file, or one that this object put in its place."""
        from oddlens.files import refuse_source
        from oddlens.session import save_session
        from oddlens.session.recovery import SavedSession

        refuse_source(target, analysis.dataset, settings)
        with self._turn:
            is_own = target.exists() and SavedSession.at(target) == self._last
            self._last = save_session(analysis, target, job, replacing=self._last if is_own else known)
            return self._last
