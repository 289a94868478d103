"""What was opened: sizes, columns, classes, a preview and notices."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QPushButton, QStackedWidget, QTabWidget

from oddlens.analysis import Analysis
from oddlens.data.dataset import UNLABELLED, Dataset
from oddlens.data.wording import counted
from oddlens.features.neural.store import HOW_TO_DOWNLOAD
from oddlens_gui.menus.commands import Commands
from oddlens_gui.pages.data.columns import ColumnRoles, TablePreview
from oddlens_gui.pages.page import MARGIN, Page
from oddlens_gui.state.document import Document
from oddlens_gui.widgets.basics import button, card, column, flexible, label, row
from oddlens_gui.widgets.grids import SampleGrid
from oddlens_gui.widgets.rows import SampleRows
from oddlens_gui.widgets.table import Table


class DataPage(Page):
    def __init__(self, document: Document, commands: Commands) -> None:
        super().__init__(document, commands)
        self._dataset: Dataset | None = None
        self._name, self.summary = label(kind="title"), label(kind="muted", wrap=True)
        self._add_test = QPushButton("Add a test set")
        self._add_test.setMenu(commands.test_menu)
        self.classes = Table("Classes", fill_width=True)
        self._grid, self._rows, self._preview = SampleGrid(), SampleRows(), QStackedWidget()
        self._grid.setAccessibleName("Preview")
        self._preview.addWidget(self._rows)
        self._preview.addWidget(self._grid)
        self.notices = QPlainTextEdit()
        self.notices.setReadOnly(True)
        self.notices.setFrameShape(QPlainTextEdit.Shape.NoFrame)
        self._notice_card = card(
            column(label("Worth knowing", "warning"), self.notices, margin=10, spacing=2)
        )
        self.cells, self.columns = TablePreview(), ColumnRoles()
        self._preview.addWidget(self.cells)
        self.cells.horizontalHeader().sectionClicked.connect(self.columns.select)
        self.columns.list.selectionModel().currentRowChanged.connect(self._show_column)
        self.columns.roles_chosen.connect(commands.change_roles)
        self._lists = QTabWidget()
        self._lists.setDocumentMode(True)
        self._lists.addTab(self.columns, "Columns")
        self._lists.addTab(self.classes, "Classes")
        self._list_card = card(column(self._lists, margin=6))
        preview = card(column(label("Preview", "heading"), self._preview, margin=10))
        body = row(self._list_card, preview, spacing=10)
        self.sheets, self._sheet_title = QComboBox(), label("Sheet", "muted")
        self.sheets.setAccessibleName("Sheet")
        self.sheets.setMaximumWidth(220)
        self.sheets.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.sheets.textActivated.connect(self._choose_sheet)
        self._prepare = button(commands.preparation)
        self._mark = button(commands.mark_outliers)
        tools = (self._sheet_title, self.sheets, self._mark, self._prepare, self._add_test)
        top = row(flexible(self._name), *tools)
        layout = column(top, self.summary, self._notice_card, body, margin=MARGIN)
        layout.setStretchFactor(body, 1)
        self.content.setLayout(layout)

    def present(self, analysis: Analysis) -> None:
        dataset = analysis.dataset
        self._name.setText(dataset.name)
        advice = "" if analysis.scores else " Press Analyse to find the odd ones."
        if dataset.table is not None and not dataset.classes:
            advice += " If a column holds classes, give it the role Class label first."
        self.summary.setText(_summary(dataset) + advice)
        self._add_test.setVisible(self.document.origin is not None and not dataset.test_count)
        self._mark.setVisible(self.commands.can_mark_outliers())
        # The window offers the photo model in a banner instead.
        notices = [notice for notice in analysis.notices if HOW_TO_DOWNLOAD not in notice]
        self.notices.setPlainText("\n".join(f"•  {notice}" for notice in notices))
        advance = self.fontMetrics().horizontalAdvance
        lines = sum(advance(notice) // max(1, self.width() - 100) + 1 for notice in notices)
        self.notices.setFixedHeight(min(lines, 5) * self.fontMetrics().lineSpacing() + 16)
        self._notice_card.setVisible(bool(notices))
        if dataset is not self._dataset:
            self._dataset = dataset
            self._list_classes(dataset)
            self._show_table(dataset)
            self._show_preview(dataset)

    def _show_table(self, dataset: Dataset) -> None:
        table = dataset.table
        self._lists.setTabVisible(0, table is not None)
        self._lists.setCurrentWidget(self.classes if table is None else self.columns)
        self._list_card.setFixedWidth(330 if table is None else 480)
        self._prepare.setVisible(not dataset.is_images)
        self.sheets.clear()
        if table is not None:
            self.columns.show_table(table)
            self.sheets.addItems(table.sheets)
            self.sheets.setCurrentText(table.sheet or "")
        for widget in (self.sheets, self._sheet_title):
            widget.setVisible(self.sheets.count() > 1 and self.document.origin is not None)

    def _show_preview(self, dataset: Dataset) -> None:
        if dataset.table is not None and not dataset.is_images:
            self.cells.show_table(dataset.table)
            self._preview.setCurrentWidget(self.cells)
            return
        view = self._grid if dataset.is_images else self._rows
        view.show_samples(
            dataset, np.arange(len(dataset)), None if dataset.classes or view is self._rows else str
        )
        self._preview.setCurrentWidget(view)

    def _show_column(self, index: QModelIndex) -> None:
        self.cells.scrollTo(self.cells.cells.index(max(0, self.cells.rowAt(0)), index.row()))

    def _choose_sheet(self, sheet: str) -> None:
        assert self._dataset is not None and self._dataset.table is not None
        # The box names the sheet on view until the other one has really opened.
        self.sheets.setCurrentText(self._dataset.table.sheet or "")
        if sheet != self._dataset.table.sheet:
            self.commands.choose_sheet(sheet)

    def _list_classes(self, dataset: Dataset) -> None:
        train, test = (
            np.bincount(dataset.labels[dataset.part(part)] - UNLABELLED, minlength=len(dataset.classes) + 1)
            for part in ("train", "test")
        )
        listed = np.arange(0 if train[0] + test[0] else 1, len(train))
        counts = {"Training": train, "Test": test} if dataset.test_count else {"Samples": train}
        self.classes.show_columns(
            {
                "Class": ([dataset.class_name(int(at) + UNLABELLED) for at in listed], ""),
                **{header: (count[listed], ",") for header, count in counts.items()},
                "Share": ((train + test)[listed] / len(dataset), ".1%"),
            }
        )


def _summary(dataset: Dataset) -> str:
    shape, count = dataset.values.shape, len(dataset.classes)
    if not dataset.is_images:
        total = len(dataset.table.columns) if dataset.table else shape[1]
        compared = f"{shape[1]:,} of " * (shape[1] < total) + counted(total, "column")
        kind = f"row{'s' * (len(dataset) > 1)}, compared by {compared}"
    elif dataset.thumbnails is not None:
        kind = "images"
    else:
        kind = f"{'colour' if len(shape) > 3 else 'greyscale'} images of {shape[2]}×{shape[1]} pixels"
    classes = {0: "without labels", 1: "in one class"}.get(count, f"in {count:,} classes")
    split = f": {dataset.train_count:,} for training and {dataset.test_count:,} for testing"
    known = "" if dataset.truth is None else f" Known outliers: {dataset.truth.sum():,}."
    return f"{len(dataset):,} {kind}, {classes}{split if dataset.test_count else ''}.{known}"
