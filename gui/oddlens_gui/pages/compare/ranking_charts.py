"""Charts with a row per ranking, which scroll under their header however many rankings there are."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QHelpEvent, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from oddlens.compare.agreement import Agreement
from oddlens.compare.evaluation import Comparison
from oddlens.compare.sheets import METRICS
from oddlens.detectors import ranking_name
from oddlens_gui import theme
from oddlens_gui.widgets.basics import plain_tooltip
from oddlens_gui.widgets.pictures import blank_image

Align = Qt.AlignmentFlag
GAP = 8
WIDEST_CELL, TALLEST_CELL = 72, 40


class RankingChart(QAbstractScrollArea):
    picked = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.keys: Sequence[str] = ()
        self._chosen = ""
        self.left = 0
        """Where the names end."""
        self.line = self.fontMetrics().height()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.viewport().setAutoFillBackground(False)

    def header_height(self) -> int:
        raise NotImplementedError

    def row_height(self) -> int:
        raise NotImplementedError

    def paint_header(self, painter: QPainter) -> None:
        raise NotImplementedError

    def paint_row(self, painter: QPainter, row: int, top: int) -> None:
        raise NotImplementedError

    def tooltip(self, row: int, x: int) -> str:
        return ranking_name(self.keys[row])

    def list_rankings(self, keys: Sequence[str], chosen: str) -> None:
        self.keys, self._chosen = keys, chosen
        self.left = max(self.fontMetrics().horizontalAdvance(ranking_name(key)) for key in keys) + 3 * GAP
        self._fit()

    def image(self) -> QImage:
        image = blank_image(QSize(self.viewport().width(), self._height() + GAP))
        with QPainter(image) as painter:
            painter.setFont(self.font())
            self._paint(painter, 0)
        return image

    def write(self, painter: QPainter, box: QRect, text: str, align: Qt.AlignmentFlag, colour: str) -> None:
        painter.setPen(QColor(colour))
        painter.drawText(box, align | Align.AlignVCenter, text)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.keys:
            with QPainter(self.viewport()) as painter:
                self._paint(painter, self.verticalScrollBar().value())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.keys:
            self._fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (row := self._row_at(event.position().toPoint())) is not None:
            self.picked.emit(self.keys[row])

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (row := self._row_at(event.pos())) is not None:
            QToolTip.showText(event.globalPos(), plain_tooltip(self.tooltip(row, event.pos().x())), self)
            return True
        return super().viewportEvent(event)

    def _row_at(self, point: QPoint) -> int | None:
        if not self.keys or point.y() < self.header_height():
            return None
        row = (point.y() - self.header_height() + self.verticalScrollBar().value()) // self.row_height()
        return row if row < len(self.keys) else None

    def _height(self) -> int:
        return self.header_height() + len(self.keys) * self.row_height()

    def _fit(self) -> None:
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, self._height() - self.viewport().height()))
        bar.setPageStep(self.viewport().height())
        bar.setSingleStep(self.row_height())
        self.viewport().update()

    def _paint(self, painter: QPainter, offset: int) -> None:
        colours, width, height = theme.current(), self.viewport().width(), self.row_height()
        for row, key in enumerate(self.keys):
            top = self.header_height() + row * height - offset
            if key == self._chosen:
                painter.fillRect(0, top, width, height, QColor(colours.tint))
            name = QRect(0, top, self.left - GAP, height)
            self.write(painter, name, ranking_name(key), Align.AlignRight, colours.text)
            self.paint_row(painter, row, top)
        painter.fillRect(0, 0, width, self.header_height(), QColor(colours.surface))
        self.paint_header(painter)


class MetricBars(RankingChart):
    """A column of bars per measure, with a bar for each kind of features."""

    _comparison: Comparison

    def show_comparison(self, comparison: Comparison, keys: Sequence[str], chosen: str) -> None:
        self._comparison = comparison
        self.list_rankings(keys, chosen)

    def header_height(self) -> int:
        return 2 * self.line + 2 * GAP

    def row_height(self) -> int:
        return len(self._comparison.by_features) * self.line + GAP

    def paint_header(self, painter: QPainter) -> None:
        colours, x = theme.current(), self.left
        for kind, colour in zip(self._comparison.by_features, colours.series, strict=False):
            text = f"{kind.capitalize()} features"
            width = self.fontMetrics().horizontalAdvance(text) + 3 * GAP
            painter.fillRect(x, GAP // 2 + 2, self.line - 4, self.line - 4, QColor(colour))
            box = QRect(x + self.line, GAP // 2, width, self.line)
            self.write(painter, box, text, Align.AlignLeft, colours.muted)
            x += self.line + width
        font = QFont(self.font())
        font.setBold(True)
        painter.setFont(font)
        for at, name in enumerate(METRICS.values()):
            box = self._cell(at, self.line + GAP + GAP // 2)
            self.write(painter, box, name, Align.AlignLeft, colours.text)

    def paint_row(self, painter: QPainter, row: int, top: int) -> None:
        colours, figures = theme.current(), self.fontMetrics().horizontalAdvance("0.000") + GAP // 2
        for number, by_key in enumerate(self._comparison.by_features.values()):
            for at, field in enumerate(METRICS):
                value = getattr(by_key[self.keys[row]], field)
                box = self._cell(at, top + GAP // 2 + number * self.line)
                self.write(painter, box, f"{value:.3f}", Align.AlignLeft, colours.text)
                bar = box.adjusted(figures, 2, -2 * GAP, -2)
                painter.fillRect(bar, QColor(colours.window))
                bar.setWidth(round(bar.width() * value))
                painter.fillRect(bar, QColor(colours.series[number]))

    def _cell(self, at: int, top: int) -> QRect:
        width = (self.viewport().width() - self.left) // len(METRICS)
        return QRect(self.left + at * width, top, width, self.line)


class AgreementMap(RankingChart):
    """For each pair of rankings, how much of their top they share."""

    _agreement: Agreement

    def show_agreement(self, agreement: Agreement, chosen: str) -> None:
        self._agreement = agreement
        self.list_rankings(agreement.keys, chosen)

    def header_height(self) -> int:
        return self.line + GAP if self._names_fit() else self.left - GAP

    def row_height(self) -> int:
        room = (self.height() - self.header_height()) // len(self.keys)
        return min(max(room, self.line), TALLEST_CELL)

    def tooltip(self, row: int, x: int) -> str:
        if not 0 <= (at := (x - self.left) // self._width()) < len(self.keys):
            return super().tooltip(row, x)
        pair = " and ".join(ranking_name(self.keys[each]) for each in (row, at))
        return f"{pair} share {self._agreement.overlap[row, at]:.0%} of their top {self._agreement.top:,}."

    def paint_header(self, painter: QPainter) -> None:
        colours, width, height = theme.current(), self._width(), self.header_height()
        corner = QRect(0, 0, self.left - GAP, height - GAP // 2)
        painter.setPen(QColor(colours.muted))
        painter.drawText(corner, Align.AlignRight | Align.AlignBottom, f"Top {self._agreement.top:,}")
        for at, key in enumerate(self.keys):
            painter.save()
            painter.translate(self.left + at * width, 0)
            if self._names_fit():
                box, align = QRect(0, 0, width, height), Align.AlignHCenter
            else:
                painter.rotate(-90)
                box, align = QRect(GAP // 2 - height, 0, height, width), Align.AlignLeft
            self.write(painter, box, ranking_name(key), align, colours.text)
            painter.restore()

    def paint_row(self, painter: QPainter, row: int, top: int) -> None:
        colours, width = theme.current(), self._width()
        unit = "%" * (width > self.fontMetrics().horizontalAdvance("100%") + GAP)
        has_figures = width > self.fontMetrics().horizontalAdvance("100") + 2
        for at, share in enumerate(self._agreement.overlap[row]):
            box = QRect(self.left + at * width, top, width - 1, self.row_height() - 1)
            colour = QColor(colours.border if at == row else colours.accent)
            colour.setAlphaF(0.04 + 0.96 * float(share))
            painter.fillRect(box, colour)
            if has_figures and at != row:
                ink = colours.on_accent if share > 0.65 else colours.text
                self.write(painter, box, f"{100 * share:.0f}{unit}", Align.AlignHCenter, ink)

    def _width(self) -> int:
        room = (self.viewport().width() - self.left) // len(self.keys)
        return max(2, min(room, max(WIDEST_CELL, self.left)))

    def _names_fit(self) -> bool:
        return self._width() >= self.left - 2 * GAP
