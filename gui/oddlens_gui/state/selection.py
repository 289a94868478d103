"""The samples that the user has picked."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

if TYPE_CHECKING:
    from oddlens.arrays import Array


class Selection(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.sample: int | None = None
        self.chosen: Array | None = None
        """True for each selected sample, where there are several. `sample` is then one of them."""

    @property
    def samples(self) -> Array:
        import numpy as np

        if self.chosen is not None:
            return np.flatnonzero(self.chosen)
        return np.array([] if self.sample is None else [self.sample], int)

    def select(self, sample: int | None, chosen: Array | None = None) -> None:
        import numpy as np

        chosen = None if chosen is None or np.count_nonzero(chosen) < 2 else chosen
        if sample != self.sample or chosen is not self.chosen:
            self.sample, self.chosen = sample, chosen
            self.changed.emit()

    def forget(self) -> None:
        """Without a signal, since the views still show the data that is being replaced."""
        self.sample = self.chosen = None
