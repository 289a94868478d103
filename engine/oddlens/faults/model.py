"""Fit on a bounded sample, then stream every sample past the classifier and its class's profile."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array, positions_by_value, spans
from oddlens.data.dataset import UNLABELLED
from oddlens.faults.cases import Cases
from oddlens.faults.labels import LabelCheck
from oddlens.faults.odds import ORDINARY_ODDS, Suspicion, sample_odds, standards
from oddlens.faults.profile import MEASURES, Profile
from oddlens.faults.sampling import spread_over_classes
from oddlens.faults.spaces import ImageSpace, Placed, TableSpace
from oddlens.features.samples import Samples
from oddlens.jobs import Job

SPACE_SAMPLE = 4000
EVERYONE = UNLABELLED
MOST_MEMBERS = 5000
FEWEST_MEMBERS = 5
"""A smaller class has no profile of its own, and is compared with everyone, as unlabelled samples are."""
ROWS_PER_CHUNK = 500


@dataclass(frozen=True, eq=False)
class _Evidence:
    """Filled in place, one row per sample."""

    measures: Array
    blank: Array
    doubts: Array
    suggested: Array

    @classmethod
    def empty(cls, count: int) -> _Evidence:
        return cls(
            np.empty((count, len(MEASURES))),
            np.zeros(count, bool),
            np.full(count, np.nan),
            np.full(count, -1, np.int32),
        )


class FaultModel:
    def __init__(self, samples: Samples, seed: int, job: Job) -> None:
        cases, rng = Cases.of(samples), np.random.default_rng(seed)
        self._is_images = samples.dataset.is_images
        with job.part(0.1, "Learning what is usual") as step:
            sample = cases.samples[spread_over_classes(cases.labels, SPACE_SAMPLE, rng)]
            self._space = ImageSpace(sample) if self._is_images else TableSpace(sample)
            placed = self._place(sample, step).coordinates
        with job.part(0.3, "Learning the classes") as step:
            self._labels = LabelCheck(
                cases, lambda some, part: self._place(some, part).coordinates, rng, step
            )
        self.notices, self.prior_label_odds = self._labels.notices, self._labels.prior_odds

        evidence = _Evidence.empty(len(cases.labels))
        with job.part(0.6, "Checking each sample") as step:
            self._profiles = self._survey(cases, _usual_spreads(placed, sample.labels), evidence, rng, step)
        measures = [profile.of_members for profile in self._profiles.values()]
        self._standards = dict(zip(self._profiles, standards(measures, self._is_images), strict=True))
        self.suspicion = self._suspicion(cases.samples, evidence, job)[cases.of_sample]

    def examine(self, samples: Samples, job: Job) -> Suspicion:
        """The suspicion of samples that the model has not seen."""
        evidence = _Evidence.empty(len(samples))
        for label, rows in self._by_profile(samples.labels).items():
            with job.part(len(rows) / len(samples)) as step:
                self._stream(self._profiles[label], samples, rows, evidence, step, are_cases=False)
        return self._suspicion(samples, evidence, job)

    def _survey(
        self, cases: Cases, spreads: Array, evidence: _Evidence, rng: np.random.Generator, job: Job
    ) -> dict[int, Profile]:
        """Profile each class, and gather the evidence on every case."""
        classes = positions_by_value(cases.labels)
        pools = {label: rows for label, rows in classes.items() if len(rows) >= FEWEST_MEMBERS}
        pools[EVERYONE] = np.arange(len(cases.labels))
        pools = {label: rng.permutation(rows) for label, rows in pools.items()}
        has_own = np.isin(cases.labels, [label for label in pools if label != EVERYONE])

        def survey(label: int) -> Profile:
            rows = np.flatnonzero(~has_own) if label == EVERYONE else pools[label]
            members = pools[label][: MOST_MEMBERS if len(rows) else MOST_MEMBERS // 5]
            with job.part(len(rows) / len(has_own)) as step:
                share = len(members) / max(len(members), len(rows))
                with step.part(share) as fitting:
                    placed = self._place(cases.samples[members], fitting)
                    profile = Profile(placed, self._is_images, spreads, fitting)
                    mine = np.flatnonzero(np.isin(members, rows))
                    evidence.measures[members[mine]] = profile.of_members[mine]
                    fitting.map(
                        lambda part: self._check(
                            placed[mine[part]], cases.samples, members[mine[part]], evidence, True
                        ),
                        spans(len(mine), ROWS_PER_CHUNK),
                    )
                with step.part(1 - share) as rest:
                    self._stream(
                        profile, cases.samples, np.setdiff1d(rows, members), evidence, rest, are_cases=True
                    )
            return profile

        return dict(zip(pools, job.map(survey, list(pools), counted=False), strict=True))

    def _stream(
        self,
        profile: Profile,
        samples: Samples,
        rows: Array,
        evidence: _Evidence,
        job: Job,
        *,
        are_cases: bool,
    ) -> None:
        def examine_part(part: slice) -> None:
            placed = self._space.place(samples[rows[part]])
            with job.part(0) as step:
                evidence.measures[rows[part]] = profile.measure(placed, step)
            self._check(placed, samples, rows[part], evidence, are_cases)

        job.map(examine_part, spans(len(rows), ROWS_PER_CHUNK * (1 if self._is_images else 4)))

    def _check(
        self, placed: Placed, samples: Samples, rows: Array, evidence: _Evidence, are_cases: bool
    ) -> None:
        evidence.blank[rows] = placed.blank
        found = self._labels.check(placed.coordinates, samples[rows].labels, rows if are_cases else None)
        evidence.doubts[rows], evidence.suggested[rows] = found

    def _place(self, samples: Samples, job: Job) -> Placed:
        parts = spans(len(samples), ROWS_PER_CHUNK)
        placed = job.map(lambda part: vars(self._space.place(samples[part])).values(), parts, counted=False)
        return Placed(*map(np.concatenate, zip(*placed, strict=True)))

    def _by_profile(self, labels: Array) -> dict[int, Array]:
        return positions_by_value(np.where(np.isin(labels, list(self._profiles)), labels, EVERYONE))

    def _suspicion(self, samples: Samples, evidence: _Evidence, job: Job) -> Suspicion:
        for label, rows in self._by_profile(samples.labels).items():
            evidence.measures[rows] = self._standardised(evidence.measures[rows], label)
        odds, sign = sample_odds(evidence.measures, evidence.doubts, evidence.blank, self._is_images)
        disbelieved, fits = evidence.doubts > 0, np.zeros(len(samples), bool)
        unclear = np.flatnonzero(disbelieved & (odds > ORDINARY_ODDS))
        for label, rows in self._by_profile(evidence.suggested[unclear]).items():
            for part in spans(len(rows), ROWS_PER_CHUNK):
                fits[unclear[rows[part]]] = self._is_ordinary(samples[unclear[rows[part]]], label, job)
        return Suspicion(
            evidence.doubts + self.prior_label_odds, odds, sign, evidence.suggested, disbelieved, fits
        )

    def _is_ordinary(self, samples: Samples, label: int, job: Job) -> Array:
        placed = self._space.place(samples)
        measures = self._standardised(self._profiles[label].measure(placed, job), label)
        return (
            sample_odds(measures, np.full(len(samples), np.nan), placed.blank, self._is_images)[0]
            < ORDINARY_ODDS
        )

    def _standardised(self, measures: Array, label: int) -> Array:
        centre, spread = self._standards[label]
        return np.asarray((measures - centre) / spread)


def _usual_spreads(rows: Array, labels: Array) -> Array:
    """Each column's variance within a class, but not far below its variance across them."""
    tamed = np.clip(rows, *np.quantile(rows, [0.025, 0.975], axis=0)).astype(float)
    classes = positions_by_value(labels).values()
    within = sum(tamed[members].var(axis=0) * len(members) for members in classes) / len(rows)
    overall = np.where(tamed.var(axis=0) > 0, tamed.var(axis=0), rows.var(axis=0, dtype=float))
    return np.asarray(
        np.maximum(
            np.where(within > 0, np.maximum(within, 0.05 * overall), overall), 1e-3 * overall.mean() + 1e-12
        )
    )
