"""A read-only table that asks for its cells only as they come into view."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics
from PySide6.QtWidgets import QHeaderView, QTableView

from oddlens.arrays import Array
from oddlens_gui import theme
from oddlens_gui.widgets.basics import plain_tooltip

Index = QModelIndex | QPersistentModelIndex
Role, Align = Qt.ItemDataRole, Qt.AlignmentFlag
# Qt asks for seven roles of each cell at each repaint, and looking up an enum's member is slow.
DISPLAY, ALIGNMENT, TOOLTIP = Role.DisplayRole, Role.TextAlignmentRole, Role.ToolTipRole
FOREGROUND, BACKGROUND, FONT = Role.ForegroundRole, Role.BackgroundRole, Role.FontRole
LEFT, RIGHT = ((side | Align.AlignVCenter).value for side in (Align.AlignLeft, Align.AlignRight))
ROOT = QModelIndex()
MEASURED_ROWS, MEASURED_COLUMNS = 30, 50
WIDEST_COLUMN = 290
LONGEST_TOOLTIP = 1000


def _bold() -> QFont:
    font = QFont()
    font.setBold(True)
    return font


class Cells(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.headers: Sequence[str] = ()
        self.shown_headers: Sequence[str] = ()
        self.count = 0
        self.text_columns: Container[int] = ()
        self.ink: Callable[[int, int], str] | None = None
        self.text: Callable[[int, int], str] = lambda row, column: ""
        self.heat: Callable[[int, int], float] | None = None

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.count

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.headers)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role == DISPLAY:
            return self.text(index.row(), index.column())
        if role == ALIGNMENT:
            return self._alignment(index.column())
        if role == TOOLTIP and (text := self.text(index.row(), index.column())):
            return plain_tooltip(text[:LONGEST_TOOLTIP])
        if role in (FOREGROUND, FONT) and self.ink is not None:
            ink = self.ink(index.row(), index.column())
            if role == FOREGROUND:
                return QColor(getattr(theme.current(), ink)) if ink else None
            return _bold() if ink == "warning" else None
        if role == BACKGROUND and self.heat is not None:
            colour = QColor(theme.current().accent)
            colour.setAlphaF(0.5 * min(1.0, max(0.0, self.heat(index.row(), index.column()))))
            return colour
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if orientation == Qt.Orientation.Horizontal and section < len(self.headers):
            if role == DISPLAY:
                return self.shown_headers[section]
            if role == TOOLTIP:
                return plain_tooltip(self.headers[section])
            if role == ALIGNMENT:
                return self._alignment(section)
        return None

    def _alignment(self, column: int) -> int:
        return LEFT if column in self.text_columns else RIGHT


class Table(QTableView):
    widest_header = 200

    def __init__(self, name: str, *, fill_width: bool = False) -> None:
        super().__init__()
        self.cells = Cells(self)
        self.setModel(self.cells)
        self.setAccessibleName(name)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setHighlightSections(False)
        self._fill_width = fill_width

    def show_cells(
        self,
        headers: Sequence[str],
        count: int,
        text: Callable[[int, int], str],
        text_columns: int | Container[int] = 1,
        heat: Callable[[int, int], float] | None = None,
        ink: Callable[[int, int], str] | None = None,
    ) -> None:
        """`text_columns`, or that many at the start, align left.

        `heat`, from 0 to 1, tints a cell. `ink` is "warning" (also bold), "muted" or "" for a cell's text.
        """
        cells = self.cells
        cells.beginResetModel()
        cells.headers, cells.count, cells.text = headers, count, text
        cells.shown_headers = [*map(self._shortened, headers[:MEASURED_COLUMNS]), *headers[MEASURED_COLUMNS:]]
        cells.text_columns = range(text_columns) if isinstance(text_columns, int) else text_columns
        cells.heat, cells.ink = heat, ink
        cells.endResetModel()
        # Qt's own measuring asks for every role of a thousand rows.
        rows = [*range(min(count, MEASURED_ROWS)), count - 1] if count else []
        plain, bold = self.fontMetrics(), QFontMetrics(_bold())
        for column, header in enumerate(cells.shown_headers[:MEASURED_COLUMNS]):
            widths = [*map(plain.horizontalAdvance, header.splitlines() or [""])]
            for row in rows:
                metrics = bold if ink and ink(row, column) == "warning" else plain
                widths += map(metrics.horizontalAdvance, text(row, column).splitlines())
            width = max(widths) + 20
            self.setColumnWidth(column, min(width, WIDEST_COLUMN))
        if self._fill_width and headers:
            self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def _shortened(self, header: str) -> str:
        """The middle goes, since a long name often ends in its unit."""
        elided, middle = self.fontMetrics().elidedText, Qt.TextElideMode.ElideMiddle
        return "\n".join(elided(line, middle, self.widest_header) for line in header.splitlines())

    def show_columns(
        self,
        columns: Mapping[str, tuple[Sequence[Any] | Array, str]],
        text_columns: int = 1,
        heat: Callable[[int, int], float] | None = None,
    ) -> None:
        """`columns` holds, by header, the values and their format. NaN shows as a dash."""
        listed = list(columns.values())

        def text(row: int, column: int) -> str:
            values, style = listed[column]
            return format(values[row], style) if values[row] == values[row] else "–"

        self.show_cells(list(columns), len(listed[0][0]), text, text_columns, heat)
