import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.covariance import MinCovDet
from sklearn.metrics import adjusted_rand_score

from naive_detectors import cluster_scores, fit, group_of, score_new
from oddlens.detectors.clustering.kmeans import adjusted_rand_indices, most_stable
from oddlens.detectors.clustering.lloyd import run_kmeans
from oddlens.detectors.clustering.mcd import minimum_covariance
from oddlens.jobs import Job

random = np.random.default_rng(0)
CASES = {
    "heavy tails": random.standard_t(2, (600, 3)),
    "copies": random.normal(size=(300, 4))[random.integers(0, 300, 700)],
    "singular": random.normal(size=(500, 2)) @ random.normal(size=(2, 5)),
    "bytes": random.integers(0, 256, (700, 6), np.uint8),
    "bits": (random.random((6, 70)) < 0.4)[random.integers(0, 6, 900)] ^ (random.random((900, 70)) < 0.2),
}


@pytest.mark.parametrize("case", CASES)
def test_scores_follow_their_formulas(case):
    values, group = CASES[case], group_of(CASES[case])
    for key, expected in cluster_scores(values, group.clusters(Job()).labels[group.distinct.of_row]).items():
        fitted = fit(key, group)
        assert_allclose(fitted.scores, expected, rtol=1e-4, atol=1e-9, err_msg=key)
        assert_allclose(score_new(fitted, values), expected, rtol=1e-4, atol=1e-9, err_msg=key)


def runs_of(case, count):
    distinct = group_of(CASES[case]).distinct
    draws = np.random.default_rng(1).random((count, 10))
    return distinct, [run_kmeans(distinct.points, distinct.weights, each, Job()) for each in draws]


@pytest.mark.parametrize("case", CASES)
def test_kmeans_equals_lloyd_from_the_same_start(case):
    distinct, (run,) = runs_of(case, 1)
    values, weights = distinct.points.numbers().astype(float), distinct.weights
    # The first step is taken here, because scikit-learn breaks the ties between bit rows by rounding.
    first = ((values[:, None] - values[run.seeds]) ** 2).sum(axis=2).argmin(axis=1)
    start = np.array([np.average(values, axis=0, weights=weights * (first == c)) for c in range(10)])
    theirs = KMeans(10, init=start, n_init=1, tol=0).fit(values, sample_weight=weights)
    assert_array_equal(run.labels, theirs.labels_)
    assert_allclose(run.centres, theirs.cluster_centers_, atol=1e-9)


def test_the_run_that_agrees_most_with_the_others_is_kept():
    distinct, runs = runs_of("copies", 6)
    labels = [run.labels[distinct.of_row] for run in runs]
    expected = np.array([[adjusted_rand_score(a, b) for a in labels] for b in labels])
    assert_allclose(adjusted_rand_indices(np.stack([r.labels for r in runs], 1), distinct.weights), expected)
    assert most_stable(runs, distinct.weights) == expected.sum(axis=1).argmax()


def test_mcd_is_as_tight_as_scikit_learns():
    values = np.random.default_rng(2).normal(size=(200, 3))
    values[:4] += 30
    mean, covariance = minimum_covariance(values, np.zeros(3), np.random.default_rng(0), Job())
    theirs = MinCovDet(support_fraction=0.975, random_state=0).fit(values)
    assert_allclose(mean, theirs.raw_location_, atol=0.03)
    assert np.linalg.det(covariance * 194 / 195) <= np.linalg.det(theirs.raw_covariance_) * (1 + 1e-6)
