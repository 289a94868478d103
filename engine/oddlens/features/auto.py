"""The features that suit a set of images, with a notice that says which were picked."""

from __future__ import annotations

from dataclasses import replace

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.features.gradients import extract_gradients
from oddlens.features.neural import expected_duration, extract_neural
from oddlens.features.neural.store import HOW_TO_DOWNLOAD, installed_model
from oddlens.features.packing import pack_two_valued
from oddlens.features.result import Features
from oddlens.jobs import Job
from oddlens.settings import Settings

LARGEST_SMALL_SIDE = 64
MOST_PHOTOS = 100_000
"""More would keep the photo model busy for too long unasked. A count, so that all computers pick alike."""
_BY_MODEL = "Photos are compared by what the photo model sees in them (features: neural)."
_BY_GRADIENTS = "Images are compared by the directions of their edges (features: gradients)."


def are_photos(dataset: Dataset) -> bool:
    shape = dataset.values.shape
    is_large = dataset.thumbnails is not None or max(shape[1:3]) > LARGEST_SMALL_SIDE
    return dataset.is_images and (len(shape) == 4 or is_large)


def picks_model(dataset: Dataset) -> bool:
    return are_photos(dataset) and len(dataset) <= MOST_PHOTOS and installed_model() is not None


def extract_auto(dataset: Dataset, training: Array, settings: Settings, job: Job) -> Features:
    # Its own share of the bar is tiny, since it gives up at the first block of any other images.
    with job.part(0.01) as step:
        bits = pack_two_valued(dataset, step) if dataset.thumbnails is None else None
    if bits is not None:
        notice = "Images have two pixel values, and are compared by the pixels that differ (features: raw)."
        return Features("raw", bits, (notice,))
    if picks_model(dataset):
        return with_notice(extract_neural(dataset, training, settings, job), _BY_MODEL)
    features = with_notice(extract_gradients(dataset, training, settings, job), _BY_GRADIENTS)
    return with_notice(features, _offer_of_model(dataset)) if are_photos(dataset) else features


def _offer_of_model(dataset: Dataset) -> str:
    offer = f"The photo model finds more faults, and would take {expected_duration(dataset)}."
    if installed_model() is None:
        return f"{offer} {HOW_TO_DOWNLOAD}, then choose the neural features."
    return f"{offer} To use it on this many images, choose the neural features."


def with_notice(features: Features, notice: str) -> Features:
    return replace(features, notices=(*features.notices, notice))
