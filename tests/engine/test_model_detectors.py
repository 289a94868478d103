"""The forest, the network, the one-class and the statistical detectors, against their oracles."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyod.models.cblof import CBLOF
from scipy.optimize import nnls
from scipy.spatial.distance import cdist
from scipy.stats import zscore
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KernelDensity
from sklearn.svm import OneClassSVM

from naive_detectors import fit, group_of, score_new
from oddlens.detectors import registry
from oddlens.detectors.learning.network import Network
from oddlens.jobs import Job

random = np.random.default_rng(0)
CASES = {
    "heavy tails": random.standard_t(3, (250, 4)),
    "copies": random.normal(size=(120, 5))[random.integers(0, 120, 250)],
    "bytes": random.binomial(255, 0.3, (250, 6)).astype(np.uint8),
    "bits": (random.random((3, 70)) < 0.4)[random.integers(0, 3, 250)] ^ (random.random((250, 70)) < 0.1),
}
FAMILIES = ("Trees and networks", "One-class", "Classifiers", "Statistics")
each_case = pytest.mark.parametrize("case", CASES)


def split(case):
    """Fitted and new rows, and both again as floats."""
    old, new = CASES[case][:200], CASES[case][200:]
    return old, new, old.astype(float), new.astype(float)


def kernel(rows, fitted):
    return np.exp(-cdist(rows, fitted, "sqeuclidean") / (fitted.shape[1] * fitted.var()))


def both(key, old, new, **parameters):
    fitted = fit(key, group_of(old), **parameters)
    return np.concatenate([fitted.scores, score_new(fitted, new)])


@each_case
def test_isolation_forest_agrees_with_scikit_learn_on_average(case):
    old, new, x, y = split(case)
    theirs = -IsolationForest(n_estimators=300, random_state=0).fit(x).score_samples(np.vstack([x, y]))
    ours = both("iforest", old, new, trees=1000)
    assert_allclose(ours, theirs, atol=0.035)
    assert abs(ours.mean() - theirs.mean()) < 0.006


def test_the_networks_gradient_is_that_of_its_error():
    rows = np.random.default_rng(1).random((20, 5), np.float32)
    network = Network(rows.mean(axis=0), (4, 2, 4), np.random.default_rng(2))
    gradient, start, slopes = network.gradient(rows).copy(), network.weights.copy(), []
    for step in 0.01 * np.eye(len(start)):
        errors = []
        for network.weights[:] in (start + step, start - step):
            errors.append(((network.activations(rows)[-1] - rows).astype(float) ** 2).sum() / 2 / len(rows))
        slopes.append((errors[0] - errors[1]) / 0.02)
    assert_allclose(gradient, slopes, atol=2e-5)


def test_the_autoencoder_finds_a_row_whose_values_are_each_ordinary():
    values = np.random.default_rng(1).random((2000, 2)).repeat(4, axis=1)
    values[0] = [0.3, 0.7] * 4
    scores = fit("autoencoder", group_of(values), epochs=60).scores
    assert scores.argmax() == 0
    assert scores.mean() < 0.05 * values.var()


@each_case
@pytest.mark.parametrize("nu", [0.1, 0.5])
def test_one_class_svm_and_svdd_equal_scikit_learn(case, nu):
    old, new, x, y = split(case)
    margins = OneClassSVM(nu=nu, tol=1e-7).fit(x).decision_function(np.vstack([x, y])) / (nu * len(x))
    assert_allclose(both("ocsvm", old, new, nu=nu), 1 - margins / margins[:200].max(), atol=1e-3)
    assert_allclose(both("svdd", old, new, nu=nu), -2 * margins, atol=2e-5)


def hard_margins(rows, fitted, active, penalties):
    """By non-negative least squares, with a heavy row for the sum of the weights."""
    among = kernel(fitted, fitted)[np.ix_(active, active)]
    root = np.linalg.cholesky(among + 1e-9 * np.eye(len(among))).T
    target = np.append(-np.linalg.solve(root.T, penalties), 1e4)
    weights = nnls(np.vstack([root, np.full(len(root), 1e4)]), target, maxiter=10_000)[0]
    return kernel(rows, fitted)[:, active] @ weights - weights @ (among @ weights + penalties)


@each_case
def test_the_robust_svm_solves_its_programme(case):
    old, new, x, y = split(case)
    among = kernel(x, x)
    remote = 1 - 2 * among.mean(axis=1) + among.mean()
    margins = hard_margins(np.vstack([x, y]), x, np.arange(200), 0.01 * remote / remote.max())
    assert_allclose(both("ocsvm-robust", old, new, slack=0.01), 1 - margins / margins[:200].max(), atol=2e-3)


@pytest.mark.parametrize("case", ["heavy tails", "bytes"])
def test_the_eta_svm_leaves_out_the_lowest_margins(case):
    old, new, x, y = split(case)
    active, before = np.arange(200), None
    while not np.array_equal(active, before):
        margins, before = hard_margins(np.vstack([x, y]), x, active, np.zeros(len(active))), active
        active = np.sort(np.lexsort((-kernel(x, x).mean(axis=1), -margins[:200].round(6)))[:190])
    assert_allclose(both("ocsvm-eta", old, new), 1 - margins / margins[:200].max(), atol=2e-3)


@each_case
def test_kernel_fisher_is_the_ridge_mahalanobis_distance_in_feature_space(case):
    old, new, x, y = split(case)
    rows = np.vstack([x, y])
    values, vectors = np.linalg.eigh(np.exp(-cdist(rows, rows, "sqeuclidean") / (x.shape[1] * x.var())))
    features = vectors * np.sqrt(values.clip(0))
    features -= features[:200].mean(axis=0)
    inverse = np.linalg.inv(np.cov(features[:200].T, bias=True) + 0.001 * np.eye(len(rows)))
    assert_allclose(both("kernel-fisher", old, new), ((features @ inverse) * features).sum(axis=1), rtol=1e-3)


@each_case
def test_fences_equal_scipy_and_numpy(case):
    old, new, x, y = split(case)
    assert_allclose(fit("zscore", group_of(old)).scores, np.abs(zscore(x)).max(axis=1))
    first, third = np.percentile(x, [25, 75], axis=0)
    rows, used = np.vstack([x, y]), third > first
    outside = np.maximum(first - rows, rows - third).clip(0)[:, used] / (third - first)[used]
    assert_allclose(both("iqr", old, new), outside.max(axis=1))


def test_fences_skip_columns_without_spread():
    group = group_of(np.array([[0.1, 0, 1], [0.1, 0, 2], [0.1, 0, 3], [0.1, 0, 4], [0.1, 9, 10]]))
    assert_allclose(fit("iqr", group).scores, [0.5, 0, 0, 0, 3])
    assert "skipped" in group.notices[0]
    assert_allclose(score_new(fit("zscore", group), np.array([[50, 1.8, 4]])), 0, atol=1e-12)


def test_columns_of_many_bits_are_read_in_blocks():
    bits = np.random.default_rng(1).random((3000, 200)) < np.linspace(0.01, 0.5, 200)
    assert_allclose(fit("zscore", group_of(bits)).scores, np.abs(zscore(bits.astype(float))).max(axis=1))


def test_the_mixture_equals_scikit_learn():
    random = np.random.default_rng(1)
    blobs = np.vstack([random.normal(size=(100, 3)) @ random.normal(size=(3, 3)) + 30 * c for c in range(3)])
    blobs = blobs[random.integers(0, 300, 400)]
    for values, options in ((blobs, {}), (CASES["bits"], {"covariance_type": "diag", "reg_covar": 0.01})):
        rows = values.astype(float)
        theirs = -GaussianMixture(3, random_state=0, **options).fit(rows[:200]).score_samples(rows)
        assert_allclose(both("gmm", values[:200], values[200:], components=3), theirs, rtol=1e-4, atol=1e-4)


def test_a_lone_outlier_gets_no_component_of_its_own():
    assert fit("gmm", group_of(np.vstack([CASES["copies"], np.full(5, 100)]))).scores.argmax() == 250


@each_case
def test_kernel_density_leaves_the_row_out_and_equals_scikit_learn(case):
    old, new, x, y = split(case)
    apart = cdist(x, x)
    width = np.median(np.sort(apart)[:, 10])
    others = (np.exp(-(apart**2) / (2 * width**2)) * (1 - np.eye(200))).sum(axis=1) / 199
    own = x.shape[1] / 2 * np.log(2 * np.pi * width**2) - np.log(others)
    theirs = -KernelDensity(bandwidth=width, leaf_size=200).fit(x).score_samples(y)
    assert_allclose(both("kde", old, new), np.concatenate([own, theirs]), rtol=1e-5)


def test_code_length_counts_the_other_rows():
    values = np.random.default_rng(1).binomial([1, 4, 6, 0], 0.4, (80, 4))
    possible = np.array([len(set(column)) for column in values.T])
    new = np.array([values[0], [9, 9, 9, 9]])
    own = [-np.log2((values == row).sum(axis=0) / (79 + possible)).sum() for row in values]
    theirs = [-np.log2(((values == row).sum(axis=0) + 1) / (80 + possible)).sum() for row in new]
    assert_allclose(both("code-length", values, new), own + theirs)


def test_code_length_bins_continuous_columns():
    values = CASES["heavy tails"][:, :1]
    counts, edges = np.histogram(values, 10)
    expected = -np.log2(counts[np.digitize(values[:, 0], edges[1:-1])] / (249 + 10))
    assert_allclose(fit("code-length", group_of(values)).scores, expected)


@pytest.mark.parametrize("key", ["cblof", "ucblof"])
def test_cblof_equals_pyod_given_the_same_clusters(key):
    random = np.random.default_rng(1)
    centres = 1000 * random.normal(size=(10, 3))
    values = np.repeat(centres, [150, 120, 100, 90, 8, 7, 6, 5, 4, 3], axis=0) + random.normal(size=(493, 3))
    group = group_of(values)
    assert_array_equal(group.clusters(Job()).sizes[3:5], [90, 8])
    clustering = KMeans(10, init=centres, n_init=1)
    theirs = CBLOF(10, clustering_estimator=clustering, use_weights=key == "cblof").fit(values)
    fitted = fit(key, group)
    assert_allclose(fitted.scores, theirs.decision_scores_)
    assert_allclose(score_new(fitted, values + 5), theirs.decision_function(values + 5))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("key", [key for key, detector in registry().items() if detector.family in FAMILIES])
def test_extreme_magnitudes_give_finite_scores(key):
    plain = CASES["heavy tails"][:50]
    wild = np.vstack([plain * 1e-90, np.full(4, 1e100)])
    for values in (plain * 1e98, plain * 1e-90, plain * 1e-200, plain * [1e90, 1, 1e-90, 0], wild):
        fitted = fit(key, group_of(values, labels=np.arange(len(values)) % 2))
        assert np.isfinite([*fitted.scores, *score_new(fitted, wild[-2:])]).all()
