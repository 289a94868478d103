"""LDOF, LOCI, DB, DBSCAN and the detectors for high dimensions, against their formulas written out."""

import math
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import skew
from sklearn.cluster import DBSCAN

from naive_detectors import distances, fit, group_of, points_of, score_new
from oddlens.detectors.counting.grids import Grids
from oddlens.detectors.nearby.hubness import hubness
from oddlens.jobs import Job

K = 5
random = np.random.default_rng(1)
CASES = {
    "numbers": random.normal(size=(76, 4)),
    "ties": random.integers(0, 5, (76, 3)).astype(float),
    "copies": np.repeat(random.normal(size=(40, 3)), [30, 8, 3, 2] + [1] * 36, axis=0),
    "bits": random.random((76, 12)) < 0.3,
}


@pytest.fixture(params=CASES)
def rows(request):
    """Rows to fit, and new rows that equal none of them."""
    values, new = CASES[request.param][:-6], CASES[request.param][-6:]
    return values, new[distances(new, values).min(axis=1) > 0]


def all_scores(key, values, new, k=K):
    fitted = fit(key, group_of(values, k))
    return np.concatenate([fitted.scores, score_new(fitted, new)])


def to_others(values, new):
    apart = distances(np.concatenate([values, new]), values)
    apart[np.diag_indices(len(values))] = np.inf
    return apart


def kth(apart, k=K):
    return np.sort(apart, axis=1)[:, k - 1, None]


@pytest.mark.parametrize("k", [1, K])
def test_ldof_and_fastabod(rows, k):
    values, new = rows
    unique, ldof, abod = np.unique(values, axis=0), [], []
    for row in np.concatenate(rows):
        apart = distances(row[None], unique)[0]
        apart[apart == 0] = np.inf
        near = apart <= np.sort(apart)[max(k, 2) - 1] * (1 + 1e-6)
        among = distances(unique[near], unique[near])[np.triu_indices(near.sum(), 1)]
        ldof.append(apart[near].mean() / among.mean())
        near = apart <= np.sort(apart)[max(k, 3) - 1] * (1 + 1e-6)
        pairs = list(combinations(unique[near] - row.astype(float), 2))
        angles = [a @ b / (a @ a * (b @ b)) for a, b in pairs]
        abod.append(-np.cov(angles, aweights=[(a @ a * (b @ b)) ** -0.5 for a, b in pairs], bias=True))
    assert_allclose(all_scores("ldof", values, new, k), ldof)
    assert_allclose(all_scores("fastabod", values, new, k), abod, atol=1e-12)


def test_loci(rows):
    apart, expected = distances(rows[0], rows[0]), np.zeros(len(rows[0]))
    for p, own in enumerate(apart):
        for radius in np.unique([own, 2 * own]) * (1 + 1e-9):
            counts = (apart <= radius / 2).sum(axis=1)
            sampled = counts[own <= radius]
            if len(sampled) >= 20 and sampled.std():
                expected[p] = max(expected[p], (sampled.mean() - counts[p]) / sampled.std())
    assert_allclose(fit("loci", group_of(rows[0])).scores, expected, atol=1e-9)


def test_loci_scores_new_rows_nearly_as_if_they_were_fitted():
    values = np.random.default_rng(0).normal(size=(300, 3))
    new = np.random.default_rng(1).normal(size=(14, 3)) * np.geomspace(0.5, 40, 14)[:, None]
    expected = [fit("loci", group_of(np.vstack([values, row]))).scores[-1] for row in new]
    found = score_new(fit("loci", group_of(values)), new)
    assert_allclose(found, expected, rtol=0.25, atol=0.5)
    assert_array_equal(found > 3, np.array(expected) > 3)


def test_aloci():
    values = np.random.default_rng(0).normal(size=(150, 2)).round(1)
    shifts = Grids(values, np.ones(150), 0, Job()).shifts
    places = (values - values.min(axis=0)) / (np.ptp(values, axis=0).max() * (1 + 1e-9))

    def best_cell(place, level):
        """Its shift, its centre and which rows it holds."""
        shift = min(shifts, key=lambda s: np.abs((place + s) * 2**level % 1 - 0.5).max())
        cell = np.floor((place + shift) * 2**level)
        return shift, (cell + 0.5) / 2**level - shift, (np.floor((places + shift) * 2**level) == cell).all(1)

    expected = np.zeros(len(values))
    for p, place in enumerate(places):
        for level in range(4, 11):
            _, centre, own = best_cell(place, level)
            shift, _, sampled = best_cell(centre, level - 4)
            counts = np.unique(np.floor((places[sampled] + shift) * 2**level), axis=0, return_counts=True)[1]
            if sampled.sum() >= 20 and (of_rows := np.repeat(counts, counts)).std():
                expected[p] = max(expected[p], (of_rows.mean() - own.sum()) / of_rows.std())
    fitted = fit("aloci", group_of(values))
    assert_allclose(fitted.scores, expected, atol=1e-9)
    assert score_new(fitted, np.array([[0.0, 50]])) > np.median(expected)


