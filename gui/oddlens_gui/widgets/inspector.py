"""The selected sample: large, with its nearest neighbours and its scores."""

from __future__ import annotations

from functools import lru_cache, partial

import numpy as np
from PySide6.QtWidgets import QFrame, QStackedLayout, QTabWidget, QWidget

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.data import UNLABELLED, original_picture
from oddlens.detectors import ranking_name
from oddlens_gui.document import Document
from oddlens_gui.tasks import Lane
from oddlens_gui.widgets.basics import column, label
from oddlens_gui.widgets.grids import SampleGrid
from oddlens_gui.widgets.pictures import Picture
from oddlens_gui.widgets.row_cells import sample_name
from oddlens_gui.widgets.row_details import RowDetails
from oddlens_gui.widgets.rows import SampleRows
from oddlens_gui.widgets.table import Table

NEIGHBOURS = 10
PICTURE_SIDE = 168
TABS_HEIGHT = 190
CACHED_SAMPLES = 64
Details = tuple[Array, Array, Array | None]


class Inspector(QFrame):
    def __init__(self, document: Document, lane: Lane, images: bool) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setFixedWidth(300 if images else 330)
        self._document = document
        self._lane = lane
        self._analysis: Analysis | None = None
        self.title, self.subtitle = label(kind="heading", wrap=True), label(kind="muted", wrap=True)
        self.sample = RowDetails(document.profile) if document.profile else Picture()
        self.neighbours = SampleGrid(44) if images else SampleRows("Distance")
        self.neighbours.setAccessibleName("Nearest neighbours")
        self.neighbours.picked.connect(document.select)
        self.scores = Table("Scores", fill_width=True)
        details = QWidget()
        if images:
            self.sample.setFixedHeight(PICTURE_SIDE)
            self.neighbours.setFixedHeight(2 * (self.fontMetrics().height() + 52) + 6)
            below: list[QWidget] = [
                label("Most similar samples, and their classes", "muted"),
                self.neighbours,
                self.scores,
            ]
        else:
            tabs = QTabWidget()
            tabs.addTab(self.neighbours, "Most similar rows")
            tabs.addTab(self.scores, "Scores")
            tabs.setDocumentMode(True)
            tabs.setFixedHeight(TABS_HEIGHT)
            below = [tabs]
        details.setLayout(column(self.title, self.subtitle, self.sample, *below, margin=10, spacing=4))
        hint = label(
            "Select a sample to see it in full, with its scores and the samples most like it.",
            "muted",
            wrap=True,
            centred=True,
        )
        hint.setMargin(24)
        self._states = QStackedLayout(self)
        self._states.addWidget(hint)
        self._states.addWidget(details)

    def refresh(self) -> None:
        analysis, sample = self._document.analysis, self._document.selected
        self._states.setCurrentIndex(sample is not None)
        if analysis is None or sample is None:
            self._lane.cancel()
            return
        if analysis is not self._analysis:
            self._analysis = analysis
            self._details = lru_cache(CACHED_SAMPLES)(partial(_details, analysis))
        dataset = analysis.dataset
        self.title.setText(
            "No label"
            if (own := dataset.labels[sample]) == UNLABELLED
            else f"Labelled {dataset.class_name(own)}"
        )
        name = sample_name(dataset, sample)
        if dataset.table is not None:
            place = dataset.table.place(sample)
            name = place[0].upper() + place[1:] if dataset.ids is None else f"{name}, {place}"
        self.subtitle.setText(name)
        if isinstance(self.sample, Picture):
            self.sample.show_picture(dataset.picture(sample))
        else:
            self.sample.show_row(sample)
        scores = analysis.sample_scores(sample)
        self.scores.show_columns(
            {"Ranking": ([ranking_name(key) for key in scores], ""), "Score": (list(scores.values()), ".5g")}
        )
        self.neighbours.show_samples(dataset, np.empty(0, int))
        details = self._details
        self._lane.start(
            lambda _: details(sample),
            partial(self._show_details, analysis),
            partial(self._document.failed.emit, "Could not inspect the sample"),
        )

    def _show_details(self, analysis: Analysis, details: Details) -> None:
        neighbours, distances, original = details
        dataset = analysis.dataset
        by_class = dataset.is_images and bool(dataset.classes)
        self.neighbours.show_samples(
            dataset, neighbours, None if by_class else lambda at: f"{distances[at]:.4g}"
        )
        if original is not None and isinstance(self.sample, Picture):
            self.sample.show_picture(original)


def _details(analysis: Analysis, sample: int) -> Details:
    dataset = analysis.dataset
    original = original_picture(dataset, sample, 3 * PICTURE_SIDE) if dataset.is_images else None
    return *analysis.neighbours(sample, NEIGHBOURS), original
