"""From samples to the vectors that distances are measured between."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.features.bits import extract_bits
from oddlens.features.raw import extract_raw
from oddlens.features.result import Features
from oddlens.features.table import extract_table
from oddlens.jobs import Job
from oddlens.settings import Settings

__all__ = ["Features", "extract", "recipe_for"]

_EXTRACTORS = {"raw": extract_raw, "bits": extract_bits, "table": extract_table}


def extract(dataset: Dataset, settings: Settings, job: Job, training: Array | None = None) -> Features:
    """Features of all samples, fitted on the rows `training` alone (by default the training part)."""
    recipe = recipe_for(dataset, settings)
    training = np.arange(dataset.train_count) if training is None else training
    return _EXTRACTORS[recipe.features](dataset, training, recipe, job)


def recipe_for(dataset: Dataset, settings: Settings) -> Settings:
    """Only the settings that shape this data set's features, with "auto" decided."""
    kind = settings.features
    if kind == "auto":
        wants_columns = settings.reduction != "none" or settings.scaling in ("minmax", "robust")
        kind = "table" if wants_columns or not dataset.is_images else "raw"
    names = [] if dataset.is_images else ["blanks", "categories"]
    if kind == "table":
        names += (
            ["scaling"] if settings.reduction == "none" else ["scaling", "reduction", "components", "seed"]
        )
    return replace(Settings(features=kind), **{name: getattr(settings, name) for name in names})
