"""What line plots share: a line per ranking, and redrawing with the theme."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPolygonF
from PySide6.QtWidgets import QWidget

from oddlens.arrays import Array
from oddlens.detectors import ranking_name
from oddlens_gui import theme
from oddlens_gui.plots.legend import Line

SYMBOLS = ("o", "s", "t1", "d", "t", "star", "x")
MOST_NAMED = 10
FAINT = "#557b8798"


class Figure(QWidget):
    def draw(self) -> None:
        raise NotImplementedError

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.draw()


class Lines(pg.GraphicsObject):  # type: ignore[misc]
    """All the lines of a plot. As an item each, and another for its symbols, they take long to make."""

    def __init__(self, lines: Iterable[tuple[Line, Array, Array]]) -> None:
        super().__init__()
        self._lines = [
            (line, QPolygonF([QPointF(*point) for point in zip(x.tolist(), y.tolist(), strict=True)]))
            for line, x, y in sorted(lines, key=lambda each: (each[0].bold, each[0].colour != FAINT))
        ]

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        # Widths and sizes are those of the screen, not of the axes.
        to_screen = painter.transform()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for line, places in self._lines:
            points = to_screen.map(places)
            painter.setPen(line.pen())
            painter.drawPolyline(points)
            for point in points.toList() if line.symbol else ():
                line.paint_symbol(painter, point, 9 if line.bold else 6)


def named_lines(keys: Sequence[str], best_first: Sequence[str], chosen: str) -> dict[str, Line]:
    """A line for each ranking or, where there are too many to tell apart, for `chosen` and the best."""
    colours = theme.current().series
    if len(keys) > MOST_NAMED:
        keys = list(best_first[: len(colours)])
        if chosen not in keys:
            keys[-1] = chosen
    return {
        key: Line(
            ranking_name(key),
            colours[at % len(colours)],
            Qt.PenStyle.SolidLine if at < len(colours) else Qt.PenStyle.DashDotLine,
            SYMBOLS[at % len(SYMBOLS)],
            bold=key == chosen,
        )
        for at, key in enumerate(keys)
    }


def others_line(count: int) -> Line:
    """Stands for all the rankings that `named_lines` left out."""
    return Line(f"{count} others, at best", FAINT)
