"""What all pages share: they redraw only while in view, and explain themselves while empty."""

from __future__ import annotations

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from oddlens.analysis import Analysis
from oddlens_gui.menus.commands import Commands
from oddlens_gui.state.document import Document
from oddlens_gui.tasks import Steps
from oddlens_gui.widgets.basics import STRETCH, button, column, label, row

MARGIN = 14


class Page(QWidget):
    def __init__(self, document: Document, commands: Commands) -> None:
        super().__init__()
        self.document, self.commands = document, commands
        self.content = QWidget()
        self.headline = label(kind="title", centred=True)
        self._advice = label(kind="muted", wrap=True, centred=True)
        self._analyse = button(commands.analyse, primary=True)
        empty = QWidget()
        self.remedies = row(STRETCH, self._analyse, STRETCH)
        parts = (self.headline, self._advice, self.remedies)
        empty.setLayout(column(STRETCH, *parts, STRETCH, margin=80, spacing=12))
        self._states = QStackedLayout(self)
        self._states.addWidget(self.content)
        self._states.addWidget(empty)
        document.changed.connect(self.refresh)

    def prepare(self) -> Steps:
        """Make what is slow to make, before it is needed. `present` may come first."""
        yield from ()

    def present(self, analysis: Analysis) -> tuple[str, str] | None:
        """Fill `content`, or return a headline and advice to show in its place."""
        raise NotImplementedError

    def can_analyse(self) -> bool:
        """Whether analysing would fill this page."""
        return not self.document.analysing

    def refresh(self) -> None:
        if self.isVisible() and self.document.analysis is not None:
            excuse = self.present(self.document.analysis)
            self._states.setCurrentIndex(excuse is not None)
            if excuse is not None:
                self.headline.setText(excuse[0])
                self._advice.setText(excuse[1])
                self._analyse.setVisible(self.can_analyse())

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
