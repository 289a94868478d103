"""Each ranking's measures, on both kinds of features side by side, sorted by any column."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QModelIndex, Qt, Signal

from oddlens.arrays import Array
from oddlens.compare.evaluation import Comparison
from oddlens.compare.sheets import METRICS
from oddlens.detectors import ranking_name
from oddlens_gui.widgets.table import Table

Order = Qt.SortOrder
FIELDS = {**METRICS, "flagged": "Flagged"}


class MetricsTable(Table):
    picked = Signal(str)
    resorted = Signal()

    def __init__(self) -> None:
        super().__init__("Measures of each detector")
        self.keys: list[str] = []
        """In the order shown."""
        self._sorting = ("average_precision", 0, Order.DescendingOrder)
        self._columns: list[tuple[str, int]] = []
        self.horizontalHeader().setSortIndicatorShown(True)
        self.horizontalHeader().sectionClicked.connect(self._sort)
        self.clicked.connect(self._pick)
        self.activated.connect(self._pick)

    def show_comparison(self, comparison: Comparison, chosen: str) -> None:
        kinds, results = list(comparison.by_features), list(comparison.by_features.values())
        keys = list(results[0])
        self._columns = [("", 0), *((field, at) for field in FIELDS for at in range(len(kinds)))]
        columns: dict[str, tuple[Array, str]] = {"Detector": (np.array([*map(ranking_name, keys)]), "")}
        for field, at in self._columns[1:]:
            values = np.array([getattr(results[at][key], field) for key in keys])
            header = FIELDS[field].replace("Average precision", "Avg. prec.") + f"\n{kinds[at]}"
            columns[header] = (values, "," if field == "flagged" else ".3f")
        field, at, direction = self._sorting
        by = self._columns.index((field, min(at, len(kinds) - 1)))
        listed = [values for values, _ in columns.values()]
        ranks = np.unique(listed[by] if by else np.char.lower(listed[0]), return_inverse=True)[1]
        order = np.argsort(-ranks if direction == Order.DescendingOrder else ranks, kind="stable")

        def heat(row: int, column: int) -> float:
            values = listed[column]
            return 0.5 * (self._columns[column][0] in METRICS and values[order[row]] == values.max())

        self.keys, scrolled = [keys[row] for row in order], self.verticalScrollBar().value()
        self.show_columns(
            {name: (values[order], style) for name, (values, style) in columns.items()}, 1, heat
        )
        self.horizontalHeader().setSortIndicator(by, direction)
        self.selectRow(self.keys.index(chosen))
        self.verticalScrollBar().setValue(scrolled)

    def _sort(self, column: int) -> None:
        first, second = (Order.AscendingOrder, Order.DescendingOrder)[:: -1 if column else 1]
        wanted = self._columns[column]
        self._sorting = (*wanted, second if self._sorting == (*wanted, first) else first)
        self.resorted.emit()

    def _pick(self, index: QModelIndex) -> None:
        self.picked.emit(self.keys[index.row()])
