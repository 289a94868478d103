"""The minimum covariance determinant estimate, by the FAST-MCD of Rousseeuw and Van Driessen (1999).

As in that paper, the random starts of a large cluster are tried on a sample of its rows.
"""

from __future__ import annotations

import math

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.detectors.chunks import VALUES_PER_CHUNK
from oddlens.detectors.clustering.gaussians import NEGLIGIBLE_VARIANCE, NORMAL_SHARE
from oddlens.jobs import Job

STARTS = 500
FINALISTS = 10
MOST_TRIAL_ROWS = 600
MOST_STEPS = 100


def minimum_covariance(
    values: Array, floor: Array, random: np.random.Generator, job: Job
) -> tuple[Array, Array]:
    """The mean and covariance of the tightest subset. Adding `floor` keeps the variances positive."""
    count, columns = values.shape
    origin = np.median(values, axis=0).astype(np.float64)
    # One row for each column, so that the long axis is the contiguous one.
    data = np.ascontiguousarray((values - origin).T)
    if _subset_size(count, columns) >= count:
        means, covariances = _estimate(data, np.ones((1, count), bool), floor)
        return origin + means[0], covariances[0]

    sample = data[:, random.permutation(count)[:MOST_TRIAL_ROWS]].copy()
    tried = []
    for span in spans(STARTS, VALUES_PER_CHUNK // sample.size):
        job.check()
        subsets = _smallest(random.random((span.stop - span.start, sample.shape[1])), columns + 1)
        for _ in range(2):
            subsets = _concentrate(sample, *_estimate(sample, subsets, floor))
        tried.append((subsets, np.linalg.slogdet(_estimate(sample, subsets, floor)[1])[1]))
    subsets, volumes = map(np.concatenate, zip(*tried, strict=True))
    finalists = {
        subset.tobytes(): subset for subset in subsets[np.argsort(volumes, kind="stable")[:FINALISTS]]
    }
    ends = [
        _converge(data, _estimate(sample, start[None], floor), floor, job) for start in finalists.values()
    ]
    _, mean, covariance = min(ends, key=lambda end: end[0])
    return origin + mean, covariance


def _subset_size(count: int, columns: int) -> int:
    return max(math.ceil(NORMAL_SHARE * count), (count + columns + 1) // 2)


def _converge(
    data: Array, estimate: tuple[Array, Array], floor: Array, job: Job
) -> tuple[float, Array, Array]:
    volume = math.inf
    for _ in range(MOST_STEPS):
        job.check()
        estimate = _estimate(data, _concentrate(data, *estimate), floor)
        before, volume = volume, float(np.linalg.slogdet(estimate[1][0])[1])
        if volume >= before:
            break
    return volume, estimate[0][0], estimate[1][0]


def _estimate(data: Array, subsets: Array, floor: Array) -> tuple[Array, Array]:
    """A mean and a covariance for each row of truth values in `subsets`, which are of one size."""
    size, member = int(subsets[0].sum()), subsets.astype(np.float64)
    means = member @ data.T / size
    centred = data - means[:, :, None]
    centred *= member[:, None, :]
    covariances = centred @ centred.mT / max(1, size - 1)
    diagonal = np.arange(len(data))
    covariances[:, diagonal, diagonal] *= 1 + NEGLIGIBLE_VARIANCE
    covariances[:, diagonal, diagonal] += floor
    return means, covariances


def _concentrate(data: Array, means: Array, covariances: Array) -> Array:
    """The subset of the rows nearest to each estimate."""
    white = np.linalg.inv(np.linalg.cholesky(covariances)) @ (data - means[:, :, None])
    return _smallest(np.einsum("tcr,tcr->tr", white, white), _subset_size(data.shape[1], len(data)))


def _smallest(values: Array, count: int) -> Array:
    chosen = np.zeros(values.shape, bool)
    np.put_along_axis(chosen, np.argpartition(values, count - 1, axis=1)[:, :count], True, axis=1)
    return chosen
