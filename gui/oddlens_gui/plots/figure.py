"""What line plots share: a line per ranking, redrawing with the theme, and saving as an image."""

from __future__ import annotations

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from oddlens.arrays import Array
from oddlens.detectors import ranking_name
from oddlens_gui import theme
from oddlens_gui.plots.legend import Line
from oddlens_gui.widgets.pictures import EXPORT_DENSITY, snapshot

SYMBOLS = ("o", "s", "t1", "d", "t", "star", "x")
MOST_NAMED = 10
FAINT = "#557b8798"


class Figure(QWidget):
    def draw(self, density: float) -> None:
        """Fill the plots, for a device with `density` pixels per point."""
        raise NotImplementedError

    def redraw(self) -> None:
        self.draw(self.devicePixelRatio())

    def image(self) -> QImage:
        self.draw(EXPORT_DENSITY)
        image = snapshot(self)
        self.redraw()
        return image

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self.redraw()


def draw_line(plot: pg.PlotWidget, x: Array, y: Array, line: Line, density: float) -> None:
    # A plot's pens are measured in the screen's own pixels.
    pen = line.pen(density)
    pen.setCosmetic(True)
    # The item that `plot.plot` makes would build both of these again at every change of range.
    items = [pg.PlotCurveItem(x, y, pen=pen, antialias=True)]
    if line.symbol:
        marks = {"symbol": line.symbol, "size": 9 if line.bold else 6, "brush": line.colour}
        items.append(pg.ScatterPlotItem(x, y, pen=None, antialias=True, **marks))
    for item in items:
        item.setZValue(2 if line.bold else int(line.colour != FAINT))
        plot.addItem(item)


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
