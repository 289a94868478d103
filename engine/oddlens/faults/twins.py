"""Copies and near copies, those that disagree on their label, and those that leak into the test set."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntFlag

import numpy as np

from oddlens.arrays import Array
from oddlens.data.dataset import UNLABELLED, Dataset
from oddlens.data.wording import counted
from oddlens.jobs import Job
from oddlens.neighbours.points import Points


class Kinship(IntFlag):
    COPY = 1
    """Equal to an earlier sample. The first of a family has neither this nor `NEAR_COPY`."""
    NEAR_COPY = 2
    CONFLICT = 4
    """Its family has several labels."""
    LEAK = 8
    """Its family has training and test samples."""


@dataclass(frozen=True, eq=False)
class Twins:
    """For every sample of the data set."""

    kinship: Array
    """uint8 bits of `Kinship`."""
    twin: Array
    """The member of its family that best shows the problem, or -1."""

    @property
    def notices(self) -> tuple[str, ...]:
        words = {
            Kinship.COPY: "Exact copies of another sample",
            Kinship.NEAR_COPY: "Near copies of another sample",
            Kinship.CONFLICT: "Copies whose labels disagree",
            Kinship.LEAK: "Copies shared by the training and the test set",
        }
        counts = {text: int(np.count_nonzero(self.kinship & int(bit))) for bit, text in words.items()}
        return tuple(f"{text}: {counted(count, 'sample')}." for text, count in counts.items() if count)


def find_twins(dataset: Dataset, points: Points, job: Job) -> Twins:
    """`points` are the rows' features; images are compared by their pixels."""
    # Imported late: opening a session needs the records above, but not Numba.
    from oddlens.faults.near_copies import fingerprints, near_pairs
    from oddlens.neighbours.copies import copy_numbers, linked_sets

    values = dataset.values.reshape(len(dataset), -1)
    # Blanks were filled from similar rows, which must not make copies of them.
    gaps = np.zeros(len(values), bool)
    if not dataset.is_images and values.dtype.kind == "f":
        gaps |= ~np.isfinite(values).all(axis=1)
    if gaps.any():
        values = np.nan_to_num(values, nan=-np.inf, posinf=np.inf, neginf=-np.inf)
    copies = copy_numbers(Points.of_numbers(values))
    firsts = np.unique(copies, return_index=True)[1]
    whole = np.flatnonzero(~gaps[firsts])
    with job.part(0.2) as step:
        compared = fingerprints(dataset, firsts, step) if dataset.is_images else points[firsts[whole]]
    with job.part(0.8) as step:
        left, right = near_pairs(compared, dataset.is_images, step)
    families = linked_sets(len(firsts), whole[left], whole[right])[copies]

    samples = np.arange(len(dataset))
    eldest = np.unique(families, return_index=True)[1][families]
    is_copy = firsts[copies] != samples
    kinship = np.where(is_copy, int(Kinship.COPY), int(Kinship.NEAR_COPY) * (eldest != samples)).astype(
        np.uint8
    )
    twin = np.where(is_copy, firsts[copies], np.where(eldest != samples, eldest, -1))
    in_family = np.bincount(families)[families] > 1
    sides = (samples >= dataset.train_count).astype(np.int32)
    labelled = dataset.labels != UNLABELLED
    for bit, values, members in (
        (Kinship.LEAK, sides, in_family),
        (Kinship.CONFLICT, dataset.labels, in_family & labelled),
    ):
        differing, others = _differing(np.flatnonzero(members), families, values)
        kinship[differing] |= int(bit)
        twin[differing] = others
    return Twins(kinship, twin.astype(np.int32))


def _differing(samples: Array, families: Array, values: Array) -> tuple[Array, Array]:
    """Those of `samples` whose family holds another value, and for each a member that has one."""
    samples = samples[np.lexsort((values[samples], families[samples]))]
    ordered = families[samples]
    lowest, highest = (
        samples[np.searchsorted(ordered, ordered)],
        samples[np.searchsorted(ordered, ordered, "right") - 1],
    )
    mixed = values[lowest] != values[highest]
    return samples[mixed], np.where(values[samples] == values[lowest], highest, lowest)[mixed]
