"""The data from several sides: a map, the scores, the columns, their correlations, and hubs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from oddlens.analysis import Analysis
from oddlens_gui.menus.commands import Commands
from oddlens_gui.pages.page import MARGIN, Page
from oddlens_gui.state.document import Document
from oddlens_gui.tasks import Lane, Steps
from oddlens_gui.widgets.basics import column

if TYPE_CHECKING:
    from oddlens_gui.pages.map.tabs import Tabs


class MapPage(Page):
    def __init__(self, document: Document, commands: Commands) -> None:
        super().__init__(document, commands)
        self.tabs: Tabs | None = None
        self._showing, self._workers = Lane(self), QObject(self)
        self._holder = column(margin=MARGIN)
        self.content.setLayout(self._holder)
        document.ranker.changed.connect(self.refresh)

    def refresh(self) -> None:
        # Even out of view, work on an earlier analysis must stop, and its memory be freed.
        if self.tabs is not None and self.tabs.analysis is not self.document.analysis:
            self._showing.cancel()
            self.tabs.retire()
            self.tabs = None
        super().refresh()

    def present(self, analysis: Analysis) -> tuple[str, str] | None:
        # pyqtgraph is slow to import.
        from oddlens_gui.pages.map.tabs import Tabs

        ranked = self.document.ranked
        if not (analysis.scores or self.document.analysing):
            return "Nothing to map yet", "Analyse the data to see how its samples and scores are spread."
        if ranked is None or ranked.analysis is not analysis or analysis.is_partial:
            return "The map is on its way…", "It follows the rankings."
        if self.tabs is None:
            self.tabs = Tabs(self.document, self.commands, analysis, self._workers)
            self._holder.addWidget(self.tabs)
            self.tabs.hide()
            self._showing.pace(_reveal(self.tabs))
        elif not self._showing.busy:
            self.tabs.refresh()
        return None


def _reveal(tabs: Tabs) -> Steps:
    tabs.refresh()
    yield
    tabs.show()
