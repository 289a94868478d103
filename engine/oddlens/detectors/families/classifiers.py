"""Scores from how unsure a classifier of the whole set is, and from the common patterns of a class."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array, positions_by_value, spans
from oddlens.detectors.clustering.gaussians import ROWS_PER_PRODUCT, Projection
from oddlens.detectors.clustering.kmeans import ROUNDING
from oddlens.detectors.counting.columns import SMALLEST_SPREAD, each_column, fitted_by, reciprocal, rescaled
from oddlens.detectors.counting.levels import BINS, Levels
from oddlens.detectors.group import Group
from oddlens.detectors.learning.labelled import Labelled
from oddlens.detectors.learning.logistic import fit_logistic
from oddlens.detectors.records import Family, Fitted, Parameter
from oddlens.jobs import Job

FAMILY = Family("Classifiers", position=66, scope="set")
OWN_LABEL = Parameter(
    "own_label", 0, 0, 1, "1 judges a sample by its own label, and so finds wrong ones.", whole=True
)
FOLDS = 5
MOST_COMPONENTS = 100
TOTAL_VARIANCE = 10
"""The regression's inputs are scaled to this, so that its penalty does not depend on their unit."""
MOST_REGRESSION_ROWS = 20_000
MOST_TREE_ROWS, MOST_TREE_VALUES = 100_000, 8_000_000
MOST_ITEMS = 2000


@FAMILY.detector(
    "confidence",
    "Classifier confidence",
    explanation="A sample is unusual if a classifier that never saw it cannot decide on its class.",
    suits="ambiguous samples between classes",
    citation="A standard method",
    cost=30,
    parameters=(OWN_LABEL,),
)
def confidence(group: Group, job: Job, own_label: float) -> Fitted:
    data, name = Labelled(group), "Classifier confidence"
    if data.classes < 2:
        return data.undecided(name, 0.0, job)
    chosen, weights = data.lesson(name, MOST_REGRESSION_ROWS)
    projection = Projection.of(data.points, chosen, MOST_COMPONENTS, job)
    if data.points.columns > MOST_COMPONENTS:
        group.notify(f"{name} used the leading principal components, as there are too many columns for it.")
    rows, folds = projection(data.points[chosen], job).rows, deal_folds(data)
    scale = np.sqrt(TOTAL_VARIANCE) / max(np.sqrt(rows.var(axis=0).sum()), SMALLEST_SPREAD)
    job.advance_to(0.3)

    def without(fold: int) -> Array:
        kept = folds[chosen] != fold
        return fit_logistic(rows[kept] * scale, data.labels[chosen[kept]], weights[kept], data.classes, job)

    with job.part(0.6) as step:
        models = step.map(without, range(FOLDS))
    models.append(np.mean(models, axis=0))

    def judge(values: Array, labels: Array, cases: slice | None) -> Array:
        inputs = (values - projection.mean) @ projection.directions * scale
        logits = np.empty((len(values), data.classes))
        model_of_row = np.full(len(values), FOLDS) if cases is None else folds[cases]
        for model, members in positions_by_value(model_of_row).items():
            logits[members] = inputs[members] @ models[model][:, :-1].T + models[model][:, -1]
        return np.asarray(np.exp(_log_doubt(logits, _claims(logits, labels, own_label))))

    return data.fitted(judge, job)


def deal_folds(data: Labelled) -> Array:
    """Each case's fold. Classes are spread evenly, and equal rows stay together whatever their labels."""
    _, first, of_case = np.unique(data.cases.points, return_index=True, return_inverse=True)
    folds = np.empty(len(first), np.int64)
    folds[np.lexsort((data.random.random(len(first)), data.labels[first]))] = np.arange(len(first)) % FOLDS
    return folds[of_case]


@FAMILY.detector(
    "naive-bayes",
    "Naive Bayes",
    explanation="A sample is unusual if its values, each taken alone, do not point clearly to one class.",
    suits="labelled categories and yes-or-no columns",
    citation="A standard method",
    cost=4,
    parameters=(OWN_LABEL, BINS),
)
def naive_bayes(group: Group, job: Job, own_label: float, bins: float) -> Fitted:
    from scipy.sparse import csr_array

    data, levels = Labelled(group), Levels.of(group.points, int(bins), job, equal_counts=True)
    classes = [rows for label, rows in positions_by_value(group.samples.labels).items() if label >= 0]
    if data.classes < 2:
        group.notify("Naive Bayes has no two classes to compare, so it scores how rare the values are.")
        classes, own_label = classes or [np.arange(len(group.points))], 1

    def log_chances(rows: Array) -> Array:
        counts = levels.count(group.points[rows], job)
        return np.asarray(np.log((counts + 1) / (len(rows) + levels.possible)).ravel())

    with job.part(0.5) as step:
        table = np.stack(step.map(log_chances, classes), axis=1)
    priors = np.log([len(rows) for rows in classes])

    def judge(values: Array, labels: Array, _: slice | None) -> Array:
        starts = np.arange(len(values) + 1) * values.shape[1]
        has = csr_array(
            (np.ones(values.size), levels.items(values).ravel(), starts), (len(values), len(table))
        )
        likelihoods = has @ table
        claims = _claims(likelihoods + priors, labels, own_label)
        if own_label:
            return np.asarray(-likelihoods[np.arange(len(values)), claims])
        return _log_doubt(likelihoods + priors, claims)

    return data.fitted(judge, job)


