"""The process is killed at random moments while it reviews, saves and exports."""

import os
import shutil
import signal
import subprocess
import sys
import time
from itertools import count

import numpy as np
import pytest

from made_sessions import COUNT, FOLDER, write_images
from oddlens import Review, export_cleaned, open_session, save_session
from oddlens.files import replace_atomically
from oddlens.review.decisions import KEEP, REMOVE
from oddlens.session.recovery import Recovery, SavedSession, Subject, claim_abandoned
from oddlens.session.restore import restore
from trials import fork, on_linux, size, status_of

pytestmark = on_linux


def steps(seed):
    random = np.random.default_rng(seed)
    while True:
        yield random.integers(COUNT // 2, size=3), (KEEP, REMOVE)[random.integers(2)]


def work_for_ever(analysis, path, activity, seed, pipe):
    """In the window's order. Each decision that the user would see as made sends a byte."""
    session, review = SavedSession.at(path), Review(analysis.dataset, analysis.decisions)
    coming = steps(seed)
    for turn in count():
        recovery = Recovery()
        recovery.start(Subject.of(analysis.dataset, path, {}, session), review.decisions)
        review.on_change = recovery.record
        for _ in range(300 if activity == "reviewing" else 2):
            review.decide(*next(coming))
            os.write(pipe, b".")
        if activity == "exporting":
            export_cleaned(review.applied_to(analysis), path.parent / f"export-{turn}")
        elif turn % 2:
            save_session(analysis, recovery.copy)
        session = save_session(review.applied_to(analysis), path, replacing=session)
        recovery.discard()


def files_in(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("kind", ["images", "table"])
@pytest.mark.parametrize("activity", ["reviewing", "saving", "exporting"])
def test_a_kill_loses_nothing(tmp_path, recovery_folder, monkeypatch, activity, kind):
    monkeypatch.chdir(write_images(tmp_path).parent)
    (folder := tmp_path / "work").mkdir()
    analysis = open_session(path := shutil.copyfile(FOLDER / f"{kind}.h5", folder / "session.h5"))
    export_cleaned(analysis, tmp_path / "first")
    started = time.monotonic()
    export_cleaned(analysis, tmp_path / "timed")
    longest = 0.05 + 2 * (time.monotonic() - started) * (activity == "exporting")

    for seed in range(size(3, 40)):
        reading, writing = os.pipe()
        child = fork(lambda: work_for_ever(analysis, path, activity, seed, writing))  # noqa: B023
        os.close(writing)
        with os.fdopen(reading, "rb") as pipe:
            pipe.read(1)
            time.sleep(np.random.default_rng([seed, len(kind), len(activity)]).uniform(0, longest))
            os.kill(child, signal.SIGKILL)
            assert status_of(child) == -signal.SIGKILL
            acknowledged = 1 + len(pipe.read())

        expected, coming = analysis.decisions.codes.copy(), steps(seed)
        for _ in range(acknowledged):
            np.put(expected, *next(coming))
        with_the_next = expected.copy()
        np.put(with_the_next, *next(coming))
        found = [analysis := open_session(path)]
        while work := claim_abandoned():
            found.append(restore(work))
            work.recovery.discard()
        for each in found:
            assert each.decisions.codes.tolist() in (expected.tolist(), with_the_next.tolist())
        assert not list(recovery_folder.iterdir())

        for exported in folder.glob("export-*"):
            files = files_in(exported)
            assert {"oddlens-export.json", "manifest.csv", "scores.csv"} < {str(name) for name in files}
            assert (exported / "report.html").read_text().rstrip().endswith("</html>")
            shutil.rmtree(exported)
        assert len(list(folder.glob(".*"))) <= 1
        if seed % 2:
            save_session(analysis, path)
            assert list(folder.iterdir()) == [path]
        else:
            save_session(analysis, elsewhere := tmp_path / "elsewhere.h5")
            elsewhere.replace(path)


def test_only_the_litter_of_the_dead_is_swept(tmp_path):
    def die_while_writing():
        with replace_atomically(tmp_path / "dead.csv"):
            os._exit(0)

    (tmp_path / ".oddlens-notes").touch()
    with replace_atomically(tmp_path / "slow.csv"):
        status_of(fork(die_while_writing))
        assert len(list(tmp_path.iterdir())) == 3
        with replace_atomically(tmp_path / "quick.csv"):
            pass
    assert {path.name for path in tmp_path.iterdir()} == {".oddlens-notes", "slow.csv", "quick.csv"}


def test_ctrl_c_ends_the_command_even_in_a_call_that_cannot_be_interrupted(tmp_path):
    program = (
        "import signal, time, oddlens.pipeline, oddlens.cli\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "oddlens.pipeline.extract = lambda *_: (print('stuck', flush=True), time.sleep(600))\n"
        "oddlens.cli.main()"
    )
    line = [sys.executable, "-c", program, "score", write_images(tmp_path), "--save", tmp_path / "new.h5"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as command:
        try:
            assert "stuck\n" in command.stdout
            command.send_signal(signal.SIGINT)
            assert command.wait(30) == 130
        finally:
            command.kill()
        assert "Traceback" not in command.stderr.read()
    assert [path.name for path in tmp_path.iterdir()] == ["images"]
