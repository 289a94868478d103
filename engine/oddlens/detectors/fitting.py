"""Fitting a detector on a group, or on a sample of it where the group is too large."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from oddlens.detectors import parameters_for
from oddlens.detectors.group import Batch, Group
from oddlens.detectors.records import Detector, Fitted
from oddlens.jobs import Job


def is_sampled(detector: Detector, count: int) -> bool:
    return detector.most_rows is not None and count > detector.most_rows


def fit_detector(detector: Detector, group: Group, given: Mapping[str, float], job: Job) -> Fitted:
    """`given` holds the user's parameters for any detectors."""
    parameters = parameters_for(detector, given)
    if detector.most_rows is None or not is_sampled(detector, len(group.samples)):
        return detector.fit(group, job, **parameters)
    chosen, sample = group.sample(detector.most_rows)
    group.notify(f"{detector.name} was fitted on {detector.most_rows:,} random samples, and scored all.")
    with job.part(0.4) as step:
        fitted = detector.fit(sample, step, **parameters)
    for notice in sample.notices:
        group.notify(notice)
    # Copies share one score, so each distinct row is scored once, and not at all if the sample has it.
    of_row = group.distinct.of_row
    scores, example = np.full(len(group.distinct.points), np.nan), np.empty(len(group.distinct.points), int)
    scores[of_row[chosen]], example[of_row] = fitted.scores, np.arange(len(of_row))
    rest = np.flatnonzero(np.isnan(scores))
    with job.part(0.6) as step:
        scores[rest] = fitted.score_new(Batch(group.samples[example[rest]]), step)
    return Fitted(scores[of_row], fitted.score_new)
