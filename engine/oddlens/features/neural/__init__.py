"""Each image as a neural network sees it. See docs/features.md."""

from __future__ import annotations

import time
from pathlib import Path

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.data.dataset import Dataset
from oddlens.data.limits import require_memory
from oddlens.errors import InputError
from oddlens.features.neural.store import HOW_TO_DOWNLOAD, installed_model
from oddlens.features.result import Features
from oddlens.jobs import Job, available_threads
from oddlens.neighbours.points import Points
from oddlens.settings import Settings

IMAGES_PER_CORE_SECOND = 45
"""Only for estimates before a run."""
_IMAGES_PER_STEP = 4
_IMAGES_PER_ROUND = 256


def extract_neural(dataset: Dataset, training: Array, settings: Settings, job: Job) -> Features:
    from oddlens.features.neural.cache import EmbeddingCache
    from oddlens.features.neural.network import Network

    if not dataset.is_images:
        raise InputError(f"The neural features need images, but {dataset.name} holds rows. Use auto.")
    path = Path(settings.model) if settings.model else installed_model()
    if path is None:
        raise InputError(
            f"The neural features need the photo model. {HOW_TO_DOWNLOAD}, or name a model with --model PATH."
        )
    network = job.call(lambda: Network(path))
    require_memory(4 * len(dataset) * network.width, "The set of embeddings")
    rows = np.empty((len(dataset), network.width), np.float32)

    with EmbeddingCache(network.fingerprint) as cache:

        def fill(samples: range) -> None:
            for sample in samples:
                rows[sample] = cache.embedding(dataset.picture(sample), network.embed)

        left = ""
        for span in spans(len(rows), _IMAGES_PER_ROUND):
            samples, started = range(len(rows))[span], time.monotonic()
            detail = f"{samples.start:,} of {len(rows):,} images{left}"
            with job.part(len(samples) / len(rows), "Running the photo model", detail) as step:
                step.map(fill, [samples[part] for part in spans(len(samples), _IMAGES_PER_STEP)])
            # By the last round alone, since images from the cache take no time.
            seconds = (time.monotonic() - started) / len(samples) * (len(rows) - samples.stop)
            left = f", {_duration(seconds)} to go"
    return Features("neural", Points.of_numbers(rows), network.notices)


def expected_duration(dataset: Dataset) -> str:
    """How long the photo model takes on this computer, in words."""
    return _duration(len(dataset) / IMAGES_PER_CORE_SECOND / available_threads())


def _duration(seconds: float) -> str:
    if seconds < 90:
        return "under a minute" if seconds < 60 else "about a minute"
    minutes = seconds / 60
    return f"about {minutes:.0f} minutes" if minutes < 100 else f"about {minutes / 60:.0f} hours"
