"""Detectors that join the others' scores, each standardised within its class.

Their members are the other detectors of the analysis. Chosen alone, they fit the paper's nine themselves.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors import OWN_MEMBERS, resolve
from oddlens.detectors.fitting import fit_detector
from oddlens.detectors.group import Batch, Group
from oddlens.detectors.records import Combine, Family, Fitted
from oddlens.jobs import Job

FAMILY = Family("Ensembles", position=200, needs=("graph", "clusters"))


def _ensemble(key: str, name: str, explanation: str, suits: str) -> Callable[[Combine], Combine]:
    def register(combine: Combine) -> Combine:
        citation = "Aggarwal and Sathe (2015)"
        describe = FAMILY.detector(key, name, explanation=explanation, suits=suits, citation=citation, cost=6)
        describe(lambda group, job, **given: _fit_members(combine, group, given, job))
        FAMILY.detectors[-1] = replace(FAMILY.detectors[-1], combine=combine)
        return combine

    return register


@_ensemble(
    "average",
    "Average",
    "The average opinion of the other detectors.",
    "when no one detector is known to suit",
)
def average(scores: Array, families: Array) -> Array:
    return np.asarray(scores.mean(axis=0))


@_ensemble(
    "maximum", "Maximum", "A sample is unusual if any of the other detectors says so.", "missing nothing"
)
def maximum(scores: Array, families: Array) -> Array:
    return np.asarray(scores.max(axis=0))


@_ensemble(
    "two-level",
    "Two-level",
    "The strongest opinion within each family of detectors, averaged over the families.",
    "selections with many similar detectors",
)
def two_level(scores: Array, families: Array) -> Array:
    return np.asarray(
        np.mean([scores[families == family].max(axis=0) for family in np.unique(families)], axis=0)
    )


def _fit_members(combine: Combine, group: Group, given: Mapping[str, float], job: Job) -> Fitted:
    members, fitted = resolve([OWN_MEMBERS]), []
    for member in members:
        with job.part(1 / len(members)) as step:
            fitted.append(fit_detector(member, group, given, step))
    families = np.array([member.family for member in members])
    own = np.array([each.scores for each in fitted])
    # Summed in sorted order, so that the order of the rows does not change the last digit.
    ordered = np.sort(own, axis=1)
    centres = ordered.mean(axis=1, keepdims=True)
    spreads = np.where(ordered[:, -1:] > ordered[:, :1], ordered.std(axis=1, keepdims=True), np.inf)

    def score_new(batch: Batch, job: Job) -> Array:
        return combine(
            (np.array([each.score_new(batch, job) for each in fitted]) - centres) / spreads, families
        )

    return Fitted(combine((own - centres) / spreads, families), score_new)
