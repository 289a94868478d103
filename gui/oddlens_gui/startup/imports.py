"""The slow imports, made on workers so that the window's thread never waits for them."""

import threading
import time
from collections.abc import Iterator
from importlib import import_module

from PySide6 import QtCore, QtGui, QtWidgets

from oddlens.jobs import POLL_SECONDS, Job

FOR_LATER = (
    "oddlens_gui.pages.study.accuracy_plot",
    "oddlens_gui.pages.compare.curves_plot",
    "oddlens_gui.pages.map.tabs",
    "h5py",
    "scipy.special",
)
STEP_SECONDS = 0.01
_classes_made = threading.Event()


def make_qt_classes() -> Iterator[None]:
    """On the window's thread, in short steps. PySide makes a class at its first use.

    QtAwesome and pyqtgraph use all of them, and PySide crashes if another thread meets one half made.
    """
    started = time.monotonic()
    for module in (QtCore, QtGui, QtWidgets):
        for name in dir(module):
            getattr(module, name)
            if time.monotonic() - started > STEP_SECONDS:
                yield
                started = time.monotonic()
    _classes_made.set()


def import_engine() -> None:
    """Every task starts here. Threads that enter a package through different modules can deadlock."""
    import_module("oddlens.pipeline")


def import_workspace(job: Job) -> None:
    while not _classes_made.wait(POLL_SECONDS):
        job.check()
    _import_each(("qtawesome", "oddlens_gui.frame.workspace"), job)


def import_the_rest(job: Job) -> None:
    _import_each(FOR_LATER, job)


def _import_each(modules: tuple[str, ...], job: Job) -> None:
    for module in modules:
        job.check()
        import_module(module)
