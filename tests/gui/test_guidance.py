"""Where the keys lead, and what the window says comes next."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QListWidget, QPushButton, QStatusBar

from oddlens.settings import Settings


@pytest.fixture
def overview(window, load, images, settle):
    """Shows data in which the first `count` samples of the first and the last class have swapped labels."""

    def overview(count):
        with np.load(images) as arrays:
            pictures, labels = arrays["X"], arrays["y"]
        labels[0 : 3 * count : 3], labels[2 : 3 * count : 3] = labels[2], labels[0]
        np.savez(images, X=pictures, y=labels)
        load(images, analyse=False)
        window.document.choose_settings(Settings())
        window.commands.analyse.trigger()
        settle()
        return window.workspace.show_page("Samples").browser.overview

    return overview


def said(window):
    return window.findChild(QStatusBar).text.text()


def test_the_overview_leads_through_the_suspects_and_says_when_they_are_done(window, overview, qtbot):
    view, document = overview(4), window.document
    suspects = document.ranked.order[: document.ranked.cut]
    assert len(suspects) > 5
    for _ in suspects:
        assert "reviewed" not in said(window)
        qtbot.keyClick(view, "k")
    assert sum(document.review.counts(suspects)) == len(suspects)
    assert said(window).startswith("Kept. Every suspect is reviewed")
    qtbot.keyClick(view, "k")
    assert said(window) == "Kept."


def test_the_last_suspect_of_a_class_points_to_those_of_the_others(window, overview, qtbot):
    overview(4)
    browser, ranked = window.workspace.show_page("Samples").browser, window.document.ranked
    browser.open_class(0)
    view = browser.view
    shown = set(view.sequence()) & set(ranked.order[: ranked.cut])
    assert 0 < len(shown) < ranked.cut
    for _ in shown:
        qtbot.keyClick(view, "k")
    assert f"{ranked.cut - len(shown)} more" in said(window) and "All samples" in said(window)


def test_a_reopened_session_starts_at_the_first_undecided_suspect(window, overview, user, settle, tmp_path):
    overview(4)
    document = window.document
    order = document.ranked.order
    document.review.remove(order[:4])
    user.destination = tmp_path / "half.h5"
    window.commands.save.trigger()
    settle()
    window.commands.open(user.destination)
    settle()
    assert document.selection.sample == order[4]


def test_after_a_click_on_samples_the_arrow_keys_move_among_them(window, load, images, qtbot):
    load(images)
    window.workspace.show_page("Data")
    pages, before = window.findChild(QListWidget, "pages"), window.document.selection.sample
    place = pages.visualItemRect(pages.item(1)).center()
    pages.setFocus()
    qtbot.mouseClick(pages.viewport(), Qt.MouseButton.LeftButton, pos=place)
    for _ in range(2):
        qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Right)
    assert window.document.selection.sample != before


@pytest.mark.parametrize(("text", "name"), [("Try the sample", "mnist"), ("patterns.npz", "patterns")])
def test_enter_presses_a_button_of_the_first_screen(window, images, qtbot, monkeypatch, text, name):
    opened = []
    monkeypatch.setattr(window.document, "open", opened.append)
    window.recent.add(images)
    (pressed,) = [each for each in window.findChildren(QPushButton) if each.text().startswith(text)]
    qtbot.keyClick(pressed, Qt.Key.Key_Return)
    assert len(opened) == 1 and name in str(opened[0]).lower()
