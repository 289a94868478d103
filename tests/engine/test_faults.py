import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

import oddlens
from made_data import blobs, dataset
from naive_detectors import samples_of
from oddlens import Job
from oddlens.explain.reasons import Reason, Reasons, suggested_cut
from oddlens.faults import classifier, near_copies, similarity
from oddlens.faults import model as fault_model
from oddlens.features.gradients import describe
from oddlens.neighbours.points import Points


@pytest.fixture(scope="module")
def digits():
    sample = oddlens.sample()
    return sample.values[:1500], sample.labels[:1500]


def analysed(values, labels, **fields):
    return oddlens.analyse(dataset(values, labels, **fields), study=False)


def test_each_vote_equals_a_ridge_refitted_without_that_sample():
    values, labels = blobs(60)
    rows = values.astype(np.float32)
    ridge = classifier._KernelRidge(rows, labels, np.random.default_rng(0), Job())
    votes = ridge.predict(rows, np.arange(60), np.arange(60), labels)
    wide = np.exp(-similarity.WIDTH * cdist(rows, rows, "sqeuclidean") / (2 * rows.var(axis=0).sum()))
    kernel = wide + similarity.SHARP_WEIGHT * wide**8
    design, penalty = (
        np.c_[kernel, np.ones(60)],
        np.pad(classifier.RIDGE * kernel + 1e-4 * np.eye(60), (0, 1)),
    )
    for left_out in range(0, 60, 7):
        rest = np.arange(60) != left_out
        weights = np.linalg.solve(
            design[rest].T @ design[rest] + penalty, design[rest].T @ np.eye(3)[labels[rest]]
        )
        np.testing.assert_allclose(votes[left_out], design[left_out] @ weights, atol=2e-3)


def test_gradients_equal_a_naive_histogram():
    image = np.random.default_rng(0).random((14, 17)).astype(np.float32)
    padded = np.pad(image, 1, mode="edge")
    gradient = (padded[1:-1, 2:] - padded[1:-1, :-2]) + 1j * (padded[2:, 1:-1] - padded[:-2, 1:-1])
    compass = np.exp(1j * np.radians([0, 180, 90, 270, 45, 135, 315, 225]))
    # By the law of sines, a vector splits between the two directions within 45° of it.
    apart = np.abs(np.angle(gradient[..., None] / compass))
    shares = np.maximum(np.sin(np.pi / 4 - np.minimum(apart, 1)), 0) / np.sin(np.pi / 4)
    strength = shares * (np.abs(gradient) / np.sqrt(np.abs(gradient) + 0.001))[..., None]
    down, across = (
        np.exp(-0.5 * (((np.arange(n) + 0.5) * cells / n - np.arange(cells)[:, None] - 0.5) / 0.65) ** 2)
        for n, cells in ((14, 4), (17, 5))
    )
    pooled = (
        np.einsum("ay,bx,yxd->abd", down, across, strength) / np.outer(down.sum(1), across.sum(1))[..., None]
    )
    np.testing.assert_allclose(describe(image[None])[0, :160], 255 * pooled.ravel() ** 0.375, atol=0.51)


def test_faults_of_many_kinds_come_first_with_their_reasons(digits):
    images, labels = (part.copy() for part in digits)
    truth, rng = labels.copy(), np.random.default_rng(0)
    labels[:10] = (labels[:10] + 3) % 10
    images[10:13] = 255 - images[10:13]
    images[13:16] = rng.integers(256, size=(3, 28, 28))
    images[16:19] = np.roll(images[16:19], 13, axis=2)
    images[19] = 0
    result = analysed(images, labels)
    assert average_precision_score(np.arange(1500) < 20, result.scores["overall"]) > 0.85
    assert 15 <= suggested_cut(result, "overall") <= 30
    reasons = Reasons(result)
    assert reasons.sentence(0) == f"Labelled {labels[0]}, looks like {truth[0]}"
    assert reasons.sentence(19) == "Blank"
    assert all(reasons.kinds[10:19] & int(Reason.UNLIKE))
    assert reasons.sentence(int(result.ranking()[-1])) == ""


def test_dark_ink_and_light_ink_rank_alike(digits):
    images, labels = (part[:400] for part in digits)
    assert list(analysed(images, labels).ranking()) == list(analysed(255 - images, labels).ranking())


@pytest.mark.parametrize("jitter", [0, 20])
def test_a_crowd_of_like_faults_does_not_hide(digits, jitter):
    images, labels = (part.copy() for part in digits)
    images[:20] = np.random.default_rng(0).integers(jitter + 1, size=(20, 28, 28))
    labels[:20] = 1
    assert set(range(20)) <= set(analysed(images, labels).ranking(top=30))


def test_copies_of_a_wrong_label_do_not_vouch_for_each_other():
    values, labels = blobs(600, spread=0.6)
    values[:30], labels[:30] = [3, 0, 0, 0], 1
    result = analysed(values, labels)
    assert set(result.ranking("wrong-label", top=30)) == set(range(30))


def test_a_class_of_ten_is_checked_like_a_class_of_thousands():
    values, labels = blobs(6000, classes=2, columns=6, spread=0.6)
    values[:10], labels[:10] = values[:10] - 3 * np.eye(6)[labels[:10]] + 3 * np.eye(6)[2], 2
    values[0] = values[labels == 0][0] + 0.01
    values[[1, 20], 5] += 8
    labels[21] = 1 - labels[21]
    result = analysed(values, labels)
    assert set(result.ranking(top=4)) == {0, 1, 20, 21}
    assert (result.scores["overall"][2:10] < 0).all()


