"""Samples with their copies set aside, so that copies cannot vouch for each other."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array
from oddlens.features.samples import Samples
from oddlens.neighbours.copies import copy_numbers


@dataclass(frozen=True, eq=False)
class Cases:
    """One sample for each pair of features and label, in an order that the input's order does not affect."""

    samples: Samples
    labels: Array
    points: Array
    """Ascending; equal for cases that differ only in their label."""
    counts: Array
    of_sample: Array

    @classmethod
    def of(cls, samples: Samples) -> Cases:
        points, labels = copy_numbers(samples.points), samples.labels
        keys = points.astype(np.int64) * (int(labels.max()) + 2) + labels + 1
        _, first, of_sample, counts = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        return cls(samples[first], labels[first], points[first], counts, of_sample)
