"""Whether removal helps: the rules that turn a curve into a sentence. See docs/study.md."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist

import numpy as np

from oddlens.arrays import Array
from oddlens.study.results import Curve, Study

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
    top = f"the top {study.removals[at]:,}"
    change = f"{effect * 100:+.2f} points (95% interval {low * 100:+.2f} to {high * 100:+.2f})"
    change += ", with copies and groups counted once" if study.cases < study.total else ""
    model = f"{study.classifier} accuracy on {study.features} features"

    if helps.any():
        outcome, sentence = (
            Outcome.HELPS,
            f"Removal by {name} helps: without {top}, {model} moves by {change}.",
        )
        if study.own_split:
            share = study.removals[at] / study.train_count
            sentence += (
                f" That is the top {share:.2%}, or {round(share * _whole_count(study)):,} of the whole set."
            )
        if worsens[at:].any():
            sentence += f" Removing {study.removals[at + np.argmax(worsens[at:])]:,} hurts."
    elif hurts:
        outcome, sentence = (
            Outcome.HURTS,
            f"Removal by {name} hurts: without {top}, {model} moves by {change}.",
        )
        sentence += " No number tried helps."
    elif improves[at]:
        doubt = "it comes at the cost of a class" if beats_random[at] else "random removal can do as well"
        outcome = Outcome.NO_EFFECT
        sentence = f"Removal by {name} has no measurable benefit: without {top}, {model} moves by {change}"
        sentence += f", but {doubt}."
    else:
        vague = (high - low) / 2 > WIDEST_USEFUL_MARGIN
        outcome = Outcome.TOO_FEW if vague else Outcome.NO_EFFECT
        finding = f"There are too few samples to tell whether removal by {name} helps"
        finding = finding if vague else f"Removal by {name} has no measurable effect"
        if curve.correct[at] > study.baseline:
            sentence = f"{finding}: at best, without {top}, {model} moves by {change}."
        else:
            sentence = f"{finding}: no N up to {study.removals[-1]:,} raises {model}."

    best_removed = int(study.removals[best]) if curve.correct[best] > study.baseline else 0
    return Verdict(
        outcome, best_removed, int(study.removals[at]), effect, (low, high), float(p_values[at]), sentence
    )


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
