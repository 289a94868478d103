"""A plot's key, which also reads out each line's value."""

from __future__ import annotations

from dataclasses import dataclass

from pyqtgraph.graphicsItems.ScatterPlotItem import drawSymbol
from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QScrollArea, QWidget

from oddlens_gui import theme

SWATCH, VALUE_WIDTH = 28, 62
NO_PEN = QPen(Qt.PenStyle.NoPen)
Align = Qt.AlignmentFlag


@dataclass(frozen=True)
class Line:
    name: str
    colour: str
    style: Qt.PenStyle = Qt.PenStyle.SolidLine
    symbol: str | None = None
    bold: bool = False

    def pen(self) -> QPen:
        return QPen(QColor(self.colour), 3.2 if self.bold else 1.3, self.style)

    def paint_symbol(self, painter: QPainter, centre: QPointF, size: int) -> None:
        painter.save()
        painter.translate(centre)
        drawSymbol(painter, self.symbol, size, NO_PEN, QBrush(QColor(self.colour)))
        painter.restore()


class Legend(QScrollArea):
    def __init__(self) -> None:
        super().__init__()
        self.entries = _Entries()
        self.setWidget(self.entries)
        self.setWidgetResizable(True)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFixedWidth(250)

    def show_entries(self, heading: str, entries: list[tuple[Line, str]]) -> None:
        self.entries.heading, self.entries.lines = heading, entries
        self.entries.setMinimumHeight((len(entries) + 1) * self.fontMetrics().height())
        # A saved image has no scroll bar, so every entry stays in view.
        self.setMinimumHeight(self.entries.minimumHeight())
        self.entries.update()


class _Entries(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.heading = ""
        self.lines: list[tuple[Line, str]] = []

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, font = theme.current(), QFont(self.font())
        pitch = min(self.fontMetrics().height() + 8, self.height() // (len(self.lines) + 1))
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.surface))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.muted))
            painter.drawText(QRect(0, 0, self.width(), pitch), Align.AlignVCenter, self.heading)
            for number, (line, value) in enumerate(self.lines, 1):
                box = QRect(SWATCH, number * pitch, self.width() - SWATCH - 6, pitch)
                font.setBold(line.bold)
                painter.setFont(font)
                painter.setPen(QColor(colours.text))
                room = box.width() - VALUE_WIDTH
                name = painter.fontMetrics().elidedText(line.name, Qt.TextElideMode.ElideRight, room)
                painter.drawText(box, Align.AlignVCenter, name)
                painter.drawText(box, Align.AlignVCenter | Align.AlignRight, value)
                middle = box.center().y() + 1
                painter.setPen(line.pen())
                painter.drawLine(1, middle, 21, middle)
                line.paint_symbol(painter, QPointF(11, middle), 9)
