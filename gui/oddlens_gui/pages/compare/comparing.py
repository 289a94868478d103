"""The Compare page's results: worked out in the background, and kept while they hold."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from oddlens.analysis import Analysis
from oddlens.compare.agreement import Agreement, agreement
from oddlens.compare.evaluation import Comparison, Rescored, evaluate, truths_of
from oddlens.detectors import resolve
from oddlens.errors import InputError
from oddlens.settings import Settings
from oddlens_gui.state.document import Document
from oddlens_gui.tasks import Lane

QUICK_SAMPLES, QUICK_VALUES, QUICK_COST = 20_000, 8_000_000, 1_000_000


class Choices(NamedTuple):
    truth: str
    split: str
    flag: str | int


def is_quick(analysis: Analysis) -> bool:
    """Whether scoring once more takes seconds, so that it may start unasked."""
    dataset, cost = analysis.dataset, sum(detector.cost for detector in resolve(analysis.scores))
    count = len(dataset) if analysis.settings.part == "test" else dataset.train_count
    values = count * dataset.values[0].size
    return count <= QUICK_SAMPLES and values <= QUICK_VALUES and count * cost <= QUICK_COST


class Comparing(QObject):
    changed = Signal()

    def __init__(self, parent: QObject, document: Document) -> None:
        super().__init__(parent)
        self._document = document
        self.lane, self._agreeing = Lane(self, threads=2), Lane(self)
        self.agreement: Agreement | None = None
        self.problem = ""
        """Why the choices give no result, or none on raw features."""
        self._basis: object = None
        self._asked: tuple[Analysis, Choices] | None = None
        self._outliers = b""
        self._results: dict[Choices, Comparison] = {}
        self._rescored: Rescored = {}
        self._wants_raw: dict[str, bool] = {}
        """By split, where the user has asked for raw features or cancelled them."""
        document.changed.connect(self._forget_stale)

    @property
    def comparison(self) -> Comparison | None:
        return self._results.get(self._asked[1]) if self._asked else None

    @property
    def is_incomplete(self) -> bool:
        return self._asked is not None and not (self.comparison and "raw" in self.comparison.by_features)

    def ask(self, analysis: Analysis, choices: Choices | None) -> None:
        """Start on whatever is missing. Without `choices`, there is no truth."""
        self._forget_stale()
        if self.agreement is None and len(analysis.scores) > 1 and not self._agreeing.busy:
            self._agreeing.start(lambda job: agreement(analysis, job=job), self._agreed, self._failed)
        outliers = truths_of(analysis)[choices.truth].tobytes() if choices else b""
        if outliers != self._outliers:
            # The 70/30 split follows the truth, but scores of all samples do not.
            self._rescored = {key: kept for key, kept in self._rescored.copy().items() if key[1] == "all"}
            self._outliers, self._results, self._asked = outliers, {}, None
        if choices != (self._asked[1] if self._asked else None) or choices is None:
            self._asked = (analysis, choices) if choices else None
            self._go_on()

    def complete(self) -> None:
        if self._asked is not None:
            if self.comparison is not None:
                self._wants_raw[self._asked[1].split] = True
            self._go_on()
            self.changed.emit()

    def cancel(self) -> None:
        if self._asked is not None:
            self._wants_raw[self._asked[1].split] = False
        self.lane.cancel()
        self.changed.emit()

    def _go_on(self) -> None:
        self.lane.cancel()
        self.problem = ""
        if self._asked is None or not self.is_incomplete:
            return
        (analysis, choices), rescored = self._asked, self._rescored
        is_scored = ("raw", choices.split) in rescored
        if self.comparison is None:
            with_raw = is_scored
        elif not (with_raw := is_scored or self._wants_raw.get(choices.split, is_quick(analysis))):
            return
        work = partial(evaluate, analysis, **choices._asdict(), with_raw=with_raw, rescored=rescored)
        self.lane.start(lambda job: work(job=job), partial(self._evaluated, choices), self._failed)

    def _evaluated(self, choices: Choices, comparison: Comparison) -> None:
        self._results[choices] = comparison
        self._go_on()
        self.changed.emit()

    def _agreed(self, found: Agreement) -> None:
        self.agreement = found
        self.changed.emit()

    def _failed(self, error: BaseException) -> None:
        self.problem = str(error)
        if not isinstance(error, InputError):
            self._document.failed.emit("Could not compare the detectors", error)
        self.changed.emit()

    def _forget_stale(self) -> None:
        analysis, basis = self._document.analysis, None
        if analysis is not None and not analysis.is_partial:
            # The study's settings change no score.
            scoring = replace(analysis.settings, classifier=Settings.classifier, removals=Settings.removals)
            basis = (analysis.dataset, analysis.features, scoring, tuple(analysis.scores))
        if basis != self._basis:
            self._basis, self._asked, self.agreement, self.problem = basis, None, None, ""
            self._results, self._rescored, self._wants_raw = {}, {}, {}
            self.lane.cancel()
            self._agreeing.cancel()
