"""The principal components that a group's detectors share, and rows measured from their mean."""

from __future__ import annotations

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.detectors.chunks import VALUES_PER_CHUNK
from oddlens.detectors.clustering.gaussians import MOST_SAMPLED_VALUES, Projection
from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.points import Points

LEAST_COMPONENTS = 50
"""However wide the rows are."""

_known: WeakKeyDictionary[Distinct, Projection] = WeakKeyDictionary()


def principal_components(distinct: Distinct, job: Job) -> Projection:
    job.check()
    if distinct not in _known:
        most = max(LEAST_COMPONENTS, MOST_SAMPLED_VALUES // distinct.points.columns)
        _known[distinct] = Projection.of(distinct.points, np.sort(distinct.of_row), most, job)
    return _known[distinct]


def centred(values: Array, mean: Array) -> Array:
    """For matrix products, in which single precision serves for bits and bytes."""
    return np.asarray(values - (mean.astype(np.float32) if values.dtype == np.uint8 else mean))


def centred_chunks(points: Points, mean: Array, job: Job) -> Iterator[tuple[slice, Array]]:
    for span in spans(len(points), max(64, VALUES_PER_CHUNK // max(32, points.columns))):
        job.check()
        yield span, centred(points[span].numbers(), mean)
