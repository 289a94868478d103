"""Threads, progress and cancellation for everything that takes time."""

from __future__ import annotations

import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn, TypeVar

from oddlens.errors import Cancelled

Item = TypeVar("Item")
Result = TypeVar("Result")
Shared = TypeVar("Shared")
Elsewhere = Callable[["Job", Callable[[Any, Any], Any], Any, Sequence[Callable[[], Any]]], list[Any]]

POLL_SECONDS = 0.05
_this_thread = threading.local()


@dataclass(frozen=True)
class Progress:
    stage: str
    detail: str
    fraction: float
    seconds_left: float | None

    @property
    def text(self) -> str:
        """Such as "Finding neighbours, class 4 of 10"."""
        return ", ".join(filter(None, (self.stage, self.detail)))


def available_threads() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Job:
    """One piece of work as the user sees it, or a part of one.

    `on_progress` is called from any thread, at most twenty times a second. `cancel` may be called
    from any thread, and makes the work raise `Cancelled`.
    """

    def __init__(
        self, on_progress: Callable[[Progress], None] | None = None, threads: int | None = None
    ) -> None:
        self.threads = threads or available_threads()
        self._meter = _Meter(on_progress)
        self._stop = threading.Event()
        self._elsewhere: Elsewhere | None = None
        self._parent: Job | None = None
        self._share = 1.0
        self._fraction = 0.0
        self._stage = ""
        self._detail = ""

    def cancel(self) -> None:
        self._stop.set()

    def check(self) -> None:
        if self._stop.is_set():
            raise Cancelled

    @contextmanager
    def part(self, share: float, stage: str = "", detail: str = "") -> Iterator[Job]:
        """A step that fills `share` of this job's bar. Parts may run side by side."""
        part = self._child(share)
        part._stage, part._detail = stage or self._stage, detail or self._detail
        part.advance_to(0.0)
        yield part
        part.advance_to(1.0)

    def rest(self) -> Job:
        """A job that fills what is left of this one's bar."""
        return self._child(1.0 - self._fraction)

    def _child(self, share: float) -> Job:
        child = Job.__new__(Job)
        vars(child).update(vars(self), _parent=self, _share=share, _fraction=0.0, _stage="", _detail="")
        return child

    def advance_to(self, fraction: float) -> None:
        """Say how much of this job is done, and stop here if it was cancelled."""
        self.check()
        _this_thread.job = weakref.ref(self)
        with self._meter.lock:
            job, step = self, max(0.0, fraction - self._fraction)
            while True:
                step = min(step, 1.0 - job._fraction)
                job._fraction += step
                if job._parent is None:
                    break
                job, step = job._parent, step * job._share
        self._meter.report(self._stage, self._detail, job._fraction)

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], *, counted: bool = True
    ) -> list[Result]:
        """Apply `function` to each item on the pool, and return the results in order.

        Calls may nest. Each finished item advances the bar, unless `counted` is off because the
        items report through parts of their own. After a cancel, the outermost call returns at once
        and abandons the items that are running, so these must not change anything that outlives them.
        """
        self.check()
        batch = _Batch(self, function, items, counted)
        nested = getattr(_this_thread, "in_pool", False)
        for _ in range(min(self.threads, len(items)) - nested):
            _pool(self.threads).submit(batch.work)
        if nested:
            # Waiting idly for a pool that this thread belongs to could deadlock.
            batch.work()
        return batch.results()

    def spread(
        self, function: Callable[[Shared, Item], Result], shared: Shared, chunks: Sequence[Callable[[], Item]]
    ) -> list[Result]:
        """As `map`, but a cluster can take it: `function`, `shared` and what `chunks` make must pickle."""
        if self._elsewhere is not None and len(chunks) > 1:
            return self._elsewhere(self, function, shared, chunks)
        return self.map(lambda make: function(shared, make()), chunks)

    @contextmanager
    def spreading(self, elsewhere: Elsewhere) -> Iterator[None]:
        self._elsewhere = elsewhere
        try:
            yield
        finally:
            self._elsewhere = None

    def call(self, function: Callable[[], Result]) -> Result:
        """Run a call that cannot be interrupted, so that a cancel can abandon it."""
        return self.map(lambda _: function(), [None], counted=False)[0]


def explain_wait(detail: str) -> None:
    """Tell the job that this thread works for why its bar is about to stand still."""
    job = getattr(_this_thread, "job", lambda: None)()
    if job is not None:
        job._meter.explain(job._stage, detail)


def exit_at_once(status: int) -> NoReturn:
    """End the process. An ordinary exit would wait for the calls that a cancel has abandoned."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "oddlens", lambda: setattr(_this_thread, "in_pool", True))


if hasattr(os, "register_at_fork"):
    # A forked child inherits the pool but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


class _Batch:
    """The items of one `map`, taken in order by whichever threads are free."""

    def __init__(self, job: Job, function: Callable[[Any], Any], items: Sequence[Any], counted: bool) -> None:
        self._job, self._counted, self._count = job, counted, len(items)
        self._waiting = [(at, function, item) for at, item in enumerate(items)][::-1]
        self._finished: dict[int, Any] = {}
        self._error: BaseException | None = None
        self._ended = threading.Event()
        if not self._count:
            self._ended.set()

    def work(self) -> None:
        while True:
            try:
                at, function, item = self._waiting.pop()
            except IndexError:
                return
            try:
                self._job.check()
                _this_thread.job = weakref.ref(self._job)
                self._finished[at] = function(item)
                if self._counted:
                    self._job.advance_to(len(self._finished) / self._count)
            except BaseException as error:
                self._error = self._error or error
                self._waiting.clear()
            if self._error or len(self._finished) == self._count:
                self._ended.set()

    def results(self) -> list[Any]:
        while not self._ended.wait(POLL_SECONDS):
            self._job.check()
        if self._error:
            raise self._error
        # The pool's queue may hold this batch for a while yet; it must not hold the results too.
        return [self._finished.pop(at) for at in range(self._count)]


class _Meter:
    def __init__(self, on_progress: Callable[[Progress], None] | None) -> None:
        self.lock = threading.Lock()
        self._on_progress = on_progress
        self._started = time.monotonic()
        self._reported = -POLL_SECONDS
        self._fraction = 0.0

    def explain(self, stage: str, detail: str) -> None:
        if self._on_progress is not None:
            self._on_progress(Progress(stage, detail, self._fraction, None))

    def report(self, stage: str, detail: str, fraction: float) -> None:
        elapsed = time.monotonic() - self._started
        if self._on_progress is None or elapsed - self._reported < POLL_SECONDS:
            return
        self._reported, self._fraction = elapsed, fraction
        can_tell = elapsed > 1 and fraction > 0.03
        left = elapsed * (1 - fraction) / fraction if can_tell else None
        self._on_progress(Progress(stage, detail, fraction, left))
