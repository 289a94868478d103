"""The status bar: the last message, or the running task with its progress and Cancel."""

from __future__ import annotations

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

from oddlens.jobs import Progress
from oddlens_gui.state.document import Document
from oddlens_gui.widgets.basics import button, flexible, label, row

STEPS = 1000


class StatusBar(QStatusBar):
    def __init__(self, document: Document, cancel: QAction) -> None:
        super().__init__()
        self._document = document
        self._message = ""
        self.text = label(kind="muted")
        self._bar = QProgressBar()
        self._bar.setTextVisible(False)
        self._bar.setFixedSize(200, 6)
        self.cancel = button(cancel)
        content = QWidget()
        content.setLayout(row(self._bar, flexible(self.text), self.cancel, spacing=12))
        content.setContentsMargins(10, 0, 6, 0)
        content.setMinimumHeight(28)
        self.addPermanentWidget(content, 1)
        self.setSizeGripEnabled(False)
        document.said.connect(self._say)
        document.work.busy_changed.connect(self._switch)
        document.work.progressed.connect(self._advance)
        self._switch()

    def _say(self, message: str) -> None:
        self._message = message
        self.text.setText(message)

    def _switch(self) -> None:
        busy = self._document.work.busy
        self._bar.setRange(0, 0 if busy else STEPS)
        self._bar.setVisible(busy)
        self.cancel.setVisible(busy)
        self.text.setText(f"{self._document.activity}…" if busy else self._message)

    def _advance(self, progress: Progress) -> None:
        self._bar.setRange(0, STEPS)
        self._bar.setValue(round(progress.fraction * STEPS))
        text = progress.text or self._document.activity
        if (left := progress.seconds_left) is not None:
            text += (
                f" · about {left / 60:.0f} min left" if left > 90 else f" · about {max(1, left):.0f} s left"
            )
        self.text.setText(text)
