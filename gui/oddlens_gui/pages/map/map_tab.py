"""All samples on a plane."""

from __future__ import annotations

from PySide6.QtGui import QImage

from oddlens.explain.ranked import Ranked
from oddlens.explore.cloud import Cloud
from oddlens.explore.groups import Suspects, by_class, by_rank
from oddlens.explore.maps import METHODS, Map, make_map
from oddlens.jobs import Job
from oddlens_gui.pages.map.cloud_view import CloudView
from oddlens_gui.pages.map.tab import Request, Tab
from oddlens_gui.widgets.basics import STRETCH, label
from oddlens_gui.widgets.pictures import snapshot

CLASS, SCORE = "class", "score"
Drawing = tuple[Map, Cloud, Suspects]


class MapTab(Tab[Drawing]):
    file_name = "map"

    def build(self) -> None:
        self._maps: dict[str, Map] = {}
        self.method = self.chooser("Kind of map", [(name, key) for key, name in METHODS.items()])
        choices: list[tuple[str, object]] = [("Class", CLASS)] if self.analysis.dataset.classes else []
        self.colour = self.chooser("Colour by", [*choices, ("Score", SCORE), *self.class_choices()])
        self.view = CloudView(self.document, self.analysis, self.new_lane(), "map")
        self.lay_out(self.view, self.method, label("Colour by", "muted"), self.colour, STRETCH)

    def request(self, ranked: Ranked) -> Request[Drawing]:
        analysis, method, colour = self.analysis, self.method.currentData(), self.colour.currentData()

        def work(job: Job) -> Drawing:
            if method not in self._maps:
                self._maps[method] = make_map(analysis, method, job)
            made, only = self._maps[method], None if colour == CLASS else colour
            groups = by_rank(analysis, ranked.order) if colour == SCORE else by_class(analysis, only)
            return made, Cloud(made.across, made.up, groups), Suspects.of(analysis, ranked.order, ranked.cut)

        return (ranked.key, method, colour), work

    def draw(self, result: Drawing) -> None:
        made, cloud, suspects = result
        density = " Stronger colour means more samples." * (cloud.density is not None)
        self.sentence.setText(made.sentence + density)
        self.view.show_cloud(cloud, suspects)

    def image(self) -> QImage:
        return snapshot(self.view.plot)
