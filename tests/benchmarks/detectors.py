"""The detectors that PyOD also has, each alone and all together, on the same data and threads.

Alone, a detector pays for its own neighbour search or clustering; together, ours share them.
Arguments choose among the data sets: table, digits, long, small.
"""

import importlib
import importlib.util
import sys
import warnings
from pathlib import Path

import numpy as np
from measure import THREADS, report, timed
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

import oddlens
from oddlens.detectors import registry
from oddlens.detectors.families.statistics import typical_distance
from oddlens.jobs import Job

sys.path.append(str(Path(__file__).parents[1]))
from naive_detectors import fit, group_of

OUR_OPTIONS = {"cmgos-mcd": {"components": 50}}
WARM_UP_ROWS = 60


def peers(values):
    """By our key: PyOD's module, class and matching parameters."""
    near = {"n_neighbors": 10, "n_jobs": THREADS}
    middle = max(1, min(16, values.shape[1] // 2))
    network = {"hidden_neuron_list": [4 * middle, middle], "epoch_num": 30, "batch_size": 256, "verbose": 0}
    network |= {"hidden_activation_name": "tanh", "batch_norm": False, "dropout_rate": 0}
    clustering = KMeans(10, n_init=10, random_state=0)
    return {
        "knn": ("knn", "KNN", {"method": "mean", **near}),
        "lof": ("lof", "LOF", near),
        "cof": ("cof", "COF", {"n_neighbors": 10}),
        "hbos": ("hbos", "HBOS", {"n_bins": round(len(values) ** 0.5)}),
        "ucblof": ("cblof", "CBLOF", {"n_clusters": 10, "clustering_estimator": clustering}),
        # Ours also clusters the rows, and then estimates the covariance of each cluster.
        "cmgos-mcd": ("mcd", "MCD", {"support_fraction": 0.975, "random_state": 0}),
        "iforest": ("iforest", "IForest", {"n_jobs": THREADS, "random_state": 0}),
        "ocsvm": ("ocsvm", "OCSVM", {"gamma": "scale"}),
        "gmm": ("gmm", "GMM", {"n_components": 5, "random_state": 0}),
        "kde": ("kde", "KDE", {"bandwidth": typical_distance(group_of(values[:5000]), Job())}),
        "pca": ("pca", "PCA", {"n_components": 0.9, "standardization": False}),
        "fastabod": ("abod", "ABOD", {"n_neighbors": 10}),
        "sod": ("sod", "SOD", {"n_neighbors": 20, "ref_set": 10}),
        "loci": ("loci", "LOCI", {}),
        "autoencoder": ("auto_encoder", "AutoEncoder", network),
    }


def clouds(rows, columns):
    """Eight stretched, overlapping groups with heavy tails, standardised."""
    random = np.random.default_rng(0)
    values, groups = random.standard_t(5, (rows, columns)), random.integers(8, size=rows)
    for group in range(8):
        shape, centre = random.normal(size=(columns, columns)) / columns**0.5, random.normal(size=columns)
        values[groups == group] = values[groups == group] @ shape + 2 * centre
    return (values - values.mean(axis=0)) / values.std(axis=0)


def digits():
    sample = oddlens.sample()
    return sample.values[sample.labels == 3].reshape(-1, 784)


# None is large enough for ours to fit on a sample, nor so wide that ours reduces it.
DATA = {
    "table": (
        lambda: clouds(3000, 20),
        "knn lof cof hbos ucblof cmgos-mcd iforest ocsvm gmm kde pca fastabod sod autoencoder",
    ),
    "digits": (digits, "knn lof cof hbos ucblof iforest ocsvm kde pca fastabod sod autoencoder"),
    "long": (lambda: clouds(50_000, 8), "knn lof hbos ucblof iforest gmm pca"),
    "small": (lambda: clouds(200, 5), "loci"),
}


def run_ours(keys, values):
    with threadpool_limits(1):
        return timed(lambda: fit_together(keys, group_of(values)), 3)[0]


def fit_together(keys, group):
    job = Job(threads=THREADS)
    return job.call(lambda: [fit(key, group, job, **OUR_OPTIONS.get(key, {})) for key in keys])


def run_theirs(peer, values):
    """The better of two runs where they are short, after one that compiles PyOD's kernels."""
    module, name, options = peer
    model, floats = getattr(importlib.import_module(f"pyod.models.{module}"), name), values.astype(float)
    with threadpool_limits(THREADS):
        model(**options).fit(floats[: WARM_UP_ROWS if name == "LOCI" else 300])
        seconds = timed(lambda: model(**options).fit(floats))[0]
        return min(seconds, timed(lambda: model(**options).fit(floats))[0]) if seconds < 1 else seconds


def main():
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or DATA:
        make, listed = DATA[name]
        keys = [key for key in listed.split() if key != "autoencoder" or importlib.util.find_spec("torch")]
        values, total = make(), 0.0
        size, theirs = f"{len(values):,} × {values.shape[1]}", peers(values)
        fit_together(keys, group_of(values[:WARM_UP_ROWS]))
        for key in keys:
            seconds = run_theirs(theirs[key], values)
            total += seconds
            report(f"{registry()[key].name}, {size}", run_ours([key], values), "PyOD", seconds)
        if len(keys) > 1:
            report(f"All {len(keys)} together, {size}", run_ours(keys, values), "PyOD", total)


if __name__ == "__main__":
    main()
