"""Samples as dots or as a density image, to point at and to lasso."""

from __future__ import annotations

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent

from oddlens.arrays import Array
from oddlens.explore.cloud import SHADES, Cloud
from oddlens.explore.groups import Suspects
from oddlens_gui import theme
from oddlens_gui.pages.map.canvas import Canvas, group_colours, group_symbol

Key = Qt.Key
REACH = 8
"""In pixels: how near the pointer must come to a point, and how far it must move to start a lasso."""
FAINTEST = 0.4
FEWEST_NAMED = 10
"""The name of a smaller class would hide the class itself."""
MOVES: dict[int, tuple[int, int]] = {
    Key.Key_Left: (-1, 0), Key.Key_Right: (1, 0), Key.Key_Up: (0, 1), Key.Key_Down: (0, -1)
}  # fmt: skip
STEP = 0.025
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


class CloudPlot(Canvas):
    pointed = Signal(object)
    """The point under the pointer, or None."""
    clicked = Signal(object)
    enclosed = Signal(object)
    """The corners of a lasso."""
    confirmed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.plot.viewport().installEventFilter(self)
        self.plot.viewport().setCursor(Qt.CursorShape.CrossCursor)
        self._shown: tuple[Cloud, Suspects] | None = None
        self._lasso, self._spot = pg.PlotCurveItem(), pg.ScatterPlotItem(size=16, brush=None)
        self._trail: list[QPointF] = []
        self._centre, self._half = np.full(2, 0.5), np.full(2, 4 * STEP)

    def show_cloud(self, cloud: Cloud, suspects: Suspects) -> None:
        self._shown = cloud, suspects
        self.outline(np.empty((0, 2)))
        self.spot(None)
        self.paint_with(partial(self._paint, cloud, suspects))

    def outline(self, corners: Array) -> None:
        self._lasso.setData(*np.r_[corners, corners[:1]].T)

    def spot(self, point: int | None) -> None:
        if self._shown is not None:
            cloud, at = self._shown[0], [] if point is None else [point]
            self._spot.setData(cloud.x[at], cloud.y[at], pen=pg.mkPen(theme.current().accent, width=3))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.pointed.emit(None)
        if not isinstance(event, QMouseEvent) or self._shown is None:
            return False
        position, is_left = event.position(), event.button() == Qt.MouseButton.LeftButton
        if event.type() == QEvent.Type.MouseButtonPress and is_left:
            self.setFocus()
            self._trail = [position]
        elif event.type() == QEvent.Type.MouseButtonRelease and is_left and self._trail:
            if len(self._trail) > 2:
                self.enclosed.emit(self._corners(self._trail))
            else:
                self.outline(np.empty((0, 2)))
                self.clicked.emit(self._point_at(position))
            self._trail = []
        elif not self._trail:
            self.pointed.emit(self._point_at(position))
        elif (position - self._trail[-1]).manhattanLength() >= REACH / 2:
            self._trail.append(position)
            self.outline(self._corners(self._trail))
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Key.Key_Return, Key.Key_Enter):
            self.confirmed.emit()
        elif event.key() in MOVES:
            step = STEP * np.array(MOVES[event.key()])
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._half = (self._half + step).clip(STEP, 1)
            else:
                self._centre = (self._centre + step).clip(*np.transpose(self.view.viewRange()))
            corners = self._centre + self._half * SQUARE
            self.outline(corners)
            self.enclosed.emit(corners)
        else:
            event.ignore()

    def _corners(self, pixels: list[QPointF]) -> Array:
        return np.array([self.place_at(each) for each in pixels])

    def _point_at(self, pixel: QPointF) -> int | None:
        assert self._shown is not None
        (cloud, suspects), (x, y) = self._shown, self.place_at(pixel)
        across, up = self.view.viewPixelSize()
        return cloud.nearest(x, y, (REACH * across, REACH * up), suspects.marked)

    def _paint(self, cloud: Cloud, suspects: Suspects) -> None:
        groups, (across, up) = cloud.groups, cloud.rulers
        colours = group_colours(groups)
        self.rule("bottom", across)
        self.rule("left", up)
        if cloud.density is None:
            points = np.arange(len(cloud.x))
        else:
            points = suspects.marked
            table = np.array([QColor(colour).getRgb() for colour in colours], np.uint8).repeat(SHADES, axis=0)
            table[:, 3] = np.tile(np.r_[0, np.linspace(FAINTEST, 1, SHADES - 1)] * 255, len(colours))
            image = pg.ImageItem(table[cloud.density], axisOrder="row-major", levels=None)
            image.setRect(QRectF(across.start, up.start, across.stop - across.start, up.stop - up.start))
            self.plot.addItem(image)
        for group, colour in reversed(list(enumerate(colours))):
            own = points[groups.codes[points] == group]
            look = {"symbol": group_symbol(groups, group), "size": 7 if len(points) < 1500 else 4}
            self.plot.addItem(pg.ScatterPlotItem(cloud.x[own], cloud.y[own], pen=None, brush=colour, **look))
        self.ring(cloud.x[suspects.marked], cloud.y[suspects.marked])
        if not groups.are_bands and len(groups.names) > 3:
            self._name_groups(cloud)
        self._lasso.setPen(pg.mkPen(theme.current().text, width=2))
        self.plot.addItem(self._lasso)
        self.plot.addItem(self._spot)
        self.explain(groups, cloud.sizes, suspects.caption, symbols=True)

    def _name_groups(self, cloud: Cloud) -> None:
        """Colour alone cannot tell ten classes apart."""
        colours = theme.current()
        paper = QColor(colours.surface)
        paper.setAlpha(235)
        for name, size, middle, ink in zip(
            cloud.groups.names, cloud.sizes, cloud.middles, group_colours(cloud.groups), strict=False
        ):
            if size >= FEWEST_NAMED:
                look = {"anchor": (0.5, 0.5), "fill": paper, "border": pg.mkPen(ink, width=2)}
                text = pg.TextItem(self.elided(name, 90), colours.text, **look)
                text.setPos(*middle)
                self.plot.addItem(text)
