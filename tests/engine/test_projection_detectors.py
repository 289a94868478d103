"""The detectors that project or summarise the rows, and the layouts of the map."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.decomposition import PCA

from naive_detectors import fit, group_of, points_of, score_new
from oddlens.detectors.projections.layouts import pca_layout, sammon_layout, som_layout
from oddlens.jobs import Job

random = np.random.default_rng(2)
VALUES = np.repeat(random.normal(size=(200, 6)) * [5, 4, 3, 2, 1, 1] + 100, [9, 3] + [1] * 198, axis=0)
NEW = random.normal(size=(8, 6)) * 4 + 100
BOTH = np.concatenate([VALUES, NEW])
each_layout = pytest.mark.parametrize("layout", [pca_layout, sammon_layout, som_layout])


def all_scores(key, values=VALUES, new=NEW):
    fitted = fit(key, group_of(values))
    return np.concatenate([fitted.scores, score_new(fitted, new)])


def places(layout, values, others):
    return layout(points_of(values), Job())(points_of(others), Job())


@pytest.mark.parametrize("both", [BOTH, random.normal(size=(30, 50)), random.random((80, 20)) < 0.3])
def test_pca_residual(both):
    model, numbers = PCA(0.9, svd_solver="full").fit(both[:-8].astype(float)), both.astype(float)
    expected = ((numbers - model.inverse_transform(model.transform(numbers))) ** 2).sum(axis=1)
    assert_allclose(all_scores("pca", both[:-8], both[-8:]), expected)


def test_pca_always_leaves_a_direction_out():
    values = np.random.default_rng(0).normal(size=(50, 2))
    assert_allclose(fit("pca", group_of(values)).scores, PCA().fit_transform(values)[:, 1] ** 2)


def test_som():
    model, grid = PCA(2).fit(VALUES), np.array([(i, j) for i in range(10) for j in range(10)])
    codes = model.inverse_transform((grid / 9 * 4 - 2) * np.sqrt(model.explained_variance_))
    for width in np.linspace(5, 1, 20):
        pull = np.exp(-(cdist(grid, grid[cdist(VALUES, codes).argmin(axis=1)]) ** 2) / (2 * width**2))
        codes = pull @ VALUES / pull.sum(axis=1, keepdims=True)
    winners = cdist(VALUES, codes).argmin(axis=1)
    assert_allclose(
        all_scores("som"), cdist(BOTH, codes[np.bincount(winners, minlength=100) >= 5]).min(axis=1)
    )


def test_sammon_lowers_the_stress_and_scores_on_its_map():
    unique = np.unique(VALUES, axis=0)
    apart = pdist(unique)
    stress = [
        ((apart - pdist(places(f, VALUES, unique))) ** 2 / apart).sum() for f in (pca_layout, sammon_layout)
    ]
    assert stress[1] < 0.7 * stress[0]
    mapped = places(sammon_layout, VALUES, BOTH)
    on_map = cdist(mapped, mapped[: len(VALUES)])
    on_map[np.diag_indices(len(VALUES))] = np.inf
    assert_allclose(all_scores("sammon"), np.sort(on_map, axis=1)[:, :10].mean(axis=1))


@pytest.mark.parametrize("both", [random.normal(size=(60, 2)), random.integers(0, 6, (60, 2)) * [1.0, 3]])
def test_depth(both):
    values, expected = both[:-8], []
    for row in both:
        angles = np.arctan2(*(values - row).T[::-1])
        normals = np.add.outer(angles, np.add.outer([-np.pi / 2, np.pi / 2], [-1e-7, 1e-7])).ravel()
        inside = (values - row) @ [np.cos(normals), np.sin(normals)] >= 0
        expected.append(inside.sum(axis=0).min() + (not (values == row).all(axis=1).any()))
    assert_allclose(1 / all_scores("depth", values, both[-8:]), expected)


def test_fuzzy_c_means():
    def terms(rows):
        apart = cdist(rows, centres) + 1e-100
        return (1 / ((apart[:, :, None] / apart[:, None]) ** 2).sum(axis=2)) ** 2, apart**2

    centres, objectives = group_of(VALUES).clusters(Job()).centres, [np.inf]
    while len(objectives) < 2 or (objectives[-1] < objectives[-2] * (1 - 1e-5) and len(objectives) <= 100):
        pulls, squares = terms(VALUES)
        objectives.append((pulls * squares).sum())
        centres = pulls.T @ VALUES / pulls.sum(axis=0)[:, None]
    assert_allclose(all_scores("fuzzy"), np.multiply(*terms(BOTH)).sum(axis=1), rtol=1e-6)


@pytest.mark.parametrize("key", ["fuzzy", "som"])
def test_an_outlier_with_its_own_prototype_still_ranks_first(key):
    assert fit(key, group_of(np.vstack([VALUES, VALUES[0] + 1000]))).scores.argmax() == len(VALUES)


@each_layout
def test_a_layout_keeps_the_shape_of_flat_data_beyond_its_sample(layout):
    random = np.random.default_rng(0)
    values = random.random((3000, 2)) @ np.linalg.qr(random.normal(size=(5, 2)))[0].T
    place = layout(points_of(values), Job())
    found = place(points_of(values), Job())
    assert spearmanr(pdist(found[::20]), pdist(values[::20])).statistic > 0.95
    assert_allclose(place(points_of(values[:7]), Job()), found[:7], atol=1e-9)


@each_layout
@pytest.mark.parametrize("values", [np.ones((1, 3)), np.ones((5, 1)), np.eye(4, dtype=bool)])
def test_a_layout_places_anything(layout, values):
    assert_array_equal(np.isfinite(places(layout, values, values)), np.ones((len(values), 2), bool))
    assert places(layout, values, values[:0]).shape == (0, 2)
