"""Small data sets for the tests."""

import numpy as np

from oddlens import Dataset


def dataset(values, labels, train_count=None, **fields):
    labels = np.asarray(labels, np.int32)
    classes = tuple(map(str, range(labels.max() + 1)))
    return Dataset("made", np.asarray(values), labels, classes, train_count or len(labels), **fields)


def blobs(count, classes=3, columns=4, spread=1.0, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=count)
    return 3 * np.eye(classes, columns)[labels] + spread * rng.normal(size=(count, columns)), labels
