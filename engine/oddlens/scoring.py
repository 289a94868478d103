"""Run detectors class by class, sharing each class's neighbour graph and clustering."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddlens.arrays import Array, positions_by_value
from oddlens.data.dataset import UNLABELLED, Dataset
from oddlens.data.wording import listed
from oddlens.detectors import Detector
from oddlens.detectors.fitting import fit_detector, is_sampled
from oddlens.detectors.group import Batch, Group
from oddlens.detectors.records import Fitted, Need
from oddlens.errors import InputError
from oddlens.faults.odds import Suspicion
from oddlens.features import Features
from oddlens.features.blanks import lift_mostly_blank
from oddlens.features.samples import Samples
from oddlens.jobs import Job
from oddlens.ranking import deviations, standardised
from oddlens.settings import Settings

SHARED_WORK: dict[Need, tuple[str, float]] = {
    "graph": ("Finding neighbours", 10.0),
    "clusters": ("Clustering", 10.0),
    "faults": ("Looking for faults", 60.0),
}
"""By a detector's need: the stage, and its cost on the scale of `Detector.cost`."""
CLASSES_NAMED = 5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scores:
    by_key: Mapping[str, Array]
    suspicion: Suspicion | None = None
    notices: tuple[str, ...] = ()

    def __getitem__(self, rows: Array) -> Scores:
        by_key = {key: scores[rows] for key, scores in self.by_key.items()}
        return Scores(by_key, self.suspicion and self.suspicion[rows])


@dataclass(frozen=True)
class _Task:
    detectors: Sequence[Detector]
    members: Array
    """Positions among the samples that are scored."""
    fitted_on: Samples
    class_name: str = ""
    detail: str = ""

    @cached_property
    def needs(self) -> list[Need]:
        whole = [detector for detector in self.detectors if not is_sampled(detector, len(self.fitted_on))]
        return [need for need in SHARED_WORK if any(need in detector.needs for detector in whole)]

    @cached_property
    def cost_per_sample(self) -> float:
        return sum(SHARED_WORK[need][1] for need in self.needs) + sum(d.cost for d in self.detectors)


def score_samples(
    samples: Samples,
    detectors: Sequence[Detector],
    settings: Settings,
    job: Job,
    *,
    reference: Samples | None = None,
    known: Scores | None = None,
    on_partial: Callable[[Mapping[str, Array]], None] | None = None,
) -> Scores:
    """Score `samples` among themselves, or against detectors fitted on `reference`.

    Scores that are `known` are kept. `on_partial` sees the arrays being filled, after each class.
    """
    known = known or Scores({})
    members = [detector for detector in detectors if detector.combine is None]
    ensembles = [detector for detector in detectors if detector.combine is not None and members]
    kept = dict(known.by_key)
    # Ensembles judge new samples by their members' scores of the reference, which only a fit gives.
    if reference is not None and any(ensemble.key not in kept for ensemble in ensembles):
        kept = {}
    missing = [detector for detector in members or detectors if detector.key not in kept]
    scores = {d.key: kept[d.key] if d.key in kept else np.full(len(samples), np.nan) for d in detectors}
    ensembles = [ensemble for ensemble in ensembles if ensemble.key not in kept]
    unified = {member.key: np.full(len(samples), np.nan) for member in members if ensembles}
    tasks = _plan(samples, reference, missing)
    total, suspicion = sum(len(task.members) * task.cost_per_sample for task in tasks), known.suspicion

    def run(task: _Task) -> list[str]:
        nonlocal suspicion
        if len(task.fitted_on) < 2:
            return ["A single sample has nothing to be compared with, so it is not scored"]
        group = Group(task.fitted_on, settings.k, settings.seed)
        batch = None if reference is None else Batch(samples[task.members])
        with job.part(len(task.members) * task.cost_per_sample / total, detail=task.detail) as step:
            for detector, fitted, values in _score_group(group, batch, task, settings, step):
                scores[detector.key][task.members] = values
                if batch is not None and ensembles:
                    unified[detector.key][task.members] = _against_fitted(values, batch, fitted, group)
                if "faults" in detector.needs:
                    model = group.faults(step)
                    suspicion = model.suspicion if batch is None else batch.suspicion(model, step)
        if on_partial:
            on_partial(scores)
        return list(group.notices)

    notices = _merge_notices(tasks, job.map(run, tasks, counted=False))
    if (mostly_blank := samples.features.mostly_blank) is not None:
        for values in (*(scores[detector.key] for detector in missing), *unified.values()):
            lift_mostly_blank(values, samples.labels, mostly_blank[samples.numbers])
    if reference is None:
        unified = {key: standardised(scores[key], samples.labels) for key in unified}
    scores |= _combined(ensembles, members, unified)
    return Scores(scores, suspicion, tuple(dict.fromkeys((*known.notices, *notices))))


