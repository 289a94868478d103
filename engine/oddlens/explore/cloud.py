"""Many points on a plane: their density, and which of them lie under the pointer or in a lasso."""

from __future__ import annotations

import numpy as np

from oddlens.arrays import Array
from oddlens.explore.axes import Axis, Ruler
from oddlens.explore.groups import Groups

MOST_DOTS = 10_000
SHADES = 16


class Cloud:
    """Make it on a worker. Points are numbered like the scored samples, from 0."""

    def __init__(self, across: Axis, up: Axis, groups: Groups) -> None:
        rng = np.random.default_rng(0)
        self.x, self.y, self.groups = across.scattered(rng), up.scattered(rng), groups
        self.rulers = Ruler.of(across), Ruler.of(up)
        self.sizes = groups.sizes
        self.density = self._density() if len(self.x) > MOST_DOTS else None
        """Rows from the bottom up, of the leading group × `SHADES` + how full the cell is (0 is empty)."""
        self.middles = np.array([self._middle(group) for group in range(groups.named)])
        self._upwards = np.argsort(self.y)
        self._x, self._y = self.x[self._upwards], self.y[self._upwards]

    def nearest(self, x: float, y: float, reach: tuple[float, float], favoured: Array) -> int | None:
        """The nearest point in the ellipse of half-axes `reach`; one of `favoured` if any is near."""
        start, stop = np.searchsorted(self._y, [y - reach[1], y + reach[1]])
        beside = self._upwards[start:stop][np.abs(self._x[start:stop] - x) <= reach[0]]
        for points in (favoured, beside):
            distances = ((self.x[points] - x) / reach[0]) ** 2 + ((self.y[points] - y) / reach[1]) ** 2
            if len(points) and distances.min() <= 1:
                return int(points[distances.argmin()])
        return None

    def inside(self, corners: Array) -> Array:
        """The points, ascending, that the closed line through `corners` winds around."""
        windings = np.zeros(len(self._y), np.int16)
        for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
            level = slice(*np.searchsorted(self._y, sorted((y0, y1))))
            if y0 != y1:
                is_left = self._x[level] < x0 + (self._y[level] - y0) * ((x1 - x0) / (y1 - y0))
                windings[level] += is_left * np.int16(1 if y1 > y0 else -1)
        return np.sort(self._upwards[windings != 0])

    def _middle(self, group: int) -> tuple[float, float]:
        members = self.groups.codes == group
        if not members.any():
            return np.nan, np.nan
        return float(np.median(self.x[members])), float(np.median(self.y[members]))

    def _density(self) -> Array:
        height = int(np.clip(np.sqrt(len(self.x)), 130, 240))
        width = height * 3 // 2
        column, row = (
            ((places - ruler.start) / (ruler.stop - ruler.start) * size).astype(np.int64)
            for places, ruler, size in zip((self.x, self.y), self.rulers, (width, height), strict=True)
        )
        cells = (self.groups.codes.astype(np.int64) * height + row) * width + column
        counts = np.bincount(cells, minlength=len(self.sizes) * height * width).reshape(-1, height, width)
        # By share of each group, or a small class could never be seen. Of bands, the commonest leads.
        shares = counts if self.groups.are_bands else counts / np.maximum(self.sizes, 1)[:, None, None]
        total = counts.sum(axis=0)
        shades = np.ceil(np.log1p(total) / np.log1p(total.max()) * (SHADES - 1)).clip(0, SHADES - 1)
        return np.asarray(shares.argmax(axis=0) * SHADES + shades, np.uint8)
