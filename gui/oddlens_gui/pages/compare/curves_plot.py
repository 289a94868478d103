"""ROC and precision-recall curves of every ranking."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt

from oddlens.compare.evaluation import Comparison
from oddlens_gui import theme
from oddlens_gui.plots.figure import Figure, Lines, named_lines, others_line
from oddlens_gui.plots.legend import Legend, Line
from oddlens_gui.plots.look import still_plot, wipe
from oddlens_gui.widgets.basics import row


class CurvesPlot(Figure):
    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Comparison, str, str] | None = None
        self.setAccessibleName("ROC and precision-recall curves")

    def show_curves(self, comparison: Comparison, kind: str, chosen: str) -> None:
        """All rankings on one `kind` of features, and `chosen`, in bold, on the other kind as well."""
        if self._shown is None:  # Plots are slow to make, and most data has no truth to draw them from.
            self.roc, self.precision_recall, self.legend = still_plot(), still_plot(), Legend()
            self.setLayout(row(self.roc, self.precision_recall, self.legend, margin=6))
        self._shown = (comparison, kind, chosen)
        self.draw()

    def draw(self) -> None:
        if self._shown is None:
            return
        comparison, kind, chosen = self._shown
        by_key, share = comparison.by_features[kind], comparison.outliers / comparison.tested
        best_first = sorted(by_key, key=lambda key: -by_key[key].average_precision)
        lines = named_lines(list(by_key), best_first, chosen)
        named = [(replace(lines[key], symbol=None), by_key[key]) for key in best_first if key in lines]
        named += [
            (Line(f"{lines[chosen].name}, {other}", lines[chosen].colour, Qt.PenStyle.DashLine), each[chosen])
            for other, each in comparison.by_features.items()
            if other != kind
        ]
        others = [by_key[key] for key in best_first if key not in lines]
        rest = [(others_line(len(others)), metrics) for metrics in others]
        chance = Line("Chance", theme.current().muted, Qt.PenStyle.DotLine)
        for plot, curve, title, across, up, by_chance in (
            (self.roc, "roc", "ROC", "Share of the normal samples flagged", "Recall", [0, 1]),
            (
                self.precision_recall,
                "precision_recall",
                "Precision against recall",
                "Recall",
                "Precision",
                [share, share],
            ),
        ):
            wipe(plot)
            plot.setTitle(
                f"{title}, on {kind} features",
                color=theme.current().muted,
                size=f"{self.font().pointSize()}pt",
            )
            plot.setLabel("bottom", across)
            plot.setLabel("left", up)
            plot.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.03)
            curves = [(chance, np.array([[0, 1], by_chance]))]
            curves += [(line, getattr(metrics, curve)) for line, metrics in (*named, *rest)]
            plot.addItem(Lines((line, x, y) for line, (x, y) in curves), ignoreBounds=True)
        entries = [(line, f"{metrics.average_precision:.3f}") for line, metrics in (*named, *rest[:1])]
        self.legend.show_entries("Average precision", [*entries, (chance, f"{share:.3f}")])
