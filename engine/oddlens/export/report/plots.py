"""The geometry of the study's curves, for the template to draw as SVG."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array
from oddlens.detectors import ranking_name
from oddlens.study.results import Study

LEFT, RIGHT, TOP, BOTTOM = 62, 456, 10, 250
_MAGNIFICATION, _FEWEST_MAGNIFIED = 8, 4


@dataclass(frozen=True)
class Plot:
    title: str
    lines: list[tuple[str, str, str]]
    """Each with its name, its style classes and its points."""
    band: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def plots(study: Study, chosen: str) -> list[Plot]:
    removals = np.r_[0, study.removals]
    small = max(_FEWEST_MAGNIFIED, int(np.sum(removals * _MAGNIFICATION <= removals[-1])))
    views = {"All numbers tried": len(removals)}
    if small < len(removals):
        views["Small numbers, magnified"] = small
    return [_plot(study, chosen, title, removals[:count]) for title, count in views.items()]


def _plot(study: Study, chosen: str, title: str, removals: Array) -> Plot:
    def accuracy(correct: Array) -> Array:
        return np.asarray(np.r_[study.baseline, correct][: len(removals)] * 100 / study.total)

    lines = [
        ("No removal", "none", accuracy(np.full(len(study.removals), study.baseline))),
        ("Random removal, with its range", "random", accuracy(study.random_mean)),
    ]
    for at, (key, curve) in enumerate(study.curves.items()):
        style = f"series{at % 6} round{at // 6 % 3}{' chosen' * (key == chosen)}"
        lines.append((ranking_name(key), style, accuracy(curve.correct)))
    worst, best = map(accuracy, study.random_band)
    shown = np.concatenate([worst, best, *(values for _, _, values in lines)])
    margin = 0.06 * np.ptp(shown) or 0.5
    low, high = shown.min() - margin, shown.max() + margin

    def x(value: Array) -> Array:
        return np.asarray(np.round(np.interp(value, (0, removals[-1]), (LEFT, RIGHT)), 1))

    def y(value: Array) -> Array:
        return np.asarray(np.round(np.interp(value, (low, high), (BOTTOM, TOP)), 1))

    def points(values: Array) -> list[str]:
        return [f"{across},{down}" for across, down in zip(x(removals), y(values), strict=True)]

    across, down = _ticks(0, max(5, removals[-1])), _ticks(max(0, low), min(100, high))
    across = across[across <= removals[-1]]
    return Plot(
        title,
        [(name, style, " ".join(points(values))) for name, style, values in lines],
        " ".join(points(worst) + points(best)[::-1]),
        list(zip(x(across), (f"{tick:,.0f}" for tick in across), strict=True)),
        list(zip(y(down), (f"{tick:g}%" for tick in down), strict=True)),
    )


def _ticks(low: float, high: float) -> Array:
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= (high - low) / 6)
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step
