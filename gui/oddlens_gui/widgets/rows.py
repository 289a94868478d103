"""Samples that are not images, as rows of a table. These stand in for the views in `grids`."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtGui import QImage

from oddlens.arrays import Array
from oddlens.data.dataset import Dataset
from oddlens_gui.document import Ranked
from oddlens_gui.widgets.pictures import snapshot
from oddlens_gui.widgets.table import Table

UNUSUAL_ROWS, NORMAL_ROWS = 5, 2


def column_names(dataset: Dataset) -> list[str]:
    return [f"Column {number}" for number in range(1, dataset.values.shape[1] + 1)]


def cell_text(dataset: Dataset, sample: int, column: int) -> str:
    value = dataset.values[sample, column].item()
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def sample_name(dataset: Dataset, sample: int) -> str:
    return f"Sample {sample}" if dataset.ids is None else str(dataset.ids[sample])


class SampleRows(Table):
    picked = Signal(object)

    def __init__(self, caption_header: str = "") -> None:
        super().__init__("Samples")
        self.samples: Array = np.empty(0, int)
        self._caption_header = caption_header
        self.selectionModel().selectionChanged.connect(self._pick)

    def show_samples(
        self, dataset: Dataset, samples: Array, caption: Callable[[int], str] | None = None
    ) -> None:
        """`caption` is given a position in `samples`, and fills the first column."""
        self.samples = samples
        leading: dict[str, Callable[[int], str]] = {self._caption_header: caption} if caption else {}
        if dataset.classes:
            leading["Class"] = lambda at: dataset.class_name(dataset.labels[samples[at]])
        leading["Sample"] = lambda at: sample_name(dataset, samples[at])
        texts = list(leading.values())

        def text(at: int, column: int) -> str:
            return (
                texts[column](at)
                if column < len(texts)
                else cell_text(dataset, samples[at], column - len(texts))
            )

        self.show_cells([*leading, *column_names(dataset)], len(samples), text, len(texts))

    def rewind(self) -> None:
        self.scrollToTop()

    def mark(self, sample: int | None) -> None:
        if sample != self._selected():
            self.clearSelection()
            if sample is not None and len(found := np.flatnonzero(self.samples == sample)):
                self.selectRow(int(found[0]))

    def image(self) -> QImage:
        return snapshot(self)

    def _selected(self) -> int | None:
        selection = self.selectionModel().selection()
        return None if selection.isEmpty() else int(self.samples[selection.first().top()])

    def _pick(self) -> None:
        if (sample := self._selected()) is not None:
            self.picked.emit(sample)


class ClassRows(SampleRows):
    """Per class, the most unusual rows above the most normal."""

    class_opened = Signal(object)

    def __init__(self) -> None:
        super().__init__("In its class")
        self._labels: Array = np.empty(0, int)
        self.activated.connect(self._open_class)

    def show_classes(self, ranked: Ranked) -> None:
        samples: list[int] = []
        captions: list[str] = []
        for order in ranked.by_class.values():
            normal = min(NORMAL_ROWS, len(order) // 3)
            unusual = min(UNUSUAL_ROWS, len(order) - normal)
            samples += [*order[:unusual], *order[len(order) - normal :]]
            captions += [f"Unusual #{rank}" for rank in range(1, unusual + 1)] + ["Most normal"] * normal
        self._labels = ranked.analysis.dataset.labels
        self.show_samples(ranked.analysis.dataset, np.array(samples, int), captions.__getitem__)

    def _open_class(self, index: QModelIndex) -> None:
        self.class_opened.emit(int(self._labels[self.samples[index.row()]]))
