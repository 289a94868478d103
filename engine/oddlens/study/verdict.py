"""Whether removal helps: the rules that turn a curve into a sentence. See docs/study.md."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import NormalDist

import numpy as np

from oddlens.arrays import Array
from oddlens.data.wording import counted
from oddlens.study.results import DECISIONS, Curve, Study

SIGNIFICANCE = 0.05
WIDEST_USEFUL_MARGIN = 0.02
"""With an interval wider than this to either side, finding no effect says nothing."""


class Outcome(StrEnum):
    HELPS = "helps"
    HURTS = "hurts"
    NO_EFFECT = "no measurable effect"
    TOO_FEW = "too few samples to tell"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    best_removed: int
    """The N with the most correct answers (of those that pass every rule, if removal helps); may be 0."""
    removed: int
    """The N that the figures below describe: the worst one if removal hurts, otherwise the best one tried."""
    effect: float
    """The change in accuracy, as a fraction of the test cases."""
    interval: tuple[float, float]
    p_value: float
    """Exact McNemar, corrected for everything that was tried, as the interval is."""
    sentence: str


def judge(study: Study, key: str, name: str, default_key: str) -> Verdict:
    """The verdict on the ranking `key`, which the sentence calls `name`."""
    curve = study.curves[key]
    rankings = 1 if key == default_key else len(set(study.curves) - {default_key})
    tries = len(study.removals) * rankings
    p_values = _mcnemar(curve.gains, curve.losses, tries)
    improves = (p_values < SIGNIFICANCE) & (curve.gains > curve.losses) & (curve.correct > study.baseline)
    worsens = (p_values < SIGNIFICANCE) & (curve.gains < curve.losses)
    beats_random = curve.correct > study.random_band[1]
    helps = improves & beats_random & _spares_classes(study, curve, tries)

    best = int(np.argmax(np.where(helps, curve.correct, -1) if helps.any() else curve.correct))
    hurts = worsens.any() and not helps.any()
    at = int(np.argmax(np.where(worsens, curve.losses - curve.gains, -1))) if hurts else best
    effect, low, high = _effect(int(curve.gains[at]), int(curve.losses[at]), study.cases, tries)
    doubt = ""
    if helps.any():
        outcome = Outcome.HELPS
    elif hurts:
        outcome = Outcome.HURTS
    elif improves[at]:
        outcome = Outcome.NO_EFFECT
        doubt = "it comes at the cost of a class" if beats_random[at] else "random removal can do as well"
    else:
        outcome = Outcome.TOO_FEW if (high - low) / 2 > WIDEST_USEFUL_MARGIN else Outcome.NO_EFFECT

    best_removed = int(study.removals[best]) if curve.correct[best] > study.baseline else 0
    verdict = Verdict(
        outcome, best_removed, int(study.removals[at]), effect, (low, high), float(p_values[at]), ""
    )
    return replace(
        verdict, sentence=_sentence(verdict, study, name, doubt, study.removals[at:][worsens[at:]])
    )


def _sentence(verdict: Verdict, study: Study, name: str, doubt: str, harmful: Array) -> str:
    count, several = verdict.removed, len(study.removals) > 1
    subject, given = {
        "removal": (f"removal by {name}", f"without the top {count:,}"),
        "relabelling": (f"relabelling by {name}", f"with the top {count:,} relabelled"),
        DECISIONS: ("your review", f"with your {counted(count, 'change')} to training samples"),
    }[study.action]
    finding = {
        Outcome.HELPS: f"{subject} helps",
        Outcome.HURTS: f"{subject} hurts",
        Outcome.NO_EFFECT: f"{subject} has no measurable {'benefit' if doubt else 'effect'}",
        Outcome.TOO_FEW: f"there are too few samples to tell whether {subject} helps",
    }[verdict.outcome]
    model = f"the accuracy of a {study.classifier} classifier on {study.features} features"
    effect, low, high = (f"{100 * value:+.2f}" for value in (verdict.effect, *verdict.interval))
    detail = f"{given}, {model} moves by {effect} points (95% interval {low} to {high})"
    detail += ", with copies and groups counted once" if study.cases < study.total else ""
    if doubt:
        detail += f", but {doubt}"
    elif several and verdict.outcome in (Outcome.NO_EFFECT, Outcome.TOO_FEW):
        detail = (
            f"at best, {detail}"
            if verdict.best_removed
            else f"no number tried, up to {study.removals[-1]:,}, raises {model}"
        )
    sentences = [f"{finding[0].upper()}{finding[1:]}: {detail}."]
    if verdict.outcome == Outcome.HELPS and study.own_split and study.action != DECISIONS:
        share = count / study.train_count
        sentences.append(
            f"That is the top {share:.2%}, or {round(share * _whole_count(study)):,} of the whole set."
        )
    if verdict.outcome == Outcome.HELPS and len(harmful):
        sentences.append(f"Going on to {harmful[0]:,} hurts.")
    if verdict.outcome == Outcome.HURTS and several:
        sentences.append("No number tried helps.")
    if study.optimistic:
        sentences.append("This is optimistic, because the test samples were on view.")
    return " ".join(sentences)


def _whole_count(study: Study) -> int:
    return study.total if study.folds > 1 else study.total + study.train_count


def _mcnemar(gains: Array, losses: Array, tries: int) -> Array:
    """Two-sided exact p-values, with Bonferroni's correction."""
    from scipy.special import bdtr

    tail = bdtr(np.minimum(gains, losses), np.maximum(gains + losses, 1), 0.5)
    return np.asarray(np.minimum(1.0, 2 * tail * tries))


def _spares_classes(study: Study, curve: Curve, tries: int) -> Array:
    """At each N: balanced accuracy has not fallen, and the gain stands without any abandoned class."""
    recall_change = (curve.class_correct - study.class_baseline) / np.maximum(study.class_tested, 1)
    fair = (curve.fair_gains > curve.losses) & (
        _mcnemar(curve.fair_gains, curve.losses, tries) < SIGNIFICANCE
    )
    return np.asarray(fair & (recall_change.sum(axis=1) >= -1e-12))


def _effect(gains: int, losses: int, cases: int, tries: int) -> tuple[float, float, float]:
    """The paired difference with Agresti and Min's interval, which has width even when nothing changed."""
    padded = cases + 2
    centre = (gains - losses) / padded
    deviation = ((gains + losses + 1) - padded * centre**2) ** 0.5 / padded
    margin = NormalDist().inv_cdf(1 - SIGNIFICANCE / (2 * tries)) * deviation
    return (gains - losses) / cases, max(-1.0, centre - margin), min(1.0, centre + margin)
