"""Run detectors class by class, sharing each class's neighbour graph and clustering."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array, positions_by_value
from oddlens.data.dataset import Dataset
from oddlens.detectors import Detector
from oddlens.detectors.fitting import fit_detector, is_sampled
from oddlens.detectors.group import Batch, Group
from oddlens.detectors.records import Need
from oddlens.errors import InputError
from oddlens.faults.odds import Suspicion
from oddlens.features import Features
from oddlens.features.blanks import lift_mostly_blank
from oddlens.features.samples import Samples
from oddlens.jobs import Job
from oddlens.ranking import standardised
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

    @property
    def needs(self) -> list[Need]:
        whole = [detector for detector in self.detectors if not is_sampled(detector, len(self.fitted_on))]
        return [need for need in SHARED_WORK if any(need in detector.needs for detector in whole)]

    @property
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
    missing = [detector for detector in members or detectors if detector.key not in known.by_key]
    scores = {
        d.key: known.by_key[d.key] if d.key in known.by_key else np.full(len(samples), np.nan)
        for d in detectors
    }
    tasks = _plan(samples, reference, missing)
    total, suspicion = sum(len(task.members) * task.cost_per_sample for task in tasks), known.suspicion

    def run(task: _Task) -> list[str]:
        nonlocal suspicion
        if len(task.fitted_on) < 2:
            return ["A single sample has nothing to be compared with, so it is not scored"]
        group = Group(task.fitted_on, settings.k, settings.seed)
        batch = None if reference is None else Batch(samples[task.members])
        with job.part(len(task.members) * task.cost_per_sample / total, detail=task.detail) as step:
            for key, values in _score_group(group, batch, task, settings, step).items():
                scores[key][task.members] = values
                if "faults" in next(detector.needs for detector in task.detectors if detector.key == key):
                    model = group.faults(step)
                    suspicion = model.suspicion if batch is None else batch.suspicion(model, step)
        if on_partial:
            on_partial(scores)
        return list(group.notices)

    notices = _merge_notices(tasks, job.map(run, tasks, counted=False))
    if (mostly_blank := samples.features.mostly_blank) is not None:
        for detector in missing:
            lift_mostly_blank(scores[detector.key], samples.labels, mostly_blank[samples.numbers])
    if members:
        scores |= _ensembles(scores, detectors, samples.labels)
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
        if reference is not None and len(references.get(label, ())) < 2:
            strangers.append(members)
        else:
            named = samples.dataset.class_name(label), f"class {number:,} of {len(classes):,}"
            tasks.append(_Task(per_class, members, fitted_on[references[label]], *named))
    if strangers:  # New samples without a known class are held against all classes together.
        tasks.append(_Task(per_class, np.concatenate(strangers), fitted_on))
    return [task for task in tasks if task.detectors]


def _score_group(
    group: Group, batch: Batch | None, task: _Task, settings: Settings, job: Job
) -> dict[str, Array]:
    scores, unprepared = {}, task.needs
    for detector in task.detectors:
        try:
            for need in [need for need in unprepared if need in detector.needs]:
                stage, cost = SHARED_WORK[need]
                with job.part(cost / task.cost_per_sample, stage) as step:
                    group.prepare(need, step)
                unprepared.remove(need)
            with job.part(detector.cost / task.cost_per_sample, f"Scoring with {detector.name}") as step:
                fitted = fit_detector(detector, group, settings.parameters, step)
                scores[detector.key] = fitted.scores if batch is None else fitted.score_new(batch, step)
        except Exception as error:
            logger.info("%s failed", detector.name, exc_info=True)
            group.notify(f"{detector.name} failed and gave no scores: {str(error) or type(error).__name__}")
    return scores


def _ensembles(scores: Mapping[str, Array], detectors: Sequence[Detector], labels: Array) -> dict[str, Array]:
    members = [d for d in detectors if d.combine is None and not np.isnan(scores[d.key]).all()]
    if not members or not (combines := {d.key: d.combine for d in detectors if d.combine is not None}):
        return {}
    unified = np.array([standardised(scores[member.key], labels) for member in members])
    unscored = np.isnan(unified).all(axis=0)
    np.nan_to_num(unified, copy=False)  # A member without a score has no opinion either way.
    families = np.array([member.family for member in members])
    return {key: np.where(unscored, np.nan, combine(unified, families)) for key, combine in combines.items()}


def _merge_notices(tasks: list[_Task], notices: list[list[str]]) -> tuple[str, ...]:
    """Say each thing once, with the classes that it concerns."""
    classes_by_notice: dict[str, list[str]] = {}
    for task, said in zip(tasks, notices, strict=True):
        for notice in dict.fromkeys(said):
            classes_by_notice.setdefault(notice.rstrip("."), []).extend(filter(None, [task.class_name]))
    merged = []
    for notice, names in classes_by_notice.items():
        listed = ", ".join(f"'{name}'" for name in names[:CLASSES_NAMED])
        listed += f" and {len(names) - CLASSES_NAMED:,} more" if len(names) > CLASSES_NAMED else ""
        merged.append(f"{notice} (class{'es' * (len(names) > 1)} {listed})." if names else f"{notice}.")
    return tuple(merged)
