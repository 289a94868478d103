"""One row in full: what stands out in words, and each cell beside its class's typical value."""

from __future__ import annotations

from PySide6.QtWidgets import QHeaderView, QWidget

from oddlens.explain.cells import Profile
from oddlens_gui.widgets.basics import column, label
from oddlens_gui.widgets.row_cells import RowCells
from oddlens_gui.widgets.table import Table

PHRASES = 3
LONGEST_PHRASE = 120


class RowDetails(QWidget):
    def __init__(self, profile: Profile) -> None:
        super().__init__()
        self._profile, self._cells = profile, RowCells(profile.dataset, profile)
        self.reasons = label(kind="warning", wrap=True)
        self._no_reason = label("No single cell stands out.", "muted")
        self.values = Table("Values")
        self.values.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.setLayout(column(self.reasons, self._no_reason, self.values, spacing=4))

    def show_row(self, sample: int) -> None:
        cells = self._cells
        found, phrases = cells.findings(sample), cells.phrases(sample)
        self.reasons.setText("\n".join(phrase[:LONGEST_PHRASE] for phrase in phrases[:PHRASES]))
        self.reasons.setVisible(bool(found))
        self._no_reason.setVisible(not found)
        order = [*found, *(at for at in range(len(cells.names)) if at not in found)]

        def text(row: int, side: int) -> str:
            at = order[row]
            return (cells.marked_text, cells.typical)[side - 1](sample, at) if side else cells.names[at]

        def ink(row: int, side: int) -> str:
            if order[row] in found:
                return "warning" if side == 1 else ""
            return "muted" if side == 2 or order[row] >= cells.compared else ""

        usual = f"Usual in {self._profile.scope(sample)}".replace("this ", "")
        self.values.show_cells(["Column", "Value", usual], len(order), text, ink=ink)
        self.values.scrollToTop()