def test_db(rows):
    values, new = rows
    count, apart = len(values), distances(np.concatenate(rows), values)
    radius = np.percentile(kth(to_others(values, new))[:count], 90)
    expected = (apart > radius * (1 + 1e-6)).sum(axis=1) / ([count] * count + [count + 1] * len(new))
    assert_allclose(all_scores("db", values, new), expected)


def test_dbscan(rows):
    values, new = rows
    apart, scores = to_others(values, new), all_scores("dbscan", values, new)
    core = kth(apart)[:, 0]
    assert_allclose(scores, np.minimum(core, np.maximum(apart, core[: len(values)]).min(axis=1)))
    for eps in np.percentile(core, [60, 90]) * (1 + 1e-9):
        labels = DBSCAN(eps, min_samples=K + 1, metric="precomputed").fit(distances(values, values)).labels_
        assert_array_equal(scores[: len(values)] > eps, labels == -1)


def votes_of(apart):
    nearer, tied = apart < kth(apart) - 1e-9, np.abs(apart - kth(apart)) <= 1e-9
    return nearer + tied * ((K - nearer.sum(axis=1)) / tied.sum(axis=1))[:, None]


def test_antihubs(rows):
    values, new = rows
    count, apart = len(values), to_others(values, new)
    votes = votes_of(apart)
    own = [*votes[:count].sum(axis=0)]
    own += [votes_of(np.column_stack([apart[:count], row]))[:, -1].sum() for row in apart[count:]]

    def blend(a):
        return (1 - a) * np.array(own) + a * votes @ own[:count]

    def different(a):
        return len(set(np.sort(blend(a)[:count].round(9))[: math.ceil(count / 10)]))

    low, high = 0, 1
    while True:
        best, spacing = max(np.linspace(low, high, 5), key=different), (high - low) / 4
        if spacing <= 0.01 or different(best) == math.ceil(count / 10):
            break
        low, high = max(0, best - spacing), min(1, best + spacing)
    weights = {"antihub": 0, "antihub2": max(np.arange(11) / 10, key=different), "antihub2-recursive": best}
    for key, weight in weights.items():
        assert_allclose(all_scores(key, values, new), 1 / (1 + blend(weight)), err_msg=key)


def test_hubness(rows):
    values = rows[0]
    counts, found = votes_of(to_others(values, values[:0])).sum(axis=0), hubness(points_of(values), K, Job())
    assert_allclose(found.counts, counts)
    assert found.skewness == pytest.approx(skew(counts))
    assert sorted(found.hubs) == [*np.flatnonzero(counts >= 2 * K - 1e-9)]
    assert sorted(found.antihubs) == [*np.flatnonzero(counts == 0)]


@pytest.mark.parametrize("count", [0, 1, 4])
def test_equal_rows_have_no_hubs(count):
    found = hubness(points_of(np.ones((count, 2))), K, Job())
    assert ([*found.counts], found.skewness, len(found.hubs)) == ([count - 1] * count, 0, 0)


def test_sod(rows):
    values, new = rows
    apart, expected = to_others(values, new), []
    sets = (apart <= kth(apart, 20) * (1 + 1e-6)).astype(int)
    shared = sets @ sets[: len(values)].T
    shared[np.diag_indices(len(values))] = 0
    for row, similar in zip(np.concatenate(rows), shared, strict=True):
        reference = values[similar >= max(1, np.sort(similar)[-10])].astype(float)
        variances = (reference - reference[0]).var(axis=0)
        kept = variances < 0.8 * variances.mean() * (1 - 1e-9)
        expected.append(np.linalg.norm((row - reference.mean(axis=0))[kept]) / max(1, kept.sum()))
    assert_allclose(all_scores("sod", values, new), expected, atol=1e-12)
