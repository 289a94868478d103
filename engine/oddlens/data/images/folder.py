"""A data set from a folder of images."""

from __future__ import annotations

from pathlib import Path, PurePosixPath

import numpy as np

from oddlens.arrays import Array, spans
from oddlens.data.dataset import Dataset
from oddlens.data.images.arrangement import arrange
from oddlens.data.images.decode import NotAnImage, Unreadable, decode
from oddlens.data.images.stack import Kept, keep, stack, stretched
from oddlens.data.images.walk import walk
from oddlens.data.labels import Spelt, natural_key, number_classes
from oddlens.data.limits import require_memory
from oddlens.data.options import ReadOptions
from oddlens.data.parts import parts_for_testing, split_parts
from oddlens.data.stored import reading
from oddlens.data.thumbnails import between, to_bytes
from oddlens.data.wording import counted, listed
from oddlens.errors import InputError
from oddlens.jobs import Job

_IMAGE_SUFFIXES = (
    "avif bmp cr2 dcm dng gif heic heif jfif jp2 jpeg jpg jxl nef pbm pgm png pnm ppm svg tif tiff webp"
)
_MOST_FAILURES_LISTED = 100
_FILES_PER_BATCH = 8
_FILES_SURVEYED = 16

Sample = tuple[str, str, Kept]
"""Path, class and pixels."""


def read_folder(path: Path, options: ReadOptions, job: Job) -> Dataset:
    if options.label or options.truth or options.samples or options.ignore:
        raise InputError(f"{path} is a folder of images, so it has no arrays or columns to choose from.")
    notices: list[str] = []
    with job.part(0.75 if options.test else 0.95) as step:
        found = _read_parts(path, step, notices)
    train, test = (
        [sample for part in parts for sample in found[part]]
        for parts in split_parts(found, path, bool(options.test), notices)
    )
    if options.test:
        with job.part(0.2) as step:
            found = _read_parts(options.test, step, notices)
        test = [sample for part in parts_for_testing(found, options.test, notices) for sample in found[part]]
    ids, names, images = zip(*train, *test, strict=True)
    with job.part(0.05) as step:
        values, thumbnails = stack(list(images), path, step, notices)
    spelt = Spelt.of(np.array(names, object), str(path)) if options.wants_labels else Spelt.blank(len(ids))
    labels, classes, label_notices = number_classes([spelt], len(train))
    return Dataset(
        path.name,
        values,
        labels,
        classes,
        len(train),
        ids=np.array(ids, object),
        thumbnails=thumbnails,
        notices=(*notices, *label_notices),
    )


def read_original(dataset: Dataset, sample: int, longest_side: int) -> Array | None:
    root = dataset.test_source if dataset.test_source and sample >= dataset.train_count else dataset.source
    if root is None or dataset.ids is None or not dataset.is_images:
        return None
    try:
        pixels = decode(root / dataset.ids[sample], lambda *size: longest_side / max(size)).pixels
    except Unreadable:
        return None
    if pixels.dtype == np.uint8:
        return pixels
    # Deep greys take the data set's scale, which the small picture already has.
    small = dataset.picture(sample)
    return to_bytes(between(stretched(pixels), np.array([small.min(), small.max()], float)))


def _read_parts(root: Path, job: Job, notices: list[str]) -> dict[str, list[Sample]]:
    with reading(root):
        listing = walk(root, job)
    files = sorted(listing.files, key=natural_key)
    images, failures, others = {}, listing.skipped, []
    for file, result in zip(files, _decode_all(root, files, job), strict=True):
        if isinstance(result, Kept):
            images[file] = result
        elif result is None:
            others.append(file)
        else:
            failures.append(f"{file} ({result})")
    if not images:
        hint = f" It has {listed(failures + others, 4)}." if failures or others else ""
        raise InputError(f"{root} holds no images that can be read, and no IDX files.{hint}")
    if failures:
        notices.append(
            f"{counted(len(failures), 'file')} could not be read: {listed(failures, _MOST_FAILURES_LISTED)}."
        )
    if others:
        notices.append(f"Left out, as they are not images: {listed(others)}.")
    parts = arrange(list(images), listing.folders, notices)
    return {
        part: [(file, name, images[file]) for file, name in names.items()] for part, names in parts.items()
    }


def _decode_all(root: Path, files: list[str], job: Job) -> list[Kept | str | None]:
    """For each file its pixels, or why it failed, or None if it is no image and does not claim to be."""

    def attempt(file: str) -> Kept | str | None:
        job.check()
        try:
            return keep(root / file)
        except Unreadable as error:
            claims = PurePosixPath(file).suffix[1:].lower() in _IMAGE_SUFFIXES.split()
            return str(error) if claims or not isinstance(error, NotAnImage) else None

    survey = files[:: max(1, len(files) // _FILES_SURVEYED)]
    known = dict(zip(survey, job.map(attempt, survey, counted=False), strict=True))
    surveyed = [image for image in known.values() if isinstance(image, Kept)]
    # Twice, since each image is held once alone and once in the data set.
    require_memory(2 * sum(image.size for image in surveyed) * len(files) // max(1, len(survey)), str(root))

    def batch(span: slice) -> list[Kept | str | None]:
        results = [known[file] if file in known else attempt(file) for file in files[span]]
        job.advance_to(span.stop / len(files))
        return results

    batches = spans(len(files), _FILES_PER_BATCH)
    if all(image.thumbnail is None for image in surveyed):
        # Small images cost mostly Python, for which threads would only queue.
        return job.call(lambda: [result for span in batches for result in batch(span)])
    return [result for results in job.map(batch, batches, counted=False) for result in results]
