"""Local detectors, which compare the crowding around a point with that around its neighbours.

Copies collapse into one weighted point, and k counts other distinct points, with all ties. A new
row that equals a fitted point is one of its copies, and shares its score.
"""

from __future__ import annotations

import math

import numpy as np

from oddlens.arrays import Array
from oddlens.compiled import kernel
from oddlens.compiled.distances import distance
from oddlens.detectors.group import Batch, Group, search
from oddlens.detectors.nearby.influence import reverse_sums, reverse_sums_of_new
from oddlens.detectors.nearby.local import fitted_alike, fitted_locally
from oddlens.detectors.nearby.neighbourhoods import Neighbourhoods, ratio
from oddlens.detectors.records import Family, Fitted, Parameter
from oddlens.jobs import Job
from oddlens.neighbours.graph import MOST_TIES_PER_K
from oddlens.neighbours.lists import TIE_TOLERANCE, Neighbours, offsets_of

FAMILY = Family("Local density", position=20, needs=("graph",))


@FAMILY.detector(
    "lof",
    "LOF",
    explanation="A sample is unusual if its surroundings are emptier than those of its neighbours.",
    suits="data with both dense and sparse regions",
    citation="Breunig et al. (2000)",
    cost=0.3,
)
def lof(group: Group, job: Job) -> Fitted:
    graph = group.graph(job)
    if not graph.k:
        return fitted_alike(group, 1.0)
    model = _Densities(Neighbourhoods.of_fitted(graph, graph.neighbours, job), graph.k)
    return fitted_locally(graph, model.scores, lambda new, _: model.score_new(new))


@FAMILY.detector(
    "lof-range",
    "LOF (k to 2k)",
    explanation="A sample is unusual if, at any of several scales, its surroundings are emptier than its "
    "neighbours'.",
    suits="data for which the right k is unknown",
    citation="Breunig et al. (2000)",
    cost=16,
)
def lof_range(group: Group, job: Job) -> Fitted:
    graph = group.graph(job)
    if not graph.k:
        return fitted_alike(group, 1.0)
    widest = min(2 * graph.k, len(graph.distinct.points) - 1)
    with job.part(0.7) as step:
        lists = search(graph, None, widest, step)
    models, scores = {}, np.zeros(len(lists))
    for k in range(widest, graph.k - 1, -1):
        lists = _narrowed(lists, k)
        models[k] = _Densities(Neighbourhoods.of_fitted(graph, lists, job), k)
        np.maximum(scores, models[k].scores, out=scores)

    def score_new(new: Neighbourhoods, _: Batch) -> Array:
        lists, highest = new.lists, np.zeros(len(new.lists))
        for k, model in models.items():
            lists = _narrowed(lists, k)
            np.maximum(highest, model.score_new(Neighbourhoods.of_new(graph, lists, new.job)), out=highest)
        return highest

    return fitted_locally(graph, scores, score_new, widest)


@FAMILY.detector(
    "cof",
    "COF",
    explanation="A sample is unusual if linking it to its neighbours takes longer steps than linking theirs.",
    suits="data that lies along lines or curves",
    citation="Tang et al. (2002)",
    cost=1,
)
def cof(group: Group, job: Job) -> Fitted:
    graph = group.graph(job)
    if not graph.k:
        return fitted_alike(group, 1.0)
    rows, weights = graph.distinct.points.rows, graph.distinct.weights

    def chain(run: Neighbours, copies: Array) -> Array:
        costs, longest = np.empty(len(run)), int(run.sizes.max(initial=0))
        scratch = np.empty(longest, np.int64), np.empty(longest)
        _chain(rows, weights, run.offsets, run.indices, run.distances, copies, *scratch, costs)
        return costs

    def score_new(new: Neighbourhoods, _: Batch) -> Array:
        own = new.each(chain)
        return ratio(own, new.average_of(costs, own))

    around = Neighbourhoods.of_fitted(graph, graph.neighbours, job)
    costs = around.each(chain)
    return fitted_locally(graph, ratio(costs, around.average_of(costs, costs)), score_new)


@FAMILY.detector(
    "inflo",
    "INFLO",
    explanation="A sample is unusual if its surroundings are emptier than those of its neighbours and of the "
    "samples that count it as a neighbour.",
    suits="dense and sparse groups that touch",
    citation="Jin et al. (2006)",
    cost=0.4,
)
def inflo(group: Group, job: Job) -> Fitted:
    graph = group.graph(job)
    if not graph.k:
        return fitted_alike(group, 1.0)
    kth = graph.kth
    density = ratio(1.0, kth)

    def score_new(new: Neighbourhoods, batch: Batch) -> Array:
        def one_way(run: Neighbours) -> Array:
            return run.distances > kth.take(run.indices) * (1 + TIE_TOLERANCE)

        rows, total = reverse_sums_of_new(graph, kth * (1 + TIE_TOLERANCE), density, batch.points, new.job)
        rows += new.total(one_way)
        total += new.total(lambda run: one_way(run) * density.take(run.indices))
        return np.asarray(new.lists.kth(graph.k) * total / rows)

    around = Neighbourhoods.of_fitted(graph, graph.neighbours, job)
    rows, total = reverse_sums(graph, density)
    total += around.average_of(density, density) * around.rows
    return fitted_locally(graph, kth * total / (rows + around.rows), score_new)


