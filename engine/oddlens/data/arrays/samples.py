"""Reading stored arrays of samples into one array of rows or images."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from oddlens.arrays import Array
from oddlens.data.limits import LARGEST_NUMBER, MOST_SAMPLES, require_memory
from oddlens.data.pixels import conform
from oddlens.data.stored import Stored, row_spans
from oddlens.data.wording import counted, dimensions, listed
from oddlens.errors import InputError
from oddlens.jobs import Job

_CHANNELS = (1, 3, 4)


def read_samples(arrays: Sequence[Stored], job: Job, notices: list[str]) -> Array:
    """All of `arrays`, one after the other, in the shape of the first."""
    shape = _sample_shape(arrays[0])
    for array in arrays[1:]:
        if (own := _sample_shape(array)) != shape:
            sizes = (
                f"Each sample of {array} is {dimensions(own)}, but {dimensions(shape)} in {arrays[0].name!r}"
            )
            if min(len(own), len(shape)) == 1:
                raise InputError(f"{sizes}.")
            notices.append(f"{sizes}. They were converted to match.")
    if len({array.dtype.kind == "f" for array in arrays}) > 1:
        types = listed([f"{array.name!r} is {array.dtype.name}" for array in arrays])
        notices.append(f"The parts differ in type, so check that they share one scale: {types}.")
    dtype = np.result_type(*(array.dtype for array in arrays)).newbyteorder("=")
    if dtype.kind in "bf":
        dtype = np.dtype(np.uint8 if dtype.kind == "b" else np.float32 if dtype.itemsize <= 4 else np.float64)
    count = sum(array.count for array in arrays)
    require_memory(count * math.prod(shape) * dtype.itemsize, str(arrays[0].file))
    if count > MOST_SAMPLES:
        raise InputError(f"{arrays[0].file} has more than {MOST_SAMPLES:,} samples.")

    values = np.empty((count, *shape), dtype)
    targets = np.split(values, np.cumsum([array.count for array in arrays[:-1]], dtype=int))

    def fill(at: int) -> None:
        with job.part(arrays[at].count / count) as step:
            _fill(targets[at], arrays[at], step)

    job.map(fill, range(len(arrays)), counted=False)
    if dtype.kind == "f":
        _check_finite(values, arrays[0], job, notices)
    return values


def _sample_shape(array: Stored) -> tuple[int, ...]:
    if array.dtype.kind not in "biuf":
        raise InputError(f"{array} cannot be the samples: it holds {array.description}, not real numbers.")
    shape = array.shape[1:] or (1,)
    if 0 in shape:
        raise InputError(f"{array} is empty: its size is {dimensions(array.shape)}.")
    if len(shape) < 3:
        return shape
    if len(shape) > 3 or not (shape[0] in _CHANNELS or shape[2] in _CHANNELS):
        raise InputError(
            f"{array} is {dimensions(array.shape)}. Samples must be rows, or images with 1, 3 or 4 channels."
        )
    height, width, channels = (*shape[1:], shape[0]) if _channels_first(array) else shape
    return (height, width) if channels == 1 else (height, width, 3)


def _channels_first(array: Stored) -> bool:
    return array.shape[3] not in _CHANNELS


def _fill(target: Array, array: Stored, job: Job) -> None:
    opaque = 0.0
    for span, block in array.blocks(job):
        if block.ndim == 1:
            block = block[:, None]
        elif block.ndim == 4:
            block = np.moveaxis(block, 1, 3) if _channels_first(array) else block
            if block.shape[3] == 4:
                opaque = opaque or _full_scale(array, job)
                block = opaque + (block[..., :3] - opaque) * (block[..., 3:] / opaque)
            block = block[..., 0] if block.shape[3] == 1 else block
        target[span] = conform(block, target)


def _full_scale(array: Stored, job: Job) -> float:
    """The value of white and of full opacity."""
    if array.dtype.kind == "u" and array.dtype.itemsize <= 2:
        return float(np.iinfo(array.dtype).max)
    highest = max(float(np.fmax.reduce(block, axis=None)) for _, block in array.blocks(job))
    return next((scale for scale in (1.0, 255.0, 65535.0) if highest <= scale), highest)


def _check_finite(values: Array, array: Stored, job: Job, notices: list[str]) -> None:
    def survey(span: slice) -> tuple[int, float, float]:
        block = values[span]
        if np.isfinite([low := block.min(), high := block.max()]).all():
            return 0, float(low), float(high)
        finite = block[np.isfinite(block)]
        return block.size - finite.size, float(finite.min(initial=np.inf)), float(finite.max(initial=-np.inf))

    blocks = row_spans(values.shape, values.itemsize)
    gaps, lows, highs = zip(*job.map(survey, blocks, counted=False), strict=True)
    if (missing := sum(gaps)) == values.size:
        raise InputError(f"{array} holds no finite numbers.")
    if max(-min(lows), max(highs)) > LARGEST_NUMBER:
        raise InputError(f"{array} holds numbers beyond ±{LARGEST_NUMBER:g}, too large to measure distances.")
    if missing and values.ndim == 2:
        notices.append(
            f"Missing or infinite, and scored as the column's median: {counted(missing, 'value')}."
        )
    elif missing:
        darkest = min(lows)
        for span in blocks:
            np.nan_to_num(values[span], copy=False, nan=darkest, posinf=darkest, neginf=darkest)
        notices.append(f"Missing or infinite, and set to black: {counted(missing, 'pixel')}.")
