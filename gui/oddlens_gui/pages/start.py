"""The first screen: a drop zone, the sample and recent files."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QPushButton, QWidget

from oddlens_gui import theme
from oddlens_gui.menus.commands import Commands
from oddlens_gui.state.recent import RecentFiles
from oddlens_gui.widgets.basics import STRETCH, button, card, column, label, row, without_mnemonics

WIDTH = 640
FORMATS = (
    "A folder or zip of images, a table (CSV, Excel, OpenDocument, Parquet or JSON Lines), "
    "NumPy, HDF5 or IDX arrays, or a saved session"
)


class StartPage(QWidget):
    def __init__(self, commands: Commands, recent: RecentFiles) -> None:
        super().__init__()
        self._commands, self._recent = commands, recent
        logo = label(centred=True)
        logo.setPixmap(theme.logo().pixmap(QSize(64, 64), self.devicePixelRatio()))
        sample = button(commands.try_sample, primary=True)
        drop = column(
            label("Drop your data here", "title", centred=True),
            label(FORMATS, "muted", wrap=True, centred=True),
            row(STRETCH, button(commands.open_file), button(commands.open_folder), sample, STRETCH, margin=6),
            margin=30,
            spacing=10,
        )
        self._heading = label("Recent", "muted")
        self._links = column(spacing=0)
        middle = QWidget()
        middle.setFixedWidth(WIDTH)
        purpose = label(
            "Find the samples that do not belong, and learn whether removing them helps.", centred=True
        )
        title = row(STRETCH, logo, label("Oddlens", "hero"), STRETCH, spacing=14)
        middle.setLayout(column(title, purpose, card(drop, "drop"), self._heading, self._links, spacing=16))
        self.setLayout(column(STRETCH, row(STRETCH, middle, STRETCH), STRETCH))
        recent.changed.connect(self._list_recent)
        self._list_recent()

    def _list_recent(self) -> None:
        while (item := self._links.takeAt(0)) and (old := item.widget()):
            old.deleteLater()
        self._heading.setVisible(bool(self._recent.paths))
        for path in self._recent.paths:
            text = self.fontMetrics().elidedText(
                f"{path.name}  –  {path.parent}", Qt.TextElideMode.ElideRight, WIDTH - 30
            )
            link = QPushButton(without_mnemonics(text))
            link.setFlat(True)
            link.setAutoDefault(True)
            link.clicked.connect(partial(self._commands.open, path))
            self._links.addWidget(link)
