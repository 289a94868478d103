"""The selected sample: why it is suspect, its neighbours and scores, and the buttons that decide about it."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QStackedLayout, QTabWidget, QWidget

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.data import UNLABELLED, original_picture
from oddlens.detectors import ranking_name
from oddlens.review.differences import difference_overlay, differing_columns
from oddlens_gui.pages.samples.reviewing import Reviewing
from oddlens_gui.state.document import Document
from oddlens_gui.tasks import Lane
from oddlens_gui.widgets.basics import (
    STRETCH,
    button,
    column,
    flexible,
    label,
    plain_tooltip,
    row,
    without_mnemonics,
)
from oddlens_gui.widgets.grids import SampleGrid
from oddlens_gui.widgets.pictures import Picture
from oddlens_gui.widgets.row_cells import sample_name
from oddlens_gui.widgets.row_details import RowDetails
from oddlens_gui.widgets.rows import SampleRows
from oddlens_gui.widgets.table import Table

NEIGHBOURS = 10
NEIGHBOUR_SIDE = 50
ORIGINAL_SIDE = 512
TABS_HEIGHT = 186
LONGEST_REASON = 150
NAME_WIDTH = 150
NONE = np.empty(0, int)


class Details(NamedTuple):
    given: tuple[Array, Array]
    """The neighbours in the sample's own class, and their distances."""
    other: tuple[Array, Array]
    difference: Array | None
    """An overlay for an image, or the columns of a row."""
    original: Array | None


