"""Samples that are not images, as rows of a table. These stand in for the views in `grids`."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent

from oddlens.arrays import Array
from oddlens.data.dataset import UNLABELLED, Dataset
from oddlens.explain.ranked import Ranked
from oddlens_gui import theme
from oddlens_gui.state.document import Document
from oddlens_gui.widgets.badges import cut_pen, sign
from oddlens_gui.widgets.grids import position_of
from oddlens_gui.widgets.pictures import snapshot
from oddlens_gui.widgets.row_cells import RowCells, sample_name
from oddlens_gui.widgets.table import MEASURED_ROWS, Table

UNUSUAL_ROWS, NORMAL_ROWS = 5, 2
MOST_NORMAL = "Most normal"
PHRASES = 2
PHRASE_LETTERS = (28, 48)
DECISION_LETTERS = 13
CHOSEN_TINT = 0.4
Modifier = Qt.KeyboardModifier


class SampleRows(Table):
    picked = Signal(object)
    widest_header = 120

    def __init__(self, caption_header: str = "", document: Document | None = None) -> None:
        """With a `document`, rows show its reasons, decisions and selection, and unusual cells are marked."""
        super().__init__("Samples")
        self.samples: Array = np.empty(0, int)
        self.modifiers = Modifier.NoModifier
        self._caption_header, self._document = caption_header, document
        self._is_marking = False
        self._phrase_column: int | None = None
        if document:
            self.verticalHeader().setDefaultSectionSize(PHRASES * self.fontMetrics().lineSpacing() + 4)
        self.selectionModel().selectionChanged.connect(self._pick)

    def show_samples(
        self, dataset: Dataset, samples: Array, caption: Callable[[int], str] | None = None
    ) -> None:
        """`caption` is given a position in `samples`, and fills the first column."""
        document = self._document
        self.samples, cells = samples, RowCells(dataset, document.profile if document else None)
        leading: dict[str, Callable[[int], str]] = {self._caption_header: caption} if caption else {}
        if dataset.classes:
            leading["Class"] = lambda at: dataset.class_name(dataset.labels[samples[at]])
        leading["Sample"] = lambda at: sample_name(dataset, samples[at])
        if document and (review := document.review) and (ranked := document.ranked):

            def why(at: int) -> str:
                sentence = ranked.sentence(samples[at])
                return "\n".join((sentence.split("; ") if sentence else cells.phrases(samples[at]))[:PHRASES])

            def decision(at: int) -> str:
                words = review.describe(samples[at]).replace(" ", "\n", 1)
                return f"{sign(review.code(samples[at]))} {words}".strip()

            leading |= {"Decision": decision, "What stands out": why}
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
            heat=self._tint if document else None,
            ink=lambda at, column: "warning" if is_marked(at, column) else "",
        )
        self._phrase_column = len(texts) - 1 if document else None
        self._fit_phrases()

    def _fit_phrases(self) -> None:
        """The phrases give way to the first column of values, which has the most marks."""
        if (at := self._phrase_column) is not None:
            letter, (fewest, most) = self.fontMetrics().averageCharWidth(), PHRASE_LETTERS
            self.setColumnWidth(at - 1, DECISION_LETTERS * letter)
            room = self.viewport().width() - sum(map(self.columnWidth, [*range(at), at + 1]))
            self.setColumnWidth(at, max(fewest * letter, min(room, most * letter)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_phrases()

    def sequence(self) -> Array:
        return self.samples

    def position(self, sample: int | None) -> int | None:
        return position_of(sample, self.sequence())

    def go_to(self, position: int) -> None:
        self.picked.emit(int(self.sequence()[position]))

    def rewind(self) -> None:
        self.scrollToTop()

    def mark(self, sample: int | None) -> None:
        self._is_marking = True
        if sample != self._selected():
            self.clearSelection()
            if (row := position_of(sample, self.samples)) is not None:
                self.selectRow(row)
        self._is_marking = False
        self.viewport().update()

    # Qt selects just one row here. Selecting several would make it ask the model about every one of them.
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.modifiers = event.modifiers()
        if (row := self.rowAt(event.position().toPoint().y())) >= 0:
            self.picked.emit(int(self.samples[row]))
        self.modifiers = Modifier.NoModifier
        if not event.modifiers():
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.modifiers = event.modifiers() & Modifier.ShiftModifier
        super().keyPressEvent(event)
        self.modifiers = Modifier.NoModifier

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        first = max(1, self.rowAt(0))
        rows = range(first, min(len(self.samples), first + self.height() // self.fontMetrics().height()))
        with QPainter(self.viewport()) as painter:
            for row in rows:
                if (pen := self._line_above(row)) is not None:
                    painter.setPen(pen)
                    top = self.rowViewportPosition(row)
                    painter.drawLine(0, top, self.viewport().width(), top)

    def image(self) -> QImage:
        return snapshot(self)

    def _line_above(self, row: int) -> QPen | None:
        if self._document is None or (ranked := self._document.ranked) is None:
            return None
        before, after = ranked.is_suggested[self.samples[row - 1 : row + 1]]
        return cut_pen() if before and not after else None

    def _tint(self, at: int, _column: int) -> float:
        chosen = self._document.selection.chosen if self._document else None
        return CHOSEN_TINT * (chosen is not None and bool(chosen[self.samples[at]]))

    def _selected(self) -> int | None:
        selection = self.selectionModel().selection()
        return None if selection.isEmpty() else int(self.samples[selection.first().top()])

    def _pick(self) -> None:
        if not self._is_marking and (sample := self._selected()) is not None:
            self.picked.emit(sample)


class ClassRows(SampleRows):
    """Per class, the most unusual rows above the most normal."""

    class_opened = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__("In its class", document)
        self._unusual: Array = np.empty(0, bool)
        self._labels: Array = np.empty(0, int)
        self._suggested: Array = np.empty(0, bool)
        self._starts: set[int] = set()
        self.activated.connect(self._open_class)

    def show_classes(self, ranked: Ranked) -> None:
        samples: list[int] = []
        captions: list[str] = []
        self._starts = set()
        for _, order in sorted(ranked.by_class.items(), key=lambda item: item[0] == UNLABELLED):
            self._starts.add(len(samples))
            normal = min(NORMAL_ROWS, len(order) // 3)
            unusual = min(UNUSUAL_ROWS, len(order) - normal)
            samples += [*order[:unusual], *order[len(order) - normal :]]
            captions += [f"Unusual #{rank}" for rank in range(1, unusual + 1)] + [MOST_NORMAL] * normal
        self._unusual = np.array(captions) != MOST_NORMAL
        self._labels, self._suggested = ranked.analysis.dataset.labels, ranked.is_suggested
        self.show_samples(ranked.analysis.dataset, np.array(samples, int), captions.__getitem__)

    def sequence(self) -> Array:
        """The suspects of all classes come before any row that is merely its class's oddest."""
        unusual = self.samples[self._unusual]
        return np.asarray(unusual[np.argsort(~self._suggested[unusual], kind="stable")])

    def _line_above(self, row: int) -> QPen | None:
        return QPen(QColor(theme.current().border)) if row in self._starts else super()._line_above(row)

    def _open_class(self, index: QModelIndex) -> None:
        self.class_opened.emit(int(self._labels[self.samples[index.row()]]))
