"""How long each review action holds the window's thread, on 800,000 samples with made-up scores.

python tests/benchmarks/review.py
"""

import gc
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from oddlens import Analysis, Dataset, Job, Settings, save_session
from oddlens.features import extract
from oddlens_gui.tasks import Lane
from oddlens_gui.window import Window

COUNT = 800_000
CONTROL = Qt.KeyboardModifier.ControlModifier


def made_session(shape, path):
    rng = np.random.default_rng(0)
    values, labels = rng.integers(0, 255, (COUNT, *shape), np.uint8), rng.integers(0, 10, COUNT, np.int32)
    dataset, settings = Dataset("made", values, labels, tuple("0123456789"), COUNT), Settings(features="raw")
    scores = {key: rng.normal(size=COUNT) - 2 for key in ("overall", "knn")}
    save_session(Analysis(dataset, settings, extract(dataset, settings, Job()), scores), path)
    return path


def longest_hold(window, action):
    """In milliseconds of this thread's processor time, until all that `action` started is drawn."""
    longest, step, idle_rounds = 0.0, action, 0
    while idle_rounds < 3:
        started = time.thread_time()
        step()
        longest, step = max(longest, time.thread_time() - started), QApplication.processEvents
        idle_rounds = 0 if any(lane.busy for lane in window.findChildren(Lane)) else idle_rounds + 1
        time.sleep(0.002)
    return 1000 * longest


def measure(window, path):
    longest_hold(window, lambda: window.commands.open(path))
    browser = window.workspace.show_page("Samples").browser

    def key(*keys):
        return lambda: QTest.keyClick(browser.view, *keys)

    actions = {
        "first key, in the overview": key("k"),
        "open the whole ranking": lambda: browser.open_class(None),
        "review key": key("r"),
        "undo": key("z", CONTROL),
        "scroll a page": key(Qt.Key.Key_PageDown),
        "scroll far": lambda: browser.view.verticalScrollBar().setValue(500_000),
        "filter": lambda: browser.bar.state.setCurrentText("Undecided"),
        "switch ranking": lambda: window.document.choose_ranking("knn"),
        "select all": key("a", CONTROL),
        "keep all": key("k"),
        "undo that": key("z", CONTROL),
    }
    for name, action in actions.items():
        print(f"{path.stem:8}{name:28}{longest_hold(window, action):5.0f} ms")
    window.document.unsaved = False


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ODDLENS_RECOVERY"] = folder
        gc.disable()
        application = QApplication([])
        window = Window(QSettings(f"{folder}/settings.ini", QSettings.Format.IniFormat))
        window.resize(1280, 720)
        window.show()
        QTest.qWaitForWindowActive(window)
        for name, shape in (("images", (8, 8)), ("rows", (20,))):
            measure(window, made_session(shape, Path(folder, f"{name}.h5")))
        window.close()
