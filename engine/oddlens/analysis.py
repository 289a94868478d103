"""A data set with everything that has been found out about it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from oddlens.arrays import Array, positions_by_value
from oddlens.data.dataset import Dataset
from oddlens.detectors import DEFAULT_RANKING, ranking_name
from oddlens.errors import InputError
from oddlens.faults.odds import Suspicion
from oddlens.faults.twins import Twins
from oddlens.neighbours.points import distances_from
from oddlens.ranking import rank
from oddlens.review.decisions import Decisions
from oddlens.settings import Settings
from oddlens.study.results import DECISIONS, Study
from oddlens.study.verdict import Verdict, judge

if TYPE_CHECKING:
    from oddlens.features import Features


@dataclass(frozen=True, eq=False)
class Analysis:
    """The result of `analyse`, and the content of a session. Without scores, it is just opened data."""

    dataset: Dataset
    settings: Settings = field(default_factory=Settings)
    features: Features | None = None
    scores: Mapping[str, Array] = field(default_factory=dict)
    """By ranking key, a float64 per scored sample. Higher is more unusual; NaN could not be scored."""
    suspicion: Suspicion | None = None
    """What lies behind the `overall` and `wrong-label` scores."""
    twins: Twins | None = None
    decisions: Decisions | None = None
    study: Study | None = None
    relabelling: Study | None = None
    """The study of giving the top N the classifier's label, for the rankings that suggest one."""
    decided: Study | None = None
    """The study of `studied_decisions`."""
    studied_decisions: Decisions | None = None
    scoring_notices: tuple[str, ...] = ()
    study_notices: tuple[str, ...] = ()
    is_partial: bool = False
    """True of the previews that `analyse` reports while some classes are still to be scored."""

    @property
    def scored(self) -> slice:
        """The samples that `scores` describe."""
        return self.dataset.part(self.settings.part)

    @property
    def notices(self) -> tuple[str, ...]:
        of_features = self.features.notices if self.features else ()
        of_twins = self.twins.notices if self.twins else ()
        return (*self.dataset.notices, *of_features, *self.scoring_notices, *of_twins, *self.study_notices)

    @property
    def default_ranking(self) -> str:
        return DEFAULT_RANKING if DEFAULT_RANKING in self.scores else next(iter(self.scores), DEFAULT_RANKING)

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        return _verdicts(self.study)

    @cached_property
    def relabelling_verdicts(self) -> dict[str, Verdict]:
        return _verdicts(self.relabelling)

    @property
    def decided_verdict(self) -> Verdict | None:
        return judge(self.decided, DECISIONS, "", DECISIONS) if self.decided else None

    @property
    def decided_is_current(self) -> bool:
        now, then = self.decisions, self.studied_decisions
        return now is not None and then is not None and np.array_equal(now.codes, then.codes)

    def ranking(self, key: str | None = None, top: int | None = None) -> Array:
        """Sample numbers, most unusual first, without those that could not be scored; all, or the `top`."""
        key = key or self.default_ranking
        if key not in self.scores:
            raise InputError(
                f"There is no ranking {key!r}. This analysis has: {', '.join(self.scores) or 'none'}."
            )
        order = rank(self.scores[key], self.dataset.labels[self.scored], self.settings.merge, top)
        return np.asarray(order + self.scored.start)

    def class_rankings(self, key: str | None = None) -> dict[int, Array]:
        """`ranking`, split by label."""
        return self.by_class(self.ranking(key))

    def by_class(self, order: Array) -> dict[int, Array]:
        return {label: order[at] for label, at in positions_by_value(self.dataset.labels[order]).items()}

    def sample_scores(self, sample: int) -> dict[str, float]:
        return {key: float(scores[sample - self.scored.start]) for key, scores in self.scores.items()}

    def neighbours(self, sample: int, count: int = 10, label: int | None = None) -> tuple[Array, Array]:
        """The nearest other scored samples, of one class if `label` is given, and their distances."""
        if self.features is None:
            raise InputError("Analyse the data first.")
        candidates = np.arange(self.scored.start, self.scored.stop)
        if label is not None:
            candidates = candidates[self.dataset.labels[self.scored] == label]
        candidates = candidates[candidates != sample]
        distances = distances_from(self.features.points, sample, candidates)
        if len(distances) > count:
            near = distances <= np.partition(distances, count)[count]
            candidates, distances = candidates[near], distances[near]
        nearest = np.argsort(distances, kind="stable")[:count]
        return candidates[nearest], distances[nearest]


def _verdicts(study: Study | None) -> dict[str, Verdict]:
    if study is None:
        return {}
    return {key: judge(study, key, ranking_name(key), DEFAULT_RANKING) for key in study.curves}
