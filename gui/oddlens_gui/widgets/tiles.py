"""Rows of thumbnails. Only the rows in view cost anything, so a million samples scroll like ten."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from oddlens.data.dataset import Dataset
from oddlens_gui import theme
from oddlens_gui.state.document import Document
from oddlens_gui.widgets.badges import paint_decision
from oddlens_gui.widgets.basics import plain_tooltip
from oddlens_gui.widgets.pictures import blank_image, draw_picture, to_image

GAP = 6
CACHED_PICTURES = 1000
TALLEST_EXPORT = 12_000
Key = Qt.Key
Modifier = Qt.KeyboardModifier


class TileView(QAbstractScrollArea):
    """Scrolling, painting and selecting. Subclasses say what each row holds."""

    picked = Signal(object)

    def __init__(self, side: int, document: Document | None) -> None:
        """With a `document`, tiles show its decisions, reasons and selection."""
        super().__init__()
        self.document = document
        self.modifiers = Qt.KeyboardModifier.NoModifier
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.viewport().setAutoFillBackground(False)
        self.side = side
        self.header_height = 0
        self._dataset: Dataset | None = None
        self._picture: Callable[[int], QImage] = lambda _: QImage()
        self._selected: int | None = None
        self._cursor: tuple[int, int] | None = None

    def row_count(self) -> int:
        raise NotImplementedError

    def row_height(self) -> int:
        raise NotImplementedError

    def tiles(self, row: int) -> list[tuple[int, int]]:
        """Each sample of a row, with its left edge."""
        raise NotImplementedError

    def paint_text(self, painter: QPainter, row: int, top: int) -> None:
        raise NotImplementedError

    def paint_cut(self, painter: QPainter, row: int, top: int) -> None:
        """Draw the end of the suggested samples, if it lies in this row."""
        raise NotImplementedError

    def paint_header(self, painter: QPainter) -> None:
        """Fill the `header_height` pixels that stay above the rows."""

    def use(self, dataset: Dataset) -> None:
        """Call after the content has changed."""
        if dataset is not self._dataset:
            self._dataset = dataset
            self._picture = lru_cache(CACHED_PICTURES)(lambda sample: to_image(dataset.picture(sample)))
            self.rewind()
        self._fit_scroll_bar()
        self.viewport().update()

    def rewind(self) -> None:
        self._cursor = None
        self.verticalScrollBar().setValue(0)

    def mark(self, sample: int | None) -> None:
        self._selected = sample
        self.viewport().update()

    def image(self) -> QImage:
        """All rows if they make an image of reasonable size, otherwise those in view."""
        fits = self.row_count() * self.row_height() <= TALLEST_EXPORT
        rows = range(self.row_count()) if fits else self._rows_in_view()
        image = blank_image(
            QSize(self.viewport().width(), self.header_height + len(rows) * self.row_height() + GAP)
        )
        with QPainter(image) as painter:
            painter.setFont(self.font())
            self._paint(painter, rows, rows.start * self.row_height(), None)
        return image

    def write(self, painter: QPainter, box: QRect, text: str, align: Qt.AlignmentFlag, colour: str) -> None:
        painter.setPen(QColor(colour))
        # Long names often differ only in their endings.
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, box.width())
        painter.drawText(box, align | Qt.AlignmentFlag.AlignVCenter, text)

    def row_at(self, point: QPoint) -> int | None:
        row = (point.y() - self.header_height + self.verticalScrollBar().value()) // self.row_height()
        return row if point.y() >= self.header_height and row < self.row_count() else None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            self._paint(painter, self._rows_in_view(), self.verticalScrollBar().value(), self._selected)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bar()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (found := self._tile_at(event.pos())) is not None:
            QToolTip.showText(event.globalPos(), self._tooltip(self.tiles(found[0])[found[1]][0]), self)
            return True
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (found := self._tile_at(event.position().toPoint())) is not None:
            self._move_to(*found, event.modifiers())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row, place = self._cursor or (0, 0)
        last, page = self.row_count() - 1, max(1, len(self._rows_in_view()) - 2)
        if last < 0:
            event.ignore()
            return
        row = min(row, last)
        width = len(self.tiles(row))
        moves: dict[int, tuple[int, int]] = {
            Key.Key_Left: (row, place - 1) if place or not row else (row - 1, self.width()),
            Key.Key_Right: (row, place + 1) if place + 1 < width or row == last else (row + 1, 0),
            Key.Key_Up: (row - 1, place),
            Key.Key_Down: (row + 1, place),
            Key.Key_PageUp: (row - page, place),
            Key.Key_PageDown: (row + page, place),
            Key.Key_Home: (0, 0),
            Key.Key_End: (last, self.width()),
        }
        if event.key() not in moves:
            event.ignore()
            return
        row, place = moves[event.key()] if self._cursor or event.key() == Key.Key_End else (0, 0)
        self._move_to(min(max(row, 0), last), max(place, 0), event.modifiers() & Modifier.ShiftModifier)

    def _tile_at(self, point: QPoint) -> tuple[int, int] | None:
        if (row := self.row_at(point)) is not None:
            for place, (_, left) in enumerate(self.tiles(row)):
                if left <= point.x() < left + self.side:
                    return row, place
        return None

    def _tooltip(self, sample: int) -> str:
        document, dataset = self.document, self._dataset
        if document is None or document.ranked is None or document.review is None or dataset is None:
            return ""
        reason = document.ranked.sentence(sample) or f"Class {dataset.class_name(dataset.labels[sample])}"
        return plain_tooltip(". ".join(filter(None, (reason, document.review.describe(sample)))))

    def _move_to(self, row: int, place: int, modifiers: Modifier = Modifier.NoModifier) -> None:
        if not (tiles := self.tiles(row)):
            return
        place = min(place, len(tiles) - 1)
        self._cursor, self.modifiers = (row, place), modifiers
        bar, top = self.verticalScrollBar(), row * self.row_height()
        bar.setValue(min(top, max(bar.value(), top + self.row_height() + GAP - bar.pageStep())))
        self.picked.emit(tiles[place][0])

    def _fit_scroll_bar(self) -> None:
        bar, height = self.verticalScrollBar(), self.viewport().height() - self.header_height
        bar.setRange(0, max(0, self.row_count() * self.row_height() + GAP - height))
        bar.setEnabled(bar.maximum() > 0)
        bar.setPageStep(height)
        bar.setSingleStep(self.row_height() // 2)

    def _rows_in_view(self) -> range:
        top, height = self.verticalScrollBar().value(), self.row_height()
        return range(top // height, min(self.row_count(), (top + self.viewport().height()) // height + 1))

    def _paint(self, painter: QPainter, rows: range, offset: int, selected: int | None) -> None:
        colours, document = theme.current(), self.document
        review, chosen = (document.review, document.selection.chosen) if document else (None, None)
        for row in rows:
            top = self.header_height + row * self.row_height() - offset + GAP
            self.paint_text(painter, row, top)
            for sample, left in self.tiles(row):
                box = QRect(left, top, self.side, self.side)
                painter.fillRect(box.adjusted(-1, -1, 1, 1), QColor(colours.border))
                draw_picture(painter, box, self._picture(sample))
                if review is not None:
                    paint_decision(painter, box, review.code(sample))
                if sample == selected or (selected is not None and chosen is not None and chosen[sample]):
                    painter.setPen(QPen(QColor(colours.accent), 3))
                    painter.drawRect(box.adjusted(-3, -3, 2, 2))
            self.paint_cut(painter, row, top)
        painter.fillRect(0, 0, self.viewport().width(), self.header_height, QColor(colours.surface))
        self.paint_header(painter)
