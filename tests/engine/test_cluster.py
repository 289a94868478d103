import subprocess
import sys
from contextlib import ExitStack

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster

import oddlens
from made_data import blobs, dataset


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two worker processes on loopback."""
    with ExitStack() as stack:
        stack.enter_context(dask.config.set({"distributed.comm.timeouts.connect": "3s"}))
        local = stack.enter_context(
            LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")
        )
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            local.scheduler_address,
            "--no-nanny",
            "--nthreads=1",
        ]
        command += [
            "--no-dashboard",
            "--host=127.0.0.1",
            "--dashboard-address=127.0.0.1:0",
            f"--local-directory={tmp_path}",
        ]
        workers = [
            stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)) for _ in range(2)
        ]
        for worker in workers:
            stack.callback(worker.kill)
        with Client(local, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield local, workers


def assert_same(remote, local):
    for key in local.scores:
        np.testing.assert_array_equal(remote.scores[key], local.scores[key])
        np.testing.assert_array_equal(remote.study.curves[key].correct, local.study.curves[key].correct)


def test_results_equal_local_ones_as_workers_are_killed(cluster, monkeypatch):
    local_cluster, workers = cluster
    values, labels = blobs(6000, columns=16)
    tables, bits = (dataset(v, labels, train_count=5000) for v in (values, (values > 0).reshape(-1, 4, 4)))
    options = {"detectors": "knn,lof", "cluster": local_cluster.scheduler_address}
    assert_same(oddlens.analyse(bits, **options), oddlens.analyse(bits, detectors="knn,lof"))
    assert local_cluster.scheduler.n_tasks > 15

    local, submit = oddlens.analyse(tables, detectors="knn,lof"), Client.submit
    for worker in workers:
        countdown = iter(range(5, -1000, -1))

        def submit_then_kill(*arguments, countdown=countdown, worker=worker, **keywords):
            future = submit(*arguments, **keywords)
            if next(countdown) == 0:
                worker.kill()
            return future

        monkeypatch.setattr(Client, "submit", submit_then_kill)
        remote = oddlens.analyse(tables, **options)
        assert worker.wait(10) != 0
        assert_same(remote, local)
        assert any("this computer finished" in notice for notice in remote.notices) == (worker is workers[-1])
    assert oddlens.analyse(remote).notices == local.notices

    with pytest.raises(oddlens.InputError, match="no workers"):
        oddlens.analyse(tables, **options)
