"""The histogram of the scores, with a cut-off to drag."""

from __future__ import annotations

from functools import partial

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor, QImage, QMouseEvent
from PySide6.QtWidgets import QPushButton, QSpinBox

from oddlens.detectors import ranking_name
from oddlens.explain.ranked import Ranked
from oddlens.explore.distributions import Scores
from oddlens_gui import theme
from oddlens_gui.pages.map.bars import paint_tail
from oddlens_gui.pages.map.canvas import Canvas
from oddlens_gui.pages.map.cloud_view import offer, review_button
from oddlens_gui.pages.map.tab import Request, Tab
from oddlens_gui.widgets.basics import flexible, label
from oddlens_gui.widgets.pictures import snapshot


class ScoresTab(Tab[tuple[Ranked, Scores]]):
    file_name = "scores"

    def build(self) -> None:
        self._shown: tuple[Ranked, Scores] | None = None
        self.canvas = Canvas("Histogram of the scores")
        self.line = pg.InfiniteLine()
        self.canvas.plot.viewport().setCursor(Qt.CursorShape.SizeHorCursor)
        self.canvas.plot.viewport().installEventFilter(self)
        self._above = pg.LinearRegionItem(movable=False, pen=pg.mkPen(None))
        self.count = QSpinBox()
        self.count.setAccessibleName("Samples above the cut-off")
        self.count.setGroupSeparatorShown(True)
        self.count.setMinimumSize(110, 28)
        self.count.valueChanged.connect(self._move_line)
        self.suggested, self.review = QPushButton("Back to the suggested"), review_button()
        self.suggested.clicked.connect(self._suggest)
        self.review.clicked.connect(self._send)
        hint = label("Drag the line, or set how many lie above it:", "muted")
        self.lay_out(self.canvas, hint, self.count, self.suggested, flexible(label()), self.review)

    def request(self, ranked: Ranked) -> Request[tuple[Ranked, Scores]]:
        return ranked.key, lambda _: (ranked, Scores(ranked.analysis, ranked.key, ranked.order))

    def draw(self, result: tuple[Ranked, Scores]) -> None:
        self._shown = result
        self.canvas.paint_with(partial(self._paint, result[1]))
        self.count.setRange(0, len(result[1].order))
        self._suggest()

    def image(self) -> QImage:
        return snapshot(self.canvas)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The whole plot drags the line, which is too thin a target itself."""
        if isinstance(event, QMouseEvent) and event.buttons() & Qt.MouseButton.LeftButton:
            self._drag(self.canvas.place_at(event.position())[0])
        return isinstance(event, QMouseEvent)

    def _paint(self, scores: Scores) -> None:
        ink, ruler = theme.current().warning, scores.histogram.ruler
        shade = QColor(ink)
        shade.setAlpha(36)
        paint_tail(self.canvas, scores.histogram)
        self._above.setBrush(shade)
        self.line.setPen(pg.mkPen(ink, width=3))
        self.line.setBounds((ruler.start, ruler.stop))
        self.canvas.plot.addItem(self._above)
        self.canvas.plot.addItem(self.line)

    def _suggest(self) -> None:
        if self._shown is not None:
            self.count.setValue(self._shown[0].cut)
            self._move_line()

    def _move_line(self) -> None:
        if self._shown is not None:
            self.line.setValue(self._shown[1].place_of(self.count.value()))
            self._say(*self._shown)

    def _drag(self, place: float) -> None:
        if self._shown is not None:
            self.line.setValue(place)
            self.count.blockSignals(True)
            self.count.setValue(self._shown[1].count_above(self.line.value()))
            self.count.blockSignals(False)
            self._say(*self._shown)

    def _say(self, ranked: Ranked, scores: Scores) -> None:
        count = self.count.value()
        self._above.setRegion((self.line.value(), scores.histogram.ruler.stop))
        self.sentence.setText(scores.sentence(count))
        self.suggested.setEnabled(count != ranked.cut)
        offer(self.review, count)

    def _send(self) -> None:
        if self._shown is not None:
            ranked, count = self._shown[0], self.count.value()
            self.document.review_requested.emit(
                ranked.order[:count], f"the top {count:,} by {ranking_name(ranked.key)}"
            )
