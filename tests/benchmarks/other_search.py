"""Ten exact neighbours on made-up inputs, beside the best of faiss, scikit-learn and SciPy's k-d tree.

python tests/benchmarks/other_search.py [COUNT [WORKLOAD ...]]

Everyone builds an index of COUNT rows and answers at most 20,000 queries, on the same threads. A peer that
is over three times as slow as the best on a twentieth of the queries is not run on all of them.
"""

import sys
import time

import faiss
import numpy as np
from measure import THREADS, report, timed
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits
from workloads import WORKLOADS, make

import oddlens
from oddlens.neighbours.points import Points
from oddlens.neighbours.search import Index

K = 10


def by_oddlens(base, queries):
    job = oddlens.Job(threads=THREADS)
    return Index(base, job).search(queries, K, job).kth(K)


def by_faiss(base, queries):
    if base.is_bits:
        index = faiss.IndexBinaryFlat(64 * base.rows.shape[1])
        index.add(base.rows.view(np.uint8))
        return index.search(queries.rows.view(np.uint8), K)[0][:, -1]
    index = faiss.IndexFlatL2(base.columns)
    index.add(base.rows)
    return np.sqrt(np.maximum(index.search(queries.rows, K)[0][:, -1], 0))


def by_scikit_learn(base, queries):
    return NearestNeighbors(n_neighbors=K, n_jobs=THREADS).fit(base.rows).kneighbors(queries.rows)[0][:, -1]


def by_k_d_tree(base, queries):
    return cKDTree(base.rows).query(queries.rows, K, workers=THREADS)[0][:, -1]


def after_a_rest(search, base, queries):
    time.sleep(0.5)  # The idle threads of OpenMP and BLAS spin for a while, and would slow whoever is next.
    return timed(lambda: search(base, queries), repeats=30 if len(base) < 10_000 else 1)


def main(name, count):
    values = make(name, count + min(count, 20_000))[0]
    points = (
        Points.of_bits(values.reshape(len(values), -1)) if values.ndim == 3 else Points.of_numbers(values)
    )
    base, queries = points[:count], points[count:]
    peers = {"faiss": by_faiss}
    if not points.is_bits:
        peers |= {"scikit-learn": by_scikit_learn} | (
            {"k-d tree": by_k_d_tree} if points.columns <= 32 else {}
        )
    by_oddlens(base[:20_000], queries[:10])  # Load the compiled kernels.
    trials = {peer: timed(lambda peer=peer: peers[peer](base, queries[::20]))[0] for peer in peers}
    # A tree's time is mostly its building, which the trial has paid in full.
    contenders = [
        peer
        for peer in peers
        if trials[peer] <= 3 * min(trials.values()) or (peer == "k-d tree" and points.columns <= 16)
    ]
    results = {peer: after_a_rest(peers[peer], base, queries) for peer in contenders}
    best = min(results, key=lambda peer: results[peer][0])
    with threadpool_limits(1):  # As an analysis does once; the peers' threads are set beforehand too.
        seconds, ours = after_a_rest(by_oddlens, base, queries)
    np.testing.assert_allclose(ours, results[best][1], rtol=1e-3, atol=5e-3)
    report(f"{name}, {count:,}", seconds, best, results[best][0])


if __name__ == "__main__":
    faiss.omp_set_num_threads(THREADS)
    for workload in sys.argv[2:] or WORKLOADS:
        main(workload, int(sys.argv[1]) if sys.argv[1:] else 70_000)
