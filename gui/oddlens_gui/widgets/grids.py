"""The two arrangements of thumbnails: one list of samples, and a strip per class."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.explain.ranked import Ranked
from oddlens_gui import theme
from oddlens_gui.state.document import Document
from oddlens_gui.widgets.badges import cut_pen
from oddlens_gui.widgets.basics import plain_tooltip
from oddlens_gui.widgets.tiles import GAP, TileView

Align = Qt.AlignmentFlag
NAME_WIDTH = 116
DIVIDE = 18


def position_of(sample: int | None, samples: Array) -> int | None:
    found = np.flatnonzero(samples == (-1 if sample is None else sample))
    return int(found[0]) if len(found) else None


class SampleGrid(TileView):
    """Samples in reading order, each with a caption."""

    def __init__(self, side: int = 64, document: Document | None = None, captions: int = 1) -> None:
        """The second of two lines of `captions` holds the reason or the new label."""
        super().__init__(side, document)
        self._captions = captions
        self.cut = 0
        """How many of the first samples are suggested for review."""
        self.samples: Array = np.empty(0, int)
        self._caption: Callable[[int], str] = str

    def show_samples(
        self, dataset: Dataset, samples: Array, caption: Callable[[int], str] | None = None
    ) -> None:
        """`caption` is given a position in `samples`. Without it, captions are class names."""
        self.samples = samples
        self._caption = caption or (lambda at: dataset.class_name(dataset.labels[samples[at]]))
        self.use(dataset)

    def sequence(self) -> Array:
        return self.samples

    def position(self, sample: int | None) -> int | None:
        return position_of(sample, self.samples)

    def go_to(self, position: int) -> None:
        self._move_to(*divmod(position, self._columns()))

    def row_count(self) -> int:
        return -(-len(self.samples) // self._columns())

    def row_height(self) -> int:
        return self.side + self._captions * self.fontMetrics().height() + GAP + 2

    def tiles(self, row: int) -> list[tuple[int, int]]:
        columns = self._columns()
        pitch = (self.viewport().width() - GAP) // columns
        samples = self.samples[row * columns : (row + 1) * columns]
        return [(int(sample), GAP + place * pitch) for place, sample in enumerate(samples)]

    def paint_text(self, painter: QPainter, row: int, top: int) -> None:
        colours, line = theme.current(), self.fontMetrics().height()
        for at, (sample, left) in enumerate(self.tiles(row) if self._captions else (), row * self._columns()):
            box = QRect(left - 2, top + self.side + 3, self.side + 4, line)
            self.write(painter, box, self._caption(at), Align.AlignHCenter, colours.muted)
            if self._captions > 1 and (document := self.document) and document.review and document.ranked:
                code = document.review.code(sample)
                text = f"→ {document.review.classes[code]}" if code >= 0 else document.ranked.gist(sample)
                ink = colours.accent if code >= 0 else colours.warning
                self.write(painter, box.translated(0, line - 1), text, Align.AlignHCenter, ink)

    def paint_cut(self, painter: QPainter, row: int, top: int) -> None:
        cut_row, place = divmod(self.cut, self._columns())
        if row == cut_row and 0 < self.cut < len(self.samples):
            x, above, right = self.tiles(row)[place][1] - GAP + 1, top - GAP + 2, self.viewport().width()
            below = above + self.row_height()
            steps = (
                [(0, below), (x, below), (x, above), (right, above)]
                if place
                else [(0, above), (right, above)]
            )
            painter.setPen(cut_pen())
            painter.drawPolyline([QPoint(*step) for step in steps])

    def _columns(self) -> int:
        return max(1, (self.viewport().width() - GAP) // (self.side + GAP))


class ClassStrips(TileView):
    """Per class, the most unusual samples beside the most normal."""

    class_opened = Signal(object)
    """A label, or None for all classes together."""

    def __init__(self, document: Document) -> None:
        super().__init__(48, document)
        self._is_suggested: Array = np.empty(0, bool)
        self.header_height = self.fontMetrics().height() + 6
        self.viewport().setMouseTracking(True)
        self.strips: list[tuple[int | None, str, Array]] = []

    def show_classes(self, ranked: Ranked) -> None:
        dataset, self._is_suggested = ranked.analysis.dataset, ranked.is_suggested
        self.strips = [(label, dataset.class_name(label), order) for label, order in ranked.by_class.items()]
        if len(dataset.classes) > 1:
            self.strips.insert(0, (None, "All classes", ranked.order))
        self.side = 72 if dataset.thumbnails is not None or len(dataset.classes) < 6 else 48
        self.use(dataset)

    def sequence(self) -> Array:
        """Without the most normal samples, which nobody wants to be led through."""
        return np.concatenate(
            [order[:count] for (_, _, order), count in zip(self.strips, self._heads(), strict=True)]
        )

    def position(self, sample: int | None) -> int | None:
        # A sample can be in the strip of all classes as well as in its own.
        heads, sequence = self._heads(), self.sequence()
        row, place = self._cursor or (0, 0)
        if row < len(heads) and sample in [each for each, _ in self.tiles(row)]:
            place = [each for each, _ in self.tiles(row)].index(sample)
            return int(heads[:row].sum()) + place if place < heads[row] else None
        return position_of(sample, sequence)

    def go_to(self, position: int) -> None:
        heads = self._heads()
        row = int(np.searchsorted(np.cumsum(heads), position, "right"))
        self._move_to(row, position - int(heads[:row].sum()))

    def paint_cut(self, painter: QPainter, row: int, top: int) -> None:
        size = len(self.strips[row][2])
        unusual = self.tiles(row)[: size - min(self._columns()[1], size // 3)][: self._columns()[0]]
        for (sample, _), (following, left) in pairwise(unusual):
            if self._is_suggested[sample] and not self._is_suggested[following]:
                painter.setPen(cut_pen())
                painter.drawLine(left - GAP // 2, top, left - GAP // 2, top + self.side)

    def row_count(self) -> int:
        return len(self.strips)

    def row_height(self) -> int:
        return self.side + GAP

    def tiles(self, row: int) -> list[tuple[int, int]]:
        order, pitch = self.strips[row][2], self.side + GAP
        unusual, normal = self._columns()
        normal_count = min(normal, len(order) // 3)
        head, tail = order[: min(unusual, len(order) - normal_count)], order[len(order) - normal_count :]
        start = self._right_edge() + GAP - len(tail) * pitch
        return [(int(sample), NAME_WIDTH + at * pitch) for at, sample in enumerate(head)] + [
            (int(sample), start + at * pitch) for at, sample in enumerate(tail)
        ]

    def paint_text(self, painter: QPainter, row: int, top: int) -> None:
        _, name, order = self.strips[row]
        colours, line = theme.current(), self.fontMetrics().height()
        box = QRect(GAP, top + self.side // 2 - line, NAME_WIDTH - 2 * GAP, line)
        self.write(painter, box, name, Align.AlignLeft, colours.accent)
        self.write(painter, box.translated(0, line), f"{len(order):,}", Align.AlignLeft, colours.muted)

    def paint_header(self, painter: QPainter) -> None:
        colours, box = (
            theme.current(),
            QRect(NAME_WIDTH, 0, self._right_edge() - NAME_WIDTH, self.header_height),
        )
        self.write(painter, QRect(GAP, 0, NAME_WIDTH, box.height()), "Class", Align.AlignLeft, colours.muted)
        self.write(painter, box, "Most unusual", Align.AlignLeft, colours.warning)
        self.write(painter, box, "Most normal", Align.AlignRight, colours.muted)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        row = self._name_under(event)
        on_name = row is not None
        self.viewport().setToolTip("" if row is None else plain_tooltip(self.strips[row][1]))
        self.viewport().setCursor(
            Qt.CursorShape.PointingHandCursor if on_name else Qt.CursorShape.ArrowCursor
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (row := self._name_under(event)) is not None:
            self.class_opened.emit(self.strips[row][0])
        else:
            super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.strips:
            row = min(self._cursor[0], len(self.strips) - 1) if self._cursor else 0
            self.class_opened.emit(self.strips[row][0])
        else:
            super().keyPressEvent(event)

    def _heads(self) -> Array:
        """How many unusual samples each strip shows."""
        sizes, (unusual, normal) = np.array([len(order) for _, _, order in self.strips]), self._columns()
        return np.asarray(np.minimum(unusual, sizes - np.minimum(normal, sizes // 3)))

    def _name_under(self, event: QMouseEvent) -> int | None:
        return self.row_at(event.position().toPoint()) if event.position().x() < NAME_WIDTH - GAP else None

    def _columns(self) -> tuple[int, int]:
        columns = max(2, (self.viewport().width() - NAME_WIDTH - DIVIDE) // (self.side + GAP))
        normal = max(1, columns // 3)
        return columns - normal, normal

    def _right_edge(self) -> int:
        return self.viewport().width() - GAP
