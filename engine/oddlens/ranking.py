"""From scores to an order."""

import numpy as np

from oddlens.arrays import Array, positions_by_value

LOG_ODDS_RANKINGS = ("overall", "wrong-label")
LARGEST_CUT_SHARE = 0.05


def rank(scores: Array, labels: Array, merge: str, top: int | None = None) -> Array:
    """Positions by falling score, equal scores by position, without those that have none.

    With `top`, only that many, which spares sorting the rest.
    """
    keys = -(standardised(scores, labels) if merge == "standardised" else scores)
    candidates = np.flatnonzero(~np.isnan(keys))
    if top is not None and top < len(candidates):
        candidates = np.flatnonzero(keys <= np.partition(keys, top)[top])
    return candidates[np.argsort(keys[candidates], kind="stable")][:top]


def standardised(scores: Array, labels: Array) -> Array:
    """Each score in standard deviations from its class's mean; 0 in a class without spread."""
    result = np.full(len(scores), np.nan)
    scored = np.flatnonzero(~np.isnan(scores))
    for members in positions_by_value(labels[scored]).values():
        values = scores[scored[members]]
        result[scored[members]] = deviations(values, values)
    return result


def deviations(scores: Array, usual: Array) -> Array:
    """Scores in standard deviations from the mean of the `usual` ones; 0 if those have no spread."""
    if usual.max() > usual.min():
        return np.asarray((scores - usual.mean()) / usual.std())
    return np.zeros(len(scores))


def cut_off(key: str, scores: Array) -> int:
    """How many of the top are worth a look."""
    if key in LOG_ODDS_RANKINGS:
        return int(np.sum(scores > 0))
    if not len(scores := scores[~np.isnan(scores)]):
        return 0
    middle, upper = np.quantile(scores, [0.5, 0.84])
    return min(
        int(np.sum(scores > middle + 3 * (upper - middle))), int(np.ceil(LARGEST_CUT_SHARE * len(scores)))
    )
