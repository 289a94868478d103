from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist
from scipy.stats import skew, spearmanr

from made_data import blobs, dataset
from oddlens.analysis import Analysis
from oddlens.explore.axes import BLANK, HIGHER, LOWER, Axis, Ruler
from oddlens.explore.cloud import SHADES, Cloud
from oddlens.explore.correlation import correlations, rank_correlations
from oddlens.explore.distributions import Histogram, Scores, boxes, describe
from oddlens.explore.groups import Groups, by_class, by_rank
from oddlens.explore.hubs import find_hubs
from oddlens.explore.maps import METHODS, class_agreement, make_map
from oddlens.features import Features
from oddlens.jobs import Job
from oddlens.neighbours.points import Points
from oddlens.settings import Settings


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def analysed(values, labels, train_count=None, **settings):
    features = Features("raw", Points.of_numbers(np.asarray(values, float)))
    return Analysis(dataset(values, labels, train_count), Settings(**settings), features)


def cloud_of(places, codes):
    groups = Groups(codes.astype(np.uint8), ("a", "b"), 2)
    return Cloud(*(Axis.of_numbers("", each) for each in places.T), groups)


def test_a_histogram_matches_numpy_and_sets_wild_values_and_blanks_aside(rng):
    usual = rng.normal(size=1000)
    axis = Axis.of_numbers("x", np.r_[usual, [-9999] * 80, 1e300, np.inf, np.nan])
    assert Histogram.of(axis).counts[0].tolist() == [*np.histogram(usual, axis.bins)[0], 80, 2, 1]
    assert axis.lane_counts == {LOWER: 80, HIGHER: 2, BLANK: 1}
    assert "82 wild values and 1 blank" in describe(axis)


def test_whole_numbers_get_a_bar_each(rng):
    values = rng.integers(0, 37, 5000)
    assert Histogram.of(Axis.of_numbers("", values)).counts[0, :-3].tolist() == np.bincount(values).tolist()


@pytest.mark.parametrize("is_date", [False, True])
@pytest.mark.parametrize(
    "values",
    [
        [],
        [3],
        [np.nan] * 3,
        [0, 0, 0],
        [1e30] * 2,
        [1e-30, 2e-30],
        [1e15, 1e15 + 2],
        [-1.7e308, 1.7e308],
        [0, 1],
    ],
)
def test_degenerate_columns_lose_no_value(values, is_date):
    is_date = is_date and not np.any(np.abs(values) > 1e6)
    axis = Axis.of_numbers("x", np.array(values, float), is_date)
    assert Histogram.of(axis).counts.sum() == len(values)
    assert all(np.isfinite(place) for place, _ in Ruler.of(axis).ticks)
    assert describe(axis).startswith("x ")


def test_dates_read_as_dates():
    days = np.arange("2024-01-01", "2024-02-01", dtype="datetime64[D]").astype(float)
    assert "median of 2024-01-16" in describe(Axis.of_numbers("day", days, is_date=True))


def test_boxes_are_tukeys(rng):
    values, codes = np.r_[rng.normal(size=399), 5], np.arange(400) % 2
    axis = Axis.of_numbers("", values)
    for box in boxes(axis, Groups(codes, ("a", "b"), 2)):
        own = values[codes == box.group]
        first, middle, last = np.percentile(own, [25, 50, 75])
        inside = [each for each in own if first - 1.5 * (last - first) <= each <= last + 1.5 * (last - first)]
        assert axis.value_at(box.marks) == pytest.approx([min(inside), first, middle, last, max(inside)])
    assert box.strays.max() == 1


def test_a_lasso_holds_what_a_triangulation_does_even_if_drawn_twice_round(rng):
    cloud = cloud_of(rng.random((3000, 2)), np.arange(3000) % 2)
    angles = np.sort(rng.random(40)) * 2 * np.pi
    corners = 0.5 + 0.3 * np.c_[np.cos(angles), np.sin(angles)]
    expected = np.flatnonzero(Delaunay(corners).find_simplex(np.c_[cloud.x, cloud.y]) >= 0)
    for line in (corners, corners[::-1], np.r_[corners, corners]):
        assert np.array_equal(cloud.inside(line), expected)
    notched = np.array([(0, 0), (0.8, 0), (0.8, 0.4), (0.4, 0.4), (0.4, 0.8), (0, 0.8)]) + 0.1
    x, y = cloud.x - 0.1, cloud.y - 0.1
    is_held = (np.minimum(x, y) > 0) & (np.minimum(x, y) < 0.4) & (np.maximum(x, y) < 0.8)
    assert np.array_equal(cloud.inside(notched), np.flatnonzero(is_held))


