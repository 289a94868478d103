import os
import subprocess
import sys

import pytest
from PySide6.QtCore import QProcess

from oddlens import Job, precompile
from oddlens_gui.startup.first_run import COMPILE_OPTION

PATIENCE_SECONDS = 180


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    """For this process's question whether to compile, and for the processes that it starts."""
    monkeypatch.setattr(precompile, "CACHE", tmp_path / "cache")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))


def test_data_opens_during_the_compiling_and_closing_ends_it(qtbot, empty_cache, window, load, images):
    note = window.first_run
    note.start()
    qtbot.waitUntil(lambda: note.isVisible() and note.bar.value() >= 0, timeout=1000 * PATIENCE_SECONDS)
    assert len(load(images, analyse=False).dataset) == 180
    assert note.process.state() == QProcess.ProcessState.Running
    window.close()
    assert note.process.state() == QProcess.ProcessState.NotRunning
    assert precompile.is_needed()


def test_the_process_ends_when_its_window_has_died(empty_cache):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "oddlens_gui", COMPILE_OPTION]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, timeout=PATIENCE_SECONDS)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (1, b"")


def test_later_starts_launch_nothing(empty_cache, window, settle):
    assert precompile.is_needed()
    precompile.precompile(Job())
    window.first_run.start()
    settle()
    assert not window.first_run.process.program() and not window.first_run.isVisible()
