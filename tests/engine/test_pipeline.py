import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import zscore

import oddlens
from made_data import blobs, dataset
from oddlens import Cancelled, InputError, Job, scoring
from oddlens.tabulate import class_shares_table


def test_classes_are_scored_apart_and_merged():
    values, labels = blobs(300)
    values[labels == 2] *= 10
    result = oddlens.analyse(dataset(values, labels), detectors="knn", features="raw", k=3, study=False)
    expected, standard = np.empty(300), np.empty(300)
    for label in range(3):
        rows = values[labels == label]
        expected[labels == label] = np.sort(cdist(rows, rows))[:, 1:4].mean(axis=1)
        standard[labels == label] = zscore(expected[labels == label])
    np.testing.assert_allclose(result.scores["knn"], expected)
    assert list(result.ranking()[:20]) == list(np.argsort(-expected)[:20])
    assert class_shares_table(result).columns["knn"].tolist() == [0, 0, 1]
    merged = oddlens.analyse(result, merge="standardised", study=False)
    assert list(merged.ranking(top=20)) == list(np.argsort(-standard)[:20])
    assert list(result.neighbours(5, 4)[0]) == list(np.argsort(cdist(values[5:6], values)[0])[1:5])


def test_equal_scores_rank_by_position_and_the_top_is_exact():
    result = oddlens.analyse(dataset(np.ones((40, 2)), np.arange(40) % 2), detectors="lof", study=False)
    assert list(result.ranking(top=7)) == list(range(7))


def test_tiny_classes_are_noticed_and_a_lone_sample_is_not_ranked():
    values, labels = blobs(100, classes=2)
    labels[:4] = [2, 3, 3, -1]
    result = oddlens.analyse(dataset(values, labels), detectors="paper")
    assert set(result.ranking("lof")) == set(range(100)) - {0, 3}
    assert any("not scored" in notice and "'2'" in notice for notice in result.notices)
    assert any("lowered" in notice and "'3'" in notice for notice in result.notices)
    assert result.study.total == 99


def test_one_class_has_scores_but_no_study():
    result = oddlens.analyse(dataset(blobs(50)[0], np.zeros(50)), detectors="knn")
    assert (result.study, len(result.ranking())) == (None, 50)
    assert "two labelled classes" in result.notices[-1]


def test_the_test_part_can_be_scored_while_the_study_ranks_the_training_part():
    data = dataset(*blobs(400), train_count=300)
    on_test, on_train = (oddlens.analyse(data, detectors="knn", part=part) for part in ("test", "train"))
    assert sorted(on_test.ranking()) == list(range(300, 400))
    np.testing.assert_array_equal(on_test.study.curves["knn"].correct, on_train.study.curves["knn"].correct)


def test_only_what_is_missing_is_computed(monkeypatch):
    data = dataset(*blobs(400), train_count=300)
    first, fresh = (oddlens.analyse(data, detectors=keys) for keys in ("knn", "knn,lof"))
    asked, fit = [], scoring.fit_detector
    monkeypatch.setattr(
        scoring, "fit_detector", lambda detector, *rest: asked.append(detector.key) or fit(detector, *rest)
    )
    second = oddlens.analyse(first, detectors="knn,lof")
    assert asked == ["lof"] * 3
    oddlens.analyse(second, k=5)
    assert asked.count("knn") == 3
    assert second.verdicts == fresh.verdicts


def test_a_failing_detector_does_not_take_the_others_down(monkeypatch):
    fit = scoring.fit_detector
    monkeypatch.setattr(
        scoring,
        "fit_detector",
        lambda detector, *rest: 1 / 0 if detector.key == "lof" else fit(detector, *rest),
    )
    result = oddlens.analyse(dataset(*blobs(200)), detectors="lof,knn,average")
    assert (len(result.ranking("lof")), list(result.verdicts)) == (0, ["knn", "average"])
    assert any("LOF failed" in notice for notice in result.notices)


