"""From abandoned work back to an analysis with its decisions."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from oddlens.analysis import Analysis
from oddlens.data import load, with_roles
from oddlens.errors import InputError
from oddlens.jobs import Job
from oddlens.review.carry import Identity, carry_over
from oddlens.session import is_session, open_session
from oddlens.session.recovery import Abandoned, Subject


def restore(work: Abandoned, job: Job | None = None) -> Analysis:
    """From the copy if there is one. Otherwise from the session, or without scores from the source."""
    subject, job, problem = work.subject, job or Job(), "Its data is gone."
    copy = work.recovery.copy if work.recovery.copy.exists() else None
    for path in filter(None, (copy, subject.session.path if subject.session else None, subject.source)):
        try:
            analysis = _reopened(path, subject, job)
        except InputError as error:
            problem = str(error)
            continue
        identity = Identity.of(analysis.dataset)
        if identity.parts == subject.identity.parts:
            return replace(analysis, decisions=carry_over(work.decisions, subject.identity, identity)[0])
        problem = f"{path} has changed since, so the decisions no longer fit it."
    raise InputError(f"{problem} The decisions stay in {work.recovery.folder}, and will be offered again.")


def _reopened(path: Path, subject: Subject, job: Job) -> Analysis:
    if is_session(path):
        analysis = open_session(path, job, recover=False)
    else:
        analysis = Analysis(load(path, **subject.options, job=job))
    columns = analysis.dataset.table.columns if analysis.dataset.table else ()
    if all(subject.roles.get(column.name, column.role) == column.role for column in columns):
        return analysis
    return Analysis(with_roles(analysis.dataset, subject.roles, job))