def reference_for(dataset: Dataset, features: Features, settings: Settings) -> Samples | None:
    """The samples that detectors are fitted on, where those are not the scored ones."""
    if settings.part == "train" or settings.fit == "scored":
        return None
    numbers = np.arange(dataset.train_count)
    if settings.fit == "normal":
        if dataset.truth is None:
            raise InputError("Fitting on the normal samples needs a column of known outliers (--truth).")
        numbers = numbers[~dataset.truth[numbers]]
    if len(numbers) < 2:
        raise InputError("Fitting needs at least two training samples.")
    return Samples(dataset, features, numbers)


def _plan(samples: Samples, reference: Samples | None, detectors: Sequence[Detector]) -> list[_Task]:
    fitted_on = samples if reference is None else reference
    classes, references = positions_by_value(samples.labels), positions_by_value(fitted_on.labels)
    everyone = np.arange(len(samples))
    if len(references) == 1:
        return [_Task(detectors, everyone, fitted_on)] if detectors else []
    per_class, whole = ([d for d in detectors if d.scope == scope] for scope in ("class", "set"))
    tasks, strangers = [_Task(whole, everyone, fitted_on)], []
    for number, (label, members) in enumerate(classes.items(), 1):
        if reference is not None and _is_stranger(label, references):
            strangers.append(members)
        else:
            named = samples.dataset.class_name(label), f"class {number:,} of {len(classes):,}"
            tasks.append(_Task(per_class, members, fitted_on[references[label]], *named))
    if strangers:  # New samples without a known class are held against all classes together.
        tasks.append(_Task(per_class, np.concatenate(strangers), fitted_on))
    return [task for task in tasks if task.detectors]


def _is_stranger(label: int, references: Mapping[int, Array]) -> bool:
    """Whether a new sample has no class among the fitted ones. Being unlabelled is not a class."""
    return label == UNLABELLED or len(references.get(label, ())) < 2


def _score_group(
    group: Group, batch: Batch | None, task: _Task, settings: Settings, job: Job
) -> Iterator[tuple[Detector, Fitted, Array]]:
    """The scores of the batch, or else of the group, by each detector that does not fail."""
    unprepared = list(task.needs)
    for detector in task.detectors:
        try:
            for need in [need for need in unprepared if need in detector.needs]:
                stage, cost = SHARED_WORK[need]
                with job.part(cost / task.cost_per_sample, stage) as step:
                    group.prepare(need, step)
                unprepared.remove(need)
            with job.part(detector.cost / task.cost_per_sample, f"Scoring with {detector.name}") as step:
                fitted = fit_detector(detector, group, settings.parameters, step)
                scores = fitted.scores if batch is None else fitted.score_new(batch, step)
        except Exception as error:
            logger.info("%s failed", detector.name, exc_info=True)
            group.notify(f"{detector.name} failed and gave no scores: {str(error) or type(error).__name__}")
        else:
            yield detector, fitted, scores


def _against_fitted(scores: Array, batch: Batch, fitted: Fitted, group: Group) -> Array:
    """New samples' scores, standardised by the fitted samples of their class and not by each other."""
    references, result = positions_by_value(group.samples.labels), np.empty(len(scores))
    for label, members in positions_by_value(batch.samples.labels).items():
        usual = fitted.scores if _is_stranger(label, references) else fitted.scores[references[label]]
        result[members] = deviations(scores[members], usual)
    return result


def _combined(
    ensembles: Sequence[Detector], members: Sequence[Detector], unified: Mapping[str, Array]
) -> dict[str, Array]:
    """The ensembles' scores, from their members' standardised ones."""
    if not ensembles or not (voters := [d for d in members if not np.isnan(unified[d.key]).all()]):
        return {}
    votes, families = np.array([unified[d.key] for d in voters]), np.array([d.family for d in voters])
    unscored = np.isnan(votes).all(axis=0)
    np.nan_to_num(votes, copy=False)  # A member without a score has no opinion either way.
    return {d.key: np.where(unscored, np.nan, d.combine(votes, families)) for d in ensembles if d.combine}


def _merge_notices(tasks: list[_Task], notices: list[list[str]]) -> tuple[str, ...]:
    """Say each thing once, with the classes that it concerns."""
    classes_by_notice: dict[str, list[str]] = {}
    for task, said in zip(tasks, notices, strict=True):
        for notice in dict.fromkeys(said):
            classes_by_notice.setdefault(notice.rstrip("."), []).extend(filter(None, [task.class_name]))
    merged = []
    for notice, names in classes_by_notice.items():
        named = listed([f"'{name}'" for name in names], CLASSES_NAMED)
        noun = "class" if len(names) == 1 else "classes"
        merged.append(f"{notice} ({noun} {named})." if names else f"{notice}.")
    return tuple(merged)
