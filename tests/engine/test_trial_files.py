"""Full disks, read-only folders, and files that something else is using."""

import gc
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from zipfile import is_zipfile

import h5py
import numpy as np
import pytest

import oddlens
from made_data import blobs
from made_sessions import FOLDER, write_images
from made_tables import HEADER, plants, workbook
from oddlens import Analysis, InputError, Review, Settings, cli, open_session, pipeline, save_session
from oddlens.files import refuse_source
from oddlens.session.recovery import Recovery, SavedSession, Subject
from trials import IS_FULL, fork, on_linux, size, status_of

NOBODY = 65534


@pytest.fixture
def writers(tmp_path, monkeypatch):
    """By name, each way to write to a path."""
    monkeypatch.chdir(write_images(tmp_path).parent)
    table, images = (open_session(FOLDER / name) for name in ("table.h5", "images.h5"))
    values, labels = blobs(200)
    np.savez(tmp_path / "rows.npz", X=values, y=labels)
    with h5py.File(tmp_path / "rows.h5", "w") as file:
        file["X"], file["y"] = values, labels
    sources = ("rows.npz", "rows.h5", workbook(tmp_path / "rows.xlsx", {"rows": [HEADER, *plants()]}).name)
    writers = {
        "session.h5": lambda path: save_session(table, path),
        "scores.csv": lambda path: oddlens.write_csv(oddlens.scores_table(table), path),
        "table": lambda path: oddlens.export_cleaned(table, path),
        "images": lambda path: oddlens.export_cleaned(images, path),
        **{name: partial(oddlens.export_cleaned, Analysis(oddlens.load(name))) for name in sources},
    }
    (tmp_path / "whole").mkdir()
    for name, write in writers.items():
        write(tmp_path / "whole" / name)
    return writers


def sizes(path):
    files = [file for file in (path, *path.rglob("*")) if file.is_file()]
    # A zip holds the time, which does not always pack equally well.
    return {file.relative_to(path): is_zipfile(file) or file.stat().st_size for file in files}


def write_whole_or_nothing(writers, folder, whole, cause):
    """How many of the writers were refused."""
    refused = 0
    for name, write in writers.items():
        try:
            write(path := folder / name)
        except InputError as error:
            assert str(error).startswith(f"Cannot write {path}") and cause in str(error), error
            refused += 1
        else:
            assert sizes(path) == sizes(whole / name)
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        assert not list(folder.iterdir())
    return refused


@on_linux
def test_a_limit_on_the_size_of_files(writers, tmp_path):
    def work():
        import resource

        refused = []
        for limit in np.geomspace(10, 1e6, size(3, 12)).astype(int).tolist():
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, -1))
            try:
                refused.append(write_whole_or_nothing(writers, folder, tmp_path / "whole", "too large"))
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
        assert (refused[0], refused[-1]) == (len(writers), 0)

    (folder := tmp_path / "limited").mkdir()
    assert status_of(fork(work)) == 0


@on_linux
@pytest.mark.skipif(not IS_FULL, reason="mounts a small disk")
def test_a_full_disk(writers, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400k", "tmpfs", disk]).returncode:
        pytest.skip("cannot mount")
    try:
        (folder := disk / "out").mkdir()
        refused = []
        for taken in [0, 100, 200, 300, 350, 380, 388, 392, 396, 400]:
            (disk / "filler").write_bytes(bytes(taken << 10))
            refused.append(write_whole_or_nothing(writers, folder, tmp_path / "whole", "No space"))
            gc.collect()  # XlsxWriter leaves the file that it could not write to the collector.
        assert (refused[0], refused[-1]) == (0, len(writers))
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


@on_linux
def test_a_read_only_folder(writers):
    def work():
        if os.getuid() == 0:
            os.setuid(NOBODY)
        assert write_whole_or_nothing(writers, folder, None, "Permission denied") == len(writers)

    # Unlike `tmp_path`, this is within another user's reach.
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o555)
        assert status_of(fork(work)) == 0


def test_files_that_are_being_read_are_not_saved_over(saved_table, tmp_path):
    np.save(embeddings := tmp_path / "embeddings.npy", np.eye(60))
    analysis = replace(
        open_session(saved_table), settings=Settings(features="attached", embeddings=embeddings)
    )
    with pytest.raises(InputError, match="being read"):
        save_session(analysis, embeddings)
    assert np.array_equal(np.load(embeddings), np.eye(60))

    folder = write_images(tmp_path)
    rows = [f"{path.relative_to(folder).as_posix()},{path.parent.name}" for path in folder.glob("*/*")]
    (folder / "labels.csv").write_text("\n".join(["file,label", *rows]))
    listed = oddlens.load(folder / "labels.csv")
    with pytest.raises(InputError, match="being read"):
        refuse_source(folder / "a" / "00.png", listed)
    (folder / "scores.csv").touch()
    refuse_source(folder / "scores.csv", listed)


def run(monkeypatch, *line):
    monkeypatch.setattr(sys, "argv", ["oddlens", *map(str, line)])
    with pytest.raises(SystemExit) as ended:
        cli.main()
    return ended.value.code


def test_the_command_does_not_overwrite_what_a_window_saved_meanwhile(saved_table, monkeypatch, capsys):
    def analyse_while_a_window_saves(opened, **_):
        (review := Review(opened.dataset, opened.decisions)).remove(40)
        save_session(review.applied_to(opened), saved_table)
        return opened

    monkeypatch.setattr(pipeline, "analyse", analyse_while_a_window_saves)
    assert run(monkeypatch, "score", saved_table, "--save", saved_table) == 2
    assert "changed by another window" in capsys.readouterr().err
    assert open_session(saved_table).decisions.removed[40]


def test_the_command_exports_the_decisions_of_a_window_that_died(saved_table, tmp_path, monkeypatch, capsys):
    analysis, recovery = open_session(saved_table), Recovery()
    recovery.start(
        Subject.of(analysis.dataset, saved_table, {}, SavedSession.at(saved_table)), analysis.decisions
    )
    Review(analysis.dataset, analysis.decisions, recovery.record).remove(40)
    recovery.release()
    assert run(monkeypatch, "export", saved_table, tmp_path / "out") == 0
    assert "recovered" in capsys.readouterr().err
    assert "P040" not in Path(tmp_path, "out", "data", "table.csv").read_text()
