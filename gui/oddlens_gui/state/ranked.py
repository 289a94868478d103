"""One ranking, ready to draw."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from oddlens.analysis import Analysis
    from oddlens.arrays import Array
    from oddlens.explain.reasons import Reasons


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
        import numpy as np

        from oddlens.explain.reasons import Reasons, suggested_cut

        order, count = analysis.ranking(key), len(analysis.dataset)
        cut, is_suggested, kinds = 0, np.zeros(count, bool), np.zeros(count, np.uint8)
        if not analysis.is_partial:
            reasons, cut = reasons or Reasons(analysis), suggested_cut(analysis, key)
            is_suggested[order[:cut]], kinds[analysis.scored] = True, reasons.kinds
        return cls(analysis, key, order, analysis.by_class(order), cut, is_suggested, kinds, reasons)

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
        from oddlens.explain.reasons import Reason

        label, kinds, suspicion = self.suggestion(sample), int(self.kinds[sample]), self.analysis.suspicion
        if label is None or suspicion is None or kinds & Reason.BLANK:
            return None
        is_likely = suspicion.label_odds[sample - self.analysis.scored.start] > 0
        is_suspected = self.key == "wrong-label" or kinds & (Reason.WRONG_LABEL | Reason.CONFLICT)
        is_missing = self.analysis.dataset.labels[sample] < 0
        return label if is_likely or is_suspected or is_missing else None

    def gist(self, sample: int) -> str:
        """The main reason in a word or two, to fit under a thumbnail."""
        from oddlens.explain.reasons import Reason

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
