"""Each kind of features at three sizes. The photo model runs at the smallest only, if it is installed."""

import os
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from format_writers import images, source
from growth import SIZES, dataset_of, parser_for, print_costs, print_heading, steady_cost_of
from threadpoolctl import threadpool_limits
from workloads import make

import oddlens
from oddlens.features import extract
from oddlens.features.neural.store import installed_model


def with_blanks(count):
    values, labels = make("1000-classes", count)
    values[np.random.default_rng(0).random(values.shape, np.float32) < 0.01] = np.nan
    return dataset_of(values, labels)


def cases(folder):
    """By input: how to make it, and the settings to try on it."""
    return {
        "grey 16×16": (
            lambda count: dataset_of(*images(count)),
            [{"features": kind} for kind in ("auto", "raw", "bits", "gradients", "table", "attached")],
        ),
        "784-bits": (lambda count: dataset_of(*make("784-bits", count)), [{"features": "auto"}]),
        "mixed table": (
            lambda count: oddlens.load(source(folder, "csv", count)),
            [{"features": "auto"}, {"features": "raw"}, {"scaling": "robust"}],
        ),
        "32 columns": (
            lambda count: dataset_of(*make("1000-classes", count)),
            [{"reduction": kind} for kind in ("none", "pca", "svd", "ica")],
        ),
        "32 columns, 1% blank": (with_blanks, [{"blanks": "similar"}, {"blanks": "median"}]),
    }


def features_of(dataset, settings, scratch):
    if settings.get("features") == "attached":
        np.save(path := Path(scratch, "embeddings.npy"), make("1000-classes", len(dataset))[0])
        settings = {**settings, "embeddings": path}
    job = oddlens.Job()
    return partial(job.call, partial(extract, dataset, oddlens.Settings(**settings), job))


def main(folder, sizes, clock, scratch):
    print_heading("Features", sizes)
    for name, (make_dataset, tried) in cases(folder).items():
        datasets = [make_dataset(size) for size in sizes]
        for settings in tried:
            features_of(datasets[0], settings, scratch)()
            costs = [steady_cost_of(features_of(dataset, settings, scratch), clock) for dataset in datasets]
            print_costs(f"{name}; {' '.join(*settings.items())}", sizes, costs)
    if installed_model() and SIZES[0] in sizes:
        os.environ["XDG_CACHE_HOME"] = scratch  # No embedding is known there.
        cost = steady_cost_of(
            features_of(dataset_of(*images(SIZES[0])), {"features": "neural"}, scratch), clock
        )
        print_costs(
            "grey 16×16; features neural", sizes, [cost if size == SIZES[0] else "" for size in sizes]
        )


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path, help="keeps the inputs, as for each_format.py")
    given = parser.parse_args()
    with threadpool_limits(1), tempfile.TemporaryDirectory() as temporary:
        main(given.folder, given.sizes, given.clock, temporary)
