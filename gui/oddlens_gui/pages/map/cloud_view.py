"""A cloud of samples, beside the one pointed at and the button that sends a selection to review."""

from __future__ import annotations

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QWidget

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.data.wording import counted
from oddlens.explore.cloud import Cloud
from oddlens.explore.groups import Suspects
from oddlens_gui.pages.map.cloud_plot import CloudPlot
from oddlens_gui.state.document import Document
from oddlens_gui.tasks import Lane
from oddlens_gui.widgets.basics import column, label, row
from oddlens_gui.widgets.pictures import Picture
from oddlens_gui.widgets.row_cells import sample_name
from oddlens_gui.widgets.row_details import RowDetails

SIDE_WIDTH = 250
LONGEST_REASON = 120
HINT = (
    "Drag around samples to select them. By keyboard: the arrows move a frame, "
    "Shift and the arrows resize it, and Enter reviews."
)


def review_button() -> QPushButton:
    made = QPushButton()
    made.setProperty("primary", True)
    return made


def offer(button: QPushButton, count: int) -> None:
    button.setText(f"Review {counted(count, 'sample')}" if count else "Review")
    button.setEnabled(count > 0)


class CloudView(QWidget):
    def __init__(self, document: Document, analysis: Analysis, lane: Lane, name: str) -> None:
        super().__init__()
        self._document, self._analysis, self._lane, self._name = document, analysis, lane, name
        self.cloud: Cloud | None = None
        self.selection: Array = np.empty(0, int)
        self._pinned: int | None = None
        self._is_confirmed = False
        self.plot = CloudPlot(name.capitalize())
        self.plot.setAccessibleDescription(HINT)
        self.plot.pointed.connect(self._preview)
        self.plot.clicked.connect(self._pin)
        self.plot.enclosed.connect(self._enclose)
        self.plot.confirmed.connect(self._send)
        self.title, self._about = label(kind="heading"), label(kind="muted", wrap=True)
        self._sample = RowDetails(document.profile) if document.profile else Picture()
        self.review = review_button()
        self.review.clicked.connect(self._send)
        holder, side = QWidget(), QWidget()
        holder.setLayout(column(self._sample))
        parts = column(
            self.title, self._about, holder, label(HINT, "muted", wrap=True), self.review, spacing=6
        )
        parts.setStretch(2, 1)
        side.setLayout(parts)
        side.setFixedWidth(SIDE_WIDTH)
        self.setLayout(row(self.plot, side))

    def show_cloud(self, cloud: Cloud, suspects: Suspects) -> None:
        self.cloud = cloud
        self.plot.show_cloud(cloud, suspects)
        self._pin(None)

    def _pin(self, point: int | None) -> None:
        self._lane.cancel()
        self._select(np.array([] if point is None else [point], int))

    def _enclose(self, corners: Array) -> None:
        if (cloud := self.cloud) is not None:
            failed = partial(self._document.failed.emit, "Could not select the samples")
            self._is_confirmed = False
            self._lane.start(lambda _: cloud.inside(corners), self._select, failed)

    def _select(self, points: Array) -> None:
        self.selection = points + self._analysis.scored.start
        self._pinned = int(points[0]) if len(points) == 1 else None
        offer(self.review, len(points))
        self._preview(None)
        if self._is_confirmed:
            self._send()

    def _send(self) -> None:
        # A quick Enter must wait for the selection that is being worked out.
        self._is_confirmed = self._lane.busy
        if len(self.selection) and not self._lane.busy:
            self._document.review_requested.emit(self.selection, f"selected on the {self._name}")

    def _preview(self, point: int | None) -> None:
        point, dataset, ranked = (
            self._pinned if point is None else point,
            self._analysis.dataset,
            self._document.ranked,
        )
        self.plot.spot(point)
        self._sample.setVisible(point is not None)
        if point is None or ranked is None:
            self.title.setText("Point at a sample to see it")
            self._about.setText("Click one to keep it here.")
            return
        sample = point + self._analysis.scored.start
        name = sample_name(dataset, sample)
        self.title.setText(self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, SIDE_WIDTH - 30))
        own = f"Class {dataset.class_name(dataset.labels[sample])}" if dataset.classes else ""
        about = ". ".join(filter(None, (own, ranked.sentence(sample))))
        self._about.setText(about if len(about) <= LONGEST_REASON else f"{about[:LONGEST_REASON]}…")
        if isinstance(self._sample, Picture):
            self._sample.show_picture(dataset.picture(sample))
        else:
            self._sample.show_row(sample, None, "")
            self._sample.values.hideColumn(3)
