"""Reviewing in the window, and what survives a kill."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QApplication

import oddlens
from oddlens.data.table import Role
from oddlens.session.recovery import Recovery, Subject
from oddlens_gui.dialogs import prompts

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def mislabelled(images):
    """Sample 3 is of the first class, but labelled d. Sample 7 is ordinary."""
    with np.load(images) as arrays:
        pictures, labels = arrays["X"], arrays["y"]
    labels[3], pictures[7] = "d", pictures[10] // 2 + pictures[13] // 2
    np.savez(images, X=pictures, y=labels)
    return images


@pytest.fixture
def table(tmp_path):
    rows = np.random.default_rng(0).normal(size=(60, 2))
    lines = [
        f"{x + 9 * (at % 2):.3f},{y:.3f},{'rg'[at < 20]},{'ab'[at % 2]}" for at, (x, y) in enumerate(rows)
    ]
    (path := tmp_path / "rows.csv").write_text("\n".join(["x,y,colour,class", *lines]))
    return path


@pytest.fixture
def in_preview(window, qtbot):
    """Have `act` called with the next dialog, once that shows its preview."""

    def in_preview(act):
        def run():
            dialog = QApplication.activeModalWidget()
            try:
                qtbot.waitUntil(dialog.confirm.isEnabled)
                act(dialog)
            finally:
                dialog.close()
                window.activateWindow()

        QTimer.singleShot(0, run)

    return in_preview


def browse(window):
    browser = window.workspace.show_page("Samples").browser
    browser.open_class(None)
    return browser


@pytest.mark.parametrize("copying", ["finished", "unfinished"])
def test_a_review_by_keyboard_survives_a_kill_and_is_exported(
    window, mislabelled, copying, user, settle, in_preview, monkeypatch, tmp_path, recovery_folder, messages
):
    command = [sys.executable, Path(__file__).with_name("reviewer.py"), mislabelled, copying]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        said, *order = child.stdout.readline().split()
        monkeypatch.setattr(prompts, "ask_to_restore", lambda *_: prompts.Answer.Open)
        window.commands.recovering.start(None)
        settle()
        untouched_while_alive = window.document.analysis is None
        child.kill()
    assert said == "reviewed" and untouched_while_alive

    window.commands.recovering.start(None)
    settle()
    document, order = window.document, list(map(int, order))
    expected = ["Relabelled <b>a</b>", "Removed", "Kept", "Removed", "Relabelled brand new"]
    assert order[0] == 3 and [document.review.describe(sample) for sample in order] == expected
    assert sum(document.review.counts()) == 5 and document.unsaved
    assert bool(document.analysis.scores) == (copying == "finished")

    user.destination = tmp_path
    in_preview(lambda dialog: dialog.confirm.click())
    window.commands.export_cleaned.trigger()
    settle()
    (announcement,) = messages()
    assert announcement.text().startswith("Exported 178 samples")
    cleaned = oddlens.load(next((tmp_path / "patterns-cleaned").rglob("*.npz")))
    with np.load(mislabelled) as arrays:
        pictures, labels = arrays["X"], arrays["y"].astype(object)
    labels[[order[0], order[4]]] = "<b>a</b>", "brand new"
    np.testing.assert_array_equal(cleaned.values, np.delete(pictures, [order[1], order[3]], axis=0))
    assert [cleaned.classes[label] for label in cleaned.labels] == list(
        np.delete(labels, [order[1], order[3]])
    )

    user.destination = tmp_path / "kept.h5"
    window.commands.save.trigger()
    settle()
    assert not list(recovery_folder.iterdir())
    assert oddlens.open_session(user.destination).decisions.added_classes == ("brand new",)


@pytest.mark.parametrize("data", ["images", "table"])
def test_selections_filters_and_bulk_removal(window, load, qtbot, in_preview, request, data):
    load(request.getfixturevalue(data))
    browser, document = browse(window), window.document
    view, review, order = browser.view, document.review, document.ranked.order
    for _ in range(3):
        qtbot.keyClick(view, Qt.Key.Key_Right if data == "images" else Qt.Key.Key_Down, SHIFT)
    second = (
        QPoint(view.tiles(0)[1][1] + 9, 20)
        if data == "images"
        else QPoint(9, view.rowViewportPosition(1) + 5)
    )
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, CONTROL, second)
    qtbot.keyClick(view, "k")
    assert document.selection.sample not in order[[0, 2, 3]] and document.selection.chosen is None
    browser.bar.state.setCurrentText("Kept")
    assert view.samples.tolist() == order[[0, 2, 3]].tolist()

    browser.bar.state.setCurrentText("Undecided")
    qtbot.keyClick(view, "a", CONTROL)
    summaries = []
    in_preview(lambda dialog: summaries.append(dialog.summary.text()))
    qtbot.keyClick(view, "r")
    assert f"{len(order) - 3} of {len(order)} samples removed" in summaries[0] and review.counts() == (
        3,
        0,
        0,
    )

    def remove_ten(dialog):
        dialog.number.setValue(10)
        qtbot.waitUntil(dialog.confirm.isEnabled)
        dialog.confirm.click()

    in_preview(remove_ten)
    window.workspace.show_page("Samples").reviewing.remove_top.trigger()
    assert review.filtered(order, state="removed").tolist() == [order[1], *order[4:10]]
    window.workspace.show_page("Data")
    qtbot.keyClick(window, "r")
    review.undo()
    assert review.counts() == (3, 0, 0)


def test_decisions_outlast_settings_and_roles_and_are_dropped_only_by_choice(
    window, load, table, settle, monkeypatch
):
    load(table)
    document = window.document
    document.review.remove(0)
    document.review.relabel(1, "a")
    window.commands.change_roles({"y": Role.ignored})
    settle()
    document.analyse()
    settle()
    assert document.review.counts() == (0, 1, 1) and document.unsaved
    page = window.workspace.show_page("Study")
    settle()
    assert document.reviewed().decided_verdict.sentence in page.decided.text()

    for agrees, counts in ((False, (0, 1, 1)), (True, (0, 1, 0))):
        monkeypatch.setattr(prompts, "ask_to_drop", lambda *_, agrees=agrees: agrees)
        window.commands.change_roles({"colour": Role.label, "class": Role.ignored})
        settle()
        assert document.review.counts() == counts


def test_the_test_set_can_be_reviewed(window, load, images, settle, qtbot):
    load(images, analyse=False)
    window.commands.add_test(images)
    settle()
    window.document.analyse()
    settle()
    browser = browse(window)
    qtbot.keyClick(browser.view, "k")
    qtbot.keyClick(browser.part, Qt.Key.Key_Down)
    settle()
    qtbot.keyClick(browser.view, "r")
    decisions = window.document.review.decisions
    assert np.flatnonzero(decisions.removed).tolist() == [window.document.ranked.order[0]]
    assert window.document.ranked.order.min() == 180 and window.document.review.counts() == (1, 1, 0)


def test_a_session_changed_by_another_window_is_not_overwritten(
    window, load, images, user, settle, messages, tmp_path
):
    analysis, user.destination = load(images), tmp_path / "kept.h5"
    window.commands.save.trigger()
    settle()
    other = oddlens.Review(analysis.dataset)
    other.remove(1)
    oddlens.save_session(other.applied_to(analysis), user.destination)
    window.document.review.remove(2)
    window.commands.save.trigger()
    settle()
    assert "changed by another window" in messages()[0].text() and window.document.unsaved
    assert np.flatnonzero(oddlens.open_session(user.destination).decisions.removed).tolist() == [1]


def test_a_session_opens_with_the_decisions_of_a_window_that_died(
    window, load, images, tmp_path, recovery_folder
):
    analysis, path = load(images), tmp_path / "kept.h5"
    dead = Recovery()
    review = oddlens.Review(analysis.dataset, on_change=dead.record)
    dead.start(
        Subject.of(analysis.dataset, images, {}, oddlens.save_session(analysis, path)), review.decisions
    )
    review.remove(9)
    dead.release()
    load(path, analyse=False)
    assert window.document.review.describe(9) == "Removed" and window.isWindowModified()
    assert window.document.session_path == path.resolve()
    window.close()
    assert not list(recovery_folder.iterdir())


def test_an_unwritable_recovery_folder_is_told_once(window, load, images, monkeypatch, messages, settle):
    monkeypatch.setenv("ODDLENS_RECOVERY", str(images / "below a file"))
    load(images)
    window.document.review.keep(1)
    window.document.review.keep(2)
    settle()
    (box,) = messages()
    assert "recovery copy" in box.text() and window.document.review.counts().kept == 2
