import gc
import os
import subprocess
import sys

import pytest

from oddlens.errors import InputError
from oddlens_gui import theme
from oddlens_gui.menus import commands
from oddlens_gui.startup import self_test


@pytest.fixture
def run_check(qapp, capsys, monkeypatch, images):
    """Runs one check on a small sample, and gives the status and the output."""
    monkeypatch.setattr(commands, "SAMPLE", images)
    qapp.setWindowIcon(theme.logo())

    def run(word):
        chosen = {name: check for name, check in self_test.CHECKS.items() if word in name}
        monkeypatch.setattr(self_test, "CHECKS", chosen)
        return self_test.self_test(), capsys.readouterr().out

    gc.disable()
    yield run
    gc.enable()


def test_it_passes_and_leaves_nothing_in_the_users_folders(tmp_path):
    names = ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "ODDLENS_RECOVERY", "TMPDIR")
    variables = os.environ | dict.fromkeys(names, str(tmp_path))
    program = "from oddlens_gui.app import main; raise SystemExit(main())"
    done = subprocess.run(
        [sys.executable, "-c", program, "--self-test"], env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("ok  ") == len(self_test.CHECKS)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("library", ["duckdb", "sklearn.linear_model"])
def test_a_missing_library_is_named(run_check, monkeypatch, library):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    monkeypatch.setitem(sys.modules, library, None)
    status, output = run_check("library")
    assert status == 1
    assert f"import of {library} halted" in output


def test_a_failure_in_the_window_ends_it_without_a_question(run_check, monkeypatch, user):
    def refuse(*_, **__):
        raise InputError("The disk is full.")

    monkeypatch.setattr("oddlens.session.save_session", refuse)
    status, output = run_check("window")
    assert (status, user.asked) == (1, 0)
    assert "The disk is full." in output
