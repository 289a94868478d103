"""The window, used at random. pytest-qt fails the test if a slot raises."""

import gc
import random
import time

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QDialogButtonBox,
    QFileDialog,
    QMessageBox,
    QPushButton,
    QTabBar,
)

from driving import faults_of, is_idle, pump
from made_sessions import write_images, write_table
from oddlens.review import journal
from oddlens_gui.dialogs import prompts
from oddlens_gui.frame.workspace import PAGES
from trials import size

Answer = QMessageBox.StandardButton


@pytest.mark.parametrize("seed", range(size(1, 5)))
def test_random_actions(window, user, images, saved_table, tmp_path, monkeypatch, recovery_folder, seed):
    dice, document, faults = random.Random(seed), window.document, faults_of(window)
    (broken := tmp_path / "broken.npz").write_bytes(images.read_bytes()[:99])
    files = [images, saved_table, saved_table, write_table(tmp_path), write_images(tmp_path), broken]
    (out := tmp_path / "out").mkdir()
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(dice.choice(files)), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "images"))
    monkeypatch.setattr(prompts, "ask_destination", lambda *asked: dice.choice([None, out / asked[2].name]))
    monkeypatch.setattr(prompts, "ask_folder", lambda *_: out)
    monkeypatch.setattr("oddlens_gui.menus.commands.SAMPLE", images)

    def usable(kind):
        found = window.centralWidget().findChildren(kind)
        return [widget for widget in found if widget.isVisible() and widget.isEnabled()]

    def answer_the_dialog():
        if (dialog := QApplication.activeModalWidget()) is not None:
            box = None if isinstance(dialog, QMessageBox) else dialog.findChild(QDialogButtonBox)
            box.buttons()[0].click() if box and dice.random() < 0.7 else dialog.close()

    def use_a_menu():
        commands = window.commands
        menus = (
            commands.export_menu,
            commands.analysis_menu,
            commands.test_menu,
            *[commands.review_menu] * 3,
        )
        actions = [*dice.choice(menus).actions(), commands.save, commands.open_file]
        dice.choice(actions).trigger()

    def turn_the_page():
        window.workspace.show_page(dice.choice([*PAGES, "Samples"]))

    def press_a_button():
        # A button with a menu would wait for a choice, and the offer of the model would download it.
        buttons = [
            button
            for button in usable(QAbstractButton)
            if not (hasattr(button, "menu") and button.menu())
            and not (isinstance(button, QPushButton) and window.workspace.model_offer.isAncestorOf(button))
        ]
        if buttons:
            dice.choice(buttons).click()

    def choose():
        if boxes := [box for box in usable(QComboBox) + usable(QTabBar) if box.count()]:
            box = dice.choice(boxes)
            box.setCurrentIndex(at := dice.randrange(box.count()))
            if isinstance(box, QComboBox):
                box.activated.emit(at)

    def click():
        view = dice.choice(usable(QAbstractScrollArea)).viewport()
        place = QPoint(dice.randint(1, max(1, view.width())), dice.randint(1, max(1, view.height() // 2)))
        held = dice.choice([Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier])
        dice.choice([QTest.mouseClick, QTest.mouseDClick])(view, Qt.MouseButton.LeftButton, held, place)

    def press_a_key():
        keys = ("Down", "Up", "Left", "Right", "End", "PageDown", "Return", "Backspace", "Escape")
        QTest.keyClick(dice.choice(usable(QAbstractScrollArea)), getattr(Qt.Key, f"Key_{dice.choice(keys)}"))

    window.commands.open(saved_table)
    pump(lambda: is_idle(window))
    (answerer := QTimer(window)).timeout.connect(answer_the_dialog)
    answerer.start(15)
    moves = [*[use_a_menu] * 3, turn_the_page, press_a_button, choose, choose, click, press_a_key]
    for _ in range(size(80, 400)):
        user.answer = dice.choice([Answer.Save, Answer.Discard, Answer.Cancel])
        dice.choice(moves)()
        patience = time.monotonic() + dice.choice([0, 0, 0.02, 0.5])
        QApplication.processEvents()
        pump(lambda: is_idle(window) or time.monotonic() > patience)  # noqa: B023
        pump(lambda: QApplication.activeModalWidget() is None)
        gc.collect(0)
        assert not faults, faults
        if document.unsaved and not document.analysing:
            (kept,) = recovery_folder.glob("*/journal")
            assert np.array_equal(journal.replay(kept)[1].codes, document.review.decisions.codes)
    answerer.stop()
