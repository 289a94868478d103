"""Keeps the document's unsaved work in a recovery folder."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from oddlens.errors import InputError
from oddlens.jobs import Job
from oddlens_gui.tasks import Lane

if TYPE_CHECKING:
    from oddlens.analysis import Analysis
    from oddlens.review.review import Change, Review
    from oddlens.session.recovery import Recovery, Subject


class Safekeeping(QObject):
    failed = Signal(object)
    """Sent for the first failure only."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._copier, self._syncer = Lane(self), Lane(self)
        self._recovery: Recovery | None = None
        self._work: tuple[Subject, Review] | None = None
        self._journal_is_whole = False
        self._has_failed = False

    def follow(self, subject: Subject, review: Review) -> None:
        """From now on, this is the work to keep."""
        self._work, self._journal_is_whole = (subject, review), False

    def take_over(self, recovery: Recovery) -> None:
        self.discard()
        self._recovery = recovery

    def record(self, change: Change | None = None) -> None:
        """Bring the journal up to date at once."""
        from oddlens.session.recovery import Recovery

        assert self._work is not None
        subject, review = self._work
        was_whole, self._journal_is_whole = self._journal_is_whole, False
        try:
            recovery = self._recovery = self._recovery or Recovery()
            if not was_whole:
                recovery.start(subject, review.decisions)
            elif change is not None:
                recovery.record(change)
        except OSError as error:
            # The next change starts a new journal, so nothing ever follows a torn record.
            self._fail(error)
            return
        self._journal_is_whole = True
        self._syncer.start(lambda _: recovery.sync(), lambda _: None, self._fail)

    def copy(self, analysis: Analysis) -> None:
        self.record()
        if not self._journal_is_whole or (recovery := self._recovery) is None:
            return

        def work(job: Job) -> None:
            from oddlens.session import save_session

            save_session(analysis, recovery.copy, job)

        self._copier.start(work, lambda _: None, self._fail)

    def discard(self) -> None:
        self._copier.cancel()
        self._syncer.cancel()
        if self._recovery is not None:
            self._recovery.discard()
        self._recovery, self._journal_is_whole = None, False

    def _fail(self, error: BaseException) -> None:
        if not self._has_failed:
            self._has_failed = True
            advice = "Your work is still open, but a crash could lose it. Save the session often."
            expected = isinstance(error, InputError | OSError)
            self.failed.emit(InputError(f"{error}\n\n{advice}") if expected else error)
