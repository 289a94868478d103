"""Holds the browser of the open data set, or says why there is nothing to browse."""

from __future__ import annotations

from PySide6.QtGui import QHideEvent

from oddlens.analysis import Analysis
from oddlens.data.dataset import Dataset
from oddlens_gui.menus.commands import Commands
from oddlens_gui.pages.page import MARGIN, Page
from oddlens_gui.pages.samples.browser import Browser
from oddlens_gui.pages.samples.reviewing import Reviewing
from oddlens_gui.state.document import Document
from oddlens_gui.tasks import Lane, Steps
from oddlens_gui.widgets.basics import column
from oddlens_gui.widgets.grids import ClassStrips, SampleGrid
from oddlens_gui.widgets.rows import SampleRows


class SamplesPage(Page):
    def __init__(self, document: Document, commands: Commands) -> None:
        super().__init__(document, commands)
        self.browser: Browser | None = None
        self._lane, self._building = Lane(self), Lane(self)
        self._wanted: Dataset | None = None
        self._holder = column(margin=MARGIN)
        self.content.setLayout(self._holder)
        self._save_image = commands.add(
            commands.export_menu, "Samples as an &image…", self._export, when=self._view
        )
        self.reviewing = Reviewing(self, document, commands, self._view)
        document.ranker.changed.connect(self.refresh)

    def prepare(self) -> Steps:
        self._ask_for_browser()
        yield

    def refresh(self) -> None:
        super().refresh()
        self._enable()

    def hideEvent(self, event: QHideEvent) -> None:
        self._enable()

    def present(self, analysis: Analysis) -> tuple[str, str] | None:
        document = self.document
        self._ask_for_browser()
        if document.ranked is None and not (document.analysing or analysis.scores):
            return "Nothing is ranked yet", "Analyse the data to see the most unusual samples of each class."
        if document.ranked is None or self.browser is None or not self._has_browser():
            return "Looking for unusual samples…", "Each class appears here as soon as it is ready."
        if not len(document.ranked.order) and not document.analysing:
            return "Nothing could be ranked", "The notices on the Data page say why."
        # The overview needs its real width to know which sample comes first.
        self._states.setCurrentWidget(self.content)
        self.browser.show_ranking(document.ranked)
        return None

    def can_analyse(self) -> bool:
        analysis = self.document.analysis
        return super().can_analyse() and not (analysis and analysis.scores)

    def _ask_for_browser(self) -> None:
        if (analysis := self.document.analysis) is not None and analysis.dataset is not self._wanted:
            self._wanted = analysis.dataset
            self._building.pace(self._build(analysis))

    def _build(self, analysis: Analysis) -> Steps:
        if self.browser is not None:
            self._lane.cancel()
            self.browser.hide()
            self.browser.deleteLater()
            self.browser = None
        browser = Browser(self.document, self._lane, analysis, self.reviewing)
        yield
        self.browser = browser
        self._holder.addWidget(browser)
        yield
        self.refresh()

    def _has_browser(self) -> bool:
        analysis = self.document.analysis
        return bool(self.browser and analysis and self.browser.dataset is analysis.dataset)

    def _enable(self) -> None:
        self.reviewing.enable()
        self._save_image.setEnabled(self._view() is not None and not self.document.work.busy)

    def _view(self) -> ClassStrips | SampleGrid | SampleRows | None:
        """Review keys work only on samples that the user can see."""
        # While a page is being hidden, its children still count as visible.
        is_seen = self._has_browser() and self.isVisible() and self.content.isVisible()
        return self.browser.view if self.browser and is_seen else None

    def _export(self) -> None:
        if self.browser is not None:
            self.commands.exports.image(f"{self.document.ranker.key}-samples", self.browser.view.image())
