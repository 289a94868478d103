"""Random subsets that leave no class out."""

import numpy as np

from oddlens.arrays import Array


def spread_over_classes(labels: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` positions, ascending, dealt out to the classes in turn: a small class is taken whole."""
    if len(labels) <= count:
        return np.arange(len(labels))
    shuffled = rng.permutation(len(labels))
    by_class = np.argsort(labels[shuffled], kind="stable")
    ordered = labels[shuffled[by_class]]
    turn = np.empty(len(labels), np.int64)
    turn[by_class] = np.arange(len(labels)) - np.searchsorted(ordered, ordered)
    return np.sort(shuffled[np.argsort(turn, kind="stable")[:count]])
