"""What was opened: sizes, classes, a preview and notices."""

from __future__ import annotations

import numpy as np
from PySide6.QtWidgets import QPlainTextEdit, QPushButton, QStackedWidget

from oddlens.analysis import Analysis
from oddlens.data.dataset import UNLABELLED, Dataset
from oddlens_gui.commands import Commands
from oddlens_gui.document import Document
from oddlens_gui.pages.page import MARGIN, Page
from oddlens_gui.widgets.basics import card, column, flexible, label, row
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
        classes = card(column(label("Classes", "heading"), self.classes, margin=10))
        classes.setFixedWidth(330)
        body = row(classes, card(column(label("Preview", "heading"), self._preview, margin=10)), spacing=10)
        top = row(flexible(self._name), self._add_test)
        layout = column(top, self.summary, self._notice_card, body, margin=MARGIN)
        layout.setStretchFactor(body, 1)
        self.content.setLayout(layout)

    def present(self, analysis: Analysis) -> None:
        dataset = analysis.dataset
        self._name.setText(dataset.name)
        self.summary.setText(
            _summary(dataset) + ("" if analysis.scores else " Press Analyse to find the odd ones.")
        )
        self._add_test.setVisible(self.document.origin is not None and not dataset.test_count)
        self.notices.setPlainText("\n".join(f"•  {notice}" for notice in analysis.notices))
        advance = self.fontMetrics().horizontalAdvance
        lines = sum(advance(notice) // max(1, self.width() - 100) + 1 for notice in analysis.notices)
        self.notices.setFixedHeight(min(lines, 5) * self.fontMetrics().lineSpacing() + 16)
        self._notice_card.setVisible(bool(analysis.notices))
        if dataset is not self._dataset:
            self._dataset = dataset
            self._list_classes(dataset)
            view = self._grid if dataset.is_images else self._rows
            view.show_samples(
                dataset, np.arange(len(dataset)), None if dataset.classes or view is self._rows else str
            )
            self._preview.setCurrentWidget(view)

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
        kind = f"rows of {shape[1]:,} {'column' if shape[1] == 1 else 'columns'}"
    elif dataset.thumbnails is not None:
        kind = f"images, compared at {shape[2]}×{shape[1]} pixels"
    else:
        kind = f"{'colour' if len(shape) > 3 else 'greyscale'} images of {shape[2]}×{shape[1]} pixels"
    classes = {0: "without labels", 1: "in one class"}.get(count, f"in {count:,} classes")
    split = f": {dataset.train_count:,} for training and {dataset.test_count:,} for testing"
    return f"{len(dataset):,} {kind}, {classes}{split if dataset.test_count else ''}."
