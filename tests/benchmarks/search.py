"""Exact search, and the whole study, beside faiss's exact search on the same threads.

python tests/benchmarks/search.py DATA [DATA ...]

Each DATA is a labelled image set with a test part, such as digits16 or Fashion-MNIST.
"""

import sys

import faiss
import numpy as np
from measure import THREADS, report, run_python, timed
from threadpoolctl import threadpool_limits

import oddlens
from oddlens.arrays import positions_by_value
from oddlens.features import extract
from oddlens.neighbours.copies import Distinct
from oddlens.neighbours.graph import Graph
from oddlens.neighbours.search import Index

K = 10


def our_search(train, classes, test):
    job = oddlens.Job(threads=THREADS)
    with threadpool_limits(1):
        graphs = job.map(lambda rows: Graph.build(Distinct.of(train[rows]), K, job), classes)
        return graphs, Index(train, job).search(test, 1, job).distances


def faiss_search(train, classes, test):
    def nearest(base, queries, k):
        index = (
            faiss.IndexBinaryFlat(8 * base.shape[1]) if train.is_bits else faiss.IndexFlatL2(base.shape[1])
        )
        index.add(base)
        distances = index.search(queries, k)[0][:, -1]
        return distances if train.is_bits else np.sqrt(np.maximum(distances, 0))

    base, queries = (p.rows.view(np.uint8) if p.is_bits else p.rows.astype(np.float32) for p in (train, test))
    return [nearest(base[rows], base[rows], K + 1) for rows in classes], nearest(base, queries, 1)


def check_agreement(ours, theirs):
    # faiss works in float32, and counts copies as neighbours where the graph collapses them.
    np.testing.assert_allclose(ours[1], theirs[1], rtol=1e-3, atol=0.5)
    for graph, kth in zip(ours[0], theirs[0], strict=True):
        weights, lists, of_row = graph.distinct.weights, graph.neighbours, graph.distinct.of_row
        no_copies = (np.maximum.reduceat(weights[lists.indices], lists.offsets[:-1]) == 1) & (weights == 1)
        rows = no_copies[of_row]
        np.testing.assert_allclose(graph.kth[of_row][rows], kth[rows], rtol=1e-3, atol=0.5)


def main(path):
    data = oddlens.load(path)
    points = extract(data, oddlens.Settings(features="raw"), oddlens.Job()).points
    train, test = points[data.part("train")], points[data.part("test")]
    classes = list(positions_by_value(data.labels[: data.train_count]).values())
    our_search(train[:3000], [np.arange(3000)], test[:10])  # Load the compiled kernels.
    faiss.omp_set_num_threads(THREADS)
    repeats = 1 if len(train) > 100_000 else 3
    our_seconds, ours = timed(lambda: our_search(train, classes, test), repeats)
    faiss_seconds, theirs = timed(lambda: faiss_search(train, classes, test), repeats)
    check_agreement(ours, theirs)
    report(f"{data.name}, search", our_seconds, "faiss", faiss_seconds)
    options = ("--detectors", "paper", "--features", "raw", "--removals", "paper")
    seconds, megabytes = run_python("-m", "oddlens", "study", path, *options)
    report(f"{data.name}, file to curves", seconds, "faiss's search", faiss_seconds, f"{megabytes:,.0f} MB")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        main(argument)
