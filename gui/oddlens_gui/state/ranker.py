"""Which ranking the user has chosen. It is sorted on a worker, and the last few are kept."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from oddlens.jobs import Job
from oddlens_gui.tasks import Lane

if TYPE_CHECKING:
    from oddlens.analysis import Analysis
    from oddlens.explain.ranked import Ranked

CACHED_RANKINGS = 4


class Ranker(QObject):
    changed = Signal()
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.key = ""
        self.ranked: Ranked | None = None
        """While `lane` is busy, this is still the ranking from before."""
        self.lane = Lane(self)
        self._analysis: Analysis | None = None
        self._kept: dict[str, Ranked] = {}

    def forget(self) -> None:
        self.key, self.ranked = "", None

    def follow(self, analysis: Analysis) -> None:
        self._analysis, self._kept = analysis, {}
        self.choose(self.key if self.key in analysis.scores else analysis.default_ranking)

    def choose(self, key: str) -> None:
        self.lane.cancel()
        analysis, self.key = self._analysis, key
        if analysis is None or not analysis.scores or key in self._kept:
            self._take(self._kept.get(key))
            return
        reasons = next((ranked.reasons for ranked in self._kept.values()), None)

        def work(_: Job) -> Ranked:
            from oddlens.explain.ranked import Ranked

            return Ranked.of(analysis, key, reasons)

        self.lane.start(work, self._take, self.failed.emit)

    def _take(self, ranked: Ranked | None) -> None:
        if ranked is not None:
            self._kept = dict(list({**self._kept, ranked.key: ranked}.items())[-CACHED_RANKINGS:])
        self.ranked = ranked
        self.changed.emit()
