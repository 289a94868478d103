"""A plot with its key, which follows the theme."""

from __future__ import annotations

from collections.abc import Callable
from html import escape

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtWidgets import QWidget

from oddlens.arrays import Array
from oddlens.explore.axes import Ruler
from oddlens.explore.groups import Groups
from oddlens_gui import theme
from oddlens_gui.plots.legend import Legend, Line
from oddlens_gui.plots.look import still_plot, wipe
from oddlens_gui.widgets.basics import row

# These differ in lightness, and are ordered by it, so they need no sense of colour.
BANDS = {
    False: ("#4a0a5e", "#b5306b", "#ee7b3c", "#e8bd62", "#c5d3e2"),
    True: ("#fcf6a4", "#fba52c", "#dd5160", "#8a4a9e", "#46567a"),
}
MORE_CLASSES = {
    False: ("#332288", "#882255", "#999933", "#222222"),
    True: ("#9a86ff", "#c2456f", "#a3a847", "#f4f4f4"),
}
REST = {False: "#b4bcc8", True: "#596273"}
SYMBOLS = ("o", "s", "t1", "d", "t", "p", "t2", "star", "t3", "h", "o")
TICK_WIDTH, TITLE_WIDTH = 130, 380


def group_colours(groups: Groups) -> list[str]:
    is_dark = theme.current() is theme.DARK
    named = BANDS[is_dark] if groups.are_bands else (*theme.current().series, *MORE_CLASSES[is_dark])
    return [*named[: groups.named], REST[is_dark]][: len(groups.names)]


def group_symbol(groups: Groups, group: int) -> str:
    return "o" if groups.are_bands else SYMBOLS[group]


class Canvas(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.plot, self.legend = still_plot(), Legend()
        self.view = self.plot.getPlotItem().vb
        # Otherwise the words at the very ends, such as "lower" and "blank", are dropped.
        self.plot.getAxis("bottom").setStyle(hideOverlappingLabels=False)
        self.legend.setFixedWidth(190)
        self.setLayout(row(self.plot, self.legend))
        self._painter: Callable[[], None] | None = None

    def paint_with(self, painter: Callable[[], None]) -> None:
        """`painter` adds to the emptied plot, now and whenever the theme changes."""
        self._painter = painter
        wipe(self.plot)
        self.legend.hide()
        painter()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self._painter is not None:
            self.paint_with(self._painter)

    def rule(self, side: str, ruler: Ruler) -> None:
        axis = self.plot.getAxis(side)
        # Titles are read as HTML, and ticks are not.
        axis.setLabel(escape(self.elided(ruler.name, TITLE_WIDTH)))
        room = TICK_WIDTH if side == "left" else max(30, 1.3 * self.plot.width() / (len(ruler.ticks) + 2))
        ticks = [(place, self.elided(text, int(room))) for place, text in ruler.ticks]
        axis.setTicks([ticks])
        if side == "left":
            axis.setWidth(
                32 + max((self.fontMetrics().horizontalAdvance(text) for _, text in ticks), default=0)
            )
        (self.view.setYRange if side == "left" else self.view.setXRange)(ruler.start, ruler.stop, padding=0)

    def place_at(self, pixel: QPointF) -> tuple[float, float]:
        place = self.view.mapSceneToView(self.plot.mapToScene(pixel.toPoint()))
        return place.x(), place.y()

    def elided(self, text: str, width: int) -> str:
        return self.fontMetrics().elidedText(" ".join(text.split()), Qt.TextElideMode.ElideMiddle, width)

    def ring(self, x: Array, y: Array) -> None:
        """Mark suspects."""
        self.plot.addItem(pg.ScatterPlotItem(x, y, size=10, pen=pg.mkPen(theme.current().text), brush=None))

    def explain(self, groups: Groups, sizes: Array, suspects: str, symbols: bool = False) -> None:
        entries = [
            (Line(name, colour, Qt.PenStyle.NoPen, group_symbol(groups, at) if symbols else "s"), f"{size:,}")
            for at, (name, colour, size) in enumerate(
                zip(groups.names, group_colours(groups), sizes, strict=True)
            )
        ]
        self.legend.show_entries(suspects, entries)
        self.legend.show()