def test_ensembles_join_standardised_scores_and_follow_their_members():
    values, labels = blobs(400)
    data = dataset(values, labels)
    first = oddlens.analyse(data, detectors="knn,lof,average,maximum,two-level")
    result = oddlens.analyse(first, detectors="knn,lof,cof,average,maximum,two-level")
    unified = np.empty((3, 400))
    for label in range(3):
        unified[:, labels == label] = [
            zscore(result.scores[key][labels == label]) for key in ("knn", "lof", "cof")
        ]
    np.testing.assert_allclose(result.scores["average"], unified.mean(axis=0))
    np.testing.assert_allclose(result.scores["maximum"], unified.max(axis=0))
    np.testing.assert_allclose(result.scores["two-level"], (unified[0] + unified[1:].max(axis=0)) / 2)
    assert result.verdicts == oddlens.analyse(data, result.settings).verdicts
    alone, of_paper = (
        oddlens.analyse(data, detectors=keys, study=False) for keys in ("average", "paper,average")
    )
    np.testing.assert_allclose(alone.scores["average"], of_paper.scores["average"])


@pytest.mark.parametrize("fit", ["train", "normal"])
def test_a_new_batch_is_scored_against_the_training_set(fit):
    values, labels = blobs(400)
    labels[380:] = -1
    truth = np.arange(400) % 9 == 0
    data = dataset(values, labels, train_count=300, truth=truth)
    result = oddlens.analyse(data, detectors="knn,overall", features="raw", k=3, fit=fit, study=False)
    usable = (np.arange(400) < 300) & ~(truth & (fit == "normal"))
    for sample in range(300, 400):
        others = values[usable & ((labels == labels[sample]) | (labels[sample] < 0))]
        expected = np.sort(cdist(values[sample, None], others)[0])[:3].mean()
        assert result.sample_scores(sample)["knn"] == pytest.approx(expected)
    assert np.mean(result.suspicion.suggested[80:] == blobs(400)[1][380:]) > 0.8


def test_results_do_not_depend_on_threads():
    data = dataset(*blobs(3000, columns=20))
    one, three = (oddlens.analyse(data, detectors="paper", job=Job(threads=count)) for count in (1, 3))
    for key in one.scores:
        np.testing.assert_array_equal(one.scores[key], three.scores[key])
    assert one.verdicts == three.verdicts


def test_a_cancel_after_the_first_class_stops_the_analysis():
    job, previews = Job(threads=1), []
    with pytest.raises(Cancelled):
        oddlens.analyse(
            dataset(*blobs(300)),
            detectors="knn",
            job=job,
            on_partial=lambda p: (previews.append(p), job.cancel()),
        )
    assert [(preview.is_partial, list(preview.class_rankings())) for preview in previews] == [(True, [0])]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"k": 0}, "k must"),
        ({"detectors": "loff"}, "lof"),
        ({"removals": "-3"}, "removals"),
        ({"part": "test"}, "no test set"),
    ],
)
def test_bad_settings_name_the_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        oddlens.analyse(dataset(*blobs(30)), **change)


def test_the_engine_needs_no_qt():
    code = "import sys, oddlens, oddlens.cli; oddlens.analyse; sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_failed_detector_is_tried_again_and_spoils_no_study(monkeypatch):
    data, fit = dataset(*blobs(200)), scoring.fit_detector
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "fit_detector", lambda d, *rest: 1 / 0 if d.key == "lof" else fit(d, *rest))
        failed = oddlens.analyse(data, detectors="lof,knn,average")
        assert "knn" in oddlens.analyse(failed, detectors="lof,knn", study=False).verdicts
    again, fresh = oddlens.analyse(failed), oddlens.analyse(data, failed.settings)
    np.testing.assert_array_equal(again.scores["average"], fresh.scores["average"])
    assert (again.verdicts, again.notices) == (fresh.verdicts, fresh.notices)


def test_notices_go_with_their_detector():
    first = oddlens.analyse(dataset(*blobs(40, columns=8)), detectors="knn,aloci", study=False)
    kept, dropped = (oddlens.analyse(first, detectors=keys, study=False) for keys in ("aloci", "knn"))
    assert any("aLOCI" in notice for notice in kept.notices)
    assert not any("aLOCI" in notice for notice in dropped.notices)


