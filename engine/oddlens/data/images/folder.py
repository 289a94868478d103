"""A data set from a folder of images, a zip of one, or a table of labels beside its images."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from oddlens.data.dataset import Dataset
from oddlens.data.images.arrangement import arrange
from oddlens.data.images.batches import decode_all
from oddlens.data.images.kept import Kept
from oddlens.data.images.label_tables import LabelTable, find_tables, read_table
from oddlens.data.images.labelling import Parts, apply_tables
from oddlens.data.images.names import Finder
from oddlens.data.images.sources import Source, source_at
from oddlens.data.images.stack import stack
from oddlens.data.images.walk import Listing, is_named_as_image
from oddlens.data.labels import Spelt, natural_key, number_classes
from oddlens.data.options import ReadOptions
from oddlens.data.parts import WHOLE, parts_for_testing, split_parts
from oddlens.data.stored import reading
from oddlens.data.wording import counted, listed
from oddlens.errors import InputError
from oddlens.jobs import Job

_MOST_FAILURES_LISTED = 100

Sample = tuple[str, str, Kept, int]
"""Path, class, pixels and checksum."""


def read_images(path: Path, options: ReadOptions, job: Job) -> Dataset:
    if options.truth or options.samples or options.ignore:
        raise InputError(f"{path} holds images, so --truth, --samples and --ignore do not apply.")
    notices: list[str] = []
    ids, names, images, checksums, train_count = _read_samples(path, options, job, notices)
    with job.part(0.05) as step:
        values, thumbnails = stack(images, path, step, notices)
    spelt = Spelt.of(np.array(names, object), str(path)) if options.wants_labels else Spelt.blank(len(ids))
    labels, classes, label_notices = number_classes([spelt], train_count)
    return Dataset(
        path.name if path.is_dir() else path.stem,
        values,
        labels,
        classes,
        train_count,
        ids=np.array(ids, object),
        thumbnails=thumbnails,
        checksums=np.array(checksums, np.uint32),
        notices=(*notices, *label_notices),
    )


def _read_samples(
    path: Path, options: ReadOptions, job: Job, notices: list[str]
) -> tuple[list[str], list[str], list[Kept], list[int], int]:
    with job.part(0.75 if options.test else 0.95) as step:
        found = _read_parts(path, options, step, notices)
    train, test = (
        [sample for part in parts for sample in found[part]]
        for parts in split_parts(found, path, bool(options.test), notices)
    )
    if options.test:
        with job.part(0.2) as step:
            found = _read_parts(options.test, options, step, notices)
        test = [sample for part in parts_for_testing(found, options.test, notices) for sample in found[part]]
    both = train + test
    return [s[0] for s in both], [s[1] for s in both], [s[2] for s in both], [s[3] for s in both], len(train)


def _read_parts(path: Path, options: ReadOptions, job: Job, notices: list[str]) -> dict[str, list[Sample]]:
    source = source_at(path)
    listing = source.listing(job)
    if source.path == path:
        named = list(filter(is_named_as_image, listing.files))
        others = [file for file in listing.files if not is_named_as_image(file)]
        tables = job.call(lambda: find_tables(source, others, named or others, options, job, notices))
    else:
        table, listing = job.call(lambda: _named_by(path, source, listing, options))
        named, tables = listing.files, [table]
    if path == options.test and not any(options.label in table.columns for table in tables):
        options = replace(options, label=options.label and None)

    def label(files: list[str], notices: list[str]) -> Parts:
        if source.path != path and tables[0].columns:
            return apply_tables({WHOLE: dict.fromkeys(files, "")}, tables, options, notices)
        parts = arrange(files, listing.folders, notices)  # A bare list of files leaves the labels to folders.
        return apply_tables(parts, tables, options, notices) if tables or options.label else parts

    if tables or options.label:
        label(named, [])  # Any question comes before the long wait.
    table_paths = {table.path for table in tables}
    files = [file for file in listing.files if file not in table_paths]
    # Without the extension, so that "a.jpg" comes before "a (1).jpg" and counts as the original.
    files.sort(key=lambda file: (natural_key(file.rpartition(".")[0] or file), file))
    images, checksums = _decode(source, files, listing.skipped, job, notices)
    return {
        part: [(file, name, images[file], checksums[file]) for file, name in names.items()]
        for part, names in label(list(images), notices).items()
    }


def _named_by(
    path: Path, source: Source, listing: Listing, options: ReadOptions
) -> tuple[LabelTable, Listing]:
    """The table at `path`, and the images of the folders that it points into."""
    images = list(filter(is_named_as_image, listing.files))
    with reading(path):
        table = read_table(source, path.name, Finder(images), options)
    if table is None:
        raise InputError(f"{path} names none of the images beside it.")
    named = {file for files in table.files for file in files}
    if table.part or options.test:
        # The folders' other images may belong to the other part.
        return table, Listing(list(named))
    folders = {file.rpartition("/")[0] for file in named}
    return table, Listing([file for file in images if file.rpartition("/")[0] in folders])


def _decode(
    source: Source, files: list[str], skipped: list[str], job: Job, notices: list[str]
) -> tuple[dict[str, Kept], dict[str, int]]:
    outcomes, checksums = decode_all(source, files, job)
    images, failures, others = {}, list(skipped), []
    for file, result in zip(files, outcomes, strict=True):
        if isinstance(result, Kept):
            images[file] = result
        elif result is None:
            others.append(file)
        else:
            failures.append(f"{file} ({result})")
    if not images:
        hint = f" It has {listed(failures + others, 4)}." if failures or others else ""
        arrays = "IDX files" if source.path.is_dir() else "NumPy arrays"
        raise InputError(f"{source.path} holds no images that can be read, and no {arrays}.{hint}")
    if failures:
        notices.append(
            f"{counted(len(failures), 'file')} could not be read: {listed(failures, _MOST_FAILURES_LISTED)}."
        )
    if others:
        notices.append(f"Left out, as they are not images: {listed(others)}.")
    return images, checksums
