"""Starts the application."""

from __future__ import annotations

import argparse
import gc
import importlib
import sys
import threading
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication

from oddlens_gui import theme
from oddlens_gui.window import Window

SLOW_IMPORTS = (
    "oddlens.pipeline",
    "oddlens.session",
    "qtawesome",
    "oddlens_gui.explore.tabs",
    "scipy.special",
)
COLLECT_MILLISECONDS = 2000


def main() -> int:
    application = QApplication(sys.argv)
    parser = argparse.ArgumentParser(prog="oddlens-gui", description="Open the Oddlens window.")
    parser.add_argument("path", nargs="?", type=Path, help="a data set or a session")
    parser.add_argument("--self-test", action="store_true", help="check this installation, and exit")
    arguments = parser.parse_args(application.arguments()[1:])
    path = arguments.path

    application.setApplicationName("Oddlens")
    application.setWindowIcon(theme.logo())
    theme.follow_system(application)
    _collect_garbage_on_this_thread(application)
    if arguments.self_test:
        from oddlens_gui.self_test import self_test

        return self_test()
    window = Window(QSettings("Oddlens", "Oddlens"))
    sys.excepthook = lambda _kind, error, _trace: window.report("Something went wrong", error)
    window.show()
    QTimer.singleShot(50, threading.Thread(target=_warm_up, name="imports").start)
    QTimer.singleShot(0 if path else 50, partial(window.commands.recovering.start, path))
    return application.exec()


def _warm_up() -> None:
    for module in SLOW_IMPORTS:
        importlib.import_module(module)


def _collect_garbage_on_this_thread(application: QApplication) -> None:
    """Left to itself, Python would also collect on workers, where destroying a Qt object crashes."""

    def collect() -> None:
        _, young, middle = gc.get_count()
        gc.collect(2 if middle >= 10 else 1 if young >= 3 else 0)

    gc.disable()
    timer = QTimer(application)
    timer.timeout.connect(collect)
    timer.start(COLLECT_MILLISECONDS)
