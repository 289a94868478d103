"""One data set's samples: an overview by class or one whole ranking, beside the inspector."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QPushButton, QStackedWidget, QWidget

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.detectors import registry
from oddlens.explain.ranked import Ranked
from oddlens_gui.pages.samples.inspector import Inspector
from oddlens_gui.pages.samples.review_bar import ReviewBar
from oddlens_gui.pages.samples.reviewing import Reviewing
from oddlens_gui.state.document import Document
from oddlens_gui.tasks import Lane
from oddlens_gui.widgets.basics import card, choice_box, column, flexible, label, row
from oddlens_gui.widgets.grids import ClassStrips, SampleGrid
from oddlens_gui.widgets.rows import ClassRows, SampleRows

OVERVIEW, ALL = "overview", "all"


class Browser(QWidget):
    """Thumbnails for images, and rows for anything else."""

    def __init__(self, document: Document, lane: Lane, analysis: Analysis, reviewing: Reviewing) -> None:
        super().__init__()
        self._document, self.dataset = document, analysis.dataset
        self._ranked: Ranked | None = None
        images = self.dataset.is_images
        self.overview = ClassStrips(document) if images else ClassRows(document)
        self.listing = (
            SampleGrid(96 if self.dataset.thumbnails is not None else 64, document, captions=2)
            if images
            else SampleRows("Rank", document)
        )
        self.inspector = Inspector(document, lane, reviewing, images)
        self.bar = ReviewBar(reviewing.remove_top)
        self.bar.filtered.connect(self._change_filter)
        self.part = choice_box({"train": "Training set", "test": "Test set"}, analysis.settings.part)
        self.part.setAccessibleName("Which set to review")
        self.part.activated.connect(self._change_part)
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
            view.picked.connect(partial(reviewing.pick, view))
            self._views.addWidget(view)
        self.overview.class_opened.connect(self.open_class)
        for keys in (QKeySequence(QKeySequence.StandardKey.Back), QKeySequence(Qt.Key.Key_Backspace)):
            QShortcut(keys, self).activated.connect(self.show_overview)
        top = row(self._back, flexible(self._title), self.part, self.scope)
        main = column(top, self._about, self.bar, card(column(self._views, margin=6)), spacing=6)
        main.setStretch(3, 1)
        self.setLayout(row(main, self.inspector, spacing=10))
        self.part.setVisible(bool(self.dataset.test_count))
        document.selection.changed.connect(self._show_selection)
        document.decided.connect(self._show_decisions)
        document.work.busy_changed.connect(self._show_part)

    @property
    def view(self) -> ClassStrips | SampleGrid | SampleRows:
        return self.overview if self.scope.currentData() == OVERVIEW else self.listing

    def show_ranking(self, ranked: Ranked) -> None:
        if ranked is self._ranked:
            return
        earlier, self._ranked = self._ranked, ranked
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
        self.bar.list_reasons(ranked)
        self._fill()
        is_other = earlier is not None and earlier.key != ranked.key
        if not ranked.analysis.is_partial and (is_other or self._document.selection.sample is None):
            self._start()
            if not is_other:
                self.view.setFocus()
        else:
            self._show_selection()

    def open_class(self, label: int | None) -> None:
        self.scope.setCurrentIndex(self.scope.findData(ALL if label is None else label))
        self.view.setFocus()

    def show_only(self, samples: Array, description: str) -> None:
        self.bar.restrict(samples, len(self.dataset), description)
        self.scope.blockSignals(True)
        self.scope.setCurrentIndex(self.scope.findData(ALL))
        self.scope.blockSignals(False)
        self._change_scope()

    def show_overview(self) -> None:
        self.scope.setCurrentIndex(0)
        self.view.setFocus()

    def _start(self) -> None:
        """Select the first sample on view that awaits a decision."""
        view, review = self.view, self._document.review
        view.rewind()
        if review is None or not len(sequence := view.sequence()):
            self._document.selection.select(None)
        else:
            view.go_to(review.first_undecided(sequence) or 0)
            view.mark(self._document.selection.sample)

    def _change_scope(self) -> None:
        if self.scope.currentData() == OVERVIEW:
            self.bar.reset()
        self._fill()
        # A key must never decide about a sample that the user has just filtered away.
        self._start()
        self.view.setFocus()

    def _change_filter(self) -> None:
        if self.scope.currentData() == OVERVIEW:
            self.open_class(None)
        else:
            self._change_scope()

    def _change_part(self) -> None:
        document = self._document
        if self._ranked is not None and self.part.currentData() != self._ranked.analysis.settings.part:
            document.choose_settings(replace(self._ranked.analysis.settings, part=self.part.currentData()))
            document.analyse()

    def _show_part(self) -> None:
        document = self._document
        if document.analysis is not None:
            settings = document.settings if document.analysing else document.analysis.settings
            self.part.setCurrentIndex(self.part.findData(settings.part))
            self.part.setEnabled(not document.work.busy)

    def _show_decisions(self) -> None:
        review = self._document.review
        if self._ranked is not None and review is not None and review.dataset is self.dataset:
            self.bar.show_progress(self._ranked, review)
            self.inspector.show_decision()
            self.view.viewport().update()

    def _fill(self) -> None:
        if (ranked := self._ranked) is None or (review := self._document.review) is None:
            return
        scope, detector = self.scope.currentData(), registry().get(ranked.key)
        about = detector.explanation if detector else ""
        if scope == OVERVIEW:
            self._title.setText("The odd ones in each class")
            gesture = "Click a class" if self.dataset.is_images else "Double-click a row"
            about += f" {gesture} for the whole ranking."
            self.overview.show_classes(ranked)
        else:
            order = ranked.order if scope == ALL else ranked.by_class[scope]
            whole, order = len(order), self.bar.narrow(order, ranked, review)
            count = f"{len(order):,} of {whole:,}" if self.bar.is_filtering else f"{whole:,}"
            self._title.setText(f"{self.scope.currentText()}: {count}, most unusual first")
            if isinstance(self.listing, SampleGrid):
                self.listing.cut = int(np.count_nonzero(ranked.is_suggested[order]))
            self.listing.show_samples(self.dataset, order, lambda at: self._caption(at, int(order[at])))
        about += " Dashes mark the suggested cut-off." if ranked.cut else ""
        self._about.setText(about.strip())
        self._show_part()
        self._show_decisions()
        self._back.setVisible(self.scope.currentIndex() > 0)
        self._views.setCurrentWidget(self.view)

    def _caption(self, at: int, sample: int) -> str:
        """Where thumbnails of all classes mingle, the label tells more than the rank."""
        if self.dataset.is_images and self.dataset.classes and self.scope.currentData() == ALL:
            return self.dataset.class_name(self.dataset.labels[sample])
        return f"#{at + 1:,}"

    def _show_selection(self) -> None:
        if self._document.analysis and self._document.analysis.dataset is self.dataset:
            self.view.mark(self._document.selection.sample)
            self.inspector.refresh()