@FAMILY.detector(
    "rules",
    "Rule confidence",
    explanation="A sample is unusual if the decision-tree rule that covers it holds a mixture of classes.",
    suits="labelled tables whose classes follow simple rules",
    citation="A standard method",
    cost=40,
    parameters=(Parameter("leaf", 20, 1, 10_000, "The fewest samples that a rule covers.", whole=True),),
)
def rules(group: Group, job: Job, leaf: float) -> Fitted:
    data, name = Labelled(group), "Rule confidence"
    if data.classes < 2:
        return data.undecided(name, 1.0, job)
    from sklearn.tree import DecisionTreeClassifier

    most = int(np.clip(MOST_TREE_VALUES // data.points.columns, 1000, MOST_TREE_ROWS))
    chosen, weights = data.lesson(name, most)
    points, labels = data.points[chosen], data.labels[chosen]
    # The tree works in single precision, and overlooks differences below 1e-7.
    centre = each_column(lambda block: np.median(block, axis=1), points, job)
    ranges = each_column(lambda block: np.ptp(block, axis=1), points, job)
    scale = 1e20 * reciprocal(ranges)

    def narrowed(values: Array) -> Array:
        return rescaled(values, centre, scale, 1e25).astype(np.float32)

    share = (leaf - 1e-6) / weights.sum()
    if share > 0.5:
        group.notify(f"{name} has too few samples for more than one rule, so all have the same score.")
    tree = DecisionTreeClassifier(
        min_weight_fraction_leaf=min(share, 0.5),
        min_impurity_decrease=float(share > 0.5),
        random_state=group.seed % 2**32,
    )
    # Halves of each row give the same tree, without a warning that there are many classes.
    parts = np.arange(len(chosen)).repeat(2 if 2 * data.classes >= len(chosen) else 1)
    rows = np.concatenate([narrowed(points[parts[s]].numbers()) for s in spans(len(parts), ROWS_PER_PRODUCT)])
    job.call(lambda: tree.fit(rows, labels[parts], sample_weight=weights[parts]))
    job.advance_to(0.9)
    impurity = 1 / tree.tree_.value[:, 0].max(axis=1)
    return data.fitted(lambda values, *_: impurity[tree.apply(narrowed(values), check_input=False)], job)


@FAMILY.detector(
    "patterns",
    "Frequent patterns",
    explanation="A sample is unusual if it has few of the values, and pairs of values, common in its class.",
    suits="categories that go together",
    citation="He et al. (2004)",
    cost=20,
    parameters=(
        Parameter("support", 0.1, 0.01, 1, "The share of samples that makes a pattern common."),
        BINS,
    ),
    scope="class",
)
def patterns(group: Group, job: Job, support: float, bins: float) -> Fitted:
    points, levels = group.points, Levels.of(group.points, int(bins), job)
    counts, least = levels.count(points, job).ravel(), support * len(points) * (1 - ROUNDING)
    common = np.flatnonzero(counts >= least)
    if len(common) > MOST_ITEMS:
        group.notify(f"Frequent patterns used the {MOST_ITEMS:,} common values that divide the samples best.")
        common = common[np.argsort(np.abs(counts[common] - len(points) / 2), kind="stable")[:MOST_ITEMS]]

    def has(values: Array) -> Array:
        return np.asarray(levels.items(values).take(common // levels.shape[1], axis=1) == common, np.float32)

    together = np.zeros((len(common), len(common)))
    for span in spans(len(points), 4 * ROWS_PER_PRODUCT):
        job.advance_to(0.1 + 0.4 * span.start / len(points))
        found = has(points[span].numbers())
        together += found.T @ found
    frequent = np.triu(together * (together >= least)).astype(np.float32)
    total = np.count_nonzero(frequent) * len(points)

    def score(values: Array) -> Array:
        found = has(values)
        within = ((found @ frequent) * found).sum(axis=1, dtype=np.float64)
        return np.asarray(1 - within / total) if total else np.zeros(len(values))

    return fitted_by(score, group, job, ROWS_PER_PRODUCT)


def _claims(logits: Array, labels: Array, own_label: float) -> Array:
    """The class to judge each row by: the likeliest, or its own if that is asked for and known."""
    return np.where((labels >= 0) & bool(own_label), labels, logits.argmax(axis=1))


def _log_doubt(logits: Array, claims: Array) -> Array:
    """ln(1 - P(claim)), from the other classes' chances, so that near certainties stay apart."""
    others, claimed = logits.copy(), (np.arange(len(logits)), claims)
    others[claimed] = -np.inf
    return np.asarray(-np.logaddexp(0, logits[claimed] - np.logaddexp.reduce(others, axis=1)))
