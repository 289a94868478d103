"""A table's columns, one or two at a time."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QStackedWidget

from oddlens.explain.ranked import Ranked
from oddlens.explore.axes import Axis, Ruler
from oddlens.explore.cloud import Cloud
from oddlens.explore.correlation import describe_pair
from oddlens.explore.distributions import Histogram, boxes, describe
from oddlens.explore.groups import Groups, Suspects, by_class
from oddlens.jobs import Job
from oddlens_gui.pages.map.bars import paint_boxes, paint_stacks
from oddlens_gui.pages.map.canvas import Canvas
from oddlens_gui.pages.map.cloud_view import CloudView
from oddlens_gui.pages.map.tab import Request, Tab
from oddlens_gui.widgets.basics import STRETCH, label
from oddlens_gui.widgets.pictures import snapshot

HISTOGRAM, BOXES, SCATTER = "Histogram", "Box plot", "Scatter plot"
Drawing = tuple[str, Callable[[], None]]
"""A sentence, and what to call on the window's thread."""


class ColumnsTab(Tab[Drawing]):
    file_name = "columns"

    def build(self) -> None:
        dataset = self.analysis.dataset
        names: list[tuple[str, object]] = [(name, at) for at, name in enumerate(dataset.column_names)]
        self.kind = self.chooser("Kind of plot", [(kind, kind) for kind in (HISTOGRAM, BOXES, SCATTER)])
        self.first, self.second = self.chooser("Column", names), self.chooser("Second column", names)
        self.second.setCurrentIndex(min(1, len(names) - 1))
        self.classes = self.chooser("Classes", [("All classes", None), *self.class_choices()])
        self._against = label("against", "muted")
        self.canvas = Canvas("Plot of a column")
        self.scatter = CloudView(self.document, self.analysis, self.new_lane(), "scatter plot")
        self._views = QStackedWidget()
        self._views.addWidget(self.canvas)
        self._views.addWidget(self.scatter)
        self.lay_out(self._views, self.kind, self.first, self._against, self.second, self.classes, STRETCH)
        self.classes.setVisible(bool(dataset.classes))

    def show_pair(self, first: int, second: int) -> None:
        self.kind.setCurrentText(SCATTER)
        self.first.setCurrentIndex(first)
        self.second.setCurrentIndex(second)

    def request(self, ranked: Ranked) -> Request[Drawing]:
        choices = [box.currentData() for box in (self.kind, self.first, self.second, self.classes)]
        for widget in (self._against, self.second):
            widget.setVisible(choices[0] == SCATTER)
        return (ranked.key, *choices), partial(self._work, ranked, *choices)

    def draw(self, result: Drawing) -> None:
        self.sentence.setText(result[0])
        self._views.setCurrentWidget(self.scatter if self.kind.currentData() == SCATTER else self.canvas)
        result[1]()

    def image(self) -> QImage:
        return snapshot(self.scatter.plot if self.kind.currentData() == SCATTER else self.canvas)

    def _work(
        self, ranked: Ranked, kind: str, first: int, second: int, only: int | None, job: Job
    ) -> Drawing:
        analysis = ranked.analysis
        axis = Axis.of_column(analysis.dataset, first, analysis.scored)
        groups, suspects = by_class(analysis, only), Suspects.of(analysis, ranked.order, ranked.cut)
        if kind == SCATTER:
            other = Axis.of_column(analysis.dataset, second, analysis.scored)
            cloud = Cloud(other, axis, groups)
            return describe_pair(axis, other, job), partial(self.scatter.show_cloud, cloud, suspects)
        sentence, places = describe(axis), axis.scattered(np.random.default_rng(0))[suspects.marked]
        if kind == BOXES and not axis.levels:
            places = axis.place(axis.values[suspects.marked])
            paint = partial(
                paint_boxes, self.canvas, boxes(axis, groups), Ruler.of(axis), groups, suspects.marked, places
            )
        else:
            sentence += " A category has no box plot, so these are its counts." * (kind == BOXES)
            paint = partial(
                paint_stacks, self.canvas, Histogram.of(axis, groups), groups, places, bool(axis.levels)
            )
        return sentence, partial(self.canvas.paint_with, partial(self._paint, paint, groups, suspects))

    def _paint(self, paint: Callable[[], None], groups: Groups, suspects: Suspects) -> None:
        paint()
        self.canvas.explain(groups, groups.sizes, suspects.caption)
