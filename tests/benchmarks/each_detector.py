"""Each detector alone through the API, at three sizes, outside neighbour search.

Searches and clusterings are remembered: a detector that needed a new one runs again without it, and the
difference is its own search. The first two rows include the work that the others share.
"""

import zlib
from functools import partial

from growth import SHORT_SECONDS, cost_of, dataset_of, parser_for, print_costs, print_heading
from workloads import WORKLOADS, make

import oddlens
from oddlens.detectors import group, registry
from oddlens.detectors.clustering.kmeans import most_stable_clusters
from oddlens.neighbours.search import Index


class RememberedWork:
    def __init__(self):
        self.known, build, search = {}, Index.__init__, Index.search

        def init(index, points, job, **options):
            index.key = self.key(points), repr(options)
            vars(index).update(
                self.once(index.key, lambda: build(index, points, job, **options) or vars(index))
            )

        def find(index, queries, k, job, **options):
            key = index.key, queries and self.key(queries), k, repr(options)
            return self.once(key, lambda: search(index, queries, k, job, **options))

        def cluster(distinct, seed, job):
            return self.once(
                (self.key(distinct.points), seed), lambda: most_stable_clusters(distinct, seed, job)
            )

        Index.__init__, Index.search, group.most_stable_clusters = init, find, cluster

    @staticmethod
    def key(points):
        return points.rows.shape, zlib.crc32(points.rows[:: 1 + len(points) // 1000].tobytes())

    def once(self, key, work):
        if key not in self.known:
            self.known[key] = work()
        return self.known[key]


def measure(key, dataset, memory, clock):
    """The cost of the first run, and that without its searches."""
    work = partial(oddlens.analyse, dataset, detectors=key, study=False)
    known = len(memory.known)
    first, result = cost_of(work, clock)
    if refusal := next((notice for notice in result.scoring_notices if "gave no scores" in notice), None):
        return first, refusal
    del result
    if len(memory.known) > known:
        return first, cost_of(work, clock)[0]
    return (min(first, cost_of(work, clock)[0]) if first.seconds < SHORT_SECONDS else first,) * 2


def table(workload, keys, sizes, memory, clock):
    datasets = [dataset_of(*make(workload, size)) for size in sizes]
    memory.known.clear()
    # Large enough to load the kernels of the detectors that are fitted on a sample.
    oddlens.analyse(dataset_of(*make(workload, 25_000)), detectors=keys, study=False)
    print_heading(workload, sizes, f"Own search at {sizes[-1]:,}", "Fitted on at most")
    for key, name in (
        ("knn", "k-NN, with the shared search"),
        ("ucblof", "uCBLOF, with the shared clustering"),
    ):
        print_costs(name, sizes, [measure(key, dataset, memory, clock)[0] for dataset in datasets], "", "")
    for key in keys:
        firsts, costs = zip(*(measure(key, dataset, memory, clock) for dataset in datasets), strict=True)
        own = 0 if isinstance(costs[-1], str) else firsts[-1].seconds - costs[-1].seconds
        most = registry()[key].most_rows
        print_costs(
            registry()[key].name, sizes, costs, f"{own:.1f} s" * (own >= 0.05), f"{most:,}" if most else ""
        )


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument(
        "workloads", nargs="*", default=["five-columns", "one-class"], help=", ".join(WORKLOADS)
    )
    parser.add_argument("--detectors", nargs="+", default=list(registry()))
    given, memory = parser.parse_args(), RememberedWork()
    for workload in given.workloads:
        table(workload, given.detectors, given.sizes, memory, given.clock)
