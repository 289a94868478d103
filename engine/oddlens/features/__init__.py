"""From samples to the vectors that distances are measured between."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.errors import InputError
from oddlens.features.bits import extract_bits
from oddlens.features.raw import extract_raw
from oddlens.features.result import Features
from oddlens.jobs import Job

__all__ = ["Features", "extract"]

_EXTRACTORS = {"raw": extract_raw, "bits": extract_bits}


def extract(dataset: Dataset, kind: str, job: Job, training: Array | None = None) -> Features:
    """Features of all samples, fitted on the rows `training` alone (by default the training part)."""
    kind = "raw" if kind == "auto" else kind
    if kind not in _EXTRACTORS:
        raise InputError(f"features must be one of auto, {', '.join(_EXTRACTORS)}, not {kind!r}.")
    return _EXTRACTORS[kind](dataset, np.arange(dataset.train_count) if training is None else training, job)
