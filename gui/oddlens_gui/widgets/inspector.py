"""The selected sample: large, with its nearest neighbours and its scores."""

from __future__ import annotations

from functools import lru_cache, partial

import numpy as np
from PySide6.QtWidgets import QFrame, QStackedLayout, QWidget

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.data import original_picture
from oddlens.detectors import ranking_name
from oddlens_gui.document import Document
from oddlens_gui.tasks import Lane
from oddlens_gui.widgets.basics import column, label
from oddlens_gui.widgets.grids import SampleGrid
from oddlens_gui.widgets.pictures import Picture
from oddlens_gui.widgets.rows import SampleRows, cell_text, column_names, sample_name
from oddlens_gui.widgets.table import Table

NEIGHBOURS = 10
PICTURE_SIDE = 168
CACHED_SAMPLES = 64
Details = tuple[Array, Array, Array | None]


class Inspector(QFrame):
    def __init__(self, document: Document, lane: Lane, images: bool) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setFixedWidth(300)
        self._document = document
        self._lane = lane
        self._analysis: Analysis | None = None
        self.title, self.subtitle = label(kind="heading", wrap=True), label(kind="muted", wrap=True)
        self.sample = Picture() if images else Table("Values", fill_width=True)
        self.sample.setFixedHeight(PICTURE_SIDE)
        self.neighbours = SampleGrid(44) if images else SampleRows("Distance")
        self.neighbours.setAccessibleName("Nearest neighbours")
        self.neighbours.setFixedHeight(2 * (self.fontMetrics().height() + 52) + 6)
        self.neighbours.picked.connect(document.select)
        self.scores = Table("Scores", fill_width=True)
        details = QWidget()
        heading = label(
            "Most similar samples, and their classes" if images else "Most similar samples", "muted"
        )
        parts = (self.title, self.subtitle, self.sample, heading, self.neighbours, self.scores)
        details.setLayout(column(*parts, margin=10, spacing=4))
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
            f"Labelled {dataset.class_name(dataset.labels[sample])}" if dataset.classes else "No label"
        )
        self.subtitle.setText(sample_name(dataset, sample))
        if isinstance(self.sample, Picture):
            self.sample.show_picture(dataset.picture(sample))
        else:
            names = column_names(dataset)
            self.sample.show_cells(
                ["Column", "Value"],
                len(names),
                lambda at, side: cell_text(dataset, sample, at) if side else names[at],
            )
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
