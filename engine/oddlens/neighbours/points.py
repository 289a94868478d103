"""Feature vectors together with the distance that suits them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from oddlens.arrays import Array


@dataclass(frozen=True, eq=False)
class Points:
    """Rows of numbers (Euclidean distance) or of packed bits (Hamming distance)."""

    rows: Array
    """C-contiguous. uint8, float32 or float64 numbers; or uint64 words, first bit highest."""
    columns: int

    @classmethod
    def of_numbers(cls, values: Array) -> Points:
        """Keep `values` exactly, in the narrowest type that the kernels take."""
        dtype = next((t for t in (np.uint8, np.float32) if np.can_cast(values.dtype, t)), np.float64)
        return cls(np.require(values, dtype, ["C", "W", "A"]), values.shape[1])

    @classmethod
    def of_bits(cls, values: Array) -> Points:
        """Pack (n, columns) truth values."""
        count, columns = values.shape
        packed = np.zeros((count, -(-columns // 64) * 8), np.uint8)
        packed[:, : -(-columns // 8)] = np.packbits(values, axis=1)
        return cls(packed.view(">u8").astype(np.uint64), columns)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, selection: slice | Array) -> Points:
        if isinstance(selection, np.ndarray) and selection.dtype != bool:
            return Points(self.rows.take(selection, axis=0), self.columns)  # Far faster for short rows.
        return Points(np.ascontiguousarray(self.rows[selection]), self.columns)

    @property
    def is_bits(self) -> bool:
        return bool(self.rows.dtype == np.uint64)

    def numbers(self) -> Array:
        """(n, columns), with bits unpacked to uint8 zeros and ones."""
        if not self.is_bits:
            return self.rows
        return np.unpackbits(self.rows.astype(">u8").view(np.uint8), axis=1, count=self.columns)


def distances_from(points: Points, row: int, others: Array) -> Array:
    """The distances from one row to the rows numbered `others`."""
    from oddlens.compiled.distances import fill_distances

    distances = np.empty(len(others))
    fill_distances(points.rows, int(row), others.astype(np.int64, copy=False), distances)
    return distances
