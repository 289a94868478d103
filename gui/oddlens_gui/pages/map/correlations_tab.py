"""The correlation heat map, beside the strongest pairs."""

from __future__ import annotations

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QModelIndex, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QHeaderView, QWidget

from oddlens.explain.ranked import Ranked
from oddlens.explore.axes import Ruler
from oddlens.explore.correlation import Correlations, correlations
from oddlens_gui import theme
from oddlens_gui.pages.map.canvas import REST, TICK_WIDTH, Canvas
from oddlens_gui.pages.map.tab import Request, Tab
from oddlens_gui.plots.legend import Line
from oddlens_gui.widgets.basics import flexible, label, row
from oddlens_gui.widgets.pictures import snapshot
from oddlens_gui.widgets.table import Table

MOST_TICKS = {"left": 20, "bottom": 10}
HINT = "Point at a cell to read it, and scroll to zoom. Click a cell, or open a pair, for its scatter plot."


class CorrelationsTab(Tab[Correlations]):
    file_name = "correlations"
    pair_opened = Signal(int, int)

    def build(self) -> None:
        self._shown: Correlations | None = None
        self._names: list[str] = []
        self.canvas, self.pairs = Canvas("Correlation heat map"), Table("Strongest pairs")
        self.canvas.legend.setFixedWidth(170)
        self.canvas.plot.setMouseEnabled(True, True)
        self.canvas.view.invertY()
        self.canvas.view.sigRangeChanged.connect(self._name_columns)
        self.canvas.plot.scene().sigMouseMoved.connect(self._read_out)
        self.canvas.plot.scene().sigMouseClicked.connect(self._open_cell)
        self.pairs.setFixedWidth(320)
        self.pairs.activated.connect(self._open_pair)
        self.reading, body = label(HINT, "muted"), QWidget()
        body.setLayout(row(self.canvas, self.pairs))
        self.lay_out(body, flexible(self.reading))

    def request(self, ranked: Ranked) -> Request[Correlations]:
        return (), partial(correlations, self.analysis.dataset, self.analysis.scored)

    def draw(self, result: Correlations) -> None:
        self._shown, self._names = result, [self.analysis.dataset.column_names[at] for at in result.columns]
        self.sentence.setText(result.sentence)
        first, second = ([self._names[at] for at in side] for side in result.pairs.T)
        columns = {
            "Column": (first, ""),
            "With": (second, ""),
            "Rho": (result.matrix[*result.pairs.T], "+.2f"),
        }
        self.pairs.show_columns(columns, text_columns=2)
        for at in range(2):
            self.pairs.horizontalHeader().setSectionResizeMode(at, QHeaderView.ResizeMode.Stretch)
        self.canvas.paint_with(partial(self._paint, result))

    def image(self) -> QImage:
        return snapshot(self.canvas)

    def _paint(self, result: Correlations) -> None:
        colours, count = theme.current(), len(self._names)
        if not count:
            return
        inks = (colours.series[0], colours.window, colours.series[1], REST[colours is theme.DARK])
        shades = pg.ColorMap([0, 0.5, 1], inks[:3]).getLookupTable(nPts=201, alpha=False)
        cells = np.nan_to_num(100.5 + 100 * result.matrix, nan=201).astype(np.uint8)
        table = np.r_[shades, [pg.mkColor(inks[3]).getRgb()[:3]]].astype(np.uint8)
        image = pg.ImageItem(table.take(cells, axis=0), axisOrder="row-major", levels=None)
        image.setRect(QRectF(-0.5, -0.5, count, count))
        self.canvas.plot.addItem(image)
        self.canvas.view.setLimits(
            xMin=-0.5, yMin=-0.5, xMax=count - 0.5, yMax=count - 0.5, minXRange=1, minYRange=1
        )
        widest = max(self._names, key=len)
        self.canvas.rule("left", Ruler("", [(0, f"{widest} · {count}0")], -0.5, count - 0.5))
        self.canvas.rule("bottom", Ruler("Columns, numbered as at the left", [], -0.5, count - 0.5))
        self._name_columns()
        words = (("Opposed", "−1"), ("Unrelated", "0"), ("Together", "+1"), ("Unknown", ""))
        key = [
            (Line(name, ink, Qt.PenStyle.NoPen, "s"), value)
            for (name, value), ink in zip(words, inks, strict=True)
        ]
        self.canvas.legend.show_entries("Rank correlation", key)
        self.canvas.legend.show()

    def _name_columns(self) -> None:
        for side, (start, stop) in zip(("bottom", "left"), self.canvas.view.viewRange(), strict=True):
            seen = range(len(self._names))[max(0, round(start)) : round(stop) + 1]
            step = -(-len(seen) // MOST_TICKS[side]) or 1
            ticks = [
                (
                    at,
                    f"{self.canvas.elided(self._names[at], TICK_WIDTH - 20)} ·" * (side == "left")
                    + f" {at + 1}",
                )
                for at in seen[step // 2 :: step]
            ]
            self.canvas.plot.getAxis(side).setTicks([ticks])

    def _cell(self, position: QPointF) -> tuple[int, int] | None:
        place = self.canvas.view.mapSceneToView(position)
        cell = round(place.y()), round(place.x())
        is_inside = self.canvas.view.sceneBoundingRect().contains(position)
        return cell if is_inside and min(cell) >= 0 and max(cell) < len(self._names) else None

    def _read_out(self, position: QPointF) -> None:
        if self._shown is None or (cell := self._cell(position)) is None:
            self.reading.setText(HINT)
        else:
            value = self._shown.matrix[cell]
            words = "unknown" if np.isnan(value) else f"{value:+.2f}"
            self.reading.setText(f"{self._names[cell[0]]} and {self._names[cell[1]]}: {words}")

    def _open_cell(self, click: pg.GraphicsScene.mouseEvents.MouseClickEvent) -> None:
        if self._shown is not None and (cell := self._cell(click.scenePos())) is not None:
            self.pair_opened.emit(*self._shown.columns[list(cell)].tolist())

    def _open_pair(self, index: QModelIndex) -> None:
        if self._shown is not None:
            self.pair_opened.emit(*self._shown.columns[self._shown.pairs[index.row()]].tolist())
