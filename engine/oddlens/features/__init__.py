"""From samples to the vectors that distances are measured between."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.features.attached import extract_attached
from oddlens.features.auto import extract_auto, picks_model, with_notice
from oddlens.features.bits import extract_bits
from oddlens.features.gradients import extract_gradients
from oddlens.features.neural import extract_neural
from oddlens.features.raw import extract_raw
from oddlens.features.result import Features
from oddlens.features.table import extract_table
from oddlens.jobs import Job
from oddlens.settings import Settings

__all__ = ["Features", "extract", "recipe_for", "uses_model"]

_EXTRACTORS = {
    "auto": extract_auto,
    "raw": extract_raw,
    "bits": extract_bits,
    "gradients": extract_gradients,
    "neural": extract_neural,
    "attached": extract_attached,
    "table": extract_table,
}


def extract(dataset: Dataset, settings: Settings, job: Job, training: Array | None = None) -> Features:
    """Features of all samples, fitted on the rows `training` alone (by default the training part)."""
    recipe = recipe_for(dataset, settings)
    training = np.arange(dataset.train_count) if training is None else training
    features = _EXTRACTORS[recipe.features](dataset, training, recipe, job)
    if (settings.features, recipe.features) == ("auto", "table"):
        return with_notice(features, "Samples are compared by their prepared columns (features: table).")
    return features


def uses_model(dataset: Dataset, settings: Settings) -> bool:
    """Whether the features come from a neural model, which takes far longer than all else."""
    kind = recipe_for(dataset, settings).features
    return kind == "neural" or (kind == "auto" and picks_model(dataset))


def recipe_for(dataset: Dataset, settings: Settings) -> Settings:
    """Only the settings that shape this data set's features.

    It looks at no file, so that a session's features hold on any computer. So "auto" stays open where
    the pixels and the presence of the photo model decide.
    """
    kind = settings.features
    if kind == "auto":
        wants_columns = settings.reduction != "none" or settings.scaling in ("minmax", "robust")
        if settings.embeddings:
            kind = "attached"
        elif settings.model:
            kind = "neural"
        elif wants_columns or not dataset.is_images:
            kind = "table"
    if kind == "attached":
        return Settings(features=kind, embeddings=settings.embeddings)
    if kind == "neural":
        return Settings(features=kind, model=settings.model)
    names = [] if dataset.is_images else ["blanks", "categories"]
    if kind == "table":
        names += (
            ["scaling"] if settings.reduction == "none" else ["scaling", "reduction", "components", "seed"]
        )
    return replace(Settings(features=kind), **{name: getattr(settings, name) for name in names})
