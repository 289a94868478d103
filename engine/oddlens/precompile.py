"""Fills the kernel cache ahead of need, by analysing a little made-up data of each common kind."""

from __future__ import annotations

import hashlib
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name

from oddlens.arrays import Array
from oddlens.compiled import CACHE
from oddlens.data import load
from oddlens.jobs import Job
from oddlens.neighbours.exhaustive import MOST_POINTS
from oddlens.neighbours.points import Points
from oddlens.neighbours.search import Index
from oddlens.pipeline import analyse
from oddlens.settings import PAPER, Settings

COUNT = 400
# Naming the features of colour images keeps an installed photo model out of it.
KINDS = (
    ((28, 28), 256, Settings()),
    ((6,), None, Settings()),
    ((16, 16), 2, Settings()),
    ((32, 32, 3), 256, Settings(features="gradients")),
    ((16, 16), 2, PAPER),
)
"""A sample's shape, its number of pixel values if it is an image, and the settings. Likeliest first."""


def is_needed() -> bool:
    """Not if it has been done for this installation, nor if the result could not be kept."""
    try:
        CACHE.mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(CACHE, os.W_OK) and not _receipt().exists()


def precompile(job: Job) -> None:
    receipt, random = _receipt(), np.random.default_rng(0)
    labels = np.arange(COUNT) % 2
    for shape, levels, settings in KINDS:
        with TemporaryDirectory(prefix="oddlens-") as folder:
            if levels is None:
                data = load(_table(Path(folder, "rows.csv"), random.normal(size=(COUNT, *shape)), labels))
            else:
                path = Path(folder, "images.npz")
                np.savez(path, X=random.integers(levels, size=(COUNT, *shape), dtype=np.uint8), y=labels)
                data = load(path)
        with job.part(1 / len(KINDS)) as step:
            result = analyse(data, settings, job=step)
            result.neighbours(0)
            if result.features:
                _search_as_if_large(result.features.points, step)
    receipt.touch()


def _search_as_if_large(points: Points, job: Job) -> None:
    """Few points are searched by a kernel of their own."""
    Index(points[np.arange(MOST_POINTS + 1) % len(points)], job).search(points[:1], 1, job)


def _table(path: Path, values: Array, labels: Array) -> Path:
    """With a column of categories and a few blanks, which have kernels of their own."""
    cells = np.column_stack([values.round(3), np.resize(list("abc"), COUNT), np.array(["no", "yes"])[labels]])
    cells[::50, 0] = ""
    header = [*(f"x{at}" for at in range(values.shape[1])), "kind", "label"]
    path.write_text("\n".join(map(",".join, [header, *cells.tolist()])), "utf-8")
    return path


def _receipt() -> Path:
    """Named after all that makes Numba compile again."""
    files = [Path(sys.executable).resolve(), *sorted(Path(__file__).parent.rglob("*.py"))]
    stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    state = repr((stamps, numba.__version__, get_host_cpu_name()))
    return CACHE / f"filled-{hashlib.sha256(state.encode()).hexdigest()[:12]}"
