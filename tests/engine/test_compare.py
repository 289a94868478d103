from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

import oddlens
from made_data import blobs, dataset
from oddlens.compare.evaluation import _split
from oddlens.compare.metrics import measure
from oddlens.review.decisions import KEEP, REMOVE, Decisions


@pytest.fixture(scope="module")
def result():
    rng = np.random.default_rng(0)
    values, truth = rng.normal(size=(600, 3)), np.arange(600) % 20 == 0
    values[truth, 0] += rng.choice([-4, 4], 30) * rng.uniform(0.5, 2, 30)
    values[:, 1] *= 1000
    return oddlens.analyse(dataset(values, np.full(600, -1), truth=truth), detectors="knn,hbos", study=False)


@pytest.mark.parametrize("levels", [3, 50, 10**9])
def test_metrics_equal_scikit_learn(levels):
    rng = np.random.default_rng(levels)
    truth = rng.random(2000) < 0.1
    scores = np.rint((rng.random(2000) + truth / 3) * levels)
    flagged = scores >= np.sort(scores)[-150]
    ours = measure(scores, truth, int(flagged.sum()))
    assert ours.roc_auc == pytest.approx(metrics.roc_auc_score(truth, scores))
    assert ours.average_precision == pytest.approx(metrics.average_precision_score(truth, scores))
    for name in ("accuracy", "precision", "recall", "f1"):
        assert getattr(ours, name) == pytest.approx(getattr(metrics, f"{name}_score")(truth, flagged))
    assert metrics.auc(*ours.roc) == pytest.approx(ours.roc_auc, abs=0.005)


def test_raw_and_prepared_data_stand_side_by_side(result):
    by_features = oddlens.evaluate(result).by_features
    assert by_features["table"]["knn"].roc_auc > 0.9 > 0.7 > by_features["raw"]["knn"].roc_auc


def test_the_split_fits_everything_on_the_70_per_cent(result):
    values, truth = result.dataset.values, result.dataset.truth
    fitted, tested = _split(result, result.features, truth, "70/30")
    assert (len(fitted), len(tested), truth[tested].sum()) == (420, 180, 9)
    scaled = StandardScaler().fit(values[fitted]).transform(values)
    expected = NearestNeighbors(n_neighbors=10).fit(scaled[fitted]).kneighbors(scaled[tested])[0].mean(axis=1)
    ours = oddlens.evaluate(result, split="70/30").by_features["table"]["knn"]
    assert ours.average_precision == pytest.approx(metrics.average_precision_score(truth[tested], expected))


def test_decisions_serve_as_truth(result):
    decisions = Decisions.none(600)
    decisions.codes[result.ranking("hbos", 12)] = [REMOVE] * 7 + [KEEP] * 5
    comparison = oddlens.evaluate(replace(result, decisions=decisions), truth="decisions", with_raw=False)
    assert (comparison.outliers, comparison.by_features["table"]["hbos"].f1) == (7, 1)
    assert "agrees most with your 7 changes" in comparison.sentence and "finds" not in comparison.sentence
    with pytest.raises(oddlens.InputError, match="no known outliers"):
        oddlens.evaluate(result, truth="decisions")


def test_agreement_equals_set_arithmetic():
    result = oddlens.analyse(dataset(*blobs(500)), detectors="knn,lof,hbos,average", study=False)
    knn, lof, hbos, average = (set(result.ranking(key, 25)) for key in result.scores)
    agreed = oddlens.agreement(result, 25)
    assert agreed.overlap[0, 2] == len(knn & hbos) / 25
    assert set(agreed.only["hbos"]) == hbos - knn - lof != set()
    assert set(agreed.only["average"]) == average - knn - lof - hbos
    assert set(agreed.common) == (knn & lof) | (knn & hbos) | (lof & hbos)


def test_a_cut_through_equal_scores_gains_nothing_from_a_sorted_file():
    assert measure(np.zeros(100), np.arange(100) < 10, 10).precision == pytest.approx(0.1)


def test_samples_without_a_score_are_never_flagged():
    failed = measure(np.full(100, np.nan), np.arange(100) < 10, 10)
    assert (failed.flagged, failed.f1, failed.roc_auc) == (0, 0, 0.5)
