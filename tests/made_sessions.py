"""The saved sessions of format 1, which stand for the files that users have.

python tests/made_sessions.py NEW_FOLDER saves the same analyses in today's format.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

import oddlens
from made_images import write
from oddlens.data import ReadOptions
from oddlens.data.formats import read
from oddlens.pipeline import study_decisions

FOLDER = Path(__file__).parent / "sessions" / "format-1"
COUNT = 60
CLASSES = ("a", "b", "c")
LABELS = np.arange(COUNT) // 20
KEPT, REMOVED, RELABELLED = 3, 7, 25


def samples(*shape):
    """Three patterns with noise. Sample 7 fits none, 25 belongs to the first, and 11 copies 10."""
    # Unlike the newer generators, this one promises the same numbers in every version.
    random = np.random.RandomState(0)
    patterns = random.randint(0, 200, (3, *shape))
    values = patterns[np.where(np.arange(COUNT) == RELABELLED, 0, LABELS)] + random.randint(
        0, 30, (COUNT, *shape)
    )
    values[REMOVED], values[11] = random.randint(0, 255, shape), values[10]
    return values.astype(np.uint8)


def write_images(folder):
    names = [f"{CLASSES[label]}/{at:02}.png" for at, label in enumerate(LABELS)]
    # Two sizes call for thumbnails.
    pictures = [*samples(8, 8)[:40], *samples(8, 8)[40:].repeat(2, axis=1)]
    return write(folder / "images", dict(zip(names, pictures, strict=True)))


def write_table(folder):
    rows = [f"P{at:03},{','.join(map(str, row))},{CLASSES[LABELS[at]]}" for at, row in enumerate(samples(4))]
    return (
        write(folder, {"table.csv": "\n".join(["id,length,width,height,weight,class", *rows])}) / "table.csv"
    )


def reviewed(source):
    # Unlike `load`, this leaves a relative path as it is, so that the session names no real folder.
    dataset = read(source, ReadOptions(), oddlens.Job())
    features = "raw" if dataset.is_images else "auto"  # Raw features take no space.
    analysis = oddlens.analyse(dataset, detectors="overall,knn", features=features, removals=(1, 3))
    review = oddlens.Review(dataset)
    review.keep(KEPT)
    review.remove(REMOVED)
    review.relabel(RELABELLED, "a")
    return study_decisions(review.applied_to(analysis))


if __name__ == "__main__":
    (folder := Path(sys.argv[1]).absolute()).mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for source in (write_images(Path()), write_table(Path())):
            oddlens.save_session(reviewed(source), folder / f"{source.stem}.h5")
        os.chdir(folder)
