"""Arrays in an HDF5 file, each with a checksum.

HDF5's own Fletcher filter would not do: it passes a chunk that was zeroed, and cannot tell two white
pixels from two black ones.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from isal.isal_zlib import crc32

from oddlens.arrays import Array, spans
from oddlens.data.limits import require_memory
from oddlens.jobs import Job

_CHECKSUM = "crc32"
_BLOCK_BYTES = 1 << 23


def write_arrays(file: Any, arrays: Mapping[str, Array], job: Job) -> None:
    total, done = sum(array.nbytes for array in arrays.values()), 0
    for name, array in arrays.items():
        dataset, checksum = file.create_dataset(name, array.shape, array.dtype), 0
        for span in _blocks(array):
            dataset[span] = block = np.ascontiguousarray(array[span])
            checksum = crc32(block.data, checksum)
            done += block.nbytes
            job.advance_to(done / total)
        dataset.attrs[_CHECKSUM] = np.uint32(checksum)


def read_arrays(datasets: Mapping[str, Any], path: Path, job: Job) -> dict[str, Array]:
    total, done = sum(dataset.nbytes for dataset in datasets.values()), 0
    require_memory(total, str(path))
    arrays = {}
    for name, dataset in datasets.items():
        if not dataset.shape or dataset.dtype.kind not in "biuf":
            raise ValueError(f"{name} is not an array of numbers")
        array, checksum = np.empty(dataset.shape, dataset.dtype), 0
        for span in _blocks(array):
            dataset.read_direct(array, span, span)
            checksum = crc32(array[span].data, checksum)
            done += array[span].nbytes
            job.advance_to(done / total)
        if checksum != dataset.attrs[_CHECKSUM]:
            raise ValueError(f"{name} fails its checksum")
        arrays[name] = array
    return arrays


def _blocks(array: Array) -> list[slice]:
    return spans(len(array), _BLOCK_BYTES // array[:1].nbytes) if array.size else []
