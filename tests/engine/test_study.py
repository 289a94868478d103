from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import oddlens
from made_data import blobs, dataset
from oddlens import Job
from oddlens.features import extract
from oddlens.review.decisions import KEEP, REMOVE, Decisions
from oddlens.settings import Settings
from oddlens.study.edits import Edit
from oddlens.study.folds import make_folds
from oddlens.study.removal import choose_removals, measure_fold, pool
from oddlens.study.verdict import Outcome, judge


def study_of(data, orders, removals="auto", seed=0):
    """`orders` maps a key to a function from the training samples to their scores."""
    points = extract(data, Settings(features="raw"), Job()).points
    folds = make_folds(data, points, seed)
    counts, _ = choose_removals(removals, min(len(fold.train) for fold in folds))
    results = []
    for fold in folds:
        ranked = {
            key: Edit.removal(np.argsort(-score(fold.train), kind="stable"), counts)
            for key, score in orders.items()
        }
        results.append(measure_fold(data, points, fold, ranked, counts, np.random.default_rng(seed), Job()))
    return pool(data, folds, results, counts, "raw")


def verdict_of(data, score, **options):
    return judge(study_of(data, {"mine": score}, **options), "mine", "Mine", "mine")


def refitted_correct(data, removed, labels=None):
    labels = data.labels if labels is None else labels
    kept = np.setdiff1d(np.arange(data.train_count), removed)
    rows = data.values.reshape(len(data), -1).astype(float)
    nearest = kept[cdist(rows[data.train_count :], rows[kept], "sqeuclidean").argmin(axis=1)]
    return int(np.sum(labels[nearest] == data.labels[data.train_count :]))


@pytest.mark.parametrize("kind", ["numbers", "ties", "bits"])
def test_each_point_equals_a_classifier_refitted_from_scratch(kind):
    values, labels = blobs(900, columns=9, spread=1.5)
    values = {"numbers": values, "ties": np.rint(values[:, :3]), "bits": (values > 1).reshape(-1, 3, 3)}[kind]
    data = dataset(values, labels, train_count=600)
    result = oddlens.analyse(data, detectors="knn,lof,hbos", features="raw", removals=[1, 7, 50, 300, 598])
    assert result.study.baseline == refitted_correct(data, [])
    for key, curve in result.study.curves.items():
        order = np.argsort(-result.scores[key], kind="stable")
        assert list(curve.correct) == [refitted_correct(data, order[:n]) for n in (1, 7, 50, 300, 598)]
        assert list(curve.class_removed[2]) == list(np.bincount(labels[order[:50]], minlength=3))


def five_nearest(rows, labels, tests):
    voters = labels[np.argsort(cdist(tests, rows, "sqeuclidean"), axis=1, kind="stable")[:, :5]].tolist()
    return np.array([max(votes, key=votes.count) for votes in voters])


ORACLES = {
    "knn": five_nearest,
    "logistic": lambda rows, labels, tests: LogisticRegression(tol=1e-8).fit(rows, labels).predict(tests),
    "tree": lambda rows, labels, tests: (
        DecisionTreeClassifier(max_depth=12, min_samples_leaf=5, random_state=0)
        .fit(rows, labels)
        .predict(tests)
    ),
}


@pytest.mark.parametrize("classifier", ORACLES)
def test_the_other_classifiers_equal_ones_trained_from_scratch(classifier):
    values, labels = blobs(500, spread=1.5)
    values = (values - values[:300].mean(axis=0)) / values[:300].std(axis=0)
    removals = [5, 100, 297] if classifier == "knn" else [5, 100]
    result = oddlens.analyse(
        dataset(values, labels, 300),
        detectors="lof",
        features="raw",
        classifier=classifier,
        removals=removals,
    )
    kept = [np.sort(result.ranking()[count:]) for count in (0, *removals)]
    expected = [
        np.sum(ORACLES[classifier](values[rows], labels[rows], values[300:]) == labels[300:]) for rows in kept
    ]
    assert [result.study.baseline, *result.study.curves["lof"].correct] == expected


def test_relabelling_equals_a_refitted_classifier_and_mends_wrong_labels():
    values, labels = blobs(2500, spread=0.5)
    truth = labels.copy()
    labels[:100] = (labels[:100] + 1) % 3
    data = dataset(values, labels, train_count=1500)
    result = oddlens.analyse(data, features="raw", removals=[30, 90])
    for correct, count in zip(result.relabelling.curves["wrong-label"].correct, (30, 90), strict=True):
        mended = np.where(np.isin(np.arange(2500), result.ranking("wrong-label", count)), truth, labels)
        assert correct == refitted_correct(data, [], mended)
    assert result.relabelling_verdicts["overall"].outcome == Outcome.HELPS


def test_decisions_count_on_the_training_side_alone():
    data = dataset(*blobs(500, spread=2), train_count=300)
    decisions = Decisions.none(500)
    decisions.codes[:40], decisions.codes[40:90], decisions.codes[90:99] = REMOVE, 1, KEEP
    scored = oddlens.analyse(data, detectors="knn", features="raw")
    blind = oddlens.analyse(replace(scored, decisions=decisions))
    expected = refitted_correct(data, np.arange(40), decisions.relabel(data.labels))
    assert (blind.decided.curves["decisions"].correct[0], blind.decided.optimistic) == (expected, False)
    decisions.codes[400:] = REMOVE
    assert not blind.decided_is_current
    seen = oddlens.analyse(blind)
    assert (seen.decided.curves["decisions"].correct[0], seen.decided.total) == (expected, 200)
    assert "optimistic" in seen.decided_verdict.sentence


