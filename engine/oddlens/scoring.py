"""Run detectors class by class, sharing each class's neighbour graph and clustering."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array, positions_by_value
from oddlens.data.dataset import Dataset
from oddlens.detectors import Detector
from oddlens.detectors.fitting import fit_detector, is_sampled
from oddlens.detectors.group import Group
from oddlens.detectors.records import Need
from oddlens.faults.odds import Suspicion
from oddlens.features import Features
from oddlens.features.blanks import lift_mostly_blank
from oddlens.features.samples import Samples
from oddlens.jobs import Job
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
    by_key: dict[str, Array]
    suspicion: Suspicion | None
    notices: tuple[str, ...] = ()

    def __getitem__(self, rows: Array) -> Scores:
        by_key = {key: scores[rows] for key, scores in self.by_key.items()}
        return Scores(by_key, self.suspicion and self.suspicion[rows])


@dataclass(frozen=True)
class _Task:
    members: Array
    """Positions among the samples that are scored."""
    detectors: Sequence[Detector]
    class_name: str = ""
    detail: str = ""

    @property
    def needs(self) -> list[Need]:
        whole = [detector for detector in self.detectors if not is_sampled(detector, len(self.members))]
        return [need for need in SHARED_WORK if any(need in detector.needs for detector in whole)]

    @property
    def cost_per_sample(self) -> float:
        return sum(SHARED_WORK[need][1] for need in self.needs) + sum(d.cost for d in self.detectors)


def score_samples(
    dataset: Dataset,
    features: Features,
    samples: Array,
    detectors: Sequence[Detector],
    settings: Settings,
    job: Job,
    on_partial: Callable[[dict[str, Array]], None] | None = None,
) -> Scores:
    """Score `samples` among themselves. `on_partial` sees the arrays being filled, after each class."""
    scores = {detector.key: np.full(len(samples), np.nan) for detector in detectors}
    tasks = _plan(dataset, samples, detectors)
    total = sum(len(task.members) * task.cost_per_sample for task in tasks)

    suspicion = None

    def run(task: _Task) -> list[str]:
        nonlocal suspicion
        if len(task.members) < 2:
            return ["A single sample has nothing to be compared with, so it is not scored"]
        rows = samples[task.members]
        group = Group(Samples(dataset, features, rows), settings.k, settings.seed)
        with job.part(len(rows) * task.cost_per_sample / total, detail=task.detail) as step:
            for key, values in _score_group(group, task, settings, step).items():
                scores[key][task.members] = values
            if "faults" in task.needs:
                suspicion = group.faults(step).suspicion
        if on_partial:
            on_partial(scores)
        return list(group.notices)

    notices = job.map(run, tasks, counted=False)
    if features.mostly_blank is not None:
        for values in scores.values():
            lift_mostly_blank(values, dataset.labels[samples], features.mostly_blank[samples])
    return Scores(scores, suspicion, _merge_notices(tasks, notices))


def _plan(dataset: Dataset, samples: Array, detectors: Sequence[Detector]) -> list[_Task]:
    classes = positions_by_value(dataset.labels[samples])
    if len(classes) == 1:
        return [_Task(np.arange(len(samples)), detectors)] if detectors else []
    per_class, whole = ([d for d in detectors if d.scope == scope] for scope in ("class", "set"))
    tasks = [_Task(np.arange(len(samples)), whole)] + [
        _Task(members, per_class, dataset.class_name(label), f"class {number:,} of {len(classes):,}")
        for number, (label, members) in enumerate(classes.items(), 1)
    ]
    return [task for task in tasks if task.detectors]


def _score_group(group: Group, task: _Task, settings: Settings, job: Job) -> dict[str, Array]:
    for need in task.needs:
        stage, cost = SHARED_WORK[need]
        with job.part(cost / task.cost_per_sample, stage) as step:
            group.prepare(need, step)
    scores = {}
    for detector in task.detectors:
        with job.part(detector.cost / task.cost_per_sample, f"Scoring with {detector.name}") as step:
            try:
                fitted = fit_detector(detector, group, settings.parameters, step)
            except Exception as error:
                logger.exception("%s failed", detector.name)
                group.notices.append(
                    f"{detector.name} failed and gave no scores: {error or type(error).__name__}"
                )
            else:
                scores[detector.key] = fitted.scores
    return scores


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
