"""What is open, and everything that changes it. Pages read from here and listen to its signals.

The engine is imported inside the tasks, so that neither the start nor the window's thread waits for it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from PySide6.QtCore import QObject, Signal

from oddlens.jobs import Job
from oddlens.settings import Settings
from oddlens_gui.tasks import Lane

if TYPE_CHECKING:
    from oddlens.analysis import Analysis
    from oddlens.arrays import Array
    from oddlens.data import ChoiceNeeded, Dataset
    from oddlens.data.table import Role
    from oddlens.explain.cells import Profile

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
    options: dict[str, Any] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    """What the data starts with."""

    def changed(self, settings: Settings, **options: Any) -> Origin:
        return Origin(self.path, {**self.options, **options}, settings)


class _Content(NamedTuple):
    analysis: Analysis
    profile: Profile | None
    origin: Origin | None


class _Question(NamedTuple):
    """What the user must answer before `origin` can be read."""

    origin: Origin
    needed: ChoiceNeeded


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
        self.profile: Profile | None = None
        """The usual values of each class, unless the samples are images."""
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

    def open(self, origin: Origin) -> None:
        name = origin.path.name
        self.run(f"Opening {name}", f"Could not open {name}", partial(_read, origin), self._opened)

    def change_roles(self, roles: Mapping[str, Role]) -> None:
        """Start again from the same cells and settings, with other roles for some columns."""
        assert self._complete is not None
        work = partial(_with_roles, self._complete.dataset, roles, self.settings, self.origin)

        def finished(result: _Content | _Question) -> None:
            if isinstance(result, _Question):
                self._opened(result)
            else:
                # Saving must not replace a session's results with this fresh start unasked.
                self.session_path = None
                self._replace(result)
                self.said.emit("Roles changed. Press Analyse to use them.")

        self.run("Changing roles", "Could not change the roles", work, finished)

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

    def _opened(self, result: tuple[Path, _Content] | _Question) -> None:
        if isinstance(result, _Question):
            self.choice_needed.emit(*result)
            return
        path, content = result
        self.session_path = None if content.origin else path
        self._replace(content)
        self.file_used.emit(path)
        self.said.emit(f"Opened {path.name}.")
        self.opened.emit()

    def _replace(self, content: _Content) -> None:
        analysis, self.profile, self.origin = content
        self._complete, self.settings, self.unsaved = analysis, analysis.settings, False
        self.ranking_key, self.ranked, self.selected = "", None, None
        self._show(analysis)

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


def _read(origin: Origin, job: Job) -> tuple[Path, _Content] | _Question:
    from oddlens.data import ChoiceNeeded, ReadOptions
    from oddlens.pipeline import open_any
    from oddlens.session import is_session

    try:
        analysis = open_any(origin.path, ReadOptions(**origin.options), job=job)
    except ChoiceNeeded as needed:
        return _Question(origin, needed)
    if is_session(origin.path):
        return origin.path, _content(analysis, None, job)
    return origin.path, _content(_fresh(analysis.dataset, origin.settings), origin, job)


def _with_roles(
    dataset: Dataset, roles: Mapping[str, Role], settings: Settings, origin: Origin | None, job: Job
) -> _Content | _Question:
    from oddlens.data import ChoiceNeeded, with_roles

    try:
        dataset = with_roles(dataset, roles, job)
    except ChoiceNeeded as needed:
        if origin is None:
            raise
        return _Question(origin.changed(settings, roles={**origin.options.get("roles", {}), **roles}), needed)
    if origin is not None and dataset.table is not None:
        # Reading the source again, as adding a test set does, must give these roles.
        chosen = {each.name: each.role for each in dataset.table.columns if each.role != each.guess}
        origin = origin.changed(settings, roles=chosen)
    return _content(_fresh(dataset, settings), origin, job)


def _fresh(dataset: Dataset, settings: Settings) -> Analysis:
    """An analysis without scores, with as much of `settings` as suits the data."""
    from oddlens.analysis import Analysis

    if not dataset.test_count:
        settings = replace(settings, part="train")
    if settings.features == "bits" and not dataset.is_images:
        settings = replace(settings, features="auto")
    return Analysis(dataset, settings)


def _content(analysis: Analysis, origin: Origin | None, job: Job) -> _Content:
    from oddlens.explain.cells import Profile

    profile = None if analysis.dataset.is_images else Profile(analysis.dataset, job)
    return _Content(_prepared(analysis), profile, origin)


def _prepared(analysis: Analysis) -> Analysis:
    """Fill the engine's slow caches while still on a worker."""
    _ = analysis.verdicts
    if analysis.dataset.is_images:
        _ = analysis.dataset.value_range
    return analysis
