"""Image files, copied byte for byte into a folder for each class."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from isal.isal_zlib import crc32

from oddlens.data.dataset import UNLABELLED
from oddlens.data.exported import DATA, Guide
from oddlens.data.images.arrangement import arrange
from oddlens.data.images.originals import require_image
from oddlens.data.images.sources import Source, source_at
from oddlens.data.labels import class_identity
from oddlens.data.parts import PART_WORDS, split_parts
from oddlens.data.wording import counted, listed
from oddlens.errors import InputError
from oddlens.export.changes import Changes, Written
from oddlens.export.names import Paths, portable
from oddlens.jobs import Job


def write_images(changes: Changes, folder: Path, job: Job, notices: list[str]) -> Written:
    dataset = changes.dataset
    assert dataset.ids is not None and dataset.checksums is not None and dataset.source is not None
    names, checksums = list(dataset.ids), dataset.checksums.tolist()
    samples = np.flatnonzero(changes.kept).tolist()
    sources = [_source(path) for path in (dataset.source, dataset.test_source or dataset.source)]

    def source_of(sample: int) -> Source:
        return sources[sample >= dataset.train_count]

    def check(sample: int) -> None:
        require_image(source_of(sample), names[sample])

    def copy(sample: int) -> str | None:
        try:
            content = source_of(sample).read(names[sample])
        except OSError as error:
            return error.strerror or str(error)
        if crc32(content) != checksums[sample]:
            return "changed"
        with open(f"{folder}/{paths[sample]}", "xb") as file:  # noqa: PTH123  A Path costs more.
            file.write(content)
        return None

    with job.part(0.2, "Checking the originals") as step:
        _for_all(samples, _failure_of(check), names, step)
    with job.part(0.8, "Copying the images") as step:
        classes = _class_folders(changes.classes, plain=False)
        paths = _plan(changes, names, samples, classes, plain=False)
        if not _reopens(changes, paths, classes):
            classes = _class_folders(changes.classes, plain=True)
            paths = _plan(changes, names, samples, classes, plain=True)
        for parent in {path.rpartition("/")[0] for path in paths.values()}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        _for_all(samples, copy, names, step)

    real = {written: name for written, name in zip(classes, changes.classes, strict=True) if written != name}
    if real:
        pairs = listed([f"{name!r} is {written!r}" for written, name in real.items()])
        notices.append(f"Classes whose folders need another name: {pairs}.")
    renamed = frozenset(at for at, path in paths.items() if _file_name(path) != _file_name(names[at]))
    if renamed:
        notices.append(
            f"Renamed, as the name was taken or is not allowed on every system: "
            f"{counted(len(renamed), 'file')}. The manifest says which is which."
        )
    return Written(Guide(classes=real, no_label=not changes.classes), paths, renamed)


def _source(path: Path) -> Source:
    if not path.exists():
        raise InputError(f"The export copies the original images, but {path} is gone. Put it back there.")
    return source_at(path)


def _failure_of(check: Callable[[int], None]) -> Callable[[int], str | None]:
    def attempt(sample: int) -> str | None:
        try:
            check(sample)
        except OSError as error:
            return error.strerror or str(error)
        return None

    return attempt


def _for_all(samples: list[int], act: Callable[[int], str | None], names: Sequence[str], job: Job) -> None:
    """On this thread alone: after a cancel, nothing may still be writing while the folder is deleted."""
    failures = []
    for done, sample in enumerate(samples):
        if cause := act(sample):
            failures.append(f"{names[sample]} ({cause})")
        if done % 16 == 0:
            job.advance_to(done / len(samples))
    if failures:
        raise InputError(
            f"Nothing was exported, as originals are gone or have changed since they were read: "
            f"{listed(failures)}. Put them back, mark them as removed, or open the images again."
        )


def _class_folders(classes: Sequence[str], plain: bool) -> list[str]:
    wanted = [
        f"{name} (class)" if plain and name.lower() in PART_WORDS else portable(name) for name in classes
    ]
    paths = Paths()
    # A class that can keep its name has the first right to it.
    order = sorted(range(len(classes)), key=lambda at: wanted[at] != classes[at])
    claimed = {at: paths.claim(wanted[at]) for at in order}
    return [claimed[at] for at in range(len(classes))]


def _plan(
    changes: Changes, names: Sequence[str], samples: list[int], classes: Sequence[str], plain: bool
) -> dict[int, str]:
    """Each sample's path. Unless `plain`, the source's part folders and deeper folders stay."""
    dataset, paths = changes.dataset, Paths()

    @cache
    def home(source_folder: str, old: int, new: int, is_test: bool) -> str:
        steps = source_folder.split("/") if source_folder and not plain else []
        own = class_identity(dataset.classes[old]) if old != UNLABELLED else None
        at = next((at for at in range(len(steps)) if class_identity(steps[at]) == own), len(steps))
        part = [step for step in steps[:at] if step.lower() in PART_WORDS][:1]
        if not dataset.test_count:
            part = []
        elif not part or dataset.test_source:
            part = ["test" if is_test else "train"]
        if new != UNLABELLED:
            below = [classes[new], *map(portable, steps[at + 1 :])]
        else:
            below = [] if classes else [portable(step) for step in steps if step not in part]
        steps = [DATA, *part, *below]
        for depth in range(len(steps)):
            if paths.is_free(parent := "/".join(steps[: depth + 1])):
                paths.claim(parent)
        return "/".join(steps)

    old, new = dataset.labels.tolist(), changes.labels.tolist()
    wanted = {}
    for sample in sorted(samples, key=lambda sample: old[sample] != new[sample]):
        source_folder, _, name = names[sample].rpartition("/")
        parent = home(source_folder, old[sample], new[sample], sample >= dataset.train_count)
        wanted[sample] = f"{parent}/{portable(name)}"
    # Numbers come last, so that "a (2).png" keeps a name that it already had.
    planned = {sample: paths.claim(path) for sample, path in wanted.items() if paths.is_free(path)}
    return planned | {sample: paths.claim(path) for sample, path in wanted.items() if sample not in planned}


def _reopens(changes: Changes, paths: dict[int, str], classes: Sequence[str]) -> bool:
    """Whether the reader would give each file its part and its class."""
    files = {path.removeprefix(f"{DATA}/"): sample for sample, path in paths.items()}
    parts = arrange(list(files), [], [])
    test = split_parts(parts, Path(), False, [])[1]
    folders, labels = [*classes, ""], changes.labels.tolist()
    return sum(map(len, parts.values())) == len(files) and all(
        (part in test) == (files[file] >= changes.dataset.train_count)
        and (not classes or name == folders[labels[files[file]]])
        for part, found in parts.items()
        for file, name in found.items()
    )


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]
