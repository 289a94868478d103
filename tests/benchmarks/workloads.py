"""Inputs of any size, unlike the digits that Oddlens was designed for. Each gives samples and labels."""

import numpy as np


def _clustered(rng, count, columns, classes=10):
    """Like a model's embeddings: class centres, and noise whose spectrum falls off slowly."""
    labels = rng.integers(classes, size=count)
    rotation = np.linalg.qr(rng.normal(size=(columns, columns))).Q.astype(np.float32)
    values = rng.standard_normal((count, columns), np.float32)
    values += 0.7 * rng.standard_normal((classes, columns), np.float32)[labels]
    values *= np.arange(1, columns + 1, dtype=np.float32) ** -0.4
    return values @ rotation, labels


def _flipped_prototypes(rng, count, side):
    prototypes = rng.random((200, side, side)) < 0.2
    chosen = rng.integers(len(prototypes), size=count)
    flips = rng.integers(10, size=(count, side, side), dtype=np.uint8) == 0
    return (prototypes[chosen] ^ flips).view(np.uint8), chosen % 10


def _duplicates(rng, count):
    values, labels = _clustered(rng, max(20, count // 20), 32)
    chosen = rng.integers(len(labels), size=count)
    return values[chosen], labels[chosen]


WORKLOADS = {
    "random-bits": lambda rng, n: (
        rng.integers(2, size=(n, 16, 16), dtype=np.uint8),
        rng.integers(10, size=n),
    ),
    "784-bits": lambda rng, n: _flipped_prototypes(rng, n, 28),
    "embeddings": lambda rng, n: _clustered(rng, n, 384),
    "five-columns": lambda rng, n: _clustered(rng, n, 5),
    "one-class": lambda rng, n: _clustered(rng, n, 10, classes=1),
    "1000-classes": lambda rng, n: _clustered(rng, n, 32, classes=min(1000, n // 5)),
    "duplicates": _duplicates,
}


def make(name, count):
    return WORKLOADS[name](np.random.default_rng(0), count)
