"""How well, and how fast, the default rankings find faults, beside cleanlab and PyOD.

python tests/benchmarks/faults.py [--mnist DIR] [--fashion DIR] [--cifar NPZ TRUTH.csv] [--adbench DIR]
"""

import argparse
import contextlib
import csv
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import report, timed
from planted import plant
from sklearn.metrics import average_precision_score, roc_auc_score

import oddlens


def cleanlab_issues(features, labels):
    """Datalab's scores for labels and outliers, turned so that higher is worse."""
    from cleanlab import Datalab

    with contextlib.redirect_stdout(io.StringIO()):
        lab = Datalab({"label": labels}, label_name="label")
        lab.find_issues(features=features)
    return -lab.issues["label_score"].to_numpy(), -lab.issues["outlier_score"].to_numpy()


def planted(path, digits):
    source = oddlens.load(path)
    train = source.part("train")
    ours, theirs, our_seconds, their_seconds = [], [], [], []
    for seed in range(3):
        images, labels, faulty = plant(source.values[train], source.labels[train], seed, digits)
        data = replace(source, values=images, labels=labels, train_count=len(labels))
        seconds, result = timed(lambda data=data: oddlens.analyse(data, study=False), repeats=1 + (seed == 0))
        ours.append(average_precision_score(faulty, result.scores["overall"]))
        our_seconds.append(seconds)
        pixels = images.reshape(len(images), -1).astype(np.float32) / 255
        seconds, scores = timed(lambda pixels=pixels, labels=labels: cleanlab_issues(pixels, labels))
        theirs.append([average_precision_score(faulty, s) for s in (*scores, np.maximum(*scores))])
        their_seconds.append(seconds)
    quality = f"average precision {np.mean(ours):.3f}; cleanlab at best {np.mean(theirs, axis=0).max():.3f}"
    report(
        f"{source.name}, planted faults", np.mean(our_seconds), "cleanlab", np.mean(their_seconds), quality
    )


def crowd_labels(path, truth_path):
    data = oddlens.load(path)
    with truth_path.open(newline="") as file:
        wrong = np.isin(np.arange(len(data)), [int(row["index"]) for row in csv.DictReader(file)])
    result = oddlens.analyse(data, features="neural", study=False)
    theirs = cleanlab_issues(result.features.points.numbers(), data.labels)[0]
    ours, theirs = (average_precision_score(wrong, s) for s in (result.scores["wrong-label"], theirs))
    print(f"{data.name}: average precision {ours:.3f}; cleanlab on the same embeddings {theirs:.3f}")


def known_outliers(folder):
    from pyod.models.iforest import IForest

    ours, theirs = [], []
    for path in sorted(folder.glob("*.npz")):
        data = oddlens.load(path, truth="y")
        rows = np.random.default_rng(0).permutation(len(data))[:10_000]
        data = replace(
            data,
            values=data.values[rows],
            labels=data.labels[rows],
            truth=data.truth[rows],
            train_count=len(rows),
        )
        if data.truth.any():
            ours.append(roc_auc_score(data.truth, oddlens.analyse(data, study=False).scores["overall"]))
            forest = IForest(random_state=0).fit(data.values.reshape(len(data), -1))
            theirs.append(roc_auc_score(data.truth, forest.decision_scores_))
    print(
        f"{len(ours)} tables: mean ROC AUC {np.mean(ours):.3f}; PyOD's Isolation Forest {np.mean(theirs):.3f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--mnist", "--fashion", "--adbench"):
        parser.add_argument(option, type=Path)
    parser.add_argument("--cifar", type=Path, nargs=2)
    arguments = parser.parse_args()
    for folder, digits in ((arguments.mnist, True), (arguments.fashion, False)):
        if folder:
            planted(folder, digits)
    if arguments.cifar:
        crowd_labels(*arguments.cifar)
    if arguments.adbench:
        known_outliers(arguments.adbench)