@FAMILY.detector(
    "loop",
    "LoOP",
    explanation="Rates from 0 to 1 how much farther a sample is from its neighbours than they from theirs.",
    suits="scores that compare fairly between classes",
    citation="Kriegel et al. (2009)",
    cost=0.3,
    parameters=(Parameter("extent", 3, 0.1, 10, "Higher values make high scores rarer."),),
)
def loop(group: Group, job: Job, extent: float) -> Fitted:
    from scipy.special import erf

    graph = group.graph(job)
    if not graph.k:
        return fitted_alike(group, 0.0)

    def spread_of(around: Neighbourhoods) -> Array:
        return np.sqrt(around.average(lambda run: run.distances**2, 0.0))

    def excess_of(around: Neighbourhoods, own: Array) -> Array:
        excess = ratio(own, around.average_of(spread, own)) - 1
        # Scaling would turn the rounding errors of evenly spaced points into sizeable scores.
        return np.where(np.abs(excess) < 1e-12, 0.0, excess)

    def probability(excess: Array) -> Array:
        return np.maximum(0.0, erf(excess / scale)) if scale else np.zeros(len(excess))

    around = Neighbourhoods.of_fitted(graph, graph.neighbours, job)
    spread = spread_of(around)
    excess = excess_of(around, spread)
    scale = extent * math.sqrt(2 * np.mean(excess**2))
    return fitted_locally(
        graph, probability(excess), lambda new, _: probability(excess_of(new, spread_of(new)))
    )


class _Densities:
    """LOF at one k. A point's reach is the inverse of its local reachability density."""

    def __init__(self, around: Neighbourhoods, k: int) -> None:
        self._kth = around.lists.kth(k)
        reach = self._reach(around, self._kth)
        self._density = ratio(1.0, reach)
        self.scores = around.average_of(self._density, self._density) * reach

    def score_new(self, new: Neighbourhoods) -> Array:
        return new.average(lambda run: self._density.take(run.indices), 0.0) * self._reach(new, 0.0)

    def _reach(self, around: Neighbourhoods, of_copies: Array | float) -> Array:
        return around.average(lambda run: np.maximum(self._kth.take(run.indices), run.distances), of_copies)


def _narrowed(lists: Neighbours, k: int) -> Neighbours:
    """The lists for a smaller k, whose limit on ties is lower too."""
    lists, most = lists.within(k), MOST_TIES_PER_K * k
    if lists.sizes.max(initial=0) <= most:
        return lists
    keep = np.arange(len(lists.indices)) - lists.offsets[lists.owners] < most
    return Neighbours(offsets_of(np.minimum(lists.sizes, most)), lists.indices[keep], lists.distances[keep])


@kernel
def _chain(
    rows: Array,
    weights: Array,
    offsets: Array,
    indices: Array,
    distances: Array,
    copies: Array,
    waiting: Array,
    links: Array,
    costs: Array,
) -> None:
    """Each query's average chaining distance: Prim's algorithm, with early links weighted most."""
    for query in range(len(costs)):
        start, count = offsets[query], offsets[query + 1] - offsets[query]
        left, shortest, cost = 0.0, np.inf, 0.0
        for at in range(count):
            waiting[at], links[at] = indices[start + at], distances[start + at]
            left += weights[waiting[at]]
            shortest = min(shortest, links[at])
        positions = left + copies[query]
        while count:
            # The lowest point among the ties, with its place in the low bits so that no branch is needed.
            tie, first = shortest * (1 + TIE_TOLERANCE), 1 << 62
            for at in range(count):
                first = min(first, (waiting[at] << 31) + at + ((links[at] > tie) << 62))
            added, place = first >> 31, first & 0x7FFFFFFF
            cost += links[place] * weights[added] * (2 * left - weights[added] + 1)
            left -= weights[added]
            count -= 1
            waiting[place], links[place], shortest = waiting[count], links[count], np.inf
            for at in range(count):
                links[at] = min(links[at], distance(rows, added, rows, waiting[at]))
                shortest = min(shortest, links[at])
        costs[query] = cost / (positions * (positions + 1))
