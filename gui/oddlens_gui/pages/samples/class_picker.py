"""Choose a class by typing part of its name, or make a new one."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QWidget

from oddlens.data.wording import counted
from oddlens_gui.dialogs.prompts import ok_cancel
from oddlens_gui.widgets.basics import column

MOST_LISTED = 1000


class ClassPicker(QDialog):
    def __init__(self, parent: QWidget, classes: Sequence[str], count: int) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Relabel {counted(count, 'sample')}")
        self._classes = classes
        self._names: list[str] = []
        self.typed, self._list = QLineEdit(), QListWidget()
        self.typed.setPlaceholderText("Type a class, or the name of a new one")
        self.typed.setAccessibleName("Class")
        self.typed.setMinimumSize(300, 28)
        self.typed.textChanged.connect(self._narrow)
        self._list.setAccessibleName("Classes")
        self._list.itemDoubleClicked.connect(self.accept)
        self.setLayout(column(self.typed, self._list, ok_cancel(self, "Relabel"), margin=16))
        self._narrow("")

    def ask(self) -> str | None:
        name = self._names[self._list.currentRow()] if self.exec() else None
        self.deleteLater()
        return name

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._list.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _narrow(self, text: str) -> None:
        text = text.strip()
        folded = text.casefold()
        self._names = sorted(
            (name for name in self._classes if folded in name.casefold()),
            key=lambda name: (
                name != text,
                name.casefold() != folded,
                not name.casefold().startswith(folded),
            ),
        )[:MOST_LISTED]
        self._list.clear()
        self._list.addItems(self._names)
        if text and text not in self._classes:
            self._names.append(text)
            self._list.addItem(f"New class “{text}”")
        self._list.setCurrentRow(0)
