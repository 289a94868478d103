"""Hubness, ready to show."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.data.wording import counted
from oddlens.detectors.nearby.hubness import DECIMALS, hubness
from oddlens.explore.axes import Axis
from oddlens.explore.distributions import Histogram
from oddlens.explore.maps import scored_points
from oddlens.features.survey import drawn
from oddlens.jobs import Job

MOST_SAMPLES = 30_000


@dataclass(frozen=True, eq=False)
class Hubs:
    k: int
    histogram: Histogram
    hubs: Array
    """Sample numbers, like `antihubs`."""
    hub_counts: Array
    antihubs: Array
    sentence: str


def find_hubs(analysis: Analysis, job: Job) -> Hubs:
    points = scored_points(analysis)
    rows = drawn(np.arange(len(points)), MOST_SAMPLES)
    with job.part(1, "Finding neighbours") as step:
        found = hubness(points if len(rows) == len(points) else points[rows], analysis.settings.k, step)
    samples, skewness = rows + analysis.scored.start, found.skewness
    # Rounded up, so that only antihubs count as zero.
    axis = Axis.of_numbers(
        f"Times among another sample’s {found.k} nearest", np.ceil(found.counts.round(DECIMALS))
    )
    how = "strong" if skewness >= 1.4 else "mild" if skewness >= 0.5 else "slight"
    sentence = (
        f"Hubness is {how}: the skewness is {skewness:.2f}, with {counted(len(found.hubs), 'hub')} "
        f"and {counted(len(found.antihubs), 'antihub')}"
    ) + (f" among {len(rows):,} samples drawn at random." if len(rows) < len(points) else ".")
    hub_counts = found.counts[found.hubs]
    return Hubs(
        found.k, Histogram.of(axis), samples[found.hubs], hub_counts, samples[found.antihubs], sentence
    )