class Inspector(QFrame):
    def __init__(self, document: Document, lane: Lane, reviewing: Reviewing, images: bool) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setFixedWidth(320 if images else 370)
        self._document, self._lane, self._images = document, lane, images
        self.title, self.subtitle = label(kind="heading"), label(kind="muted")
        self.reason = label(kind="warning", wrap=True)
        self.decision = label(kind="heading")
        self.sample = RowDetails(document.profile) if document.profile else Picture()
        self.difference, self.twin = Picture(), Picture()
        self._difference_title = label("Where it differs", "muted", centred=True)
        self._twin_title = label("Its twin", "muted", centred=True)
        self.given, self.other = (
            SampleGrid(NEIGHBOUR_SIDE, document, captions=0) if images else SampleRows("Distance")
            for _ in range(2)
        )
        self._titles = label(kind="muted"), label(kind="muted")
        for view, name in ((self.given, "Nearest in its class"), (self.other, "Nearest in another class")):
            view.setAccessibleName(name)
            view.picked.connect(document.selection.select)
        self.scores = Table("Scores", fill_width=True)
        self._tabs = QTabWidget()
        self._tabs.setDocumentMode(True)
        self._tabs.setFixedHeight(TABS_HEIGHT if images else TABS_HEIGHT - 40)
        middle = self._lay_out_pictures() if images else self._lay_out_rows()
        self._tabs.addTab(self.scores, "Scores")
        self._accept = button(reviewing.accept)
        self._choose = button(reviewing.relabel, "Other… (C)")
        keep, remove = button(reviewing.keep, "Keep (K)"), button(reviewing.remove, "Remove (R)")
        history = button(reviewing.undo), button(reviewing.redo)
        for each in (keep, remove, self._accept, self._choose, *history):
            # The arrow keys go on working in the ranking after a click.
            each.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            each.setProperty("compact", True)
        heading = row(flexible(self.title), self.decision)
        buttons = row(keep, remove, *history, spacing=4), row(flexible(self._accept), self._choose, spacing=4)
        layout = column(
            heading, self.subtitle, self.reason, middle, self._tabs, *buttons, margin=10, spacing=4
        )
        layout.setStretchFactor(middle, 1)
        details = QWidget()
        details.setLayout(layout)
        hint = label(
            "Select a sample to see it in full, and to keep, remove or relabel it.",
            "muted",
            wrap=True,
            centred=True,
        )
        hint.setMargin(24)
        self._states = QStackedLayout(self)
        self._states.addWidget(hint)
        self._states.addWidget(details)

    def refresh(self) -> None:
        document = self._document
        analysis, sample, ranked = document.analysis, document.selection.sample, document.ranked
        self._states.setCurrentIndex(sample is not None)
        if analysis is None or sample is None or ranked is None:
            self._lane.cancel()
            return
        dataset, suggestion, twin = analysis.dataset, ranked.suggestion(sample), ranked.twin(sample)
        self._name(analysis, sample, suggestion, ranked.offer(sample) is not None)
        sentence = ranked.sentence(sample)
        self.reason.setText(sentence if len(sentence) <= LONGEST_REASON else f"{sentence[:LONGEST_REASON]}…")
        self.reason.setToolTip(plain_tooltip(sentence))
        self.show_decision()
        if isinstance(self.sample, Picture):
            self.sample.show_picture(dataset.picture(sample))
            self.difference.clear()
            # The photo model does not compare pixels, so these would explain nothing.
            by_pixels = analysis.features is None or analysis.features.kind != "neural"
            for widget in (self.difference, self._difference_title):
                widget.setVisible(by_pixels)
            for widget in (self.twin, self._twin_title):
                widget.setVisible(twin is not None)
            if twin is not None:
                self.twin.show_picture(dataset.picture(twin))
        else:
            self.sample.show_row(sample, twin, "Its twin")
        scores = analysis.sample_scores(sample)
        self.scores.show_columns(
            {"Ranking": ([ranking_name(key) for key in scores], ""), "Score": (list(scores.values()), ".5g")}
        )
        for view in (self.given, self.other):
            view.show_samples(dataset, NONE)
        self._lane.start(
            lambda _: _details(analysis, sample, suggestion),
            partial(self._show_details, analysis, sample, twin),
            partial(document.failed.emit, "Could not inspect the sample"),
        )

    def show_decision(self) -> None:
        review, sample = self._document.review, self._document.selection.sample
        if review is not None and sample is not None:
            self.decision.setText(self._elided(review.describe(sample)))

    def _lay_out_pictures(self) -> QWidget:
        hint = "Orange is lighter than in the most similar samples of its class, and blue is darker."
        self.difference.setToolTip(hint)
        titles = label("This sample", "muted", centred=True), self._difference_title, self._twin_title
        pictures = row(self.sample, self.difference, self.twin, spacing=4)
        layout = column(pictures, row(*map(flexible, titles), spacing=4), spacing=2)
        layout.setStretch(0, 1)
        middle, neighbours = QWidget(), QWidget()
        middle.setLayout(layout)
        for view in (self.given, self.other):
            view.setFixedHeight(NEIGHBOUR_SIDE + 10)
        neighbours.setLayout(
            column(self._titles[0], self.given, self._titles[1], self.other, STRETCH, spacing=0)
        )
        self._tabs.addTab(neighbours, "Neighbours")
        self._tabs.setFixedHeight(2 * (NEIGHBOUR_SIDE + 10 + self.fontMetrics().height()) + 44)
        return middle

    def _lay_out_rows(self) -> QWidget:
        self._tabs.addTab(self.given, "")
        self._tabs.addTab(self.other, "")
        self._tabs.setElideMode(Qt.TextElideMode.ElideRight)
        return self.sample

    def _name(self, analysis: Analysis, sample: int, suggestion: int | None, offered: bool) -> None:
        dataset, count = analysis.dataset, len(self._document.selection.samples)
        own = dataset.labels[sample]
        title = "No label" if own == UNLABELLED else f"Labelled {dataset.class_name(own)}"
        self.title.setText(f"{count:,} selected" if count > 1 else title)
        name = sample_name(dataset, sample)
        if dataset.table is not None:
            place = dataset.table.place(sample)
            name = place[0].upper() + place[1:] if dataset.ids is None else f"{name}, {place}"
        self.subtitle.setText(self._elided(name, self.width() - 24))
        self.subtitle.setToolTip(plain_tooltip(name))
        other = None if suggestion is None else self._elided(dataset.classes[suggestion])
        accept = "Relabel as suggested" if count > 1 else f"Relabel as {other}" if offered else "Relabel…"
        self._accept.setText(without_mnemonics(f"{accept} (L)"))
        self._accept.setVisible(bool(dataset.classes))
        self._choose.setVisible(bool(dataset.classes) and (offered or count > 1))
        own_name = None if own == UNLABELLED else self._elided(dataset.classes[own])
        for at, (title_label, each_name) in enumerate(zip(self._titles, (own_name, other), strict=True)):
            self._entitle(at, title_label, each_name, bool(dataset.classes))

    def _entitle(self, at: int, title: QLabel, name: str | None, has_classes: bool) -> None:
        shown = at == 0 or has_classes
        if self._images:
            anywhere = "Most similar of any class" if at else "Most similar"
            title.setText(anywhere if name is None else f"Most similar in class {name}")
            title.setVisible(shown)
            self.other.setVisible(has_classes)
        else:
            anywhere = "Any class" if at else "Most similar"
            self._tabs.setTabText(at, without_mnemonics(anywhere if name is None else f"Nearest in {name}"))
            self._tabs.setTabVisible(at, shown)

    def _elided(self, text: str, width: int = NAME_WIDTH) -> str:
        return self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, width)

    def _show_details(self, analysis: Analysis, sample: int, twin: int | None, details: Details) -> None:
        for view, (neighbours, distances) in ((self.given, details.given), (self.other, details.other)):
            view.show_samples(analysis.dataset, neighbours, [f"{each:.4g}" for each in distances].__getitem__)
        if isinstance(self.sample, Picture):
            for picture, pixels in ((self.sample, details.original), (self.difference, details.difference)):
                if pixels is not None:
                    picture.show_picture(pixels)
        elif details.difference is not None:
            beside = (int(details.given[0][0]), "Nearest") if twin is None else (twin, "Its twin")
            self.sample.show_row(sample, *beside, details.difference.tolist())


def _details(analysis: Analysis, sample: int, suggestion: int | None) -> Details:
    dataset = analysis.dataset
    own = int(dataset.labels[sample])
    given = analysis.neighbours(sample, NEIGHBOURS, None if own == UNLABELLED else own)
    other = analysis.neighbours(sample, NEIGHBOURS, suggestion) if dataset.classes else (NONE, NONE)
    differ = difference_overlay if dataset.is_images else differing_columns
    difference = differ(dataset, sample, given[0]) if len(given[0]) else None
    original = original_picture(dataset, sample, ORIGINAL_SIDE) if dataset.is_images else None
    return Details(given, other, difference, original)
