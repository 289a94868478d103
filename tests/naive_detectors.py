"""The detectors' formulas written out slowly, and shorthands for running the real ones."""

import math
from collections import Counter

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import chi2

from oddlens.data import Dataset
from oddlens.detectors import registry
from oddlens.detectors.fitting import fit_detector
from oddlens.detectors.group import Batch, Group
from oddlens.features import Features
from oddlens.features.samples import Samples
from oddlens.jobs import Job
from oddlens.neighbours.points import Points


def points_of(values):
    return Points.of_bits(values) if values.dtype == bool else Points.of_numbers(values)


def samples_of(values, labels=None):
    labels = np.zeros(len(values), np.int32) if labels is None else np.asarray(labels, np.int32)
    dataset = Dataset("made", values, labels, tuple(map(str, range(labels.max(initial=0) + 1))), len(values))
    return Samples(dataset, Features("raw", points_of(values)), np.arange(len(values)))


def group_of(values, k=10, labels=None):
    return Group(samples_of(values, labels), k, seed=0)


def fit(key, group, job=None, **parameters):
    given = {f"{key}.{name}": value for name, value in parameters.items()}
    return fit_detector(registry()[key], group, given, job or Job())


def score_new(fitted, values, labels=None):
    return fitted.score_new(Batch(samples_of(values, labels)), Job())


def distances(left, right):
    return cdist(left.astype(float), right.astype(float), "cityblock" if left.dtype == bool else "euclidean")


def local_scores(values, new, k):
    """Each local detector's scores of `values` and then of `new`, which holds none of `values`."""
    unique, of_row, w = np.unique(values, axis=0, return_inverse=True, return_counts=True)
    n, both = len(unique), np.concatenate([unique, new])
    d, w, every = distances(both, unique), [*w, *[1] * len(new)], range(len(both))
    others = [sorted((o for o in range(n) if o != p), key=d[p].__getitem__) for p in every]
    kd = np.array([d[p, others[p][min(k, n - 1) - 1]] for p in every])
    near = [[o for o in others[p] if d[p, o] <= kd[p] * (1 + 1e-6)][: 50 * k] for p in every]

    def mean(term, sets=near):
        members = [[(o, w[o], d[p, o]) for o in sets[p]] + [(p, w[p] - 1, 0)] for p in every]
        return np.array([sum(c * term(o, e) for o, c, e in m) / sum(c for _, c, _ in m) for m in members])

    def chain(p):
        joined, left, steps = [p], set(near[p]), [0] * (w[p] - 1)
        while left:
            links = {o: d[joined, o].min() for o in left}
            added = min(o for o in left if links[o] <= min(links.values()) * (1 + 1e-6))
            steps += [links[added]] * w[added]
            joined.append(added)
            left.remove(added)
        return np.average(steps, weights=range(len(steps), 0, -1))

    def lists(o, p):
        return p in near[o] if p < n else d[p, o] <= kd[o] * (1 + 1e-6)

    lrd, ac = 1 / mean(lambda o, e: max(kd[o], e)), np.array([chain(p) for p in every])
    spread = np.sqrt(mean(lambda _, e: e * e))
    plof = spread / mean(lambda o, _: spread[o]) - 1
    z = 3 * math.sqrt(np.mean(plof[:n] ** 2))
    influence = [set(near[p]) | {o for o in range(n) if lists(o, p)} for p in every]
    scores = {
        "lof": mean(lambda o, _: lrd[o]) / lrd,
        "cof": ac / mean(lambda o, _: ac[o]),
        "inflo": kd * mean(lambda o, _: 1 / kd[o], influence),
        "loop": np.array([max(0, math.erf(v / z / math.sqrt(2))) if z else 0 for v in plof]),
    }
    return {key: np.concatenate([found[of_row], found[n:]]) for key, found in scores.items()}


def hbos(values, queries, dynamic):
    total, bins = np.zeros(len(queries)), round(math.sqrt(len(values)))
    for column, asked in zip(values.T.astype(float), queries.T.astype(float), strict=True):
        tally, low, high = Counter(column), column.min(), column.max()
        if len(tally) == 1:
            continue
        if len(tally) == 2:
            heights, found = np.array(list(tally.values())), [tally[x] for x in asked]
        else:
            edges = [low + (high - low) * i / bins for i in range(bins)]
            if dynamic:
                quota, edges, held = max(1, len(column) // bins), [], math.inf
                for value in sorted(tally)[:-1]:
                    if held >= quota or tally[value] > quota:
                        edges, held = [*edges, value], 0
                    held += tally[value]
            heights = np.histogram(column, [*edges, high])[0] / np.diff([*edges, high])
            found = [heights[sum(e <= x for e in edges) - 1] if low <= x <= high else 0 for x in asked]
        total += np.log10(heights.max() / np.maximum(found, heights[heights > 0].min() / 2))
    return total


def cluster_scores(values, labels):
    """`labels` number the clusters by descending size."""
    values, sizes, (n, d) = values.astype(float), np.bincount(labels), values.shape
    apart = cdist(values, [values[labels == c].mean(axis=0) for c in range(len(sizes))])

    def assign(large):
        own = np.where(labels < large, labels, apart[:, :large].argmin(axis=1))
        return own, apart[np.arange(n), own]

    def mahalanobis(own, keep, regularise):
        parts = [values[keep & (own == c)] for c in range(own.max() + 1)]
        shapes = [np.cov(part.T) for part in parts]
        pooled = np.average(shapes, axis=0, weights=[len(part) - 1 for part in parts])
        scores = np.empty(n)
        for c, (part, shape) in enumerate(zip(parts, shapes, strict=True)):
            if regularise:
                shape = 0.9 * shape + 0.1 * pooled + 0.01 * pooled.trace() / d * np.eye(d)
            centred = values[own == c] - part.mean(axis=0)
            squares = (centred @ np.linalg.pinv(shape, rtol=1e-10) * centred).sum(axis=1)
            scores[own == c] = squares / chi2.ppf(0.975, np.linalg.matrix_rank(shape, rtol=1e-10))
        return scores

    large = next(b for b in range(1, 11) if sizes[:b].sum() >= 0.9 * n or sizes[b - 1] / sizes[b] >= 5)
    scores = {"ucblof": assign(large)[1], "cblof": assign(large)[1] * sizes[labels]}
    is_large = sizes >= 0.1 * n / len(sizes)
    own, far = assign(is_large.sum())
    scores["ldcof"] = far / [far[labels == c].mean() or far.mean() for c in own]
    own, _ = assign(max(1, (is_large & (sizes > d)).sum()))
    for key, regularise in (("cmgos", True), ("cmgos-reduction", False)):
        scores[key] = mahalanobis(own, mahalanobis(own, np.ones(n, bool), regularise) <= 1, regularise)
    return scores
