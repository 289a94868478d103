"""From a path to a finished analysis. The window, the command and the API all come through here."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.cluster import connected
from oddlens.data import ReadOptions, load
from oddlens.data.dataset import Dataset
from oddlens.detectors import DEFAULT_RANKING, Detector, check_parameters, resolve
from oddlens.errors import InputError
from oddlens.faults.twins import find_twins
from oddlens.features import Features, extract, uses_model
from oddlens.features.samples import Samples
from oddlens.jobs import Job
from oddlens.reuse import ranked_keys, reusable, with_curves
from oddlens.scoring import Scores, reference_for, score_samples
from oddlens.session import is_session, open_session
from oddlens.settings import Settings
from oddlens.study.folds import StudyImpossible
from oddlens.study.run import study_of_decisions, study_rankings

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
    cluster: str | None = None,
    **changes: Any,
) -> Analysis:
    """Score the samples and, with `study`, measure whether removing the most unusual ones helps.

    Keywords change single fields of `settings`, which default to the source's own. Whatever an
    earlier analysis already holds for these settings is reused. `on_partial` receives previews, on
    any thread, as classes finish, and the complete scores before the study starts. `cluster` is the
    address of a Dask scheduler; it is no setting, so that no session can name one.
    """
    earlier = source if isinstance(source, Analysis) else Analysis(source)
    if changes.get("fit", "scored") != "scored" and earlier.dataset.test_count:
        changes.setdefault("part", "test")
    settings = replace(settings or earlier.settings, **changes)
    settings = replace(settings, parameters=dict(settings.parameters))  # The caller may change theirs.
    detectors = resolve(settings.detectors)
    if settings.detectors == Settings().detectors and len(earlier.dataset.classes) < 2:
        detectors = resolve([DEFAULT_RANKING])
    check_parameters(settings.parameters)
    if settings.part == "test" and not earlier.dataset.test_count:
        raise InputError(f"{earlier.dataset.name} has no test set to score.")
    job, reused = job or Job(), reusable(earlier, settings, detectors)
    # The pool keeps every core busy, and one BLAS thread per call keeps sums in one order.
    with threadpool_limits(1), connected(cluster, job) if cluster else nullcontext() as remote:
        analysis = _completed(reused, detectors, study, job, on_partial)
    if remote:
        return replace(analysis, scoring_notices=analysis.scoring_notices + remote.notices)
    return analysis


def _completed(
    reused: Analysis, detectors: Sequence[Detector], study: bool, job: Job, on_partial: OnPartial | None
) -> Analysis:
    settings = reused.settings
    features_share = 0.8 if not reused.features and uses_model(reused.dataset, settings) else 0.03
    with job.part(features_share, "Computing features") as step:
        features = reused.features or step.call(lambda: extract(reused.dataset, settings, step))
    job = job.rest()
    scoring_share = (0.6 if reused.dataset.test_count else 0.4) if study else 0.9
    with job.part(scoring_share, "Scoring") as step:
        scored = _with_scores(replace(reused, features=features), features, detectors, step, on_partial)
    if on_partial:
        on_partial(_without_unfinished_study(scored))
    if scored.suspicion is not None and scored.twins is None:
        with job.part(0.07, "Looking for copies") as step:
            twins = step.call(lambda: find_twins(scored.dataset, features.points, step))
        scored = replace(scored, twins=twins)
    if not study:
        return _without_unfinished_study(scored)
    missing = [d for d in detectors if scored.study is None or d.key not in scored.study.curves]
    if any(detector.combine for detector in missing):  # It needs its members' scores in each fold.
        missing = list(detectors)
    with job.part(0.9 - scoring_share, "Preparing the study") as step:
        try:
            studied = step.call(lambda: _with_study(scored, features, missing, step)) if missing else scored
        except StudyImpossible as reason:
            return replace(_without_unfinished_study(scored), study_notices=(str(reason),))
    return study_decisions(studied, job)


def study_decisions(analysis: Analysis, job: Job | None = None) -> Analysis:
    """Measure the user's own decisions. `decided` stays None while they change no training sample."""
    features, decisions = analysis.features, analysis.decisions
    if features is None or decisions is None or analysis.decided_is_current:
        return analysis
    studied = replace(decisions, codes=decisions.codes.copy())
    with threadpool_limits(1), (job or Job()).part(1, "Measuring your decisions") as step:
        try:
            decided = step.call(
                lambda: study_of_decisions(analysis.dataset, features, analysis.settings, studied, step)
            )
        except StudyImpossible:
            decided = None
    return replace(analysis, decided=decided, studied_decisions=studied)


def _without_unfinished_study(analysis: Analysis) -> Analysis:
    """A study is shown only if it has a curve for every ranking."""
    if analysis.study is None or set(ranked_keys(analysis)) <= set(analysis.study.curves):
        return analysis
    return replace(analysis, study=None, relabelling=None)


def _with_scores(
    analysis: Analysis,
    features: Features,
    detectors: Sequence[Detector],
    job: Job,
    on_partial: OnPartial | None,
) -> Analysis:
    next_preview = 0.0

    def preview(scores: Mapping[str, Array]) -> None:
        nonlocal next_preview
        if on_partial and time.monotonic() >= next_preview:
            next_preview = time.monotonic() + PREVIEW_SECONDS
            frozen = {key: values.copy() for key, values in scores.items()}
            on_partial(replace(analysis, scores=frozen, study=None, relabelling=None, is_partial=True))

    dataset, settings = analysis.dataset, analysis.settings
    found = score_samples(
        Samples(dataset, features, np.arange(analysis.scored.start, analysis.scored.stop)),
        detectors,
        settings,
        job,
        reference=reference_for(dataset, features, settings),
        known=Scores(analysis.scores, analysis.suspicion, analysis.scoring_notices),
        on_partial=preview,
    )
    return replace(analysis, scores=found.by_key, suspicion=found.suspicion, scoring_notices=found.notices)


def _with_study(analysis: Analysis, features: Features, missing: Sequence[Detector], job: Job) -> Analysis:
    known = Scores(analysis.scores, analysis.suspicion) if analysis.settings.part == "train" else None
    new = study_rankings(analysis.dataset, features, analysis.settings, missing, known, job)
    keys = list(analysis.scores)
    return replace(
        analysis,
        study=with_curves(keys, analysis.study, new.removal),
        relabelling=with_curves(keys, analysis.relabelling, new.relabelling),
        study_notices=new.notices,
    )
