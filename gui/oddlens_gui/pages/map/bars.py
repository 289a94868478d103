"""Histograms and box plots, painted on a canvas."""

from __future__ import annotations

import numpy as np
import pyqtgraph as pg

from oddlens.arrays import Array
from oddlens.explore.axes import Ruler
from oddlens.explore.distributions import Box, Histogram
from oddlens.explore.groups import Groups
from oddlens_gui import theme
from oddlens_gui.pages.map.canvas import Canvas, group_colours

BOX_HEIGHT = 0.5


def paint_tail(canvas: Canvas, histogram: Histogram) -> None:
    """On a logarithmic scale, where a bar of one sample still shows beside a bar of thousands."""
    counts = histogram.counts[0]
    heights, held = np.log10(2 * np.maximum(counts, 1)), counts > 0
    bars = {"x": histogram.centres[held], "width": histogram.widths[held], "height": heights[held]}
    canvas.plot.addItem(pg.BarGraphItem(**bars, brush=theme.current().series[0], pen=pg.mkPen(None)))
    ticks = [(np.log10(2 * 10**power), f"{10**power:,}") for power in range(int(heights.max()) + 1)]
    canvas.rule("left", Ruler("Samples (logarithmic)", ticks, 0, 1.08 * heights.max()))
    canvas.rule("bottom", histogram.ruler)


def paint_stacks(
    canvas: Canvas, histogram: Histogram, groups: Groups, suspects: Array, sideways: bool
) -> None:
    """`suspects` are places along the axis. Bars lie `sideways` to leave room for names."""
    tops, (along, across) = histogram.counts.cumsum(axis=0), "yx" if sideways else "xy"
    for counts, top, colour in zip(histogram.counts, tops, group_colours(groups), strict=True):
        edges = {
            f"{along}0": histogram.centres - histogram.widths / 2,
            f"{along}1": histogram.centres + histogram.widths / 2,
            f"{across}0": top - counts,
            f"{across}1": top,
        }
        canvas.plot.addItem(pg.BarGraphItem(**edges, brush=colour, pen=pg.mkPen(None)))
    tallest = max(1, int(tops.max()))
    canvas.ring(**{along: suspects, across: np.full(len(suspects), -0.03 * tallest)})
    step = max(1, int(float(f"{tallest / 5:.1g}")))
    ticks = [(float(count), f"{count:,}") for count in range(0, tallest + 1, step)]
    canvas.rule("bottom" if sideways else "left", Ruler("Samples", ticks, -0.06 * tallest, 1.05 * tallest))
    canvas.rule("left" if sideways else "bottom", histogram.ruler)


def paint_boxes(
    canvas: Canvas, boxes: list[Box], ruler: Ruler, groups: Groups, marked: Array, suspects: Array
) -> None:
    """The samples `marked` have the places `suspects`."""
    colours, pen = group_colours(groups), pg.mkPen(theme.current().text)
    for box in boxes:
        (low, first, middle, last, high), y, colour = box.marks, -box.group, colours[box.group]
        body = {"x0": [first], "x1": [last], "y": [y], "height": BOX_HEIGHT}
        canvas.plot.addItem(pg.BarGraphItem(**body, brush=colour, pen=pen))
        canvas.plot.plot([low, first, last, high], [y] * 4, connect="pairs", pen=pen)
        median = pg.mkPen(theme.current().surface if last > first else colour, width=3)
        canvas.plot.plot([middle] * 2, [y - BOX_HEIGHT / 2, y + BOX_HEIGHT / 2], pen=median)
        canvas.plot.addItem(
            pg.ScatterPlotItem(box.strays, np.full(len(box.strays), y), size=5, pen=None, brush=colour)
        )
    canvas.ring(suspects, -groups.codes[marked].astype(float))
    ticks = [(float(-at), name) for at, name in enumerate(groups.names)]
    canvas.rule("left", Ruler("", ticks, 0.4 - len(ticks), 0.6))
    canvas.rule("bottom", ruler)