def test_parameters_changed_in_place_are_not_taken_for_the_old_ones():
    parameters = {"loop.extent": 3}
    first = oddlens.analyse(dataset(*blobs(90)), detectors="loop", parameters=parameters, study=False)
    parameters["loop.extent"] = 1
    second = oddlens.analyse(first, parameters=parameters, study=False)
    assert second.scores["loop"].max() > first.scores["loop"].max()


def test_an_unlabelled_batch_is_held_against_everyone_not_the_unlabelled_few():
    values, labels = blobs(120)
    labels[:2] = labels[100:] = -1
    data = dataset(values, labels, train_count=100)
    result = oddlens.analyse(data, detectors="knn", features="raw", k=1, fit="train", study=False)
    np.testing.assert_allclose(result.scores["knn"], cdist(values[100:], values[:100]).min(axis=1))


def test_an_ensemble_judges_new_samples_by_the_training_set_not_by_each_other():
    values, labels = blobs(203)
    values[200] += 20

    def scores(count, keys):
        data = dataset(values[:count], labels[:count], train_count=200)
        return oddlens.analyse(data, detectors=keys, fit="train", study=False).scores["average"]

    assert scores(201, "knn,overall,average")[0] == pytest.approx(scores(203, "knn,overall,average")[0])
    assert scores(201, "knn,overall,average")[0] > 5
    np.testing.assert_allclose(scores(203, "paper,average"), scores(203, "average"))


@pytest.mark.parametrize(("unit", "wild"), [(1, -9e99), (1e90, 1e92), (1e-100, 1e-98)])
@pytest.mark.parametrize("train_count", [120, 60])
def test_a_wild_value_is_found_at_any_magnitude_that_readers_accept(unit, wild, train_count):
    values, labels = blobs(120)
    values *= unit
    values[100, 3] = wild
    data, fit = dataset(values, labels, train_count), "train" if train_count < 120 else "scored"
    result = oddlens.analyse(data, detectors="knn,lof,overall,average", fit=fit, study=False)
    assert {key: result.ranking(key)[0] for key in result.scores} == dict.fromkeys(result.scores, 100)
    assert all(np.isfinite(scores).all() for scores in result.scores.values())


@pytest.mark.parametrize("suffix", ["csv", "npz"])
def test_a_new_batch_needs_neither_labels_nor_truth(tmp_path, suffix):
    (values, labels), truth = blobs(60), np.arange(60) % 9 == 0
    train, batch = tmp_path / f"train.{suffix}", tmp_path / f"batch.{suffix}"
    if suffix == "npz":
        np.savez(train, x=values, kind=labels, bad=truth)
        np.savez(batch, x=values[:5] + 0.1)
    else:
        np.savetxt(train, np.c_[values, labels, truth], "%g", ",", header="a,b,c,d,kind,bad", comments="")
        np.savetxt(batch, values[:5] + 0.1, "%g", ",", header="a,b,c,d", comments="")
    data = oddlens.load(train, test=batch, label="kind", truth="bad")
    assert (list(data.labels[60:]), list(data.truth)) == ([-1] * 5, [*truth, *[False] * 5])
    assert len(oddlens.analyse(data, detectors="knn", fit="normal").ranking()) == 5


def test_a_detector_that_fails_only_in_the_study_gets_no_verdict(monkeypatch):
    scored = oddlens.analyse(dataset(*blobs(200)), detectors="lof,knn", study=False)
    fit = scoring.fit_detector
    monkeypatch.setattr(scoring, "fit_detector", lambda d, *rest: 1 / 0 if d.key == "lof" else fit(d, *rest))
    result = oddlens.analyse(scored)
    assert list(result.verdicts) == ["knn"]
    assert "LOF" in result.study_notices[0]


def test_a_lone_test_sample_has_no_score_but_the_study_runs():
    result = oddlens.analyse(dataset(*blobs(40), train_count=39), detectors="knn", part="test")
    assert (len(result.ranking()), result.verdicts["knn"].outcome) == (0, "too few samples to tell")
