import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neighbors import LocalOutlierFactor

from naive_detectors import distances, fit, group_of, local_scores, score_new

random = np.random.default_rng(0)
CASES = {
    "floats": (random.normal(size=(90, 4)), 5),
    "tied bits": (random.random((130, 9)) < 0.3, 4),
    "ratings": (random.integers(0, 6, (90, 3)) * 0.1, 3),
    "cut ties": (np.eye(75, dtype=bool), 1),
    "few points": (np.array([0.0, 1, 1, 5, 5, 5, 5, 5, 5, 5, 5, 5] + [-2.0] * 10)[:, None], 10),
}
WORKED = {
    "knn-kth": [0, 1, 1, 2, 5],
    "knn": [0, 1, 1, 1.5, 4.5],
    "lof": [1.0417, 1.0417, 0.9286, 0.9286, 3],
    "cof": [0.4615, 2.1053, 1, 1, 3],
    "inflo": [1.5, 0.6, 0.5333, 1.4667, 3.75],
    "loop": [0.0128, 0, 0, 0.1330, 0.5302],
}


@pytest.mark.parametrize("key", WORKED)
def test_worked_example(key):
    group = group_of(np.array([[0.0], [0], [0], [1], [2], [3], [7]]), k=2)
    assert_allclose(fit(key, group).scores[2:], WORKED[key], atol=5e-5)


@pytest.mark.parametrize("case", CASES)
def test_scores_follow_their_formulas(case):
    rows, k = CASES[case]
    values, new = rows[:-10], rows[-10:]
    new = new[distances(new, values).min(axis=1) > 0]
    at_each_k = [local_scores(values, new, each) for each in range(k, 2 * k + 1)]
    nearest = [np.sort(distances(values, values))[:, 1 : k + 1], np.sort(distances(new, values))[:, :k]]
    expected = at_each_k[0] | {
        "lof-range": np.max([scores["lof"] for scores in at_each_k], axis=0),
        "knn": np.concatenate(nearest).mean(axis=1),
        "knn-kth": np.concatenate(nearest)[:, -1],
    }
    group = group_of(values, k)
    for key, scores in expected.items():
        fitted = fit(key, group)
        assert_allclose([*fitted.scores, *score_new(fitted, new)], scores, atol=1e-9, err_msg=key)


def test_lof_equals_scikit_learn():
    values, new = np.split(np.random.default_rng(1).normal(size=(8000, 3)), [7500])
    theirs, ours = LocalOutlierFactor(10, novelty=True).fit(values), fit("lof", group_of(values))
    assert_allclose(ours.scores, -theirs.negative_outlier_factor_, rtol=1e-6)
    assert_allclose(score_new(ours, new), -theirs.score_samples(new), rtol=1e-6)


@pytest.mark.parametrize(("key", "method"), [("knn", "mean"), ("knn-kth", "largest")])
def test_knn_equals_pyod(key, method):
    from pyod.models.knn import KNN

    values, k = CASES["tied bits"]
    theirs = KNN(n_neighbors=k, method=method, metric="manhattan").fit(values.astype(float))
    assert_allclose(fit(key, group_of(values, k)).scores, theirs.decision_scores_)


def test_a_new_copy_shares_the_fitted_score():
    values, k = CASES["floats"]
    fitted = fit("inflo", group_of(values, k))
    assert_allclose(score_new(fitted, values), fitted.scores)


@pytest.mark.parametrize(("case", "notice"), [("few points", "k was lowered to 3"), ("cut ties", "50 were")])
def test_adjustments_are_reported(case, notice):
    group = group_of(*CASES[case])
    fit("lof", group)
    assert notice in group.notices[0]
