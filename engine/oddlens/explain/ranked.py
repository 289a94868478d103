"""One ranking with its reasons, and what to offer whoever reviews it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.explain.reasons import Reason, Reasons, suggested_cut


@dataclass(frozen=True, eq=False)
class Ranked:
    analysis: Analysis
    key: str
    order: Array
    by_class: dict[int, Array]
    cut: int
    """How many of the top are suggested for review."""
    is_suggested: Array
    """For every sample of the data set, like `kinds`."""
    kinds: Array
    reasons: Reasons | None
    """None while the scores are partial."""

    @classmethod
    def of(cls, analysis: Analysis, key: str, reasons: Reasons | None) -> Ranked:
        """Make it on a worker. `reasons` are reused if given."""
        order, count = analysis.ranking(key), len(analysis.dataset)
        cut, is_suggested, kinds = 0, np.zeros(count, bool), np.zeros(count, np.uint8)
        if not analysis.is_partial:
            reasons, cut = reasons or Reasons(analysis), suggested_cut(analysis, key)
            is_suggested[order[:cut]], kinds[analysis.scored] = True, reasons.kinds
        return cls(analysis, key, order, analysis.by_class(order), cut, is_suggested, kinds, reasons)

    @property
    def found(self) -> Reason:
        """The reasons that hold for any sample."""
        return Reason(int(np.bitwise_or.reduce(self.kinds)))

    def sentence(self, sample: int) -> str:
        return self.reasons.sentence(sample) if self.reasons and self.kinds[sample] else ""

    def twin(self, sample: int) -> int | None:
        return self.reasons.twin(sample) if self.reasons and self.kinds[sample] else None

    def suggestion(self, sample: int) -> int | None:
        """The likeliest class other than the given one."""
        scored = self.analysis.scored
        return (
            self.reasons.suggested(sample) if self.reasons and scored.start <= sample < scored.stop else None
        )

    def offer(self, sample: int) -> int | None:
        """The label that one key gives: none, unless the label is what is in doubt."""
        label, kinds, suspicion = self.suggestion(sample), int(self.kinds[sample]), self.analysis.suspicion
        if label is None or suspicion is None or kinds & Reason.BLANK:
            return None
        is_likely = suspicion.label_odds[sample - self.analysis.scored.start] > 0
        is_suspected = self.key == "wrong-label" or kinds & (Reason.WRONG_LABEL | Reason.CONFLICT)
        is_missing = self.analysis.dataset.labels[sample] < 0
        return label if is_likely or is_suspected or is_missing else None

    def offers(self, chosen: Array) -> tuple[Array, Array]:
        """Those in the mask `chosen` that look like another class, and the label for each."""
        samples = np.flatnonzero(chosen & (self.kinds & int(Reason.WRONG_LABEL) > 0))
        if (suspicion := self.analysis.suspicion) is None:
            return samples[:0], samples[:0]
        return samples, suspicion.suggested[samples - self.analysis.scored.start]

    def gist(self, sample: int) -> str:
        """The main reason in a word or two, to fit under a thumbnail."""
        if not (kinds := int(self.kinds[sample])):
            return ""
        if kinds & Reason.WRONG_LABEL and (label := self.suggestion(sample)) is not None:
            return f"like {self.analysis.dataset.classes[label]}"
        words = {
            Reason.BLANK: "blank",
            Reason.CONFLICT: "two labels",
            Reason.LEAK: "leak",
            Reason.COPY: "copy",
            Reason.NEAR_COPY: "near copy",
        }
        return next((word for reason, word in words.items() if kinds & reason), "unusual")
