"""What is usual in one class, and a few measures of how far a sample is from that."""

from __future__ import annotations

import numpy as np

from oddlens.algebra import inverse_root, squared_norms
from oddlens.arrays import Array
from oddlens.faults.spaces import Placed
from oddlens.jobs import Job
from oddlens.neighbours.points import Points
from oddlens.neighbours.search import Index

MEASURES = ("isolation", "remoteness", "grain", "faintness")
"""All are logs. Distance to the nearest members; distance to the bulk; see `Placed`."""
COMPONENTS = 128
BULK_SAMPLE = 400
IMAGE_NEIGHBOURS, TABLE_NEIGHBOURS = 30, 10
LOCALITY = 0.7
"""How much of its neighbours' own isolation and grain excuses an image's: some styles simply vary more."""


class Profile:
    def __init__(self, members: Placed, is_images: bool, spreads: Array, job: Job) -> None:
        """`members` are distinct and in random order. `spreads` are the columns' usual variances."""
        self._width = COMPONENTS if is_images else members.coordinates.shape[1]
        rows = members.coordinates[:, : self._width].astype(float)
        self._centre = np.median(rows[:BULK_SAMPLE], axis=0)
        rows -= self._centre
        everyone = np.arange(len(rows))
        self._floor = 0.02 * float(np.sqrt(np.median(squared_norms(rows)))) + 1e-6

        # A crowd of similar faults must not vouch for its members, so the bulk is chosen twice.
        self._bulk_places, self._bulk = everyone[:BULK_SAMPLE], rows[:BULK_SAMPLE]
        remoteness = self._remoteness(rows[: 2 * BULK_SAMPLE], everyone[: 2 * BULK_SAMPLE])
        self._bulk_places = np.flatnonzero(remoteness <= np.quantile(remoteness, 0.8))[:BULK_SAMPLE]
        self._bulk = rows[self._bulk_places]

        self._whitening = None if is_images else _robust_whitening(rows, spreads)
        self._k = int(np.clip(len(rows) // 3, 1, IMAGE_NEIGHBOURS if is_images else TABLE_NEIGHBOURS))
        self._index = Index(self._points(rows), job)
        distances, nearest = self._nearest(None if len(rows) > 1 else self._index.points, job)
        self._least_distance = 0.05 * float(np.median(distances)) + 1e-9
        nothing = np.zeros(len(rows))
        self._excuses = (
            LOCALITY
            * is_images
            * np.column_stack((np.log(distances + self._least_distance), nothing, members.grain, nothing))
        )
        self.of_members = self._measures(rows, members, everyone, distances, nearest)

    def measure(self, samples: Placed, job: Job) -> Array:
        """(samples, measures) for samples that are not members."""
        rows, nowhere = samples.coordinates[:, : self._width] - self._centre, np.full(len(samples.grain), -1)
        return self._measures(rows, samples, nowhere, *self._nearest(self._points(rows), job))

    def _measures(
        self, rows: Array, placed: Placed, places: Array, distances: Array, nearest: Array
    ) -> Array:
        isolation = np.log(distances + self._least_distance)
        measures = np.column_stack(
            (isolation, self._remoteness(rows, places), placed.grain, placed.faintness)
        )
        return np.asarray(measures - self._excuses[nearest].mean(axis=1))

    def _points(self, rows: Array) -> Points:
        return Points.of_numbers(
            (rows if self._whitening is None else rows @ self._whitening).astype(np.float32)
        )

    def _nearest(self, queries: Points | None, job: Job) -> tuple[Array, Array]:
        """The mean distance to the nearest members, and their places."""
        found = self._index.search(queries, self._k, job)
        return found.distances.reshape(len(found), -1).mean(axis=1), found.indices.reshape(len(found), -1)

    def _remoteness(self, rows: Array, places: Array) -> Array:
        # Each row's own norm does not change which are nearest, so it is added to those alone.
        squares = rows @ (-2 * self._bulk.T)
        squares += squared_norms(self._bulk)
        inside = np.flatnonzero(np.isin(places, self._bulk_places))  # These are not their own neighbours.
        squares[inside, np.searchsorted(self._bulk_places, places[inside])] = squares[inside].max(axis=1)
        count = max(len(self._bulk) // 10, min(5, len(self._bulk) // 2), 1)
        squares.partition(count - 1, axis=1)
        nearest = np.maximum(squares[:, :count] + squared_norms(rows)[:, None], 0)
        return np.asarray(np.log(np.sqrt(nearest).mean(axis=1) + self._floor))


def _robust_whitening(rows: Array, spreads: Array) -> Array:
    """Undo the correlations of the most typical rows, so that a row that breaks one stands out."""
    # With few rows per column, the estimate leans on what is usual in all classes.
    shrinkage = rows.shape[1] / (rows.shape[1] + len(rows) / 4)
    squares = squared_norms(rows / np.sqrt(spreads))
    for _ in range(4):
        typical = rows[squares <= np.quantile(squares, 0.8)]
        centred = typical - typical.mean(axis=0)
        covariance = (1 - shrinkage) * centred.T @ centred / len(centred) + np.diag(
            (shrinkage + 0.03) * spreads
        )
        whitening = inverse_root(covariance + 1e-12 * np.trace(covariance) * np.eye(len(covariance)))
        squares = squared_norms((rows - typical.mean(axis=0)) @ whitening)
    return whitening