def test_the_nearest_point_within_reach(rng):
    cloud = cloud_of(rng.random((500, 2)), np.arange(500) % 2)
    for x, y in rng.random((50, 2)):
        distances = np.hypot(cloud.x - x, cloud.y - y)
        expected = distances.argmin() if distances.min() <= 0.03 else None
        assert cloud.nearest(x, y, (0.03, 0.03), np.empty(0, int)) == expected


def test_the_density_image_fills_the_cells_that_numpy_does(rng):
    places = rng.normal(size=(20_000, 2))
    cloud = cloud_of(places, places[:, 0] > 0)
    extent = [(ruler.start, ruler.stop) for ruler in cloud.rulers[::-1]]
    counts = np.histogram2d(cloud.y, cloud.x, cloud.density.shape, extent)[0]
    assert np.array_equal(cloud.density % SHADES > 0, counts > 0)
    second = cloud.density // SHADES == 1
    assert np.argwhere(second)[:, 1].min() >= np.argwhere(~second & (counts > 0))[:, 1].max()


def test_a_thousand_classes_become_ten_groups(rng):
    labels = np.r_[np.arange(1000), [7] * 50, -1]
    analysis = analysed(rng.random((len(labels), 2)), labels)
    groups = by_class(analysis)
    assert len(groups.names) == 10
    assert groups.sizes[groups.names.index("7")] == 51
    assert by_class(analysis, 999).sizes.tolist() == [1, len(labels) - 1]


@pytest.mark.parametrize("merge", ["raw", "standardised"])
def test_a_cut_leaves_the_top_of_the_ranking_above_it(rng, merge):
    values, labels = blobs(500)
    scores = np.r_[rng.random(199) + labels[300:-1], np.nan]
    analysis = replace(analysed(values, labels, 300, part="test", merge=merge), scores={"knn": scores})
    order = analysis.ranking("knn")
    cut = Scores(analysis, "knn", order)
    assert [cut.count_above(cut.place_of(count)) for count in range(200)] == list(range(200))
    assert cut.histogram.counts.sum() == 199
    assert by_rank(analysis, order).sizes.tolist() == [2, 8, 30, 60, 99, 1]


def test_rank_correlations_match_scipy(rng):
    values = np.round(rng.normal(size=(300, 5)) @ rng.normal(size=(5, 5)))
    values[3, 0] = 1e200
    assert rank_correlations(values, Job()) == pytest.approx(spearmanr(values).statistic)
    values[::7, 1], values[:, 4] = np.nan, 2
    found = rank_correlations(values, Job())
    assert found[:4, :4] == pytest.approx(spearmanr(values[:, :4], nan_policy="omit").statistic, abs=0.01)
    assert np.isnan(found[4]).all()


def test_many_columns_are_ordered_so_that_alike_ones_are_adjacent(rng):
    values = rng.normal(size=(200, 300))
    values[:, 250] = values[:, 3] ** 3
    found = correlations(dataset(values, np.zeros(200)), slice(0, 200), Job())
    assert set(found.columns[found.pairs[0]]) == {3, 250}
    assert np.ptp(found.pairs[0]) == 1
    assert "+1.00" in found.sentence


def test_class_agreement_matches_a_naive_count():
    places, labels = blobs(300, columns=2)
    nearest = np.argsort(cdist(places, places), axis=1)[:, 1]
    assert class_agreement(places, labels) == pytest.approx(np.mean(labels[nearest] == labels))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("values", [np.ones((1, 3)), np.ones((9, 3)), np.arange(9.0)[:, None], np.eye(2)])
def test_even_degenerate_data_has_a_map(method, values):
    made = make_map(analysed(values, np.arange(len(values)) % 2), method, Job())
    assert np.isfinite([made.across.values, made.up.values]).sum() == 2 * len(values)


def test_hubs_of_the_test_set_are_numbered_as_samples(rng):
    values = rng.normal(size=(400, 30))
    found = find_hubs(analysed(values, np.zeros(400), 100, part="test"), Job())
    nearest = np.argsort(cdist(values[100:], values[100:]), axis=1)[:, 1:11]
    counts = np.bincount(nearest.ravel(), minlength=300)
    assert set(found.hubs - 100) == set(np.flatnonzero(counts >= 20))
    assert set(found.antihubs - 100) == set(np.flatnonzero(counts == 0))
    assert f"{skew(counts):.2f}" in found.sentence
