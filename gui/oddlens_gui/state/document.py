"""What is open, and everything that changes it. Pages read from here and listen to its signals.

The engine is imported inside the tasks, so that neither the start nor the window's thread waits for it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Signal

from oddlens.jobs import Job
from oddlens.settings import Settings
from oddlens_gui.state import loading
from oddlens_gui.state.loading import Content, Origin, Question
from oddlens_gui.state.ranker import Ranker
from oddlens_gui.state.safekeeping import Safekeeping
from oddlens_gui.state.saving import Saver
from oddlens_gui.state.selection import Selection
from oddlens_gui.tasks import Lane

if TYPE_CHECKING:
    from oddlens.analysis import Analysis
    from oddlens.data.table import Role
    from oddlens.explain.cells import Profile
    from oddlens.explain.ranked import Ranked
    from oddlens.review.decisions import Decisions
    from oddlens.review.review import Change, Review
    from oddlens.session.recovery import Abandoned, SavedSession, Subject

Result = TypeVar("Result")


class Document(QObject):
    opened = Signal()
    changed = Signal()
    decided = Signal()
    review_requested = Signal(object, str)
    """Emit sample numbers and a few words about them, to show just those on the Samples page."""
    decisions_at_risk = Signal(int, object)
    """How many decisions would be dropped, and what to call if the user agrees."""
    file_used = Signal(object)
    said = Signal(str)
    failed = Signal(str, object)
    choice_needed = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.analysis: Analysis | None = None
        self.settings = Settings()
        """What the next analysis will use."""
        self.cluster = ""
        """The address of a Dask scheduler. It is not among the settings, which sessions hold."""
        self.profile: Profile | None = None
        """The usual values of each class, unless the samples are images."""
        self.origin: Origin | None = None
        self.review: Review | None = None
        """Holds today's decisions. Those of `analysis` may be older."""
        self.unsaved = False
        self.ranker, self.selection = Ranker(self), Selection(self)
        self.ranker.failed.connect(partial(self.failed.emit, "Could not rank the samples"))
        self.activity = ""
        self.analysing = False
        self.leaving = False
        """Whether the task in `work` opens other data, so that a decision would be made only to be lost."""
        self.work = Lane(self, threads=4)
        """The task that the status bar shows."""
        self._complete: Analysis | None = None
        """What to go back to if an analysis stops while its scores are partial."""
        self._subject: Subject | None = None
        self._saver = Saver()
        self.safekeeping = Safekeeping(self)
        self.safekeeping.failed.connect(partial(self.failed.emit, "Could not keep a recovery copy"))

    @property
    def session_path(self) -> Path | None:
        return self._subject.session.path if self._subject and self._subject.session else None

    @property
    def ranked(self) -> Ranked | None:
        return self.ranker.ranked

    def reviewed(self) -> Analysis:
        """The last complete analysis, with today's decisions."""
        assert self.review is not None and self._complete is not None
        return self.review.applied_to(self._complete)

    def note_study(self, measured: Analysis) -> None:
        """Keep the study of the user's decisions, to be saved and exported with the rest."""
        if self._complete is not None and measured.scores is self._complete.scores:
            self._complete = measured

    def run(
        self,
        activity: str,
        failure: str,
        work: Callable[[Job], Result],
        finished: Callable[[Result], None],
        leaving: bool = False,
    ) -> None:
        """Start the task that the user waits for."""

        def failed(error: BaseException) -> None:
            self._stopped(f"{failure}.")
            self.failed.emit(failure, error)

        self.work.cancel()
        self.activity, self.leaving = activity, leaving
        self.work.start(work, finished, failed, partial(self._stopped, "Cancelled."))

    def open(self, origin: Origin) -> None:
        def finished(result: Content | Question) -> None:
            self._take(result, origin.again, partial(self._opened, origin.path))

        name = origin.path.name
        self.run(f"Opening {name}", f"Could not open {name}", partial(loading.read, origin), finished, True)

    def restore(self, work: Abandoned) -> None:
        def finished(content: Content) -> None:
            self._replace(content)
            self._opened(None)

        name = work.subject.name
        self.run(
            f"Restoring {name}", f"Could not restore {name}", partial(loading.restored, work), finished, True
        )

    def change_roles(self, roles: Mapping[str, Role]) -> None:
        """Start again from the same cells and settings, with other roles for some columns."""
        assert self._complete is not None and self._subject is not None
        dataset, source = self._complete.dataset, self._subject.source
        work = partial(loading.with_roles, dataset, roles, self.settings, self.origin, source)
        done = partial(self.said.emit, "Roles changed. Press Analyse to use them.")
        self.run(
            "Changing roles", "Could not change the roles", work, partial(self._take, again=True, done=done)
        )

    def analyse(self) -> None:
        if self._complete is None or self.work.busy:
            return
        source, settings, cluster = self.reviewed(), self.settings, self.cluster

        def work(job: Job) -> Analysis:
            from oddlens.pipeline import analyse

            def on_partial(analysis: Analysis) -> None:
                self.work.post(job, partial(self._grown, loading.prepared(analysis)))

            return loading.prepared(
                analyse(source, settings, job=job, on_partial=on_partial, cluster=cluster)
            )

        def finished(analysis: Analysis) -> None:
            self.analysing = False
            self._grown(analysis)
            self.safekeeping.copy(analysis)
            news = analysis.scoring_notices or analysis.study_notices
            is_notable = news or (analysis.twins is not None and analysis.twins.notices)
            notices = " The Data page has notices about it." if is_notable else ""
            self.said.emit(f"Analysis finished.{notices}")

        self.analysing = True
        self.run("Analysing", "Could not finish the analysis", work, finished)
        self.changed.emit()

    def save(self, path: Path | None = None, then: Callable[[], object] | None = None) -> None:
        """Without `path`, over the session's own file, unless someone else has changed that."""
        assert self.review is not None and self._subject is not None
        analysis, review, subject = self.reviewed(), self.review, self._subject
        revision = review.revision
        target, replacing = path or self.session_path, None if path else subject.session
        assert target is not None

        work = partial(self._saver.save, analysis, self.settings, target, replacing)

        def finished(session: SavedSession) -> None:
            self._subject, self.unsaved = replace(subject, session=session), review.revision != revision
            self.safekeeping.follow(self._subject, review)
            if self.unsaved:
                self.safekeeping.record()
            else:
                self.safekeeping.discard()
            self.file_used.emit(target)
            self.said.emit(f"Saved {target.name}{', without the decisions made meanwhile' * self.unsaved}.")
            self.changed.emit()
            if then is not None and not self.unsaved:
                then()

        self.run(f"Saving {target.name}", f"Could not save {target.name}", work, finished)

    def choose_settings(self, settings: Settings) -> None:
        self.settings = settings
        self.changed.emit()

    def choose_ranking(self, key: str) -> None:
        self.ranker.choose(key)
        self.changed.emit()

    def _opened(self, path: Path | None) -> None:
        if path is not None:
            self.file_used.emit(path)
        if self.review is not None and self.unsaved:
            self.said.emit(f"Your work is here: {self.review.counts().text or 'no decisions yet'}.")
        elif path is not None:
            self.said.emit(f"Opened {path.name}.")
        self.opened.emit()

    def _take(self, result: Content | Question, again: bool, done: Callable[[], object]) -> None:
        """With `again`, `result` holds the samples that are open, and their decisions go along."""
        from oddlens.review.carry import carry_over

        if isinstance(result, Question):
            self.choice_needed.emit(*result)
            return
        decisions, lost = None, 0
        if again and self.review is not None and self._subject is not None and any(self.review.counts()):
            decisions, lost = carry_over(
                self.review.decisions, self._subject.identity, result.subject.identity
            )

        def proceed() -> None:
            self._replace(result, decisions)
            done()

        self.decisions_at_risk.emit(lost, proceed) if lost else proceed()

    def _replace(self, content: Content, carried: Decisions | None = None) -> None:
        from oddlens.review.review import Review

        analysis, self.profile, self.origin, self._subject, recovery = content
        self.review = Review(analysis.dataset, carried or analysis.decisions, self._note_decision)
        self._complete, self.settings = analysis, analysis.settings
        self.unsaved = recovery is not None or (carried is not None and any(self.review.counts()))
        self.safekeeping.follow(self._subject, self.review)
        if recovery is not None:
            self.safekeeping.take_over(recovery)
        elif self.unsaved:
            self.safekeeping.copy(analysis)
        else:
            self.safekeeping.discard()
        self.ranker.forget()
        self.selection.forget()
        self._show(analysis)

    def _note_decision(self, change: Change) -> None:
        self.unsaved = True
        self.safekeeping.record(change)
        self.decided.emit()

    def _grown(self, analysis: Analysis) -> None:
        if not analysis.is_partial:
            self._complete, self.unsaved = analysis, True
        elif self.ranker.lane.busy:
            # Restarting the ranking at every update could keep it from ever finishing.
            return
        self._show(analysis)

    def _stopped(self, message: str) -> None:
        if self.analysing and self._complete is not None:
            self.analysing = False
            self._show(self._complete)
            if self.unsaved:
                self.safekeeping.copy(self._complete)
        self.said.emit(message)

    def _show(self, analysis: Analysis) -> None:
        self.analysis, sample, scored = analysis, self.selection.sample, analysis.scored
        if sample is not None and not (analysis.scores and scored.start <= sample < scored.stop):
            self.selection.select(None)
        self.ranker.follow(analysis)
        self.changed.emit()
