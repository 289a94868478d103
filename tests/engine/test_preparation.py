"""Preparing columns, and the shapes that data comes in."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn import decomposition, preprocessing

import oddlens
from made_data import blobs, dataset
from oddlens import Job, Settings
from oddlens.data.table import Column, Role, Table
from oddlens.features import extract, survey

UNITS, OFFSETS = np.array([1e-6, 1, 50, 1e9]), np.array([0, -3e4, 7, 1e12])


def prepared(values, training=None, categories=None, threads=None, **settings):
    """`categories` holds the number of levels of each category column."""
    table = None
    if categories:
        roles = [Role.category if at in categories else Role.number for at in range(values.shape[1])]
        levels = [tuple(map(str, range(categories.get(at, 0)))) for at in range(len(roles))]
        table = Table(tuple(Column(str(at), r, r, "", levels[at]) for at, r in enumerate(roles)), (), ())
    data = dataset(values, np.zeros(len(values)), table=table)
    return extract(data, Settings(**settings), Job(threads=threads), training).points.rows


def analysed(values, labels, **settings):
    return oddlens.analyse(dataset(values, labels), study=False, **settings)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(survey, "VALUES_PER_CHUNK", 500)


@pytest.mark.parametrize(
    ("scaling", "scaler"),
    [("standard", "StandardScaler"), ("minmax", "MinMaxScaler"), ("robust", "RobustScaler")],
)
def test_scalings_equal_scikit_learns_fitted_on_the_training_rows(scaling, scaler):
    values, training = blobs(700)[0] * UNITS + OFFSETS, np.arange(0, 700, 2)
    expected = getattr(preprocessing, scaler)().fit(values[training]).transform(values)
    np.testing.assert_allclose(prepared(values, training, scaling=scaling), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("reduction", "model"), [("pca", "PCA"), ("svd", "TruncatedSVD"), ("ica", "FastICA")]
)
def test_reductions_give_scikit_learns_distances(reduction, model):
    rng = np.random.default_rng(0)
    values = rng.laplace(size=(300, 6)) @ rng.normal(size=(6, 6)) + 4
    expected = getattr(decomposition, model)(3, random_state=0).fit(values[:200]).transform(values)
    rows = prepared(values, np.arange(200), scaling="none", reduction=reduction, components=3)
    np.testing.assert_allclose(pdist(rows), pdist(expected), rtol=1e-6)


@pytest.mark.parametrize("reduction", ["pca", "svd", "ica"])
def test_a_reduction_keeps_no_more_components_than_exist(reduction):
    values, labels = blobs(60)
    result = analysed(np.c_[values, values.sum(axis=1)], labels, detectors="knn", reduction=reduction)
    assert result.features.points.columns == 4
    assert any("lowered to 4" in notice for notice in result.notices)


@pytest.mark.parametrize("scaling", ["standard", "minmax", "robust"])
def test_units_offsets_and_constant_columns_do_not_change_scores(scaling):
    values, labels = blobs(300)
    values[20:, 3], values[::17, 1] = 0, np.nan
    plain = analysed(values, labels, detectors="knn", scaling=scaling)
    other = analysed(
        np.c_[values * UNITS + OFFSETS, np.full(300, 0.1)], labels, detectors="knn", scaling=scaling
    )
    np.testing.assert_allclose(other.scores["knn"], plain.scores["knn"], rtol=1e-7)
    assert "'column 5'" in other.notices[0]


@pytest.mark.parametrize("reduction", ["none", "pca"])
def test_equal_rows_stay_equal_and_held_out_rows_and_threads_shape_nothing(reduction):
    values = blobs(400, columns=9)[0]
    values[::7, 2], values[:, 8] = np.nan, np.arange(400) % 5
    values[::3] = values[0]
    options = {"training": np.arange(300), "categories": {8: 6}, "reduction": reduction}
    rows = prepared(values, threads=3, **options)
    assert len(np.unique(rows[::3], axis=0)) == 1
    values[300:, :8] *= 100
    values[300:, 8] = 5
    np.testing.assert_array_equal(prepared(values, threads=1, **options)[:300], rows[:300])


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.1] * 10, [0.6, 0.3, 0.098, 0.002], [0.005] * 200])
def test_a_category_counts_about_as_much_as_a_number_and_no_level_explodes(shares):
    rng = np.random.default_rng(0)
    values = np.c_[rng.normal(size=1000), rng.choice(len(shares), 1000, p=shares)]
    encoded = prepared(values, categories={1: len(shares)})[:, 1:]
    assert 0.8 < encoded.var(axis=0).sum() < 1.001
    assert pdist(encoded).max() < 2.001 and encoded.shape[1] <= 31


@pytest.mark.parametrize(("blanks", "expected"), [("similar", 9), ("median", 2), ("mean", 4), ("zero", 0)])
def test_raw_keeps_numbers_and_fills_blanks_from_the_training_rows(blanks, expected):
    values = np.array([[1, 10, 0], [2, 20, 0], [9, 90, 1], [np.inf, 80, 1], [500, 80, 1]])
    rows = prepared(values, np.arange(4), {2: 2}, features="raw", blanks=blanks)
    assert rows[3:].tolist() == [[expected, 80, 0, 1], [500, 80, 0, 1]]
    assert np.isinf(values[3, 0])


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize("kept", [0, 1])
def test_empty_rows_are_never_the_most_normal(count, kept):
    values, labels = blobs(400, classes=2, columns=6)
    values[:count, kept:] = np.nan
    result = analysed(values, labels, detectors="paper")
    for key in result.scores:
        for order in result.class_rankings(key).values():
            assert order[-40:].min() >= count, key


def test_one_blank_does_not_make_an_outlier():
    values, labels = blobs(400, spread=0.2)
    values[:, 3] = 2 * values[:, 2]
    gapped = np.argsort(np.abs(values - 3 * np.eye(3, 4)[labels])[:, :3].sum(axis=1))[:40]
    values[gapped, np.arange(40) % 4] = np.nan
    result = analysed(values, labels, detectors="knn,lof")
    assert not set(gapped) & {*result.ranking("knn", 3), *result.ranking("lof", 3)}


def test_changing_the_preparation_recomputes_only_where_it_applies():
    values, labels = blobs(90)
    first = analysed(values, labels, detectors="knn")
    assert oddlens.analyse(first, study=False, features="table", components=3).features is first.features
    robust = oddlens.analyse(first, study=False, scaling="robust")
    fresh = analysed(values, labels, detectors="knn", scaling="robust")
    assert list(robust.scores["knn"]) == list(fresh.scores["knn"]) != list(first.scores["knn"])


@pytest.mark.parametrize("features", ["auto", "raw"])
def test_float32_near_a_million_has_the_neighbours_of_float64(features):
    values = (1e6 + 0.1 * np.random.default_rng(0).integers(0, 60, (300, 3))).astype(np.float32)
    wide = values.astype(float)
    wide = (wide - wide.mean(axis=0)) / wide.std(axis=0) if features == "auto" else wide
    result = analysed(values, np.zeros(300), detectors="knn", features=features)
    np.testing.assert_allclose(result.scores["knn"], np.sort(cdist(wide, wide))[:, 1:11].mean(axis=1), 1e-7)


def shapes():
    values, labels = blobs(120, classes=2)
    return {
        "many copies": (np.r_[values, np.tile(values[0], (50, 1))], np.r_[labels, [labels[0]] * 50]),
        "all equal": (np.full((120, 4), 0.1), labels),
        "all blank": (np.full((120, 4), np.nan), labels),
        "mostly zeros": (values * (np.abs(values) > 4), labels),
        "singular covariance": (np.c_[values[:, 0], 2 * values[:, 0], -values[:, 0]], labels),
        "more columns than rows": (blobs(120, columns=150)[0], labels),
        "no labels": (values, np.full(120, -1)),
    }


@pytest.mark.parametrize("shape", shapes())
def test_awkward_shapes_get_finite_scores(shape):
    result = oddlens.analyse(dataset(*shapes()[shape]), detectors="paper")
    for key, scores in result.scores.items():
        assert np.isfinite(scores).all(), key
        assert not shape.startswith("all") or np.ptp(scores) == 0, key


def test_a_thousand_small_classes_lower_k_and_say_so():
    result = analysed(blobs(3000)[0], np.arange(3000) % 1000, detectors="knn")
    assert len(result.ranking()) == 3000
    assert any("lowered" in notice and "995 more" in notice for notice in result.notices)
