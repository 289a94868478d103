"""A table as it was typed, and the list of its columns with their roles."""

from __future__ import annotations

from functools import lru_cache, partial

import numpy as np
from PySide6.QtCore import QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QCursor, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from oddlens.data import table as tables
from oddlens.data.table import Column, Role
from oddlens_gui.widgets.basics import column, flexible, label, row
from oddlens_gui.widgets.row_cells import CACHED_ROWS
from oddlens_gui.widgets.table import Table

PURPOSES = {
    Role.number: "compared by size",
    Role.category: "compared as same or different",
    Role.date: "compared by time",
    Role.label: "the class of each row",
    Role.truth: "marks outliers that you already know",
    Role.identifier: "names the row, and is not compared",
    Role.group: "repeated measurements of one subject",
    Role.ignored: "left out",
}
NAME_WIDTH = 140


class TablePreview(Table):
    def __init__(self) -> None:
        super().__init__("Preview")

    def show_table(self, table: tables.Table) -> None:
        typed = lru_cache(CACHED_ROWS)(lambda at: table.cells(np.array([at]))[0])
        columns = table.columns
        self.show_cells(
            [f"{each.name}\n{each.role.display_name}" for each in columns],
            len(table),
            lambda at, place: typed(at)[place],
            {place for place, each in enumerate(columns) if each.role != Role.number},
            ink=lambda _, place: "muted" if columns[place].role == Role.ignored else "",
        )


class ColumnRoles(QWidget):
    roles_chosen = Signal(object)
    """A role by column name."""

    def __init__(self) -> None:
        super().__init__()
        self._columns: tuple[Column, ...] = ()
        self.list = Table("Columns")
        self.list.setSelectionMode(Table.SelectionMode.ExtendedSelection)
        self.list.horizontalHeader().setStretchLastSection(True)
        self.list.selectionModel().selectionChanged.connect(self._enable)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.list.customContextMenuRequested.connect(self._offer_roles)
        self.list.doubleClicked.connect(self._offer_roles)
        menu = QMenu(self)
        self.choices = {
            role: menu.addAction(f"{role.display_name}: {purpose}", partial(self._choose, role))
            for role, purpose in PURPOSES.items()
        }
        menu.addSeparator()
        self.restore = menu.addAction("Back to the guess", partial(self._choose, None))
        self._change = QPushButton("Change role")
        self._change.setMenu(menu)
        enter = QShortcut(self.list)
        enter.setKeys([QKeySequence(Qt.Key.Key_Return), QKeySequence(Qt.Key.Key_Enter)])
        enter.setContext(Qt.ShortcutContext.WidgetShortcut)
        enter.activated.connect(self._change.click)
        self._hint = label(kind="muted")
        self.setLayout(column(self.list, row(flexible(self._hint), self._change), margin=8))

    def show_table(self, table: tables.Table) -> None:
        same = [each.name for each in self._columns] == [each.name for each in table.columns]
        scrolled = self.list.verticalScrollBar().value() if same else 0
        self._columns = columns = table.columns
        self.list.show_cells(
            ["Column", "Role", "Why"],
            len(columns),
            lambda at, side: (columns[at].name, columns[at].role.display_name, _why(columns[at]))[side],
            3,
            ink=lambda at, side: "muted" if side == 2 or columns[at].role == Role.ignored else "",
        )
        self.list.setColumnWidth(0, min(self.list.columnWidth(0), NAME_WIDTH))
        widest = max(self.fontMetrics().horizontalAdvance(each.role.display_name) for each in columns)
        self.list.setColumnWidth(1, widest + 20)
        self.list.setColumnWidth(2, 60)
        self.list.verticalScrollBar().setValue(scrolled)
        self._enable()

    def select(self, place: int) -> None:
        flags = QItemSelectionModel.SelectionFlag
        self.list.selectionModel().setCurrentIndex(
            self.list.cells.index(place, 0), flags.ClearAndSelect | flags.Rows
        )

    def _selected(self) -> list[Column]:
        ranges = self.list.selectionModel().selection().toList()
        places = {at for each in ranges for at in range(each.top(), each.bottom() + 1)}
        return [self._columns[at] for at in sorted(places)]

    def _enable(self) -> None:
        chosen = self._selected()
        self._change.setEnabled(bool(chosen))
        self._hint.setText(f"{len(chosen):,} selected" if chosen else "Select one or more columns.")
        for role, action in self.choices.items():
            action.setEnabled(len(chosen) == 1 or not role.is_single)
        self.restore.setEnabled(any(each.role != each.guess for each in chosen))

    def _offer_roles(self) -> None:
        if self._selected():
            self._change.menu().popup(QCursor.pos())

    def _choose(self, role: Role | None) -> None:
        roles = {
            each.name: role or each.guess for each in self._selected() if (role or each.guess) != each.role
        }
        if roles:
            self.roles_chosen.emit(roles)


def _why(described: Column) -> str:
    if described.role == described.guess:
        return described.why
    return f"changed; the guess was {described.guess.display_name.lower()} ({described.why})"
