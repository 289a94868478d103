"""Driving a window that no fixture owns."""

import time

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import (
    QApplication,
)

from oddlens import InputError
from oddlens_gui.tasks import Lane


def pump(until):
    deadline = time.monotonic() + 180
    while not until():
        assert time.monotonic() < deadline
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.002)


def is_idle(window):
    return not any(lane.busy for lane in window.findChildren(Lane))


def faults_of(window):
    faults = []
    window.document.failed.connect(lambda _, error: isinstance(error, InputError) or faults.append(error))
    return faults
