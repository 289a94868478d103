"""Unsaved work, kept where the next start finds it after a crash.

Each window's work has a folder with a journal of decisions and, once written, a copy of the analysis.
Whoever holds the folder's lock owns it. The system frees the lock when its holder dies.
"""

from __future__ import annotations

import os
import secrets
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

from oddlens.data.dataset import Dataset
from oddlens.data.table import Role
from oddlens.review import journal
from oddlens.review.carry import Identity
from oddlens.review.decisions import Decisions
from oddlens.review.review import Change, Counts


@dataclass(frozen=True)
class SavedSession:
    """A session file as it was at one moment. Once it has been saved again, it no longer equals this."""

    path: Path
    size: int
    modified: int

    @classmethod
    def at(cls, path: str | Path) -> SavedSession:
        resolved = Path(path).expanduser().resolve()
        status = resolved.stat()
        return cls(resolved, status.st_size, status.st_mtime_ns)


@dataclass(frozen=True)
class Subject:
    """What the decisions are about, and how to open it again while there is no copy."""

    name: str
    identity: Identity
    session: SavedSession | None
    """Where Save would write."""
    source: Path
    """A data set, to be read with `options`, or a session."""
    options: dict[str, Any]
    roles: dict[str, Role]

    @classmethod
    def of(
        cls, dataset: Dataset, source: Path, options: dict[str, Any], session: SavedSession | None
    ) -> Subject:
        roles = {column.name: column.role for column in dataset.table.columns} if dataset.table else {}
        return cls(dataset.name, Identity.of(dataset), session, source, options, roles)

    @classmethod
    def from_json(cls, words: dict[str, Any]) -> Subject:
        identity, session, options = words["identity"], words["session"], words["options"]
        for holder in (words, options):
            holder["roles"] = {name: Role(role) for name, role in holder.get("roles", {}).items()}
        if options.get("test"):
            options["test"] = Path(options["test"])
        return cls(
            words["name"],
            Identity(
                tuple(map(tuple, identity["parts"])), tuple(identity["classes"]), identity["label_column"]
            ),
            session and SavedSession(**{**session, "path": Path(session["path"])}),
            Path(words["source"]),
            options,
            words["roles"],
        )


class Recovery:
    """One folder, owned until `release` or `discard`. Raises `OSError` if that cannot be."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or recovery_root() / secrets.token_hex(8)
        self.copy, self._journal = self.folder / "session.h5", self.folder / "journal"
        self.folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        # The lock comes first and lies outside, so that nobody ever sees a new folder without an owner.
        self._lock = FileLock(self.folder.with_suffix(".lock"), thread_local=False)
        self._lock.acquire(blocking=False)

    def start(self, subject: Subject, decisions: Decisions) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        journal.start(self._journal, asdict(subject), decisions)

    def record(self, change: Change) -> None:
        """Once this returns, a kill cannot lose `change`. After a failure, `start` again."""
        journal.append(self._journal, change)

    def sync(self) -> None:
        """Make the journal outlast a power cut too. This can be slow."""
        with suppress(FileNotFoundError), self._journal.open("rb+") as file:
            os.fsync(file.fileno())

    def read(self) -> Abandoned | None:
        if not self._journal.exists() or (replayed := journal.replay(self._journal)) is None:
            return None
        when = datetime.fromtimestamp(self._journal.stat().st_mtime)
        return Abandoned(self, Subject.from_json(replayed[0]), replayed[1], when)

    def release(self) -> None:
        """Leave the folder to whoever looks next."""
        self._lock.release()

    def discard(self) -> None:
        with suppress(OSError):
            self._journal.unlink()
        shutil.rmtree(self.folder, ignore_errors=True)
        self.release()
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()

    @property
    def is_debris(self) -> bool:
        """What a kill leaves in the midst of making or discarding a folder."""
        return not self._journal.exists()


@dataclass(frozen=True, eq=False)
class Abandoned:
    """Work whose window has died."""

    recovery: Recovery
    subject: Subject
    decisions: Decisions
    when: datetime

    @property
    def text(self) -> str:
        """Such as "plants.csv, last changed on 2 May at 14:05, with 3 removed"."""
        decided = Counts.of(self.decisions.codes).text or "no decisions"
        return f"{self.subject.name}, last changed on {self.when.day} {self.when:%B at %H:%M}, with {decided}"

    def is_about(self, path: Path) -> bool:
        """Whether opening `path` restores this."""
        return path.is_file() and self.subject.session == SavedSession.at(path)


def recovery_root() -> Path:
    chosen = os.environ.get("ODDLENS_RECOVERY")
    return Path(chosen) if chosen else platformdirs.user_data_path("oddlens", appauthor=False) / "recovery"


def claim_abandoned(session: SavedSession | None = None) -> Abandoned | None:
    """The newest work that no running window owns: any, or that done on `session` as it is now.

    The caller owns it, and must release or discard it.
    """
    found: list[Abandoned] = []
    # A kill can leave a lock without its folder.
    paths = (path for ending in ("", ".lock") for path in recovery_root().glob("[0-9a-f]" * 16 + ending))
    for folder in {path.with_suffix("") for path in paths}:
        # A folder is left alone if it is locked, unreadable, or written by another version.
        with suppress(OSError):
            recovery, work = Recovery(folder), None
            with suppress(OSError, KeyError, TypeError, ValueError):
                work = recovery.read()
            if work is not None and session in (None, work.subject.session):
                found.append(work)
            elif recovery.is_debris:
                recovery.discard()
            else:
                recovery.release()
    found.sort(key=lambda work: work.when)
    for older in found[:-1]:
        older.recovery.release()
    return found[-1] if found else None
