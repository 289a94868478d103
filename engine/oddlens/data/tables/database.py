"""A DuckDB that sees one scratch folder, loads nothing, and can be cancelled.

It reads copies under names of our own, so no file name is ever taken for a pattern or for SQL.
"""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import duckdb

from oddlens.arrays import Array
from oddlens.errors import Cancelled, InputError
from oddlens.files import hidden_sibling
from oddlens.jobs import POLL_SECONDS, Job


@dataclass(frozen=True)
class Database:
    connection: duckdb.DuckDBPyConnection
    folder: Path
    job: Job

    def store(self, name: str, content: bytes | Array) -> str:
        (self.folder / name).write_bytes(memoryview(content))  # type: ignore[arg-type]
        return str(self.folder / name)

    def run(self, query: str, parameters: Sequence[object] = ()) -> list[Array]:
        """The columns of the result, masked where they are null."""
        self.job.check()
        # A relation is computed whole and on all cores, where `execute` would stream its rows.
        result = self.connection.sql(query, params=parameters or None)
        return [] if result is None else list(result.fetchnumpy().values())


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """It holds copies of the user's data, so the next one deletes any that a killed process left."""
    folder = hidden_sibling(Path(tempfile.gettempdir(), "tables"))
    folder.mkdir(0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def database(file: str, job: Job) -> Iterator[Database]:
    with _scratch_folder() as folder:
        settings: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": str(folder / "spill"),
            "threads": job.threads,
        }
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
            watcher = Thread(target=_watch, args=(connection, job, done := Event()), daemon=True)
            watcher.start()
            try:
                yield Database(connection, folder, job)
            except duckdb.Error as error:
                job.check()
                cause = " ".join(str(error).split("\n\n")[0].splitlines()[:3]).replace(str(folder), "")
                raise InputError(
                    f"Cannot read {file}: it is damaged or irregular ({cause[:300]})."
                ) from error
            finally:
                done.set()
                watcher.join()


def _watch(connection: duckdb.DuckDBPyConnection, job: Job, done: Event) -> None:
    while not done.wait(POLL_SECONDS):
        try:
            # The first long query, which parses the file, is most of the work.
            job.advance_to(0.8 * max(0.0, connection.query_progress()) / 100)
        except Cancelled:
            connection.interrupt()
