import gc
import threading
from types import SimpleNamespace

import numpy as np
import platformdirs
import pytest
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication, QMessageBox

from oddlens.settings import Settings
from oddlens_gui.dialogs import prompts
from oddlens_gui.frame.window import Window
from oddlens_gui.tasks import Lane

FIRST_COMPILE_MILLISECONDS = 180_000


@pytest.fixture
def user(monkeypatch, tmp_path):
    """Stands in for the person at the dialogs, and for their folders."""
    user = SimpleNamespace(destination=None, answer=QMessageBox.StandardButton.Discard, asked=0)

    def ask_to_save(*_):
        user.asked += 1
        return user.answer

    monkeypatch.setattr(prompts, "ask_to_save", ask_to_save)
    monkeypatch.setattr(prompts, "ask_to_stop", lambda _parent: True)
    monkeypatch.setattr(prompts, "ask_destination", lambda *_: user.destination)
    monkeypatch.setattr(prompts, "ask_folder", lambda *_: user.destination)
    monkeypatch.setattr(platformdirs, "user_log_path", lambda *_, **__: tmp_path)
    return user


@pytest.fixture(autouse=True, scope="module")
def garbage_is_collected_on_this_thread():
    """As in the application. A test's Qt objects become garbage only after its fixtures have ended."""
    gc.disable()
    yield
    gc.collect()
    gc.enable()


@pytest.fixture
def window(qtbot, tmp_path, user):
    gc.collect(1)
    window = Window(QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat))
    window.resize(1280, 720)
    with qtbot.waitActive(window):
        window.show()
    yield window
    user.answer = QMessageBox.StandardButton.Discard
    window.close()
    window.deleteLater()
    qtbot.wait(1)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("window")]


@pytest.fixture
def settle(qtbot, window):
    """Wait until no background task is left."""

    def idle():
        return not any(lane.busy for lane in window.findChildren(Lane))

    def settled():
        if not idle():
            return False
        # Qt shows a new widget through a posted event, and a page fills itself only once it is shown.
        QApplication.processEvents()
        return idle()

    return lambda: qtbot.waitUntil(settled, timeout=FIRST_COMPILE_MILLISECONDS)


@pytest.fixture
def images(tmp_path):
    """Three classes of noisy 8×8 patterns. Sample 7 is pure noise."""
    random = np.random.default_rng(0)
    labels = np.arange(180) % 3
    pictures = random.integers(0, 200, (3, 8, 8))[labels] + random.integers(0, 40, (180, 8, 8))
    pictures[7] = random.integers(0, 255, (8, 8))
    path = tmp_path / "patterns.npz"
    np.savez(path, X=pictures.astype(np.uint8), y=np.array(["<b>a</b>", "b & c", "d"])[labels])
    return path


@pytest.fixture
def load(window, settle):
    def load(path, analyse=True):
        window.commands.open(path)
        settle()
        window.document.choose_settings(Settings(detectors=("knn", "lof")))
        if analyse:
            window.commands.analyse.trigger()
            settle()
        return window.document.analysis

    return load


@pytest.fixture
def messages(window):
    return lambda: [box for box in window.findChildren(QMessageBox) if box.isVisible()]
