"""Compiles the kernels at the first start. That holds the GIL for seconds, so a second process does it."""

from __future__ import annotations

import os
import sys
import threading
import time

from PySide6.QtCore import QProcess, QProcessEnvironment
from PySide6.QtWidgets import QProgressBar, QWidget

from oddlens.jobs import Job, Progress
from oddlens_gui.tasks import Lane
from oddlens_gui.widgets.basics import label, row

COMPILE_OPTION = "--compile-kernels"
REPORT_SECONDS = 0.2


class FirstRun(QWidget):
    """A note for the status bar, visible while the process runs."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(90, 6)
        self.bar.setAccessibleName("Compiling")
        self.setLayout(row(label("Compiling for this computer, only this once", "muted"), self.bar))
        self.setContentsMargins(6, 0, 12, 0)
        self.setToolTip("You can open and analyse data meanwhile.")
        self._lane = Lane(self)
        self.process = QProcess(self)
        self.process.setStandardErrorFile(QProcess.nullDevice())
        self.process.started.connect(self.show)
        self.process.finished.connect(self.hide)
        self.process.readyReadStandardOutput.connect(self._advance)
        self.hide()

    def start(self) -> None:
        def is_needed(_: Job) -> bool:
            from oddlens import precompile

            return precompile.is_needed()

        # Whatever goes wrong here or in the process, an analysis still compiles what it needs.
        self._lane.start(is_needed, self._launch, lambda _: None)

    def stop(self) -> None:
        self.process.kill()
        self.process.waitForFinished()

    def _launch(self, is_needed: bool) -> None:
        if is_needed:
            environment = QProcessEnvironment.systemEnvironment()
            environment.insert("PYINSTALLER_RESET_ENVIRONMENT", "1")
            self.process.setProcessEnvironment(environment)
            # -P keeps the working folder, which may hold anything, out of the search for modules.
            module = [] if getattr(sys, "frozen", False) else ["-P", "-m", "oddlens_gui"]
            self.process.start(sys.executable, [*module, COMPILE_OPTION])

    def _advance(self) -> None:
        if percentages := bytes(self.process.readAllStandardOutput().data()):
            self.bar.setValue(percentages[-1])


def compile_kernels() -> int:
    """The second process. It keeps writing its percentage as one byte, and ends once nobody reads that."""
    percentage = 0

    def note(progress: Progress) -> None:
        nonlocal percentage
        percentage = round(100 * progress.fraction)

    def report() -> None:
        try:
            while os.write(1, bytes([percentage])):
                time.sleep(REPORT_SECONDS)
        finally:
            os._exit(1)

    threading.Thread(target=report, daemon=True).start()
    from oddlens.precompile import precompile

    precompile(Job(note, threads=1))
    return 0
