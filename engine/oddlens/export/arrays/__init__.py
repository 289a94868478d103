"""Arrays in the containers that they came in: from the source where it is unchanged, or else the session."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from oddlens.arrays import Array
from oddlens.data.arrays.layout import part_of
from oddlens.data.arrays.origin import ArrayOrigin, Container, Origin
from oddlens.data.dataset import UNLABELLED, Dataset
from oddlens.data.exported import DATA, Guide
from oddlens.data.formats import list_arrays
from oddlens.data.stored import Stored
from oddlens.data.wording import listed
from oddlens.errors import InputError
from oddlens.export.arrays.containers import read_whole, write_container
from oddlens.export.arrays.labels import Encoding
from oddlens.export.changes import Changes, Written
from oddlens.export.names import Paths, portable
from oddlens.jobs import Job


def write_arrays(changes: Changes, folder: Path, job: Job, notices: list[str]) -> Written:
    dataset = changes.dataset
    origin = dataset.origin or _made_origin(dataset)
    labelled = [array for array in origin.arrays if array.role == "labels"]
    encoding = Encoding(changes, labelled)
    if encoding.real_names:
        pairs = listed([f"{name!r} is {number}" for number, name in encoding.real_names.items()])
        notices.append(f"The labels are numbers, so in the arrays {pairs}.")
    containers = defaultdict(list)
    for array in origin.arrays:
        containers[array.container].append(array)
        if array.role == "samples" and all(array.first != other.first for other in labelled):
            notices += changes.unrecorded(array.samples, f"{array.name!r} in {array.container.path.name}")

    places = _places(dataset, origin)
    for container, arrays in containers.items():
        stored = _stored(container)
        if stored is None and dataset.origin:
            notices.append(
                f"{container.path} is gone or has changed, so its arrays were written as the session holds "
                "them, without any that were not read."
            )
        path = folder / places[container]
        path.parent.mkdir(exist_ok=True)
        with job.part(1 / len(containers), "Writing the arrays") as step:
            cleaner = _Cleaner(changes, encoding, arrays, origin.planar, notices)
            write_container(container, cleaner.arrays(stored, step), path, stored is not None)

    def entry(first: int, source: Path | None) -> str:
        container = next(array.container for array in origin.arrays if array.first >= first)
        is_folder = container.format == "idx" and container.path != source
        return places[container].rpartition("/")[0] if is_folder else places[container]

    names = {array.role: array.name for array in origin.arrays if array.first == 0}
    has_test = dataset.test_source and changes.kept[dataset.train_count :].any()
    guide = Guide(
        entry(0, dataset.source),
        entry(dataset.train_count, dataset.test_source) if has_test else None,
        encoding.real_names,
        # A separate test set may use other names, which the reader then has to find.
        samples=None if has_test else names["samples"],
        label=None if has_test else names.get("labels"),
        no_label=not labelled,
        truth=names.get("truth"),
    )
    return Written(guide)


def _made_origin(dataset: Dataset) -> Origin:
    """For a data set that was made in Python."""
    container = Container(Path(f"{dataset.name}.npz"), "npz", False, (-1, -1))
    families = [("x", "samples", dataset.values.shape[1:], dataset.values.dtype.str)]
    if dataset.classes:
        numbered = all(name.isdecimal() and name == str(int(name)) for name in dataset.classes)
        families.append(
            ("y", "labels", (), "<i8" if numbered and UNLABELLED not in dataset.labels else "<U1")
        )
    if dataset.truth is not None:
        families.append(("truth", "truth", (), "|b1"))
    parts = {"_train": dataset.part("train"), "_test": dataset.part("test")}
    return Origin(
        tuple(
            ArrayOrigin(container, name + ending, role, (part.stop - part.start, *shape), dtype, part.start)
            for ending, part in (parts if dataset.test_count else {"": parts["_train"]}).items()
            for name, role, shape, dtype in families
        )
    )


def _places(dataset: Dataset, origin: Origin) -> dict[Container, str]:
    """A separate test set gets a folder of its own."""
    paths, places = Paths(), {}
    for array in origin.arrays:
        if array.container not in places:
            apart = "test/" if dataset.test_source and array.first >= dataset.train_count else ""
            places[array.container] = paths.claim(f"{DATA}/{apart}{portable(array.container.path.name)}")
    return places


def _stored(container: Container) -> list[Stored] | None:
    with suppress(InputError):
        if Container.of(container.path) == container:
            return [array for array in list_arrays(container.path) if array.file == container.path]
    return None


class _Cleaner:
    """Makes the cleaned arrays of one container."""

    def __init__(
        self,
        changes: Changes,
        encoding: Encoding,
        origins: list[ArrayOrigin],
        planar: bool,
        notices: list[str],
    ) -> None:
        self._changes, self._encoding, self._planar, self._notices = changes, encoding, planar, notices
        self._container, self._origins = origins[0].container, {origin.name: origin for origin in origins}

    def arrays(self, stored: list[Stored] | None, job: Job) -> Iterator[tuple[str, Array, Job]]:
        by_name = {array.name: array for array in stored or ()}
        if self._container.format == "idx" and stored:
            by_name = dict.fromkeys(self._origins, stored[0])
        sizes = {name: 1 + math.prod(array.shape) for name, array in (by_name or self._origins).items()}
        for name, size in sizes.items():
            source = by_name.get(name)
            if source and source.refusal:
                self._notices.append(f"{source} was left out, as it holds pickled objects.")
                continue
            with job.part(size / sum(sizes.values())) as step:
                with step.part(0.4) as reading:
                    array = self._cleaned(name, source, reading)
                with step.part(0.6) as writing:
                    yield name, array, writing

    def _cleaned(self, name: str, source: Stored | None, job: Job) -> Array:
        origin = self._origins.get(name)
        if source and not min(source.shape, default=0):
            return read_whole(self._container, name)
        if origin is None:
            assert source is not None
            return self._other(source, job)
        kept = self._changes.kept[origin.samples]
        if origin.role == "samples" and source:
            return _filtered(source, kept, job)
        whole = _filtered(source, None, job).reshape(origin.shape) if source else None
        if origin.role == "labels":
            whole = self._encoding.array(origin, whole)
        array = (self._from_session(origin) if whole is None else whole)[kept]
        is_row = source and source.shape == (1, len(kept)) != origin.shape
        return array[None] if is_row else array

    def _other(self, source: Stored, job: Job) -> Array:
        """An array with an entry for each sample of one part is filtered like that part."""
        parts = [o for o in self._origins.values() if o.role == "samples"]
        is_row = len(source.shape) == 2 and source.count == 1
        fitting = [o for o in parts if o.shape[0] == source.shape[is_row]]
        if named := part_of(source.name):
            fitting = [o for o in fitting if part_of(o.name) == named]
        if len(fitting) == 1:
            kept = self._changes.kept[fitting[0].samples]
            return _filtered(source, None, job)[:, kept] if is_row else _filtered(source, kept, job)
        if not all(self._changes.kept[origin.samples].all() for origin in parts):
            self._notices.append(f"{source} was copied unchanged, as it belongs to no one part's samples.")
        return _filtered(source, None, job)

    def _from_session(self, origin: ArrayOrigin) -> Array:
        dataset = self._changes.dataset
        held = dataset.values if origin.role == "samples" else dataset.truth
        assert held is not None
        values = held[origin.samples]
        channels_first = len(origin.shape) == 4 and origin.shape[3] not in (1, 3, 4)
        if values.ndim == 4 and (self._planar or channels_first):
            values = np.moveaxis(values, 3, 1)
        if values.size == math.prod(origin.shape):
            values = values.reshape(origin.shape)
        else:
            self._notices.append(f"{origin.name!r} has the size and colours that it was converted to.")
        return values.astype(origin.dtype, copy=False)


def _filtered(source: Stored, kept: Array | None, job: Job) -> Array:
    count = source.count if kept is None else int(kept.sum())
    array, done = np.empty((count, *source.shape[1:]), source.dtype), 0
    for span, block in source.blocks(job):
        rows = block if kept is None else block[kept[span]]
        array[done : done + len(rows)] = rows
        done += len(rows)
    return array
