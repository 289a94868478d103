"""Accuracy against the number removed: the whole range, the small numbers magnified, and a read-out."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent

from oddlens.arrays import Array
from oddlens.detectors import ranking_name
from oddlens.study.results import Study
from oddlens_gui import theme
from oddlens_gui.plots.figure import Figure, Lines, named_lines, others_line
from oddlens_gui.plots.legend import Legend, Line
from oddlens_gui.plots.look import still_plot, wipe
from oddlens_gui.tasks import Steps
from oddlens_gui.widgets.basics import row

MAGNIFICATION = 8
FEWEST_MAGNIFIED = 4
CROWDED = 0.01
"""Numbers that lie closer together than this share of the whole range cannot be told apart in it."""
WIDTHS = (3, 2)


@dataclass(frozen=True, eq=False)
class Series:
    line: Line
    correct: Array


class AccuracyPlot(Figure):
    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Accuracy against the number of samples removed")
        self.plots: list[pg.PlotWidget] = []
        """The whole range, and the small numbers."""
        self.legend = Legend()
        self._shown: tuple[Study, str, bool] | None = None
        self._relabelling: Study | None = None
        self._series: list[Series] = []
        self._others: list[Series] = []
        self._removals: Array = np.zeros(1, int)
        self._markers: list[pg.InfiniteLine] = []
        self._at = 0
        self._row = row(self.legend, margin=6)
        self.setLayout(self._row)

    def prepare(self) -> Steps:
        while len(self.plots) < len(WIDTHS):
            plot, at = still_plot(), len(self.plots)
            plot.scene().sigMouseMoved.connect(partial(self._hover, plot))
            self._row.insertWidget(at, plot, WIDTHS[at])
            self.plots.append(plot)
            yield

    def show_study(
        self, study: Study, chosen: str, per_cent: bool, removed: int, relabelling: Study | None
    ) -> Steps:
        """Draw every ranking, `chosen` in bold, and read out the values at N = `removed`."""
        yield from self.prepare()
        self._shown, self._relabelling = (study, chosen, per_cent), relabelling
        self._removals = np.r_[0, study.removals]
        self._at = int(np.searchsorted(self._removals, removed))
        yield from self._draw_in_steps()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            step = 1 if event.key() == Qt.Key.Key_Right else -1
            self._read_out(min(max(self._at + step, 0), len(self._removals) - 1))
        else:
            event.ignore()

    def draw(self) -> None:
        list(self._draw_in_steps())

    def _draw_in_steps(self) -> Steps:
        if self._shown is None:
            return
        study, chosen, per_cent = self._shown
        colours, scale = theme.current(), 100 / study.total if per_cent else 1

        def from_zero(correct: Array) -> Array:
            return np.asarray(np.r_[study.baseline, correct] * scale)

        unchanged = np.full(len(study.removals), study.baseline)
        self._series = [
            Series(Line("No removal", colours.text, Qt.PenStyle.DashLine), from_zero(unchanged)),
            Series(
                Line("Random, with its range", colours.muted, Qt.PenStyle.DotLine),
                from_zero(study.random_mean),
            ),
        ]
        best_first = sorted(study.curves, key=lambda key: -study.curves[key].correct.mean())
        lines = named_lines(list(study.curves), best_first, chosen)
        self._series += [Series(line, from_zero(study.curves[key].correct)) for key, line in lines.items()]
        others = [curve for key, curve in study.curves.items() if key not in lines]
        self._others = [Series(others_line(len(others)), from_zero(curve.correct)) for curve in others]
        for key, curve in self._relabelling.curves.items() if self._relabelling else ():
            colour = lines[key].colour if key in lines else colours.muted
            line = Line(f"{ranking_name(key)}, relabelled", colour, Qt.PenStyle.DashLine, "+")
            self._series.append(Series(line, from_zero(curve.correct)))
        band = [from_zero(edge) for edge in study.random_band]
        self._markers, small, (whole, magnified) = [], _small_numbers(self._removals), self.plots
        self._draw_into(whole, "All numbers tried" if small else None, slice(None), band)
        whole.getAxis("left").setWidth(self.fontMetrics().horizontalAdvance("000,000") + 32)
        whole.setLabel("left", "Accuracy (%)" if per_cent else f"Correct answers, of {study.total:,}")
        magnified.setVisible(small > 0)
        self._read_out(self._at)
        if small:
            yield
            self._draw_into(magnified, "Small numbers, magnified", slice(small), band)

    def _draw_into(self, plot: pg.PlotWidget, title: str | None, part: slice, band: list[Array]) -> None:
        colours, x = theme.current(), self._removals[part]
        wipe(plot)
        plot.setTitle(title, color=colours.muted, size=f"{self.font().pointSize()}pt")
        plot.getAxis("left").tickStrings = lambda values, *_: [f"{value:,.8g}" for value in values]
        plot.getAxis("bottom").tickStrings = lambda values, *_: ["" if n % 1 else f"{n:,.0f}" for n in values]
        plot.showGrid(y=True, alpha=0.6)
        plot.setLabel("bottom", "Training samples removed" + " or relabelled" * bool(self._relabelling))
        # Left to find its range, pyqtgraph would paint the plot several times over.
        y = np.array(
            [each.correct[part] for each in (*self._others, *self._series)] + [edge[part] for edge in band]
        )
        plot.setRange(xRange=(x[0], x[-1]), yRange=(y.min(), y.max()), padding=0.05)
        shade = QColor(colours.muted)
        shade.setAlpha(50)
        plot.addItem(pg.FillBetweenItem(*(pg.PlotCurveItem(x, edge[part]) for edge in band), brush=shade))
        lines = Lines((each.line, x, each.correct[part]) for each in (*self._others, *self._series))
        plot.addItem(lines, ignoreBounds=True)
        self._markers.append(pg.InfiniteLine(int(self._removals[self._at]), pen=pg.mkPen(colours.muted)))
        plot.addItem(self._markers[-1], ignoreBounds=True)

    def _hover(self, plot: pg.PlotWidget, position: QPointF) -> None:
        removed = plot.getPlotItem().vb.mapSceneToView(position).x()
        self._read_out(int(np.argmin(np.abs(self._removals - removed))))

    def _read_out(self, at: int) -> None:
        if self._shown is None:
            return
        self._at, per_cent = at, self._shown[2]
        for marker in self._markers:
            marker.setValue(self._removals[at])
        style = "{:.2f}%" if per_cent else "{:,.0f}"
        best_other = sorted(self._others, key=lambda series: -series.correct[at])[:1]
        entries = [(each.line, style.format(each.correct[at])) for each in (*self._series, *best_other)]
        self.legend.show_entries(f"With {self._removals[at]:,} removed", entries)


def _small_numbers(removals: Array) -> int:
    """How many of the first deserve a plot of their own, if any."""
    small = int(np.sum(removals * MAGNIFICATION <= removals[-1]))
    return small if small >= FEWEST_MAGNIFIED and np.diff(removals).min() < CROWDED * removals[-1] else 0
