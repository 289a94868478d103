"""From a path to a finished analysis. The window, the command and the API all come through here."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.data import ReadOptions, load
from oddlens.data.dataset import Dataset
from oddlens.detectors import Detector, check_parameters, parameters_for, resolve
from oddlens.errors import InputError
from oddlens.features import Features, extract, recipe_for
from oddlens.features.blanks import lift_mostly_blank
from oddlens.jobs import Job
from oddlens.ranking import rank
from oddlens.scoring import score_samples
from oddlens.session import is_session, open_session
from oddlens.settings import Settings
from oddlens.study.folds import Fold, StudyImpossible, make_folds
from oddlens.study.removal import choose_removals, measure_fold, pool

PREVIEW_SECONDS = 0.5
OnPartial = Callable[[Analysis], None]


def open_any(path: str | Path, options: ReadOptions | None = None, job: Job | None = None) -> Analysis:
    """A session, or a data set as an analysis without scores."""
    options = options or ReadOptions()
    if not is_session(path):
        return Analysis(load(path, **vars(options), job=job))
    if options != ReadOptions():
        raise InputError(
            f"{Path(path).name} is a session, so its columns, labels and test set are already fixed."
        )
    return open_session(path, job)


def analyse(
    source: Dataset | Analysis,
    settings: Settings | None = None,
    *,
    study: bool = True,
    job: Job | None = None,
    on_partial: OnPartial | None = None,
    **changes: Any,
) -> Analysis:
    """Score the samples and, with `study`, measure whether removing the most unusual ones helps.

    Keywords change single fields of `settings`, which default to the source's own. Whatever an
    earlier analysis already holds for these settings is reused. `on_partial` receives previews, on
    any thread, as classes finish, and the complete scores before the study starts.
    """
    earlier = source if isinstance(source, Analysis) else Analysis(source)
    settings = replace(settings or earlier.settings, **changes)
    detectors = resolve(settings.detectors)
    check_parameters(settings.parameters)
    if settings.part == "test" and not earlier.dataset.test_count:
        raise InputError(f"{earlier.dataset.name} has no test set to score.")
    job = job or Job()
    # The pool keeps every core busy, and one BLAS thread per call keeps sums in one order.
    with threadpool_limits(1):
        reused = _reusable(earlier, settings, detectors)
        with job.part(0.03, "Computing features") as step:
            features = reused.features or step.call(lambda: extract(reused.dataset, settings, step))
        scoring_share = (0.7 if reused.dataset.test_count else 0.45) if study else 0.97
        with job.part(scoring_share, "Scoring") as step:
            scored = _with_scores(replace(reused, features=features), features, detectors, step, on_partial)
        missing = [d for d in detectors if scored.study is None or d.key not in scored.study.curves]
        if not study or not missing:
            return replace(scored, study=None) if missing else scored
        if on_partial:
            on_partial(replace(scored, study=None))
        with job.part(0.97 - scoring_share, "Preparing the study") as step:
            try:
                return step.call(lambda: _with_study(scored, features, missing, step))
            except StudyImpossible as reason:
                return replace(scored, study=None, study_notices=(str(reason),))


def _reusable(earlier: Analysis, settings: Settings, detectors: Sequence[Detector]) -> Analysis:
    """What still holds of an earlier analysis under new settings."""
    old, analysis = earlier.settings, Analysis(earlier.dataset, settings)

    def same(*names: str) -> bool:
        return all(getattr(old, name) == getattr(settings, name) for name in names)

    if earlier.features is None or recipe_for(earlier.dataset, old) != recipe_for(earlier.dataset, settings):
        return analysis
    analysis = replace(analysis, features=earlier.features)
    if earlier.is_partial or not same("k", "seed"):
        return analysis
    keys = [
        d.key
        for d in detectors
        if parameters_for(d, old.parameters) == parameters_for(d, settings.parameters)
    ]
    if same("part") and (scores := {key: earlier.scores[key] for key in keys if key in earlier.scores}):
        analysis = replace(analysis, scores=scores, scoring_notices=earlier.scoring_notices)
    if earlier.study and same("merge", "removals"):
        curves = {key: earlier.study.curves[key] for key in keys if key in earlier.study.curves}
        analysis = replace(
            analysis, study=replace(earlier.study, curves=curves), study_notices=earlier.study_notices
        )
    return analysis


def _with_scores(
    analysis: Analysis,
    features: Features,
    detectors: Sequence[Detector],
    job: Job,
    on_partial: OnPartial | None,
) -> Analysis:
    next_preview = 0.0

    def ordered(new: dict[str, Array]) -> dict[str, Array]:
        return {d.key: new[d.key] if d.key in new else analysis.scores[d.key] for d in detectors}

    def preview(new: dict[str, Array]) -> None:
        nonlocal next_preview
        if on_partial and time.monotonic() >= next_preview:
            next_preview = time.monotonic() + PREVIEW_SECONDS
            frozen = {key: scores.copy() for key, scores in new.items()}
            on_partial(replace(analysis, scores=ordered(frozen), study=None, is_partial=True))

    missing = [detector for detector in detectors if detector.key not in analysis.scores]
    samples = np.arange(analysis.scored.start, analysis.scored.stop)
    new = score_samples(analysis.dataset, features, samples, missing, analysis.settings, job, preview)
    notices = tuple(dict.fromkeys((*analysis.scoring_notices, *new.notices)))
    return replace(
        analysis,
        scores=ordered(_lifted(new.by_key, analysis.dataset, features, samples)),
        scoring_notices=notices,
    )


def _with_study(analysis: Analysis, features: Features, missing: Sequence[Detector], job: Job) -> Analysis:
    dataset, settings = analysis.dataset, analysis.settings
    folds = make_folds(dataset, features.points, settings.seed)
    removals, notices = choose_removals(settings.removals, min(len(fold.train) for fold in folds))
    rng, results = np.random.default_rng(settings.seed), []
    for fold in folds:
        with job.part(1 / len(folds)) as step:
            fold_features, scores = _rank_training_part(analysis, features, fold, missing, step)
            labels = dataset.labels[fold.train]
            orders = {
                key: _top(values, labels, settings.merge, removals[-1]) for key, values in scores.items()
            }
            with step.part(1 if dataset.test_count else 0.3) as measuring:
                results.append(
                    measure_fold(dataset, fold_features.points, fold, orders, removals, rng, measuring)
                )
    study = pool(dataset, folds, results, removals, features.kind)
    curves = {**(analysis.study.curves if analysis.study else {}), **study.curves}
    ranked = [key for key, scores in analysis.scores.items() if not np.isnan(scores).all()]
    return replace(
        analysis, study=replace(study, curves={key: curves[key] for key in ranked}), study_notices=notices
    )


def _rank_training_part(
    analysis: Analysis, features: Features, fold: Fold, detectors: Sequence[Detector], job: Job
) -> tuple[Features, dict[str, Array]]:
    """Features for all samples and scores for `fold.train`, neither of which has seen a test sample."""
    dataset, settings = analysis.dataset, analysis.settings
    has_own_test = fold.test[0] >= dataset.train_count
    if has_own_test and settings.part == "train":
        return features, {d.key: analysis.scores[d.key][fold.train] for d in detectors}
    with job.part(0.7, detail="for the study") as step:
        if features.fitted and not has_own_test:
            with step.part(0.03, "Computing features") as fitting:
                features = extract(dataset, settings, fitting, fold.train)
        scores = score_samples(dataset, features, fold.train, detectors, settings, step).by_key
        return features, _lifted(scores, dataset, features, fold.train)


def _lifted(
    scores: dict[str, Array], dataset: Dataset, features: Features, samples: Array
) -> dict[str, Array]:
    if features.mostly_blank is not None:
        for values in scores.values():
            lift_mostly_blank(values, dataset.labels[samples], features.mostly_blank[samples])
    return scores


def _top(scores: Array, labels: Array, merge: str, count: int) -> Array:
    """Exactly `count` positions: samples without a score are the last to be removed."""
    return np.concatenate((rank(scores, labels, merge, count), np.flatnonzero(np.isnan(scores))))[:count]
