"""Every ranking of an analysis against known outliers, on prepared and on raw data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.compare.metrics import Metrics, measure
from oddlens.data.wording import counted
from oddlens.detectors import ranking_name, resolve
from oddlens.errors import InputError
from oddlens.features import Features, extract
from oddlens.features.samples import Samples
from oddlens.jobs import Job
from oddlens.ranking import cut_off, standardised
from oddlens.review.decisions import KEEP
from oddlens.scoring import reference_for, score_samples
from oddlens.study.folds import case_numbers, deal

FEWEST_TO_JUDGE = 5
TRUTHS = {"column": "The known outliers", "decisions": "My decisions"}
SPLITS = {"all": "All scored samples", "70/30": "Fitted on 70%, tested on 30%"}
FLAGS = {"known": "As many as there are outliers", "suggested": "Down to the suggested cut-off"}
Rescored = dict[tuple[str, str], Mapping[str, Array]]
"""By kind of features and split, the scores of each ranking."""


@dataclass(frozen=True, eq=False)
class Comparison:
    by_features: Mapping[str, Mapping[str, Metrics]]
    """By kind of features, the analysis's own first, and then by ranking."""
    tested: int
    outliers: int
    by_decisions: bool

    @property
    def notices(self) -> tuple[str, ...]:
        return ("Samples without a decision count as normal.",) * self.by_decisions

    @property
    def sentence(self) -> str:
        results = [(m, key, kind) for kind, by_key in self.by_features.items() for key, m in by_key.items()]
        best, key, kind = max(results, key=lambda result: result[0].average_precision)
        if self.outliers < FEWEST_TO_JUDGE:
            return f"With only {counted(self.outliers, 'known outlier')}, no detector can be called best."
        if best.roc_auc < 0.6:
            return f"No detector finds the {self.outliers:,} outliers much better than chance."
        winner = f"{ranking_name(key)} on {kind} features"
        figures = (
            f"average precision {best.average_precision:.2f} "
            f"(chance is {self.outliers / self.tested:.2g}), ROC AUC {best.roc_auc:.2f}."
        )
        if self.by_decisions:
            return (
                f"{winner} agrees most with your {self.outliers:,} changes: {figures} "
                "The ranking that you reviewed has a head start, so this does not show which is best."
            )
        return f"{winner} finds the {self.outliers:,} outliers among {self.tested:,} samples best: {figures}"


def truths_of(analysis: Analysis) -> dict[str, Array]:
    """The keys of `TRUTHS` that tell some scored samples from others, each with a flag for every sample."""
    found = {"column": analysis.dataset.truth}
    if (decisions := analysis.decisions) is not None:
        found["decisions"] = decisions.made & (decisions.codes != KEEP)
    return {
        key: flags for key, flags in found.items() if flags is not None and _has_both(flags[analysis.scored])
    }


def evaluate(
    analysis: Analysis,
    *,
    truth: str | None = None,
    split: str = "all",
    flag: str | int = "known",
    with_raw: bool = True,
    rescored: Rescored | None = None,
    job: Job | None = None,
) -> Comparison:
    """`flag` is a key of `FLAGS`, or how many of the top count as outliers.

    `rescored` is read and filled, so that another call on the same analysis and truth need not score again.
    """
    if analysis.features is None or not analysis.scores:
        raise InputError("Analyse the data first.")
    truths = truths_of(analysis)
    if (truth := truth or next(iter(truths), "")) not in truths:
        raise InputError(
            "There are no known outliers to compare with. Name a column with --truth, or review some samples."
        )
    if split not in SPLITS or not (flag in FLAGS or (isinstance(flag, int) and flag > 0)):
        raise InputError(
            f"split must be {' or '.join(SPLITS)}, and flag {', '.join(FLAGS)} or a positive number."
        )
    outliers, kinds = truths[truth], [analysis.features.kind]
    if with_raw and "raw" not in kinds:
        kinds.append("raw")
    job, by_features, rescored = job or Job(), {}, {} if rescored is None else rescored
    with threadpool_limits(1):
        fitted, tested = _split(analysis, analysis.features, outliers, split)
        for kind in kinds:
            with job.part(1 / len(kinds), "Comparing") as step:
                if (kind, split) not in rescored:
                    rescored[kind, split] = _scores(analysis, analysis.features, kind, fitted, tested, step)
                scores = rescored[kind, split]
                by_features[kind] = _measure_all(scores, analysis, tested, outliers[tested], flag, step)
    return Comparison(by_features, len(tested), int(outliers[tested].sum()), truth == "decisions")


def _has_both(flags: Array) -> bool:
    return bool(flags.any() and not flags.all())


def _split(analysis: Analysis, features: Features, outliers: Array, split: str) -> tuple[Array | None, Array]:
    """The samples to fit on, where those differ from the analysis's own, and those to test on."""
    scored = np.arange(analysis.scored.start, analysis.scored.stop)
    if split == "all":
        return None, scored
    dataset = analysis.dataset
    strata = outliers[scored] * (len(dataset.classes) + 1) + dataset.labels[scored]
    tenth = deal(case_numbers(dataset, features.points, scored), strata, 10, analysis.settings.seed)
    held = np.isin(tenth, (1, 4, 8))
    fitted = scored[~held & ~(outliers[scored] & (analysis.settings.fit == "normal"))]
    if len(fitted) < 2 or not _has_both(outliers[scored[held]]):
        raise InputError("There are too few outliers or normal samples for a 70/30 split. Use all samples.")
    return fitted, scored[held]


def _scores(
    analysis: Analysis, features: Features, kind: str, fitted: Array | None, tested: Array, job: Job
) -> Mapping[str, Array]:
    dataset, settings = analysis.dataset, analysis.settings
    if kind == features.kind and fitted is None:
        return analysis.scores
    if kind != features.kind or features.fitted:
        with job.part(0.05) as step:
            recipe = settings if kind == features.kind else replace(settings, features=kind)
            features = step.call(lambda: extract(dataset, recipe, step, fitted))
    reference = (
        reference_for(dataset, features, settings) if fitted is None else Samples(dataset, features, fitted)
    )
    with job.part(0.85, detail=f"{kind} features") as step:
        samples = Samples(dataset, features, tested)
        return score_samples(samples, resolve(analysis.scores), settings, step, reference=reference).by_key


def _measure_all(
    scores: Mapping[str, Array], analysis: Analysis, tested: Array, truth: Array, flag: str | int, job: Job
) -> dict[str, Metrics]:
    def measure_one(key: str) -> Metrics:
        values = scores[key]
        if isinstance(flag, str):
            count = int(truth.sum()) if flag == "known" else cut_off(key, values)
        else:
            count = flag
        if analysis.settings.merge == "standardised":
            values = standardised(values, analysis.dataset.labels[tested])
        return measure(values, truth, count)

    return dict(zip(scores, job.map(measure_one, list(scores)), strict=True))
