"""Reading what the document holds. All of this runs on a worker, and imports the engine there."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from oddlens.errors import InputError
from oddlens.jobs import Job
from oddlens.settings import Settings
from oddlens_gui.startup.imports import import_workspace

if TYPE_CHECKING:
    from oddlens.analysis import Analysis
    from oddlens.data import ChoiceNeeded, Dataset
    from oddlens.data.table import Role
    from oddlens.explain.cells import Profile
    from oddlens.session.recovery import Abandoned, Recovery, SavedSession, Subject


@dataclass(frozen=True)
class Origin:
    """How a data set is read: its path, and the fields of `ReadOptions` that the user has set."""

    path: Path
    options: dict[str, Any] = field(default_factory=dict)
    settings: Settings = field(default_factory=Settings)
    """What the data starts with."""
    again: bool = False
    """Whether this reads what is open once more, so that its decisions go along."""

    def changed(self, settings: Settings, **options: Any) -> Origin:
        return replace(self, options={**self.options, **options}, settings=settings)


class Content(NamedTuple):
    analysis: Analysis
    profile: Profile | None
    origin: Origin | None
    subject: Subject
    recovery: Recovery | None = None
    """The folder that this was restored from."""


class Question(NamedTuple):
    """What the user must answer before `origin` can be read."""

    origin: Origin
    needed: ChoiceNeeded


def read(origin: Origin, job: Job) -> Content | Question:
    from oddlens.data import ChoiceNeeded, ReadOptions
    from oddlens.pipeline import open_any
    from oddlens.session import is_session

    import_workspace(job)  # First, so that the window builds its pages while the file is read.
    if is_session(origin.path):
        return _read_session(origin.path, job)
    try:
        analysis = open_any(origin.path, ReadOptions(**origin.options), job=job)
    except ChoiceNeeded as needed:
        return Question(origin, needed)
    return _content(_fresh(analysis.dataset, origin.settings), origin, origin.path, None, job)


def restored(work: Abandoned, job: Job) -> Content:
    from oddlens.session import is_session
    from oddlens.session.restore import restore

    try:
        import_workspace(job)
        analysis, source = restore(work, job), work.subject.source
        is_data = source.exists() and not is_session(source)
        origin = Origin(source, work.subject.options, analysis.settings) if is_data else None
        content = _content(analysis, origin, source, work.subject.session, job)
    except BaseException:
        work.recovery.release()
        raise
    return content._replace(recovery=work.recovery)


def with_roles(
    dataset: Dataset,
    roles: Mapping[str, Role],
    settings: Settings,
    origin: Origin | None,
    source: Path,
    job: Job,
) -> Content | Question:
    from oddlens import data

    try:
        dataset = data.with_roles(dataset, roles, job)
    except data.ChoiceNeeded as needed:
        if origin is None:
            raise
        asked = origin.changed(settings, roles={**origin.options.get("roles", {}), **roles})
        return Question(replace(asked, again=True), needed)
    if origin is not None and dataset.table is not None:
        # Reading the source again, as adding a test set does, must give these roles.
        chosen = {each.name: each.role for each in dataset.table.columns if each.role != each.guess}
        origin = origin.changed(settings, roles=chosen)
    # Without a session, saving cannot replace one's results with this fresh start unasked.
    return _content(_fresh(dataset, settings), origin, source, None, job)


def prepared(analysis: Analysis) -> Analysis:
    """Fill the engine's slow caches while still on a worker."""
    _ = analysis.verdicts, analysis.relabelling_verdicts
    if analysis.dataset.is_images:
        _ = analysis.dataset.value_range
    return analysis


def _read_session(path: Path, job: Job) -> Content:
    from oddlens.session import open_session
    from oddlens.session.recovery import SavedSession, claim_abandoned

    session = SavedSession.at(path)
    if (work := claim_abandoned(session)) is not None:
        with suppress(InputError):  # The next start offers it again, and says what is wrong.
            return restored(work, job)
    return _content(open_session(path, job, recover=False), None, path, session, job)


def _fresh(dataset: Dataset, settings: Settings) -> Analysis:
    """An analysis without scores, with as much of `settings` as suits the data."""
    from oddlens.analysis import Analysis

    if not dataset.test_count:
        settings = replace(settings, part="train")
    if settings.features == "bits" and not dataset.is_images:
        settings = replace(settings, features="auto")
    return Analysis(dataset, settings)


def _content(
    analysis: Analysis, origin: Origin | None, source: Path, session: SavedSession | None, job: Job
) -> Content:
    from oddlens.explain.cells import Profile
    from oddlens.session.recovery import Subject

    dataset = analysis.dataset
    subject = Subject.of(dataset, source, origin.options if origin else {}, session)
    return Content(prepared(analysis), None if dataset.is_images else Profile(dataset, job), origin, subject)