def test_the_random_baseline_equals_refitted_classifiers():
    data = dataset(*blobs(500, spread=2), train_count=300)
    rng = np.random.default_rng(0)
    draws = [rng.choice(300, 90, replace=False) for _ in range(20)]
    expected = [[refitted_correct(data, draw[:n]) for n in (10, 90)] for draw in draws]
    assert study_of(data, {}, (10, 90)).random_correct.tolist() == expected


@pytest.mark.parametrize("copies", [1, 25])
@pytest.mark.parametrize("has_test", [False, True])
def test_random_scores_do_not_help(copies, has_test):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        values, labels = blobs(2000 // copies * 2, spread=1.8, seed=seed)
        source = np.repeat(np.arange(len(labels)), copies)
        data = dataset(values[source], labels[source], len(source) // 2 if has_test else None)
        shared_by_copies = rng.random(len(labels))[source]
        assert verdict_of(data, shared_by_copies.__getitem__, seed=seed).outcome != Outcome.HELPS


@pytest.mark.parametrize("seed", range(4))
def test_deleting_a_rare_class_does_not_help(seed):
    rng = np.random.default_rng(seed)
    labels = (rng.random(8000) < 0.02).astype(int)
    data = dataset(rng.normal(size=(8000, 3)) + 0.3 * seed * labels[:, None], labels, train_count=5000)
    study = study_of(data, {"rare first": labels.__getitem__})
    verdict = judge(study, "rare first", "Rarity", "rare first")
    assert study.curves["rare first"].correct.max() > study.baseline + 20
    assert verdict.outcome == Outcome.NO_EFFECT
    assert "cost of a class" in verdict.sentence


@pytest.mark.parametrize("train_count", [None, 3000])
def test_removing_plainly_wrong_labels_helps(train_count):
    values, labels = blobs(5000, spread=0.4)
    labels[:140] = (labels[:140] + 1) % 3
    result = oddlens.analyse(dataset(values, labels, train_count), detectors="knn", features="raw", k=100)
    verdict = result.verdicts["knn"]
    assert verdict.outcome == Outcome.HELPS
    assert 80 <= verdict.best_removed <= 180
    assert 0 < verdict.interval[0] < verdict.effect < verdict.interval[1]


def test_removing_a_needed_corner_hurts():
    values, labels = blobs(4000, classes=2, spread=0.4)
    corner = np.arange(4000) % 40 == 0
    values[corner] = np.array([5.0, 0, 0, 0]) + 0.2 * np.random.default_rng(1).normal(size=(100, 4))
    labels[corner] = 1
    study = study_of(dataset(values, labels, 2000), {"a": corner.astype(int).__getitem__})
    verdict, curve = judge(study, "a", "A", "a"), study.curves["a"]
    assert (verdict.outcome, verdict.best_removed) == (Outcome.HURTS, 0)
    at = list(study.removals).index(verdict.removed)
    exact = binomtest(int(curve.gains[at]), int(curve.gains[at] + curve.losses[at])).pvalue
    assert verdict.p_value == pytest.approx(18 * exact, rel=1e-6, abs=0)
    three = replace(study, curves=dict.fromkeys("abcd", curve))
    assert judge(three, "b", "B", "a").p_value == pytest.approx(3 * 18 * exact, rel=1e-6, abs=0)


def test_a_small_set_is_too_small_to_tell():
    result = oddlens.analyse(dataset(*blobs(60)), detectors="knn")
    assert (result.study.folds, result.study.total) == (4, 60)
    assert result.verdicts["knn"].outcome == Outcome.TOO_FEW


def test_the_split_is_stratified_and_keeps_copies_and_groups_together():
    values, labels = blobs(12000)
    values[1000:2000] = values[:1000]
    groups = np.arange(12000, dtype=np.int32) // 2
    data = dataset(values, labels, groups=groups)
    [fold] = make_folds(data, extract(data, Settings(features="raw"), Job()).points, 0)
    assert not set(groups[fold.train]) & set(groups[fold.test])
    assert not set(values[fold.train, 0]) & set(values[fold.test, 0])
    np.testing.assert_allclose(np.bincount(labels[fold.test]) / np.bincount(labels), 0.25, atol=0.02)


def test_held_out_samples_do_not_shape_the_ranking():
    values, labels = blobs(4400, spread=2)
    data = dataset(values, labels)
    [fold] = make_folds(data, extract(data, Settings(features="raw"), Job()).points, 0)
    order = np.r_[fold.train, fold.test]
    own = oddlens.analyse(data, detectors="lof").study
    given = oddlens.analyse(dataset(values[order], labels[order], len(fold.train)), detectors="lof").study
    assert (own.own_split, given.own_split) == (True, False)
    np.testing.assert_array_equal(own.curves["lof"].class_correct, given.curves["lof"].class_correct)


def test_values_of_n():
    assert list(choose_removals("paper", 614_794)[0]) == [
        4,
        8,
        16,
        32,
        64,
        128,
        256,
        512,
        *range(600, 6001, 600),
    ]
    for count in (360, 500, 1234, 7500, 614_794):
        values = choose_removals("auto", count)[0]
        assert (len(set(values)), values[-1]) == (18, count // 20)
    values, notices = choose_removals("paper", 100)
    assert (list(values), len(notices)) == ([4, 8, 16, 32, 64], 1)
