"""A data set from the named arrays of an IDX, NumPy or HDF5 source."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from oddlens.arrays import Array
from oddlens.data.arrays.layout import Piece, find_pieces, if_present
from oddlens.data.arrays.origin import ArrayOrigin, Origin
from oddlens.data.arrays.samples import read_samples
from oddlens.data.dataset import Dataset
from oddlens.data.flat_images import as_images, image_shape
from oddlens.data.labels import Spelt, number_classes
from oddlens.data.options import ReadOptions
from oddlens.data.parts import parts_for_testing, split_parts
from oddlens.data.stored import Stored
from oddlens.errors import InputError
from oddlens.jobs import Job


def read_arrays(
    path: Path, options: ReadOptions, job: Job, list_arrays: Callable[[Path], list[Stored]]
) -> Dataset:
    notices: list[str] = []

    def pieces_of(arrays: list[Stored], source: Path, options: ReadOptions) -> dict[str, Piece]:
        found = find_pieces(arrays, source, options, notices)
        filled = {part: piece for part, piece in found.items() if piece.samples.count}
        for part, piece in found.items():
            if part not in filled and (part == "train" or not filled):
                raise InputError(f"{piece.samples} is empty: it holds no samples.")
            if part not in filled:
                notices.append(f"{piece.samples} is empty.")
        return filled

    found = pieces_of(list_arrays(path), path, options)
    train, test = (
        [found[p] for p in parts] for parts in split_parts(found, path, bool(options.test), notices)
    )
    if options.test:
        # A new batch need not have the labels or the known outliers that the training set has.
        arrays = list_arrays(options.test)
        label = if_present(options.label, arrays) if train[0].labels else ""
        of_test = replace(options, ignore=(), label=label, truth=if_present(options.truth, arrays))
        found = pieces_of(arrays, options.test, of_test)
        test = [found[part] for part in parts_for_testing(found, options.test, notices)]
    if options.truth and (unmarked := [piece for piece in train if piece.truth is None]):
        raise InputError(f"No array marks the known outliers of {unmarked[0].samples}.")
    if options.truth and any(piece.truth is None for piece in test):
        notices.append("No array marks known outliers in the test set, so it has none.")
    pieces, train_count = train + test, sum(piece.samples.count for piece in train)

    with job.part(0.9) as step:
        values = read_samples([piece.samples for piece in pieces], step, notices)
    if shape := image_shape(values) if values.ndim == 2 else None:
        values = as_images(values, shape, notices)
    with job.part(0.1) as step:
        spelt = step.map(lambda piece: _labels(piece, step), pieces, counted=False)
        labels, classes, label_notices = number_classes(spelt, train_count)
        truth = np.concatenate([_truth(piece, step) for piece in pieces]) if options.truth else None
    name = path.name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
    return Dataset(
        name,
        values,
        labels,
        classes,
        train_count,
        truth=truth,
        notices=(*notices, *label_notices),
        origin=Origin(tuple(_origins(pieces)), planar=bool(shape and shape[0] == 3)),
    )


def _origins(pieces: list[Piece]) -> Iterator[ArrayOrigin]:
    first = 0
    for piece in pieces:
        yield from (ArrayOrigin.of(array, role, first) for role, array in vars(piece).items() if array)
        first += piece.samples.count


def _labels(piece: Piece, job: Job) -> Spelt:
    if piece.labels is None:
        return Spelt.blank(piece.samples.count)
    return Spelt.of(piece.labels.read(job), str(piece.labels))


def _truth(piece: Piece, job: Job) -> Array:
    if piece.truth is None:
        return np.zeros(piece.samples.count, bool)
    marks = piece.truth.read(job)
    if marks.size != len(marks) or marks.dtype.kind not in "biuf" or not np.isin(marks, (0, 1)).all():
        raise InputError(f"{piece.truth} must hold 1 for each known outlier and 0 for every other sample.")
    return marks.ravel().astype(bool)
