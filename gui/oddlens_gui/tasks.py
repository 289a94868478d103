"""The one route by which the window does work in the background."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import RLock
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from oddlens.errors import Cancelled
from oddlens.jobs import Job
from oddlens_gui.startup.imports import import_engine

Result = TypeVar("Result")
Steps = Iterator[None]
"""Work that only the window's thread may do. It yields wherever the event loop may have a turn."""
PAUSE_MILLISECONDS = 8
"""Long enough for the repaint that one step causes to come before the next step."""


class Lane(QObject):
    """Runs one task at a time; a newer task cancels the one before it.

    Each task ends in exactly one of `finished`, `failed` and `cancelled`, called on the window's thread.
    A cancelled task ends at once, and whatever its thread still sends is dropped.
    """

    progressed = Signal(object)
    busy_changed = Signal()
    _posted = Signal(object, object)

    def __init__(self, parent: QObject, threads: int = 1) -> None:
        """With several `threads`, a task need not wait for a cancelled one to wind down."""
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(threads, "window")
        self._job: Job | None = None
        self._posting = RLock()
        self._cancelled: Callable[[], None] | None = None
        self._posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def start(
        self,
        work: Callable[[Job], Result],
        finished: Callable[[Result], None],
        failed: Callable[[BaseException], None],
        cancelled: Callable[[], None] | None = None,
    ) -> None:
        self.cancel()
        job: Job = Job(lambda progress: self.post(job, partial(self.progressed.emit, progress)))
        self._job, self._cancelled = job, cancelled

        def run() -> None:
            try:
                import_engine()
                job.check()
                self.post(job, partial(self._end, finished, work(job)))
            except Cancelled:
                self.post(job, self.cancel)
            except BaseException as error:
                self.post(job, partial(self._end, failed, error))

        self._pool.submit(run)
        self.busy_changed.emit()

    def pace(self, steps: Steps) -> None:
        """Start a task that takes one of its `steps` in each turn of the event loop."""
        self.cancel()
        job = self._job = Job()

        def wait() -> None:
            QTimer.singleShot(PAUSE_MILLISECONDS, self, partial(self._deliver, job, step))

        def step() -> None:
            then = self.cancel
            try:
                for _ in steps:
                    then = wait
                    break
            finally:
                self._deliver(job, then)

        wait()
        self.busy_changed.emit()

    def post(self, job: Job, call: Callable[[], None]) -> None:
        """From any thread: make `call` on the window's thread, unless the task has ended by then."""
        # A call that a cancel has abandoned may outlive this object, and must not touch it then.
        with self._posting:
            if job is self._job:
                self._posted.emit(job, call)

    def cancel(self) -> None:
        if self._job is not None:
            self._job.cancel()
            self._end(self._cancelled)

    def join(self) -> None:
        self._pool.shutdown()

    def _deliver(self, job: Job, call: Callable[[], None]) -> None:
        if job is self._job:
            call()

    def _end(self, callback: Callable[..., None] | None, *arguments: Any) -> None:
        with self._posting:
            self._job = self._cancelled = None
        try:
            if callback is not None:
                callback(*arguments)
        finally:
            self.busy_changed.emit()
