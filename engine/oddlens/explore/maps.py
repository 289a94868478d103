"""The scored samples on a plane, and how far that picture can be trusted."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.analysis import Analysis
from oddlens.arrays import Array
from oddlens.data.dataset import UNLABELLED
from oddlens.detectors.projections.layouts import pca_layout, sammon_layout, som_layout
from oddlens.errors import InputError
from oddlens.explore.axes import Axis
from oddlens.explore.correlation import rank_correlations
from oddlens.features.survey import drawn
from oddlens.jobs import Job
from oddlens.neighbours.points import Points

METHODS = {"pca": "PCA", "sammon": "Sammon", "som": "SOM"}
_LAYOUTS = {"pca": pca_layout, "sammon": sammon_layout, "som": som_layout}
JUDGED_SAMPLES = 3000


@dataclass(frozen=True, eq=False)
class Map:
    across: Axis
    up: Axis
    sentence: str


def scored_points(analysis: Analysis) -> Points:
    if analysis.features is None:
        raise InputError("Analyse the data first.")
    return analysis.features.points[analysis.scored]


def make_map(analysis: Analysis, method: str, job: Job) -> Map:
    points, name = scored_points(analysis), METHODS[method]
    with job.part(0.4, f"Fitting the {name} map") as step:
        layout = _LAYOUTS[method](points, step, analysis.settings.seed)
    with job.part(0.55, "Placing the samples") as step:
        places = layout(points, step)
    sentence = f"The {name} map shows {len(points):,} samples."
    if np.isfinite(kept := distance_agreement(points, places, job.rest())):
        how = "well" if kept >= 0.8 else "roughly" if kept >= 0.5 else "poorly"
        sentence += f" It keeps their distances {how} (rank correlation {kept:.2f})."
    if (share := class_agreement(places, analysis.dataset.labels[analysis.scored])) is not None:
        sentence += f" About {share:.0%} lie next to one of their own class."
    across, up = (Axis.of_numbers(f"{name} {at + 1}", places[:, at]) for at in range(2))
    return Map(across, up, sentence)


def distance_agreement(points: Points, places: Array, job: Job) -> float:
    """The rank correlation between true and mapped distances, over random pairs."""
    pairs = np.random.default_rng(0).integers(len(points), size=(2, JUDGED_SAMPLES))
    first, second = pairs[:, pairs[0] != pairs[1]]
    true = np.linalg.norm(points[first].numbers().astype(float) - points[second].numbers(), axis=1)
    mapped = np.linalg.norm(places[first] - places[second], axis=1)
    return float(rank_correlations(np.c_[true, mapped], job)[0, 1])


def class_agreement(places: Array, labels: Array) -> float | None:
    """The share of labelled samples whose nearest other on the map has their label; None without classes."""
    from scipy.spatial import KDTree

    # Shuffled, or in a file sorted by class, ties would go to a sample's own class.
    chosen = np.random.default_rng(0).permutation(drawn(np.flatnonzero(labels != UNLABELLED), JUDGED_SAMPLES))
    places, labels = places[chosen], labels[chosen]
    if len(np.unique(labels)) < 2:
        return None
    two = KDTree(places).query(places, 2)[1]
    nearest = np.where(two[:, 0] == np.arange(len(two)), two[:, 1], two[:, 0])
    return float(np.mean(labels[nearest] == labels))
