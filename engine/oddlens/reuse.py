"""What still holds of an earlier analysis when the settings change."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from oddlens.analysis import Analysis
from oddlens.cluster import LOST
from oddlens.detectors import Detector, parameters_for, ranking_name
from oddlens.features import Features, recipe_for
from oddlens.settings import Settings
from oddlens.study.results import Study


def reusable(earlier: Analysis, settings: Settings, detectors: Sequence[Detector]) -> Analysis:
    """An analysis with the new settings, and those earlier results that they would give again."""
    analysis = Analysis(earlier.dataset, settings, decisions=earlier.decisions)

    def same(*names: str) -> bool:
        return all(getattr(earlier.settings, name) == getattr(settings, name) for name in names)

    if earlier.features is None or not _same_features(earlier, earlier.features, settings):
        return analysis
    analysis = replace(analysis, features=earlier.features, twins=earlier.twins)
    if earlier.is_partial or not same("k", "seed"):
        return analysis
    keys = _unchanged_keys(earlier, settings, detectors)
    if keys and same("part", "fit"):
        analysis = replace(
            analysis,
            scores={key: earlier.scores[key] for key in keys},
            suspicion=earlier.suspicion,
            scoring_notices=_notices_for(keys, earlier),
        )
    if earlier.study and same("merge", "removals", "classifier"):
        analysis = replace(
            analysis,
            study=with_curves(keys, earlier.study),
            relabelling=with_curves(keys, earlier.relabelling),
            decided=earlier.decided,
            studied_decisions=earlier.studied_decisions,
            study_notices=earlier.study_notices,
        )
    return analysis


def ranked_keys(analysis: Analysis) -> list[str]:
    """Without the detectors that gave no score at all."""
    return [key for key, scores in analysis.scores.items() if not np.isnan(scores).all()]


def with_curves(keys: Sequence[str], *studies: Study | None) -> Study | None:
    """Studies with the same baselines as one, with the curves for `keys` that any of them has."""
    given = [study for study in studies if study is not None]
    curves = {key: study.curves[key] for key in keys for study in given if key in study.curves}
    return replace(given[-1], curves=curves) if curves else None


def _same_features(earlier: Analysis, features: Features, settings: Settings) -> bool:
    """Naming the kind that "auto" chose changes nothing."""
    old = recipe_for(earlier.dataset, earlier.settings)
    return recipe_for(earlier.dataset, settings) in (old, replace(old, features=features.kind))


def _unchanged_keys(earlier: Analysis, settings: Settings, detectors: Sequence[Detector]) -> list[str]:
    """A detector that failed is tried again, and an ensemble holds only while all its members do."""
    ranked, old = ranked_keys(earlier), earlier.settings.parameters
    kept = [
        detector
        for detector in detectors
        if detector.key in ranked
        and parameters_for(detector, old) == parameters_for(detector, settings.parameters)
    ]
    same_members = len(kept) == len(detectors) == len(earlier.scores)
    return [detector.key for detector in kept if same_members or detector.combine is None]


def _notices_for(keys: Collection[str], earlier: Analysis) -> tuple[str, ...]:
    """A notice about one detector starts with its name, which may itself start with another's."""

    def holds(notice: str) -> bool:
        named = [key for key in earlier.scores if notice.startswith(f"{ranking_name(key)} ")]
        return max(named, key=lambda key: len(ranking_name(key))) in keys if named else notice != LOST

    return tuple(filter(holds, earlier.scoring_notices))
