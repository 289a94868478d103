"""The look that all plots share."""

from __future__ import annotations

import pyqtgraph as pg
from PySide6.QtCore import Qt

from oddlens_gui import theme


def still_plot() -> pg.PlotWidget:
    """A plot without pyqtgraph's own menu, buttons, panning and zooming."""
    plot = pg.PlotWidget(enableMenu=False)
    plot.setMouseEnabled(False, False)
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.hideButtons()
    plot.getPlotItem().setContentsMargins(0, 0, 14, 0)
    return plot


def wipe(plot: pg.PlotWidget) -> None:
    """Empty the plot, and give it the current theme's colours."""
    colours = theme.current()
    plot.clear()
    plot.setBackground(colours.surface)
    for side in ("left", "bottom"):
        axis = plot.getAxis(side)
        axis.setPen(colours.border)
        axis.setTextPen(colours.muted)
        axis.enableAutoSIPrefix(False)
        axis.setStyle(maxTickLevel=1)
