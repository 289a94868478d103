"""The rankings: an overview by class, one whole ranking, and the inspector."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QPushButton, QStackedWidget, QWidget

from oddlens.analysis import Analysis
from oddlens.detectors import ranking_name, registry
from oddlens_gui.commands import Commands
from oddlens_gui.document import Document, Ranked
from oddlens_gui.pages.page import MARGIN, Page
from oddlens_gui.tasks import Lane
from oddlens_gui.widgets.basics import button, card, column, flexible, label, row
from oddlens_gui.widgets.grids import ClassStrips, SampleGrid
from oddlens_gui.widgets.inspector import Inspector
from oddlens_gui.widgets.rows import ClassRows, SampleRows

OVERVIEW, ALL = "overview", "all"


class SamplesPage(Page):
    def __init__(self, document: Document, commands: Commands) -> None:
        super().__init__(document, commands)
        self.browser: Browser | None = None
        self._lane = Lane(self)
        self._holder = column(margin=MARGIN)
        self.content.setLayout(self._holder)
        self._save_image = commands.add(
            commands.export_menu,
            "Samples as an &image…",
            self._export,
            when=lambda: document.ranked and self.browser,
        )
        document.ranked_changed.connect(self.refresh)

    def present(self, analysis: Analysis) -> tuple[str, str] | None:
        document = self.document
        if self.browser is not None and self.browser.dataset is not analysis.dataset:
            self._lane.cancel()
            self.browser.hide()
            self.browser.deleteLater()
            self.browser = None
        if document.ranked is None:
            if document.analysing or analysis.scores:
                return "Looking for unusual samples…", "Each class appears here as soon as it is ready."
            return "Nothing is ranked yet", "Analyse the data to see the most unusual samples of each class."
        if not len(document.ranked.order) and not document.analysing:
            return "Nothing could be ranked", "The notices on the Data page say why."
        if self.browser is None:
            self.browser = Browser(document, self._lane, analysis, button(self._save_image, "Save image…"))
            self._holder.addWidget(self.browser)
        self.browser.show_ranking(document.ranked)
        self._save_image.setEnabled(not document.work.busy)
        return None

    def can_analyse(self) -> bool:
        analysis = self.document.analysis
        return super().can_analyse() and not (analysis and analysis.scores)

    def _export(self) -> None:
        if self.browser is not None:
            self.commands.exports.image(f"{self.document.ranking_key}-samples", self.browser.view.image())


class Browser(QWidget):
    """The page's content for one data set: thumbnails for images, rows for anything else."""

    def __init__(self, document: Document, lane: Lane, analysis: Analysis, save_image: QPushButton) -> None:
        super().__init__()
        self._document, self.dataset = document, analysis.dataset
        self._ranked: Ranked | None = None
        images = self.dataset.is_images
        self.overview = ClassStrips() if images else ClassRows(document.profile)
        self.listing = (
            SampleGrid(96 if self.dataset.thumbnails is not None else 64)
            if images
            else SampleRows("Rank", document.profile)
        )
        self.inspector = Inspector(document, lane, images)
        self._title, self._about = label(kind="title"), label(kind="muted", wrap=True)
        self._back = QPushButton("Back")
        self._back.clicked.connect(self.show_overview)
        self.scope = QComboBox()
        self.scope.setAccessibleName("What to show")
        self.scope.setFixedWidth(170)
        self.scope.currentIndexChanged.connect(self._change_scope)
        self._views = QStackedWidget()
        for view, name in ((self.overview, "Overview by class"), (self.listing, "Whole ranking")):
            view.setAccessibleName(name)
            view.picked.connect(document.select)
            self._views.addWidget(view)
        self.overview.class_opened.connect(self.open_class)
        for keys in (QKeySequence(QKeySequence.StandardKey.Back), QKeySequence(Qt.Key.Key_Backspace)):
            QShortcut(keys, self).activated.connect(self.show_overview)
        top = row(self._back, flexible(self._title), self.scope, save_image)
        main = column(top, self._about, card(column(self._views, margin=6)), spacing=6)
        main.setStretch(2, 1)
        self.setLayout(row(main, self.inspector, spacing=10))
        document.selection_changed.connect(self._show_selection)

    @property
    def view(self) -> ClassStrips | SampleGrid | SampleRows:
        return self.overview if self.scope.currentData() == OVERVIEW else self.listing

    def show_ranking(self, ranked: Ranked) -> None:
        if ranked is self._ranked:
            return
        first_complete = self._ranked is None or self._ranked.analysis.is_partial
        first_complete &= not ranked.analysis.is_partial
        self._ranked = ranked
        scope = self.scope.currentData()
        self.scope.blockSignals(True)
        self.scope.clear()
        if self.dataset.classes:
            self.scope.addItem("Overview", OVERVIEW)
        self.scope.addItem("All samples", ALL)
        for each in ranked.by_class if self.dataset.classes else ():
            self.scope.addItem(f"Class {self.dataset.class_name(each)}", each)
        self.scope.setCurrentIndex(max(0, self.scope.findData(scope)))
        self.scope.blockSignals(False)
        self._fill()
        if first_complete and self._document.selected is None and len(ranked.order):
            self._document.select(int(ranked.order[0]))
            self.view.rewind()
        else:
            self._show_selection()

    def open_class(self, label: int | None) -> None:
        self.scope.setCurrentIndex(self.scope.findData(ALL if label is None else label))
        self.view.setFocus()

    def show_overview(self) -> None:
        self.scope.setCurrentIndex(0)
        self.view.setFocus()

    def _change_scope(self) -> None:
        self._fill()
        self.view.mark(self._document.selected)
        self.listing.rewind()

    def _fill(self) -> None:
        if (ranked := self._ranked) is None:
            return
        scope, detector = self.scope.currentData(), registry().get(ranked.key)
        about = f"{ranking_name(ranked.key)}: {detector.explanation}" if detector else ""
        if scope == OVERVIEW:
            self._title.setText("The odd ones in each class")
            gesture = "Click a class" if self.dataset.is_images else "Double-click a row"
            about += f" {gesture} for the whole ranking."
            self.overview.show_classes(ranked)
        else:
            order = ranked.order if scope == ALL else ranked.by_class[scope]
            self._title.setText(f"{self.scope.currentText()}: {len(order):,}, most unusual first")
            self.listing.show_samples(self.dataset, order, lambda at: self._caption(at, int(order[at])))
        self._about.setText(about.strip())
        self._back.setVisible(self.scope.currentIndex() > 0)
        self._views.setCurrentWidget(self.view)

    def _caption(self, at: int, sample: int) -> str:
        """Where thumbnails of all classes mingle, the label tells more than the rank."""
        if self.dataset.is_images and self.dataset.classes and self.scope.currentData() == ALL:
            return self.dataset.class_name(self.dataset.labels[sample])
        return f"#{at + 1:,}"

    def _show_selection(self) -> None:
        if self._document.analysis and self._document.analysis.dataset is self.dataset:
            self.view.mark(self._document.selected)
            self.inspector.refresh()
