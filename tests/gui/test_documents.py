"""Opening, analysing, cancelling, saving and closing."""

import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from oddlens import pipeline
from oddlens_gui.dialogs import prompts

Answer = QMessageBox.StandardButton


def test_open_analyse_save_reopen(window, load, images, user, settle, tmp_path):
    analysed = load(images)
    assert window.isWindowModified()
    user.destination = tmp_path / "kept.h5"
    window.commands.save.trigger()
    settle()
    assert not window.isWindowModified()
    assert window.recent.paths == [user.destination, images]

    images.unlink()
    reopened = load(user.destination, analyse=False)
    assert reopened is not analysed
    assert user.asked == 0
    np.testing.assert_array_equal(window.document.ranked.order, analysed.ranking())
    assert window.workspace.show_page("Study").sentence.text() == analysed.verdicts["knn"].sentence


@pytest.mark.parametrize("scores_complete", [False, True])
def test_cancel_frees_the_window_and_keeps_only_complete_scores(
    window, load, images, qtbot, monkeypatch, settle, scores_complete
):
    before, document = load(images, analyse=False), window.document
    finished = pipeline.analyse(before, document.settings)
    release = threading.Event()

    def stuck(source, settings, job, on_partial, cluster):
        on_partial(replace(finished, study=None, is_partial=not scores_complete))
        release.wait(30)
        return finished

    monkeypatch.setattr(pipeline, "analyse", stuck)
    window.commands.analyse.trigger()
    qtbot.waitUntil(lambda: document.ranked is not None)
    assert not window.commands.save.isEnabled()
    qtbot.mouseClick(window.statusBar().cancel, Qt.MouseButton.LeftButton)
    assert window.commands.analyse.isEnabled()

    release.set()
    document.work.join()
    settle()
    assert document.analysis.study is None
    assert document.unsaved == bool(document.analysis.scores) == bool(document.ranked) == scores_complete


def test_an_unreadable_file_keeps_what_was_open(window, load, images, tmp_path, messages):
    analysed = load(images)
    broken = tmp_path / "broken.npz"
    broken.write_bytes(images.read_bytes()[:100])
    assert load(broken, analyse=False) is analysed
    assert window.document.unsaved
    (box,) = messages()
    assert broken.name in box.text()
    assert box.textFormat() == Qt.TextFormat.PlainText
    assert window.recent.paths == [images]


def test_a_fault_is_shown_and_logged_and_the_work_stays(
    window, load, images, monkeypatch, settle, messages, tmp_path
):
    analysed = load(images)
    monkeypatch.setattr(pipeline, "analyse", lambda *_, **__: 1 / 0)
    window.commands.analyse.trigger()
    settle()
    assert "ZeroDivisionError" in messages()[0].detailedText()
    assert "ZeroDivisionError" in (tmp_path / "errors.log").read_text()
    assert window.document.analysis is analysed
    assert window.commands.save.isEnabled()


def test_unsaved_work_is_lost_only_by_choice(window, load, images, user, settle, tmp_path):
    analysed = load(images)
    user.answer = Answer.Cancel
    assert load(images, analyse=False) is analysed
    assert not window.close()

    user.answer = Answer.Save
    for user.destination in (None, tmp_path / "missing" / "kept.h5"):
        window.close()
        settle()
        assert window.isVisible()
        assert window.document.unsaved

    user.destination = tmp_path / "kept.h5"
    window.close()
    settle()
    assert not window.isVisible()
    assert pipeline.open_any(user.destination).scores.keys() == analysed.scores.keys()


@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent")
def test_dropping_a_file_opens_it(window, images, qtbot):
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(images)])
    for kind in (QDragEnterEvent, QDropEvent):
        how = (Qt.DropAction.CopyAction, dropped, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(window, kind(QPoint(50, 50), *how))
    qtbot.waitUntil(lambda: bool(window.workspace and window.workspace.isVisible()), timeout=30_000)
    assert window.workspace.show_page("Data").summary.text().startswith("180 greyscale images of 8×8")


def test_the_user_picks_among_unknown_arrays(load, tmp_path, monkeypatch):
    np.savez(tmp_path / "two.npz", first=np.zeros((30, 4)), second=np.ones((20, 5)))
    monkeypatch.setattr(prompts, "ask_choice", lambda _parent, _question, choices: list(choices)[-1])
    assert load(tmp_path / "two.npz", analyse=False).dataset.values.shape == (20, 5)


def test_a_test_set_can_be_added(window, load, images, settle, tmp_path):
    load(images, analyse=False)
    with np.load(images) as arrays:
        np.savez(tmp_path / "more.npz", X=arrays["X"][:30], y=arrays["y"][:30])
    window.commands.add_test(tmp_path / "more.npz")
    settle()
    assert window.document.analysis.dataset.test_count == 30


def test_the_window_starts_without_the_slow_libraries():
    check = "import sys, oddlens_gui.app; print({'numba', 'scipy', 'h5py', 'pyqtgraph'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
