"""How the columns of a table move together."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.data.table import Role
from oddlens.explore.axes import Axis
from oddlens.explore.distributions import describe
from oddlens.features.survey import drawn
from oddlens.jobs import Job

MOST_COLUMNS = 1000
MOST_VALUES = 4_000_000
MOST_PAIRS = 200
MOST_IN_FILE_ORDER = 20
FEWEST_SHARED_ROWS = 5


@dataclass(frozen=True, eq=False)
class Correlations:
    columns: Array
    """Positions in `Dataset.column_names`. If there are many, those that move together are adjacent."""
    matrix: Array
    pairs: Array
    """(pairs, 2) positions in `columns`, strongest first."""
    sentence: str


def correlations(dataset: Dataset, part: slice, job: Job) -> Correlations:
    features, names = dataset.table.features if dataset.table else (), dataset.column_names
    ordered = [at for at in range(len(names)) if not features or features[at].role != Role.category]
    columns, everyone = np.array(ordered[:MOST_COLUMNS], int), np.arange(part.start, part.stop)
    rows = drawn(everyone, MOST_VALUES // max(20, len(columns)))
    matrix = rank_correlations(dataset.values[np.ix_(rows, columns)], job)
    if len(columns) > MOST_IN_FILE_ORDER:
        order = _alike_together(matrix)
        columns, matrix = columns[order], matrix[np.ix_(order, order)]
    pairs = np.argwhere(np.triu(np.isfinite(matrix), 1))
    pairs = pairs[np.argsort(-np.abs(matrix[*pairs.T]), kind="stable")[:MOST_PAIRS]]
    sentence = "Correlations need two columns of numbers or dates that vary."
    if len(pairs):
        first, second = (names[at] for at in columns[pairs[0]])
        sentence = f"The strongest rank correlation, {matrix[*pairs[0]]:+.2f}, is of {first} and {second}."
    sentence += " Categories are left out." * (len(ordered) < len(names))
    sentence += f" Only the first {MOST_COLUMNS:,} columns are shown." * (len(columns) < len(ordered))
    sentence += f" Measured on {len(rows):,} of the rows." * (len(rows) < len(everyone))
    return Correlations(columns, matrix, pairs, sentence)


def describe_pair(first: Axis, second: Axis, job: Job) -> str:
    both = f"{first.name} and {second.name}"
    if first.levels or second.levels:
        return " ".join(map(describe, (first, second)))
    strength = rank_correlations(np.c_[first.values, second.values], job)[0, 1]
    if np.isnan(strength):
        return f"{both} have too few different values to be correlated."
    if abs(strength) < 0.2:
        return f"{both} hardly rise or fall together: their rank correlation is {strength:+.2f}."
    manner = "rise together" if strength > 0 else "move in opposite directions"
    return f"{both} {manner}: their rank correlation is {strength:+.2f}."


def rank_correlations(values: Array, job: Job) -> Array:
    """Spearman's, which no wild value can sway. NaN where a column is constant or too few rows are filled.

    Each column is ranked once, over its filled cells; each pair then uses the rows that both fill.
    """
    filled, ranks = np.isfinite(values), np.zeros(values.shape)
    for at in range(values.shape[1]):
        job.advance_to(0.8 * at / values.shape[1])
        _, inverse, counts = np.unique(values[filled[:, at], at], return_inverse=True, return_counts=True)
        ranks[filled[:, at], at] = (np.cumsum(counts) - counts / 2 - counts.sum() / 2)[inverse]
    weights = filled.astype(float)
    shared, sums, squares = weights.T @ weights, ranks.T @ weights, (ranks**2).T @ weights
    with np.errstate(divide="ignore", invalid="ignore"):
        spreads = squares - sums**2 / shared
        spreads[spreads <= 1e-10 * squares] = np.nan
        matrix = (ranks.T @ ranks - sums * sums.T / shared) / np.sqrt(spreads * spreads.T)
    return np.where(shared >= FEWEST_SHARED_ROWS, matrix.clip(-1, 1), np.nan)


def _alike_together(matrix: Array) -> Array:
    from scipy.cluster.hierarchy import leaves_list, linkage

    unlike = 1 - np.nan_to_num(matrix[np.triu_indices(len(matrix), 1)])
    return np.asarray(leaves_list(linkage(unlike, "average")))
