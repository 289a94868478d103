"""The samples that only one ranking has in its top, and those that most of them have."""

from __future__ import annotations

import numpy as np
from PySide6.QtWidgets import QPushButton, QStackedWidget, QWidget

from oddlens.compare.agreement import Agreement
from oddlens.data.wording import counted
from oddlens.detectors import ranking_name
from oddlens_gui.state.document import Document
from oddlens_gui.widgets.basics import column, flexible, label, row
from oddlens_gui.widgets.grids import SampleGrid
from oddlens_gui.widgets.rows import SampleRows
from oddlens_gui.widgets.table import Table

MOST = ""


class LoneFinds(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._agreement: Agreement | None = None
        self._keys: list[str] = []
        self._key, self._finder = MOST, ""
        self.samples = np.empty(0, int)
        self.finders = Table("Found by", fill_width=True)
        self.finders.setFixedWidth(280)
        self.finders.selectionModel().selectionChanged.connect(self._show_samples)
        self._about = label(kind="muted", wrap=True)
        self.review = QPushButton("Review these")
        self.review.clicked.connect(self._review)
        self._grid, self._rows, self._views = SampleGrid(64, document), SampleRows(), QStackedWidget()
        self._grid.setAccessibleName("Samples")
        self._views.addWidget(self._grid)
        self._views.addWidget(self._rows)
        found = column(row(flexible(self._about), self.review), self._views)
        self.setLayout(row(self.finders, found, margin=10, spacing=16))

    def show_agreement(self, agreement: Agreement | None) -> None:
        for part in (self.finders, self._about, self.review, self._views):
            part.setVisible(agreement is not None)
        if agreement is not None and agreement is not self._agreement:
            self._agreement, only = agreement, agreement.only
            self._keys = [*sorted(only, key=lambda key: -len(only[key])), MOST]
            names = [f"Only {ranking_name(key)}" for key in self._keys[:-1]] + ["Most detectors"]
            counts = [len(only.get(key, agreement.common)) for key in self._keys]
            self.finders.show_columns({"Found by": (names, ""), "Samples": (counts, ",")})
            self.finders.selectRow(0)

    def _show_samples(self) -> None:
        agreement, analysis = self._agreement, self._document.analysis
        if (
            agreement is None
            or analysis is None
            or not (rows := self.finders.selectionModel().selectedRows())
        ):
            return
        self._key = key = self._keys[rows[0].row()]
        self.samples = agreement.only.get(key, agreement.common)
        self._finder = "most detectors" if key == MOST else f"{ranking_name(key)} alone"
        found = counted(len(self.samples), "sample")
        self._about.setText(f"{found} in the top {agreement.top:,} of {self._finder}.")
        self.review.setEnabled(len(self.samples) > 0)
        view = self._grid if analysis.dataset.is_images else self._rows
        view.show_samples(analysis.dataset, self.samples)
        view.rewind()
        self._views.setCurrentWidget(view)

    def _review(self) -> None:
        if self._key != MOST:
            self._document.choose_ranking(self._key)
        self._document.review_requested.emit(self.samples, f"found by {self._finder}")
