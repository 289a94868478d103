"""Which samples are many others' neighbours, and which are nobody's."""

from __future__ import annotations

from functools import partial

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QPushButton, QWidget

from oddlens.explain.ranked import Ranked
from oddlens.explore.hubs import Hubs, find_hubs
from oddlens_gui.pages.map.bars import paint_tail
from oddlens_gui.pages.map.canvas import Canvas
from oddlens_gui.pages.map.cloud_view import offer
from oddlens_gui.pages.map.tab import Request, Tab
from oddlens_gui.widgets.basics import column, flexible, label, row
from oddlens_gui.widgets.grids import SampleGrid
from oddlens_gui.widgets.pictures import snapshot
from oddlens_gui.widgets.rows import SampleRows

KINDS = ("hubs", "antihubs")


class HubsTab(Tab[Hubs]):
    file_name = "hubs"

    def build(self) -> None:
        self.canvas, self._body = Canvas("Hubness histogram"), QWidget()
        self.views = [
            SampleGrid(56) if self.analysis.dataset.is_images else SampleRows("Times") for _ in KINDS
        ]
        self.reviews = [QPushButton() for _ in KINDS]
        self._titles = [label() for _ in KINDS]
        lists = column()
        for kind, view, title, review in zip(KINDS, self.views, self._titles, self.reviews, strict=True):
            view.setAccessibleName(kind.capitalize())
            view.picked.connect(view.mark)
            review.clicked.connect(partial(self._send, view, kind))
            lists.addLayout(row(flexible(title), review))
            lists.addWidget(view, 1)
        layout = row(self.canvas, lists)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self._body.setLayout(layout)
        hint = (
            "A mislabelled hub misleads a nearest-neighbour classifier often. Antihubs tend to be outliers."
        )
        self.lay_out(self._body, flexible(label(hint, "muted")))

    def request(self, ranked: Ranked) -> Request[Hubs]:
        return (), partial(find_hubs, self.analysis)

    def draw(self, result: Hubs) -> None:
        dataset = self.analysis.dataset
        self.sentence.setText(result.sentence)
        self.canvas.paint_with(partial(paint_tail, self.canvas, result.histogram))
        self._titles[0].setText(f"Hubs: a neighbour of {2 * result.k} samples or more")
        self._titles[1].setText("Antihubs: nobody’s neighbour")
        self.views[0].show_samples(dataset, result.hubs, lambda at: f"{result.hub_counts[at]:,.0f}×")
        self.views[1].show_samples(dataset, result.antihubs)
        for view, review in zip(self.views, self.reviews, strict=True):
            offer(review, len(view.samples))

    def image(self) -> QImage:
        return snapshot(self._body)

    def _send(self, view: SampleGrid | SampleRows, kind: str) -> None:
        self.document.review_requested.emit(view.samples, kind)
