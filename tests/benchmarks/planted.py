"""Plant known faults in a labelled image set, to measure how well a ranking finds them.

The kinds are the ones that Goldstein and Uchida (2016) name: wrong labels, upside-down images, noise,
and errors of segmentation and binarisation.
"""

import numpy as np

KINDS = {"label": 0.5, "upside-down": 0.125, "noise": 0.125, "cut": 0.125, "merged": 0.125}
# Digits that look the same upside down (0, 1, 8) or nearly so (2, 5) make no visible fault.
TURNABLE_DIGITS = (3, 4, 6, 7, 9)


def damage(kind: str, image: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    width = image.shape[1]
    if kind == "upside-down":
        return image[::-1, ::-1]
    if kind == "noise":
        return np.where(rng.random(image.shape) < rng.uniform(0.03, 0.2), image.max() - image, image)
    if kind == "cut":
        cut = image.copy()
        (cut if rng.random() < 0.5 else cut[::-1])[: width // 2] = 0
        return cut
    return np.maximum(np.roll(image, -width // 6, axis=1), np.roll(other, width // 4, axis=1))


def plant(source_images, source_labels, seed, digits, limit=20_000, rate=0.02):
    """Images, labels, and whether each is faulty."""
    rng = np.random.default_rng(seed)
    keep = rng.permutation(len(source_labels))[:limit]
    clean, truth = source_images[keep], source_labels[keep]
    images, labels = clean.copy(), truth.copy()
    classes = np.unique(truth)
    free = np.ones(len(labels), bool)
    for kind, share in KINDS.items():
        fits = free & np.isin(truth, TURNABLE_DIGITS) if digits and kind == "upside-down" else free
        for i in rng.choice(np.flatnonzero(fits), round(rate * share * len(labels)), replace=False):
            if kind == "label":
                labels[i] = rng.choice(classes[classes != truth[i]])
            else:
                images[i] = damage(kind, clean[i], clean[rng.integers(len(clean))], rng)
            free[i] = False
    return images, labels, ~free
