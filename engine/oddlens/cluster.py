"""Runs a job's chunks on a Dask cluster. See docs/cluster.md."""

from __future__ import annotations

import pickle
import threading
import time
import uuid
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from itertools import count
from typing import Any

from oddlens.errors import InputError
from oddlens.jobs import Job

CONNECT_SECONDS = 10
POLLS_PER_SECOND = 200
CHUNKS_IN_FLIGHT_PER_THREAD = 8
LOST = "The cluster was lost, so this computer finished the work."


@contextmanager
def connected(address: str, job: Job) -> Iterator[Cluster]:
    """Within the block, `job.spread` uses the cluster whose scheduler is at `address`."""
    with job.part(0, "Connecting to the cluster") as step:
        cluster = step.call(lambda: Cluster(address))
    try:
        with job.spreading(cluster.map):
            yield cluster
    finally:
        cluster.close()


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('A cluster needs the extra of that name: pip install ".[cluster]"') from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        versions = set(map(str, self._client.run(version, "oddlens", on_error="return").values()))
        if versions != {version("oddlens")}:
            self.close()
            cause = f"every worker needs Oddlens {version('oddlens')}" if versions else "it has no workers"
            raise InputError(f"Cannot use the cluster at {address}: {cause}.")
        self._window = CHUNKS_IN_FLIGHT_PER_THREAD * sum(self._client.nthreads().values())
        self._sent: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self._sending = threading.Lock()
        self.notices: tuple[str, ...] = ()

    def close(self) -> None:
        self._client.close()

    def map(
        self, job: Job, function: Callable[[Any, Any], Any], shared: Any, chunks: Sequence[Callable[[], Any]]
    ) -> list[Any]:
        """As `Job.spread`. Dask repeats what a lost worker held; if all are lost, the rest runs here."""
        from distributed import KilledWorker

        results: list[Any] = []
        with suppress(OSError, CancelledError, KilledWorker):
            if not self.notices:
                self._run(job, partial(self._submit, function, self._on_workers(shared)), chunks, results)
                return results
        self.notices = (LOST,)
        return results + job.map(lambda make: function(shared, make()), chunks[len(results) :])

    def _on_workers(self, shared: Any) -> Any:
        import dask

        with self._sending:
            if shared not in self._sent:
                # As a task, which Dask can repeat. Its `scatter` hangs if a worker dies meanwhile.
                with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
                    self._sent[shared] = self._submit(pickle.loads, pickle.dumps(shared, protocol=5))
            return self._sent[shared]

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.submit(function, *arguments, key=f"oddlens-{uuid.uuid4().hex}")

    def _run(
        self, job: Job, submit: Callable[[Any], Any], chunks: Sequence[Callable[[], Any]], results: list[Any]
    ) -> None:
        pending: list[Any] = []
        while len(results) < len(chunks):
            pending += [
                submit(make()) for make in chunks[len(results) + len(pending) : len(results) + self._window]
            ]
            for poll in count(1):
                if pending[0].done():
                    break
                job.check()
                time.sleep(1 / POLLS_PER_SECOND)
                # Without workers, Dask would wait for new ones for ever.
                if poll % POLLS_PER_SECOND == 0 and not self._client.nthreads():
                    raise ConnectionError
            results.append(pending.pop(0).result())
            job.advance_to(len(results) / len(chunks))
