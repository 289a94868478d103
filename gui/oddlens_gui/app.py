"""Starts the application."""

from __future__ import annotations

import argparse
import gc
import sys
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication

from oddlens.jobs import exit_at_once
from oddlens_gui import theme
from oddlens_gui.frame.window import FIRST_PAINT_MILLISECONDS, Window
from oddlens_gui.startup import garbage
from oddlens_gui.startup.first_run import COMPILE_OPTION, compile_kernels
from oddlens_gui.startup.imports import import_workspace
from oddlens_gui.tasks import Lane, Steps

SWITCH_SECONDS = 0.0003
"""The window's thread takes the GIL many times for one repaint, and each time may wait this long."""


def main() -> int:
    if sys.argv[1:] == [COMPILE_OPTION]:
        return compile_kernels()
    application = QApplication(sys.argv)
    parser = argparse.ArgumentParser(prog="oddlens-gui", description="Open the Oddlens window.")
    parser.add_argument("path", nargs="?", type=Path, help="a data set or a session")
    parser.add_argument("--self-test", action="store_true", help="check this installation, and exit")
    arguments = parser.parse_args(application.arguments()[1:])
    path = arguments.path

    application.setApplicationName("Oddlens")
    application.setWindowIcon(theme.logo())
    theme.follow_system(application)
    sys.setswitchinterval(SWITCH_SECONDS)
    garbage.collect_on_this_thread(application)
    if arguments.self_test:
        from oddlens_gui.startup.self_test import self_test

        return self_test()
    window = Window(store := QSettings("Oddlens", "Oddlens"))
    sys.excepthook = lambda _kind, error, _trace: window.report("Something went wrong", error)
    window.show()
    QTimer.singleShot(FIRST_PAINT_MILLISECONDS, partial(_warm_up, window))
    QTimer.singleShot(FIRST_PAINT_MILLISECONDS, window.first_run.start)
    QTimer.singleShot(
        0 if path else FIRST_PAINT_MILLISECONDS, partial(window.commands.recovering.start, path)
    )
    status = application.exec()
    store.sync()
    exit_at_once(status)


def _warm_up(window: Window) -> None:
    """While the user chooses a file, get ready for it."""
    lane, failed = Lane(window), partial(window.report, "Could not load a library")

    def build() -> Steps:
        theme.icon("close")  # The first icon loads the font.
        yield
        workspace = window.build_workspace()
        workspace.prepared.connect(freeze, Qt.ConnectionType.SingleShotConnection)
        workspace.prepare()

    def freeze() -> None:
        # A full collection would otherwise walk through all that the libraries hold, each time.
        gc.freeze()
        if window.document.analysis is not None:
            window.document.opened.connect(gc.unfreeze)

    lane.start(import_workspace, lambda _: lane.pace(build()), failed)
