"""The tool bar, the list of pages and the current page: what is shown once data is open."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedWidget, QWidget

from oddlens.arrays import Array
from oddlens_gui import theme
from oddlens_gui.frame.model_offer import ModelOffer
from oddlens_gui.frame.toolbar import ToolBar
from oddlens_gui.menus.commands import Commands
from oddlens_gui.pages.compare.page import ComparePage
from oddlens_gui.pages.data.page import DataPage
from oddlens_gui.pages.map.page import MapPage
from oddlens_gui.pages.page import Page
from oddlens_gui.pages.samples.page import SamplesPage
from oddlens_gui.pages.study.page import StudyPage
from oddlens_gui.startup.imports import import_the_rest
from oddlens_gui.state.document import Document
from oddlens_gui.tasks import Lane, Steps
from oddlens_gui.widgets.basics import column, row

PAGES: dict[str, tuple[str, Callable[[Document, Commands], Page]]] = {
    "Data": ("database-outline", DataPage),
    "Samples": ("view-grid-outline", SamplesPage),
    "Study": ("chart-line", StudyPage),
    "Compare": ("scale-balance", ComparePage),
    "Map": ("chart-scatter-plot", MapPage),
}
"""By title, each page's icon and class."""
WITHOUT_PLOTS = ("Data", "Samples")
TOPICS = {"Data": "inputs", "Samples": "review", "Study": "study", "Compare": "compare", "Map": "map"}


class Workspace(QWidget):
    prepared = Signal()

    def __init__(self, parent: QWidget, document: Document, commands: Commands) -> None:
        super().__init__(parent)
        self._preparing = Lane(self)
        self._document, self._commands = document, commands
        self._pages: dict[str, Page] = {}
        self._stack = QStackedWidget()
        self._list = QListWidget()
        self._list.setObjectName("pages")
        self._list.setAccessibleName("Pages")
        self._list.setFixedWidth(self.fontMetrics().horizontalAdvance("Compare") + 84)
        self._list.setIconSize(QSize(20, 20))
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for number, (title, (icon, _)) in enumerate(PAGES.items(), 1):
            item = QListWidgetItem(theme.icon(icon), title, self._list)
            item.setSizeHint(QSize(0, self.fontMetrics().height() + 24))
            commands.view_menu.addAction(
                title, QKeySequence(f"Ctrl+{number}"), partial(self.show_page, title)
            )
        self._list.currentTextChanged.connect(self.show_page)
        self._list.itemClicked.connect(self._focus_samples)
        self.toolbar = ToolBar(document, commands)
        self.model_offer = ModelOffer(self, document)
        self.setLayout(
            column(self.toolbar, self.model_offer, row(self._list, self._stack, spacing=0), spacing=0)
        )
        document.work.busy_changed.connect(self._follow_analysis)
        document.review_requested.connect(self._review)

    @property
    def topic(self) -> str:
        """The manual's page about what is on view."""
        if (analysis := self._document.analysis) is None:
            return "README.md"
        title = self._list.currentItem().text()
        is_table = title == "Data" and analysis.dataset.table is not None
        return f"docs/{'tables' if is_table else TOPICS[title]}.md"

    def welcome(self) -> None:
        """Show the right first page for what was just opened."""
        analysis = self._document.analysis
        self.show_page("Samples" if analysis and analysis.scores else "Data")
        self.show()
        self._commands.view_menu.setEnabled(True)
        self._list.setFocus()
        self.prepare()

    def prepare(self) -> None:
        """Build the pages ahead of need, a little at a time. A page that is wanted sooner is built then."""
        lane, failed = self._preparing, partial(self._document.failed.emit, "Could not load a library")

        def first() -> Steps:
            yield from self._build(WITHOUT_PLOTS)
            # Building beside an import would wait for the GIL at every call into Qt.
            lane.start(import_the_rest, lambda _: lane.pace(rest()), failed)

        def rest() -> Steps:
            yield from self._build(PAGES)
            self.prepared.emit()

        lane.pace(first())

    def show_page(self, title: str) -> Page:
        self._stack.setCurrentWidget(self._page(title))
        self._list.setCurrentRow(list(PAGES).index(title))
        return self._pages[title]

    def _build(self, titles: Iterable[str]) -> Steps:
        for title in titles:
            page = self._page(title)
            yield
            yield from page.prepare()

    def _page(self, title: str) -> Page:
        if title not in self._pages:
            self._pages[title] = PAGES[title][1](self._document, self._commands)
            self._stack.addWidget(self._pages[title])
        return self._pages[title]

    def _review(self, samples: Array, description: str) -> None:
        page = self.show_page("Samples")
        if isinstance(page, SamplesPage) and page.browser is not None:
            page.browser.show_only(samples, description)

    def _focus_samples(self) -> None:
        """Otherwise the arrow keys would turn the pages."""
        page = self._stack.currentWidget()
        if isinstance(page, SamplesPage) and page.browser is not None and page.browser.isVisible():
            page.browser.view.setFocus()

    def _follow_analysis(self) -> None:
        if self._document.analysing and isinstance(self._stack.currentWidget(), DataPage):
            self.show_page("Samples")
