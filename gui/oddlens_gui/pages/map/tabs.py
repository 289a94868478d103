"""The Map page's content for one analysis."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QTabWidget, QWidget

from oddlens.analysis import Analysis
from oddlens_gui.menus.commands import Commands
from oddlens_gui.pages.map.columns_tab import ColumnsTab
from oddlens_gui.pages.map.correlations_tab import CorrelationsTab
from oddlens_gui.pages.map.hubs_tab import HubsTab
from oddlens_gui.pages.map.map_tab import MapTab
from oddlens_gui.pages.map.scores_tab import ScoresTab
from oddlens_gui.pages.map.tab import Tab
from oddlens_gui.state.document import Document
from oddlens_gui.tasks import Lane
from oddlens_gui.widgets.basics import column

TABS: dict[str, type[Tab[Any]]] = {
    "Map": MapTab,
    "Scores": ScoresTab,
    "Columns": ColumnsTab,
    "Correlations": CorrelationsTab,
    "Hubs": HubsTab,
}
OF_ROWS_ONLY = ("Columns", "Correlations")


class Tabs(QTabWidget):
    """A tab is built when it is first shown."""

    def __init__(self, document: Document, commands: Commands, analysis: Analysis, keeper: QObject) -> None:
        """`keeper` owns the workers, which may outlive the tabs."""
        super().__init__()
        self.analysis, self._document, self._commands, self._keeper = analysis, document, commands, keeper
        self._titles = [
            title for title in TABS if title not in OF_ROWS_ONLY or not analysis.dataset.is_images
        ]
        self._built: dict[str, Tab[Any]] = {}
        self._spare_lanes = list(keeper.findChildren(Lane))
        for title in self._titles:
            self.addTab(QWidget(), title)
        self.currentChanged.connect(self.refresh)

    def show_tab(self, title: str) -> Tab[Any]:
        tab = self._tab(title)
        self.setCurrentIndex(self._titles.index(title))
        return tab

    def refresh(self) -> None:
        self._tab(self._titles[self.currentIndex()]).refresh()

    def retire(self) -> None:
        self.hide()
        for lane in self._keeper.findChildren(Lane):
            lane.cancel()
        self.deleteLater()

    def _tab(self, title: str) -> Tab[Any]:
        if title not in self._built:
            tab = self._built[title] = TABS[title](
                self._document, self._commands, self.analysis, self._new_lane
            )
            if isinstance(tab, CorrelationsTab):
                tab.pair_opened.connect(self._open_pair)
            if holder := self.widget(self._titles.index(title)):
                holder.setLayout(column(tab))
                tab.show()
        return self._built[title]

    def _new_lane(self) -> Lane:
        return self._spare_lanes.pop() if self._spare_lanes else Lane(self._keeper, threads=2)

    def _open_pair(self, first: int, second: int) -> None:
        if isinstance(tab := self._tab("Columns"), ColumnsTab):
            tab.show_pair(first, second)
        self.show_tab("Columns")
