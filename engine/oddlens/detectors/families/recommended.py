"""The rankings that look for faults of any kind. Both come from one `FaultModel`."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors.group import Group
from oddlens.detectors.records import Family, Fitted
from oddlens.faults.odds import Suspicion
from oddlens.jobs import Job

FAMILY = Family("Recommended", position=0, needs=("faults",), scope="set")


@FAMILY.detector(
    "overall",
    "Overall",
    explanation="Joins all signs of a fault: a doubtful label, no similar samples in the class, "
    "noise or wild values.",
    suits="any data, with or without labels",
    citation="Oddlens",
    cost=0.1,
)
def overall(group: Group, job: Job) -> Fitted:
    model = group.faults(job)
    return Fitted(model.suspicion.overall, lambda batch, job: batch.suspicion(model, job).overall)


@FAMILY.detector(
    "wrong-label",
    "Wrong label",
    explanation="A label is suspect if a classifier that never saw the sample does not believe it.",
    suits="finding mislabelled samples",
    citation="Oddlens",
    cost=0.1,
)
def wrong_label(group: Group, job: Job) -> Fitted:
    model = group.faults(job)
    if np.isnan(model.suspicion.label_odds).all():
        group.notify("Wrong label needs two classes to compare, so it gives every sample the same score.")

    def scores(suspicion: Suspicion) -> Array:
        return np.asarray(np.nan_to_num(suspicion.label_odds, nan=model.prior_label_odds))

    return Fitted(scores(model.suspicion), lambda batch, job: scores(batch.suspicion(model, job)))
