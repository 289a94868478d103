"""What is open, and everything that changes it. Pages read from here and listen to its signals.

The engine is imported inside the tasks, so that neither the start nor the window's thread waits for it.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import QObject, Signal

from oddlens.jobs import Job
from oddlens.settings import Settings
from oddlens_gui.tasks import Lane

if TYPE_CHECKING:
    from oddlens.analysis import Analysis
    from oddlens.arrays import Array

Result = TypeVar("Result")
CACHED_RANKINGS = 4


@dataclass(frozen=True, eq=False)
class Ranked:
    """One ranking, ready to draw."""

    analysis: Analysis
    key: str
    order: Array
    by_class: dict[int, Array]


@dataclass(frozen=True)
class Origin:
    """How a data set is read: its path, and the fields of `ReadOptions` that the user has set."""

    path: Path
    options: dict[str, Any]


class Document(QObject):
    opened = Signal()
    changed = Signal()
    ranked_changed = Signal()
    selection_changed = Signal()
    file_used = Signal(object)
    said = Signal(str)
    failed = Signal(str, object)
    choice_needed = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.analysis: Analysis | None = None
        self.settings = Settings()
        """What the next analysis will use."""
        self.origin: Origin | None = None
        self.session_path: Path | None = None
        self.unsaved = False
        self.ranking_key = ""
        self.ranked: Ranked | None = None
        self.selected: int | None = None
        self.activity = ""
        self.analysing = False
        self.work = Lane(self, threads=4)
        """The task that the status bar shows."""
        self._ranker = Lane(self)
        self._rankings: dict[str, Ranked] = {}
        self._complete: Analysis | None = None
        """What to go back to if an analysis stops while its scores are partial."""

    def run(
        self, activity: str, failure: str, work: Callable[[Job], Result], finished: Callable[[Result], None]
    ) -> None:
        """Start the task that the user waits for."""

        def failed(error: BaseException) -> None:
            self._stopped(f"{failure}.")
            self.failed.emit(failure, error)

        self.work.cancel()
        self.activity = activity
        self.work.start(work, finished, failed, partial(self._stopped, "Cancelled."))

    def open(self, path: Path, **options: Any) -> None:
        origin = Origin(path.absolute(), options)
        name = origin.path.name
        self.run(
            f"Opening {name}", f"Could not open {name}", partial(_read, origin), partial(self._opened, origin)
        )

    def analyse(self) -> None:
        source, settings = self._complete, self.settings
        if source is None or self.work.busy:
            return

        def work(job: Job) -> Analysis:
            from oddlens.pipeline import analyse

            def on_partial(analysis: Analysis) -> None:
                self.work.post(job, partial(self._grown, _prepared(analysis)))

            return _prepared(analyse(source, settings, job=job, on_partial=on_partial))

        def finished(analysis: Analysis) -> None:
            self.analysing = False
            self._grown(analysis)
            notices = " The Data page has notices about it." if analysis.notices else ""
            self.said.emit(f"Analysis finished.{notices}")

        self.analysing = True
        self.run("Analysing", "Could not finish the analysis", work, finished)
        self.changed.emit()

    def save(self, path: Path, then: Callable[[], object] | None = None) -> None:
        if (analysis := self._complete) is None:
            return

        def work(job: Job) -> None:
            from oddlens.session import save_session

            save_session(analysis, path, job=job)

        def finished(_: None) -> None:
            self.session_path, self.unsaved = path, False
            self.file_used.emit(path)
            self.said.emit(f"Saved {path.name}.")
            self.changed.emit()
            if then is not None:
                then()

        self.run(f"Saving {path.name}", f"Could not save {path.name}", work, finished)

    def choose_settings(self, settings: Settings) -> None:
        self.settings = settings
        self.changed.emit()

    def choose_ranking(self, key: str) -> None:
        self.ranking_key = key
        self._rank()
        self.changed.emit()

    def select(self, sample: int | None) -> None:
        if sample != self.selected:
            self.selected = sample
            self.selection_changed.emit()

    def _opened(self, origin: Origin, result: tuple[Analysis, bool] | Exception) -> None:
        if isinstance(result, Exception):
            self.choice_needed.emit(origin, result)
            return
        analysis, is_session = result
        self.origin, self.session_path = (None, origin.path) if is_session else (origin, None)
        self._complete, self.settings, self.unsaved = analysis, analysis.settings, False
        self.ranking_key, self.ranked, self.selected = "", None, None
        self._show(analysis)
        self.file_used.emit(origin.path)
        self.said.emit(f"Opened {origin.path.name}.")
        self.opened.emit()

    def _grown(self, analysis: Analysis) -> None:
        if not analysis.is_partial:
            self._complete, self.unsaved = analysis, True
        elif self._ranker.busy:
            # Restarting the ranking at every update could keep it from ever finishing.
            return
        self._show(analysis)

    def _stopped(self, message: str) -> None:
        if self.analysing and self._complete is not None:
            self.analysing = False
            self._show(self._complete)
        self.said.emit(message)

    def _show(self, analysis: Analysis) -> None:
        self.analysis, self._rankings = analysis, {}
        if self.ranking_key not in analysis.scores:
            self.ranking_key = analysis.default_ranking
        scored = analysis.scored
        if self.selected is not None and not (
            analysis.scores and scored.start <= self.selected < scored.stop
        ):
            self.select(None)
        self._rank()
        self.changed.emit()

    def _rank(self) -> None:
        self._ranker.cancel()
        analysis, key = self.analysis, self.ranking_key
        if analysis is None or not analysis.scores or key in self._rankings:
            self._set_ranked(self._rankings.get(key))
            return
        self._ranker.start(
            lambda _: Ranked(analysis, key, analysis.ranking(key), analysis.class_rankings(key)),
            self._set_ranked,
            partial(self.failed.emit, "Could not rank the samples"),
        )

    def _set_ranked(self, ranked: Ranked | None) -> None:
        if ranked is not None:
            self._rankings = dict(list({**self._rankings, ranked.key: ranked}.items())[-CACHED_RANKINGS:])
        self.ranked = ranked
        self.ranked_changed.emit()


def _read(origin: Origin, job: Job) -> tuple[Analysis, bool] | Exception:
    """The analysis and whether it is a session, or the question that the user must answer first."""
    from oddlens.data import ChoiceNeeded, ReadOptions
    from oddlens.pipeline import open_any
    from oddlens.session import is_session

    try:
        analysis = open_any(origin.path, ReadOptions(**origin.options), job=job)
    except ChoiceNeeded as question:
        return question
    return _prepared(analysis), is_session(origin.path)


def _prepared(analysis: Analysis) -> Analysis:
    """Fill the engine's slow caches while still on a worker."""
    _ = analysis.verdicts
    if analysis.dataset.is_images:
        _ = analysis.dataset.value_range
    return analysis
