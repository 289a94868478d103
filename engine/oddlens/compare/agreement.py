"""Without known outliers: how far the rankings agree on their top, and what only one of them found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.data.wording import counted
from oddlens.detectors import ranking_name, registry
from oddlens.errors import InputError
from oddlens.jobs import Job


@dataclass(frozen=True, eq=False)
class Agreement:
    keys: tuple[str, ...]
    top: int
    overlap: Array
    """(keys, keys): the share of their top that two rankings have in common."""
    only: Mapping[str, Array]
    """By key, the samples in its top and in no other's, most unusual first. Ensembles have no vote."""
    common: Array
    """The samples in the top of more than half of the rankings, those with most votes first."""

    @property
    def sentence(self) -> str:
        names = [ranking_name(key) for key in self.keys]
        if len(names) == 2:
            shared = round(self.overlap[0, 1] * self.top)
            count = {0: "none", self.top: "all"}.get(shared, f"{shared:,}")
            return f"{names[0]} and {names[1]} share {count} of their top {self.top:,} samples."
        others = (self.overlap.sum(axis=1) - self.overlap.diagonal()) / (len(names) - 1)
        return (
            f"On average, two detectors share {others.mean():.0%} of their top {self.top:,}, "
            f"and most of them agree on {counted(len(self.common), 'sample')}. "
            f"{names[int(others.argmin())]} differs most from the rest."
        )


def agreement(analysis: Analysis, top: int | None = None, job: Job | None = None) -> Agreement:
    """`top` defaults to 1% of the scored samples, between 10 and 1,000."""
    keys, count = tuple(analysis.scores), analysis.scored.stop - analysis.scored.start
    if len(keys) < 2:
        raise InputError("Comparing needs at least two detectors, or known outliers.")
    size = min(top or int(np.clip(count // 100, 10, 1000)), max(1, count // 2))
    tops = (job or Job()).map(lambda key: _top(analysis, key, size), keys)
    named = np.unique(np.concatenate(tops))
    holds = np.array([np.isin(named, samples) for samples in tops])
    is_own = np.array([key not in registry() or registry()[key].combine is None for key in keys])
    votes = holds[is_own].sum(axis=0)
    only = {
        key: samples[votes[np.searchsorted(named, samples)] == own]
        for key, samples, own in zip(keys, tops, is_own, strict=True)
    }
    by_votes = np.argsort(-votes, kind="stable")[: np.sum(2 * votes > is_own.sum())]
    return Agreement(keys, size, holds.astype(float) @ holds.T / size, only, named[by_votes])


def _top(analysis: Analysis, key: str, size: int) -> Array:
    """Without samples of the lowest score, which only their place in the file would put there."""
    samples, scores = analysis.ranking(key, size), analysis.scores[key]
    return np.asarray(samples[scores[samples - analysis.scored.start] > np.fmin.reduce(scores)])
