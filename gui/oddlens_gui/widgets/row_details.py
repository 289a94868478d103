"""One row in full: each cell beside its class's typical value, and beside another row's."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtWidgets import QHeaderView, QWidget

from oddlens.explain.cells import Profile
from oddlens_gui.widgets.basics import column
from oddlens_gui.widgets.row_cells import RowCells
from oddlens_gui.widgets.table import Table


class RowDetails(QWidget):
    def __init__(self, profile: Profile) -> None:
        super().__init__()
        self._cells = RowCells(profile.dataset, profile)
        self.values = Table("Values")
        self.values.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.setLayout(column(self.values))

    def show_row(self, sample: int, other: int | None, title: str, differing: Sequence[int] = ()) -> None:
        """`other` is headed `title`. In the `differing` columns, `sample` is unlike all its neighbours."""
        cells, differs = self._cells, set(differing)
        found = cells.findings(sample)
        order = list(dict.fromkeys([*found, *differing, *range(len(cells.names))]))

        def text(row: int, side: int) -> str:
            at = order[row]
            if side == 3:
                return "" if other is None else "≠ " * (at in differs) + cells.text(other, at)
            return (cells.marked_text, cells.typical)[side - 1](sample, at) if side else cells.names[at]

        def ink(row: int, side: int) -> str:
            if side == 3:
                return "warning" if order[row] in differs else "muted"
            if order[row] in found:
                return "warning" if side == 1 else ""
            return "muted" if side == 2 or order[row] >= cells.compared else ""

        headers = ["Column", "Value", "Usual", "Nearest" if other is None else title]
        self.values.show_cells(headers, len(order), text, ink=ink)
        self.values.scrollToTop()
