"""The study as a whole: split, rank each training part by itself, measure, and add up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import UNLABELLED, Dataset
from oddlens.data.wording import listed
from oddlens.detectors import Detector
from oddlens.faults.odds import Suspicion
from oddlens.features import Features, extract
from oddlens.features.samples import Samples
from oddlens.jobs import Job
from oddlens.ranking import rank
from oddlens.review.decisions import REMOVE, Decisions
from oddlens.scoring import Scores, score_samples
from oddlens.settings import Settings
from oddlens.study.edits import REMOVED, Edit
from oddlens.study.folds import Fold, StudyImpossible, make_folds
from oddlens.study.removal import choose_removals, measure_fold, pool
from oddlens.study.results import DECISIONS, Study

_RELABEL = "relabel "


@dataclass(frozen=True, eq=False)
class Studied:
    removal: Study
    relabelling: Study | None
    notices: tuple[str, ...]


def study_rankings(
    dataset: Dataset,
    features: Features,
    settings: Settings,
    detectors: Sequence[Detector],
    known: Scores | None,
    job: Job,
) -> Studied:
    """`known` are the scores of the whole training part, if those are at hand."""
    folds = make_folds(dataset, features.points, settings.seed)
    removals, notices = choose_removals(settings.removals, min(len(fold.train) for fold in folds))
    rng, results, unranked = np.random.default_rng(settings.seed), [], set()
    for fold in folds:
        with job.part(1 / len(folds)) as step:
            unseen = _unseen_features(dataset, features, settings, fold, step)
            # With a test set of the user's, the scores at hand have seen no test sample.
            scores = None if known is None or fold.is_own_split(dataset) else known[fold.train]
            with step.part(0 if scores else 0.7, detail="for the study") as scoring:
                scores = scores or score_samples(
                    Samples(dataset, unseen, fold.train), detectors, settings, scoring
                )
            unranked |= {d.key for d in detectors if np.isnan(scores.by_key[d.key]).all()}
            edits = _edits(scores, detectors, dataset.labels[fold.train], settings.merge, removals)
            with step.part(0.3 if fold.is_own_split(dataset) else 1) as measuring:
                result = measure_fold(
                    dataset, unseen.points, fold, edits, removals, rng, measuring, settings.classifier
                )
        results.append(result)
    both = pool(dataset, folds, results, removals, features.kind)
    # Without scores, a curve would measure the order of the file.
    keys = [detector.key for detector in detectors if detector.key not in unranked]
    if names := [detector.name for detector in detectors if detector.key in unranked]:
        notices += (f"The study leaves out what could not score its training samples: {listed(names)}.",)
    removal = replace(both, curves={key: both.curves[key] for key in keys})
    relabelled = {key: both.curves[_RELABEL + key] for key in keys if _RELABEL + key in both.curves}
    return Studied(
        removal,
        replace(both, curves=relabelled, action="relabelling") if relabelled else None,
        notices + results[0].notices,
    )


def study_of_decisions(
    dataset: Dataset, features: Features, settings: Settings, decisions: Decisions, job: Job
) -> Study:
    """One point: the decisions on the training side, beside as many removals at random."""
    folds = make_folds(dataset, features.points, settings.seed)
    labels = np.where(decisions.codes == REMOVE, REMOVED, decisions.relabel(dataset.labels))
    changed = (labels != dataset.labels) & (dataset.labels != UNLABELLED)
    if not changed[: dataset.train_count].any():
        raise StudyImpossible("No decision removes or relabels a labelled training sample yet.")
    rng, results = np.random.default_rng(settings.seed), []
    for fold in folds:
        positions = np.flatnonzero(changed[fold.train])
        edit = Edit(positions, labels[fold.train[positions]], np.array([len(positions)]))
        if (removed := np.sum(edit.labels == REMOVED)) == len(fold.train):
            raise StudyImpossible("The decisions leave no training sample to learn from.")
        with job.part(1 / len(folds)) as step:
            points = _unseen_features(dataset, features, settings, fold, step).points
            result = measure_fold(
                dataset, points, fold, {DECISIONS: edit}, np.array([removed]), rng, step, settings.classifier
            )
        results.append(result)
    used = np.unique(np.concatenate([fold.train[changed[fold.train]] for fold in folds]))
    study = pool(dataset, folds, results, np.array([len(used)]), features.kind)
    saw_test = study.own_split or settings.part == "test" or bool(decisions.made[dataset.train_count :].any())
    return replace(study, action=DECISIONS, optimistic=saw_test)


def _unseen_features(
    dataset: Dataset, features: Features, settings: Settings, fold: Fold, job: Job
) -> Features:
    """Features of all samples, with nothing learnt from the fold's test samples."""
    if not (features.fitted and fold.is_own_split(dataset)):
        return features
    with job.part(0.03, "Computing features") as step:
        return extract(dataset, settings, step, fold.train)


def _edits(
    scores: Scores, detectors: Sequence[Detector], labels: Array, merge: str, counts: Array
) -> dict[str, Edit]:
    edits = {}
    for detector in detectors:
        values = scores.by_key[detector.key]
        # Exactly N each time: samples without a score are the last to go.
        order = np.concatenate((rank(values, labels, merge, counts[-1]), np.flatnonzero(np.isnan(values))))
        edits[detector.key] = removal = Edit.removal(order, counts)
        if "faults" in detector.needs and scores.suspicion is not None:
            edits[_RELABEL + detector.key] = replace(
                removal, labels=_believed(scores.suspicion, labels)[removal.positions]
            )
    return edits


def _believed(suspicion: Suspicion, labels: Array) -> Array:
    return np.where(suspicion.disbelieved, suspicion.suggested, labels)
