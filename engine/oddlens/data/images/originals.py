"""A sample's own image file, for as long as its source exists."""

from __future__ import annotations

from pathlib import PurePath
from typing import IO

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens.data.images.decode import Unreadable, decode, starts_as_image
from oddlens.data.images.kept import stretched
from oddlens.data.images.sources import Source, source_at
from oddlens.data.thumbnails import between, to_bytes
from oddlens.errors import InputError


def open_original(dataset: Dataset, sample: int) -> IO[bytes]:
    """Raises `InputError` where there is no such file any more."""
    path = dataset.test_source if dataset.test_source and sample >= dataset.train_count else dataset.source
    if path is None or dataset.ids is None or not dataset.is_images:
        raise InputError(f"The samples of {dataset.name} are not image files.")
    name = dataset.ids[sample]
    try:
        path.stat()
        source = source_at(path)
        require_image(source, name)
        return source.open(name)
    except OSError as error:
        raise InputError(f"Cannot read {name} of {path}: {error.strerror or error}.") from error


def require_image(source: Source, name: str) -> None:
    """A session may come from anyone, and must not lead an export to other files. Raises `OSError`."""
    if (path := PurePath(name)).anchor or ".." in path.parts:
        raise OSError("it lies outside")
    if not starts_as_image(source.head(name, 16)):
        raise OSError("it is not an image")


def read_original(dataset: Dataset, sample: int, longest_side: int) -> Array | None:
    try:
        with open_original(dataset, sample) as file:
            pixels = decode(file, lambda *size: longest_side / max(size)).pixels
    except (InputError, Unreadable):
        return None
    if pixels.dtype == np.uint8:
        return pixels
    # Deep images take the data set's scale, which the small picture already has.
    small = dataset.picture(sample)
    return to_bytes(between(stretched(pixels), np.array([small.min(), small.max()], float)))
