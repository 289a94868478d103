"""Samples that are not images, as rows of a table. These stand in for the views in `grids`."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.explain.cells import Profile
from oddlens_gui import theme
from oddlens_gui.document import Ranked
from oddlens_gui.widgets.pictures import snapshot
from oddlens_gui.widgets.row_cells import RowCells, sample_name
from oddlens_gui.widgets.table import MEASURED_ROWS, Table

UNUSUAL_ROWS, NORMAL_ROWS = 5, 2
PHRASES = 2
PHRASE_LETTERS = 38


class SampleRows(Table):
    picked = Signal(object)

    def __init__(self, caption_header: str = "", profile: Profile | None = None) -> None:
        """With a `profile`, the cells that stand out are named and marked."""
        super().__init__("Samples")
        self.samples: Array = np.empty(0, int)
        self._caption_header, self._profile = caption_header, profile
        if profile:
            self.verticalHeader().setDefaultSectionSize(PHRASES * self.fontMetrics().lineSpacing() + 4)
        self.selectionModel().selectionChanged.connect(self._pick)

    def show_samples(
        self, dataset: Dataset, samples: Array, caption: Callable[[int], str] | None = None
    ) -> None:
        """`caption` is given a position in `samples`, and fills the first column."""
        self.samples, cells = samples, RowCells(dataset, self._profile)
        leading: dict[str, Callable[[int], str]] = {self._caption_header: caption} if caption else {}
        if dataset.classes:
            leading["Class"] = lambda at: dataset.class_name(dataset.labels[samples[at]])
        leading["Sample"] = lambda at: sample_name(dataset, samples[at])
        if self._profile:
            leading["What stands out"] = lambda at: "\n".join(cells.phrases(samples[at])[:PHRASES])
        texts, order = list(leading.values()), cells.marked_first(samples[:MEASURED_ROWS])

        def is_marked(at: int, column: int) -> bool:
            return column >= len(texts) and order[column - len(texts)] in cells.findings(samples[at])

        def text(at: int, column: int) -> str:
            if column < len(texts):
                return texts[column](at)
            place = (samples[at], order[column - len(texts)])
            typical = cells.typical(*place) if is_marked(at, column) else ""
            return cells.marked_text(*place) + (f"\nusually {typical}" if typical else "")

        self.show_cells(
            [*leading, *(cells.names[at] for at in order)],
            len(samples),
            text,
            len(texts),
            ink=lambda at, column: "warning" if is_marked(at, column) else "",
        )
        if self._profile:
            self.setColumnWidth(len(texts) - 1, PHRASE_LETTERS * self.fontMetrics().averageCharWidth())

    def rewind(self) -> None:
        self.scrollToTop()

    def mark(self, sample: int | None) -> None:
        if sample != self._selected():
            self.clearSelection()
            if sample is not None and len(found := np.flatnonzero(self.samples == sample)):
                self.selectRow(int(found[0]))

    def image(self) -> QImage:
        return snapshot(self)

    def _selected(self) -> int | None:
        selection = self.selectionModel().selection()
        return None if selection.isEmpty() else int(self.samples[selection.first().top()])

    def _pick(self) -> None:
        if (sample := self._selected()) is not None:
            self.picked.emit(sample)


class ClassRows(SampleRows):
    """Per class, the most unusual rows above the most normal."""

    class_opened = Signal(object)

    def __init__(self, profile: Profile | None) -> None:
        super().__init__("In its class", profile)
        self._labels: Array = np.empty(0, int)
        self._starts: set[int] = set()
        self.activated.connect(self._open_class)

    def show_classes(self, ranked: Ranked) -> None:
        samples: list[int] = []
        captions: list[str] = []
        self._starts = set()
        for order in ranked.by_class.values():
            self._starts.add(len(samples))
            normal = min(NORMAL_ROWS, len(order) // 3)
            unusual = min(UNUSUAL_ROWS, len(order) - normal)
            samples += [*order[:unusual], *order[len(order) - normal :]]
            captions += [f"Unusual #{rank}" for rank in range(1, unusual + 1)] + ["Most normal"] * normal
        self._labels = ranked.analysis.dataset.labels
        self.show_samples(ranked.analysis.dataset, np.array(samples, int), captions.__getitem__)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            painter.setPen(QColor(theme.current().border))
            first = max(1, self.rowAt(0))
            for row in self._starts.intersection(
                range(first, first + self.height() // self.fontMetrics().height())
            ):
                top = self.rowViewportPosition(row)
                painter.drawLine(0, top, self.viewport().width(), top)

    def _open_class(self, index: QModelIndex) -> None:
        self.class_opened.emit(int(self._labels[self.samples[index.row()]]))
