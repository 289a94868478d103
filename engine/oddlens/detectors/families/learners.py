"""Models that learn a class as a whole: random trees that isolate rows, and a network that redraws them."""

from __future__ import annotations

import numpy as np

from oddlens.algebra import squared_norms
from oddlens.arrays import Array, spans
from oddlens.detectors.counting.columns import SMALLEST_SPREAD, Columns, fitted_by, rescaled
from oddlens.detectors.group import Group
from oddlens.detectors.learning.isolation import Forest
from oddlens.detectors.learning.network import Network
from oddlens.detectors.records import Family, Fitted, Parameter
from oddlens.jobs import Job

FAMILY = Family("Trees and networks", position=62)
BATCH = 256
FARTHEST_INPUT = 1e12
"""In column ranges. It keeps a wild new row within single precision."""


@FAMILY.detector(
    "iforest",
    "Isolation Forest",
    explanation="A sample is unusual if a few random cuts are enough to separate it from all the others.",
    suits="large tables with extreme values",
    citation="Liu et al. (2008)",
    cost=1.5,
    parameters=(
        Parameter("trees", 100, 1, 1000, "More trees give steadier scores.", whole=True),
        Parameter("samples", 256, 2, 4096, "How many samples each tree is grown on.", whole=True),
    ),
)
def isolation_forest(group: Group, job: Job, trees: float, samples: float) -> Fitted:
    with job.part(0.4) as step:
        forest = Forest(group.distinct, int(trees), int(samples), group.seed, step)
    return fitted_by(forest.score, group, job)


@FAMILY.detector(
    "autoencoder",
    "Autoencoder",
    explanation="A sample is unusual if a small network that learnt to redraw the samples redraws it badly.",
    suits="many samples whose columns depend on each other",
    citation="Hawkins et al. (2002)",
    cost=60,
    parameters=(
        Parameter("epochs", 30, 1, 1000, "How often the network sees each sample.", whole=True),
        Parameter("bottleneck", 16, 1, 64, "The most units in the middle layer.", whole=True),
    ),
    most_rows=50_000,
)
def autoencoder(group: Group, job: Job, epochs: float, bottleneck: float) -> Fitted:
    points, columns = group.distinct.points, Columns.of(group.distinct, job)
    ranges = columns.high - columns.low
    varies = ranges > SMALLEST_SPREAD
    varying, constant = np.flatnonzero(varies), np.flatnonzero(~varies)
    low, scale = columns.low[varying], 1 / ranges[varying]

    def scaled(values: Array) -> Array:
        return rescaled(values.take(varying, axis=1), low, scale, FARTHEST_INPUT).astype(np.float32)

    random, middle = np.random.default_rng(group.seed), max(1, min(int(bottleneck), len(varying) // 2))
    network = Network((columns.mean[varying] - low) * scale, (4 * middle, middle, 4 * middle), random)
    inputs = np.empty((len(points), len(varying)), np.float32)
    for span in spans(len(points), BATCH):
        inputs[span] = scaled(points[span].numbers())
    rows = np.sort(group.distinct.of_row)
    for epoch in range(int(epochs)):
        random.shuffle(rows)
        for span in spans(len(rows), BATCH):
            job.advance_to(0.95 * (epoch + span.start / len(rows)) / epochs)
            network.learn(inputs[rows[span]])

    def score(values: Array) -> Array:
        wanted = scaled(values)
        errors = squared_norms((network.activations(wanted)[-1] - wanted).astype(np.float64))
        errors += squared_norms(values[:, constant] - columns.low[constant])
        return np.asarray(errors / len(varies))

    return fitted_by(score, group, job)