def test_labels_that_mean_nothing_raise_no_suspicion():
    rng = np.random.default_rng(0)
    result = analysed(rng.normal(size=(1000, 5)), rng.random(1000) < 0.05)
    assert suggested_cut(result, "wrong-label") == 0


def test_a_wild_value_does_not_hide_a_smaller_one_and_is_named():
    rng = np.random.default_rng(0)
    values = rng.normal(70, 5, size=(500, 4))
    values[0, 1], values[1, 1] = 70_000, 140
    values[:, 3] = values[:, 2] + rng.normal(size=500) / 2
    values[2, 2:] = 77, 63
    result = analysed(values, np.full(500, -1))
    assert (list(result.scores), set(result.ranking(top=3))) == (["overall"], {0, 1, 2})
    assert Reasons(result).sentence(1).startswith("column 2 is 2× ")
    assert Reasons(result).sentence(2) == "An unusual combination of values"


def test_samples_beyond_the_fitted_ones_and_new_ones_are_checked_too(monkeypatch):
    monkeypatch.setattr(fault_model, "MOST_MEMBERS", 60)
    monkeypatch.setattr("oddlens.faults.labels.MOST_FITTED", 200)
    values, labels = blobs(1200, spread=0.5)
    labels[::100] = (labels[::100] + 1) % 3
    values[50::100, 3] += 6
    model = fault_model.FaultModel(samples_of(values[:1000], labels[:1000]), 0, Job())
    odds = np.r_[
        model.suspicion.overall, model.examine(samples_of(values[1000:], labels[1000:]), Job()).overall
    ]
    assert set(np.argsort(-odds)[:24]) == set(range(0, 1200, 50))


def test_copies_conflicts_and_leaks_are_told_apart(digits):
    images, labels = (part.copy() for part in digits)
    noise = np.random.default_rng(0).integers(-6, 7, size=(28, 28))
    images[[100, 101, 1400]], labels[[100, 101, 1400]] = images[[0, 1, 2]], [labels[0], 9, labels[2]]
    images[102], labels[102] = np.clip(0.8 * images[3] + 10 + noise, 0, 255), labels[3]
    result = analysed(images, labels, train_count=1300)
    found = {
        int(at): (Reason(int(result.twins.kinship[at])), int(result.twins.twin[at]))
        for at in np.flatnonzero(result.twins.kinship)
    }
    assert found == {
        100: (Reason.COPY, 0),
        1: (Reason.CONFLICT, 101),
        101: (Reason.COPY | Reason.CONFLICT, 1),
        2: (Reason.LEAK, 1400),
        1400: (Reason.COPY | Reason.LEAK, 2),
        102: (Reason.NEAR_COPY, 3),
    }
    assert Reasons(result).sentence(101).endswith("copy of sample 1, which is labelled 2")


@pytest.mark.parametrize("columns", [2, 12])
def test_chance_makes_no_near_copies_but_rounding_does(columns):
    values = np.random.default_rng(0).normal(size=(3000, columns))
    values[7] = values[5].round(5)
    assert list(np.flatnonzero(analysed(values, np.zeros(3000)).twins.kinship)) == [7]


def test_findings_survive_a_session(tmp_path):
    values, labels = blobs(200)
    values[9] = values[3]
    result = oddlens.analyse(dataset(values, labels))
    oddlens.save_session(result, tmp_path / "s.h5")
    reopened = oddlens.open_session(tmp_path / "s.h5")
    assert [Reasons(reopened).sentence(at) for at in range(200)] == [
        Reasons(result).sentence(at) for at in range(200)
    ]
    assert reopened.relabelling_verdicts == result.relabelling_verdicts != {}


def test_a_blatant_wrong_label_is_called_that_and_a_filled_blank_makes_no_copy():
    values, labels = blobs(400, spread=0.1)
    labels[0] = (labels[0] + 1) % 3
    values[1], labels[1] = [*values[2, :3], np.nan], labels[2]
    reasons = Reasons(analysed(values, labels))
    assert reasons.sentence(0).startswith(f"Labelled {labels[0]}, looks like")
    assert reasons.twin(1) is reasons.twin(2) is None


def test_the_approximate_search_finds_the_near_copies_of_the_exact_one(monkeypatch):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(6000, 40))
    values[:100] = values[100:200] + 0.05 * rng.normal(size=(100, 40))
    exact = near_copies.near_pairs(Points.of_numbers(values), False, Job())
    monkeypatch.setattr(near_copies, "MOST_SEARCHED_EXACTLY", 1000)
    np.testing.assert_array_equal(near_copies.near_pairs(Points.of_numbers(values), False, Job()), exact)
    np.testing.assert_array_equal(exact, [np.arange(200), np.roll(np.arange(200), 100)])


def test_one_of_two_copies_that_disagree_is_a_suspect_even_where_classes_overlap():
    values, labels = blobs(500, spread=4)
    values[1], labels[1] = values[0], (labels[0] + 1) % 3
    assert np.sum(analysed(values, labels).scores["wrong-label"][:2] > 0) == 1
