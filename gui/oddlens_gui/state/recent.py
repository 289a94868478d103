"""The files that were opened or saved lately."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal

from oddlens_resources import SAMPLE

MOST_RECENT = 6


class RecentFiles(QObject):
    changed = Signal()

    def __init__(self, store: QSettings, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store

    @property
    def paths(self) -> list[Path]:
        return [
            Path(text) for at in range(MOST_RECENT) if (text := str(self._store.value(f"recent/{at}", "")))
        ]

    @property
    def folder(self) -> Path:
        """Where file dialogs start."""
        return self.paths[0].parent if self.paths else Path.home()

    def add(self, path: Path) -> None:
        if path != SAMPLE:
            for at, each in enumerate(list(dict.fromkeys([path, *self.paths]))[:MOST_RECENT]):
                self._store.setValue(f"recent/{at}", str(each))
            self.changed.emit()

    def clear(self) -> None:
        self._store.remove("recent")
        self.changed.emit()
