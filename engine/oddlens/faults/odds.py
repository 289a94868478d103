"""Evidence as log-odds of a fault, which are comparable across classes and data sets."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from oddlens.arrays import Array


class Sign(IntEnum):
    """The ways in which a sample can be faulty. All but the last are the rows of the tables below."""

    ISOLATED = 0
    REMOTE = 1
    NOISY = 2
    SMOOTH = 3
    FAINT = 4
    BLANK = 5


# A row per sign: the weights of the standardised isolation, remoteness, grain and faintness, the weight of
# the doubt about the label, and a constant. The signs' odds add up. See docs/rankings.md.
IMAGE_SIGNS = np.array([
    [1.65, 0.0, 0.0, 0.0, 0.2, -5.6],
    [-0.5, 2.7, 0.0, 0.0, 0.0, -10.5],
    [0.0, 0.0, 3.0, 0.0, 0.0, -13.5],
    [1.5, 0.0, -1.2, 0.0, 0.0, -8.0],
    [0.0, 0.0, 0.0, 1.5, 0.0, -10.0],
])  # fmt: skip
TABLE_SIGNS = np.array([
    [2.0, 0.0, 0.0, 0.0, 0.0, -7.5],
    [0.0, 2.0, 0.0, 0.0, 0.0, -7.0],
])  # fmt: skip
PRIOR_MEMBERS = 10
"""A class's spread is pulled towards the usual one as if by this many samples."""
USUAL_SPREADS = {True: (0.08, 0.1, 0.12, 0.2), False: (0.3, 0.3, 1.0, 1.0)}
"""For images and for tables: what a class's spread is assumed to be where no class is large."""
BLANK_ODDS = 8.0
ORDINARY_ODDS = -2.0
"""Below about one in eight, a suspicion is not worth mentioning."""


@dataclass(frozen=True, eq=False)
class Suspicion:
    """Why each sample may be faulty. Odds are natural logs: above 0, a fault is likelier than not."""

    label_odds: Array
    """That the label is wrong. NaN where there is no label, or no classifier."""
    sample_odds: Array
    """That the sample itself is damaged or foreign."""
    sign: Array
    """The strongest `Sign` of that."""
    suggested: Array
    """The likeliest class other than the given one, or -1."""
    disbelieved: Array
    """Whether the sample looks more like the other classes than like its own."""
    fits_suggested: Array
    """Whether a disbelieved sample, odd in its own class, would be ordinary in the suggested one."""

    def __getitem__(self, rows: Array) -> Suspicion:
        return Suspicion(**{name: values[rows] for name, values in vars(self).items()})

    @property
    def overall(self) -> Array:
        return np.asarray(np.logaddexp(np.nan_to_num(self.label_odds, nan=-np.inf), self.sample_odds))


def standards(measures: list[Array], is_images: bool) -> list[tuple[Array, Array]]:
    """Each class's centre and spread for each measure, from quantiles that faults hardly move."""
    centres, uppers = zip(*(np.quantile(values, [0.5, 0.84], axis=0) for values in measures), strict=True)
    spreads, sizes = np.subtract(uppers, centres), np.array([len(values) for values in measures])[:, None]

    def shrunk(total: Array, weight: Array, prior: Array) -> Array:
        return np.asarray((total + PRIOR_MEMBERS * prior) / (weight + PRIOR_MEMBERS))

    usual = shrunk((sizes * spreads).sum(axis=0), sizes.sum(), np.array(USUAL_SPREADS[is_images]))
    return list(zip(centres, np.maximum(shrunk(sizes * spreads, sizes, usual), usual / 3), strict=True))


def sample_odds(standardised: Array, doubts: Array, blank: Array, is_images: bool) -> tuple[Array, Array]:
    """The odds, and the strongest sign."""
    evidence = np.column_stack(
        (standardised, np.nan_to_num(np.clip(doubts, -15, 15), nan=-4), np.ones(len(doubts)))
    )
    signs = (IMAGE_SIGNS if is_images else TABLE_SIGNS) @ evidence.T
    odds = np.logaddexp.reduce(signs)
    odds[blank] = np.maximum(odds[blank], 0) + BLANK_ODDS
    return odds, np.where(blank, Sign.BLANK, signs.argmax(axis=0)).astype(np.uint8)
