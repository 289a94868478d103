import numpy as np
import pytest
from scipy.spatial.distance import cdist

from oddlens.jobs import Job
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.graph import Graph
from oddlens.neighbours.points import Points
from oddlens.neighbours.search import Index


def noisy_prototypes(rng, count, bits, flips):
    prototypes = np.random.default_rng(1).random((7, bits)) < 0.3
    return Points.of_bits(prototypes[rng.integers(7, size=count)] ^ (rng.random((count, bits)) < flips))


def low_rank(rng, count, columns):
    mixing = np.random.default_rng(1).normal(size=(6, columns))
    return rng.normal(size=(count, 6)) @ mixing + 0.05 * rng.normal(size=(count, columns))


numbers = Points.of_numbers
DATA = {
    "one bit": lambda rng, n: noisy_prototypes(rng, n, 1, 0.5),
    "13 bits": lambda rng, n: noisy_prototypes(rng, n, 13, 0.2),
    "256 clustered bits": lambda rng, n: noisy_prototypes(rng, n, 256, 0.05),
    "256 dense bits": lambda rng, n: noisy_prototypes(rng, n, 256, 0.5),
    "1,100 dense bits": lambda rng, n: noisy_prototypes(rng, n // 2, 1100, 0.5),
    "one column": lambda rng, n: numbers(rng.normal(size=(n, 1))),
    "a grid full of ties": lambda rng, n: numbers(rng.integers(4, size=(n, 3)).astype(float)),
    "a few ties": lambda rng, n: numbers(np.c_[rng.integers(3 * n, size=n), rng.integers(2, size=n)] / 2),
    "heavy tails": lambda rng, n: numbers(np.exp(6 * rng.normal(size=(n, 4)))),
    "tiny values": lambda rng, n: numbers(1e-30 * low_rank(rng, n, 50)),
    "float32 near a million": lambda rng, n: numbers((1e6 + rng.integers(9, size=(n, 20)) / 10).astype("f4")),
    "two far clusters": lambda rng, n: numbers(rng.normal(size=(n, 20)) + 1e9 * rng.integers(2, size=(n, 1))),
    "low rank": lambda rng, n: numbers(low_rank(rng, n, 150)),
    "bytes": lambda rng, n: numbers(np.clip(128 + 20 * low_rank(rng, n, 99), 0, 255).astype(np.uint8)),
    "full rank": lambda rng, n: numbers(rng.normal(size=(n, 65)).astype(np.float32)),
    "all equal": lambda rng, n: numbers(np.ones((n, 30))),
}


def all_distances(queries, points):
    left, right = queries.numbers().astype(float), points.numbers().astype(float)
    return left @ (1 - right).T + (1 - left) @ right.T if points.is_bits else cdist(left, right)


def assert_equals_brute_force(found, distances, k, most, queries):
    for query, row in zip(queries, distances, strict=True):
        order = np.argsort(row, kind="stable")
        order = order[np.isfinite(row[order])]
        expected = order[row[order] <= row[order[:k]].max()][:most]
        entries = slice(found.offsets[query], found.offsets[query + 1])
        np.testing.assert_array_equal(found.indices[entries], expected)
        np.testing.assert_allclose(found.distances[entries], row[expected], rtol=1e-12)


@pytest.mark.parametrize("count", [9, 400, 3300])
@pytest.mark.parametrize("kind", DATA)
def test_search_equals_brute_force(kind, count):
    rng = np.random.default_rng(0)
    points, queries = DATA[kind](rng, count), DATA[kind](rng, 70)
    index = Index(points, Job())

    some = rng.permutation(len(points))[:70]
    distances = all_distances(points[some], points)
    distances[np.arange(len(some)), some] = np.inf
    assert_equals_brute_force(index.search(None, 10, Job(), most=40), distances, 10, 40, some)

    distances = all_distances(queries, points)
    assert_equals_brute_force(index.search(queries, 1, Job()), distances, 1, 1, range(len(queries)))

    excluded = np.arange(len(points)) % 3 > 0
    distances[:, excluded] = np.inf
    found = index.search(queries, 5, Job(), excluded=excluded)
    assert_equals_brute_force(found, distances, 5, 5, range(len(queries)))


@pytest.mark.parametrize("count", [700, 7000])
@pytest.mark.parametrize("k", [30, 300])
def test_many_neighbours_and_a_limited_reach(count, k):
    rng = np.random.default_rng(0)
    points, queries = (numbers(rng.normal(size=(n, 20))) for n in (count, 40))
    index, distances = Index(points, Job()), all_distances(queries, points)
    assert_equals_brute_force(index.search(queries, k, Job()), distances, k, k, range(40))

    reach = np.quantile(distances, 0.01, axis=1)
    distances[distances > reach[:, None]] = np.inf
    assert_equals_brute_force(index.search(queries, k, Job(), within=reach), distances, k, k, range(40))


def test_queries_far_outside_the_points():
    rng = np.random.default_rng(0)
    points = DATA["low rank"](rng, 2000)
    queries = numbers(1e4 * rng.normal(size=(20, 150)))
    found = Index(points, Job()).search(queries, 3, Job())
    assert_equals_brute_force(found, all_distances(queries, points), 3, 3, range(20))


def test_a_change_of_unit_keeps_the_ties():
    ratings = np.random.default_rng(0).integers(1, 6, size=(600, 4)).astype(float)
    first, second = (
        Graph.build(Distinct.of(numbers(ratings * unit)), 5, Job()).neighbours for unit in (1, 0.1)
    )
    assert first.sizes.max() > 5
    assert set(zip(first.owners, first.indices, strict=True)) == set(
        zip(second.owners, second.indices, strict=True)
    )


def test_endless_ties_are_cut_at_the_lexicographically_first():
    graph = Graph.build(Distinct.of(numbers(0.1 * np.eye(300))), 2, Job())
    assert graph.cut_count == 300
    assert sorted(graph.neighbours.indices[-100:]) == list(range(100))


@pytest.mark.parametrize("kind", ["13 bits", "256 dense bits", "a grid full of ties", "a few ties", "bytes"])
def test_distinct_points_equal_numpy_unique(kind):
    points = DATA[kind](np.random.default_rng(0), 500)
    rows, of_row, weights = np.unique(points.numbers(), axis=0, return_inverse=True, return_counts=True)
    distinct = Distinct.of(points)
    np.testing.assert_array_equal(distinct.points.numbers(), rows)
    np.testing.assert_array_equal(distinct.of_row, of_row)
    np.testing.assert_array_equal(distinct.weights, weights)
