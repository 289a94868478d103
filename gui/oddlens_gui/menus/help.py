"""The Help menu. Nothing in it needs a network."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMainWindow, QMessageBox

from oddlens_gui import theme
from oddlens_gui.dialogs.prompts import Answer, message_box
from oddlens_resources import MANUAL

if TYPE_CHECKING:
    from oddlens_gui.dialogs.manual import Manual

CREDITS = """\
Oddlens finds the samples that do not belong in a data set, and measures whether removing them helps. \
It is free software under the MIT licence.

It grows from Goldstein and Uchida's 2016 study of outlier removal in handwritten digits. \
The sample is the test set of MNIST, by LeCun, Cortes and Burges. The photo model is Meta's DINOv2.

It is built on Qt and PySide6 (under the LGPL), NumPy, Numba, SciPy, scikit-learn, pyqtgraph, h5py, DuckDB, \
Pillow and ONNX Runtime, with Material Design Icons."""


class Help(QObject):
    def __init__(self, window: QMainWindow, topic: Callable[[], str]) -> None:
        """`topic` names the manual's page about what is on view."""
        super().__init__(window)
        self._window = window
        self.manual: Manual | None = None
        menu = window.menuBar().addMenu("&Help")
        menu.addAction("Help with this &page", QKeySequence("F1"), lambda: self.show(topic()))
        menu.addAction("&Manual", lambda: self.show("README.md"))
        self.shortcuts = menu.addAction("&Keyboard shortcuts", lambda: self.show("docs/shortcuts.md"))
        menu.addSeparator()
        self.about = menu.addAction("&About Oddlens", self._about)

    def show(self, page: str) -> None:
        from oddlens_gui.dialogs.manual import Manual

        self.manual = self.manual or Manual(self._window)
        self.manual.show()
        self.manual.open_page(MANUAL / page)
        self.manual.raise_()
        self.manual.activateWindow()

    def _about(self) -> None:
        from importlib.metadata import version

        text = f"Oddlens {version('oddlens')}\n\n{CREDITS}"
        box = message_box(self._window, QMessageBox.Icon.NoIcon, text, Answer.Close)
        box.setIconPixmap(theme.logo().pixmap(QSize(64, 64), self._window.devicePixelRatio()))
        box.open()
