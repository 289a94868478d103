"""What a bulk removal, or an export, would do to each class."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox, QDialog, QSpinBox, QWidget

from oddlens.arrays import Array
from oddlens.data.wording import counted
from oddlens.detectors import ranking_name
from oddlens.export.changes import own_decisions, with_top_removed
from oddlens.jobs import Job
from oddlens.pipeline import study_decisions
from oddlens.review.decisions import REMOVE, Decisions
from oddlens.review.review import Counts
from oddlens.sheet import Sheet
from oddlens.tabulate import removal_preview
from oddlens_gui.dialogs.prompts import ok_cancel
from oddlens_gui.state.document import Document
from oddlens_gui.tasks import Lane
from oddlens_gui.widgets.basics import STRETCH, column, label, row
from oddlens_gui.widgets.table import Table


class _PreviewDialog(QDialog):
    """Can be accepted only once the preview shows what will happen."""

    def __init__(self, parent: QWidget, document: Document, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.resize(720, 500)
        self._document, self._lane, self._analysis = document, Lane(self), document.reviewed()
        self._decisions: Decisions | None = None
        self.key = document.ranker.key if self._analysis.scores else None
        self.number = QSpinBox()
        self.number.setAccessibleName("How many")
        self.number.setGroupSeparatorShown(True)
        self.number.setMinimumSize(90, 26)
        ranked = document.ranked
        self.number.setRange(1, max(1, len(ranked.order)) if ranked else 1)
        self.number.setValue(ranked.cut if ranked else 1)
        self.number.valueChanged.connect(self._preview)
        self.summary, self._about = label(kind="heading", wrap=True), label(kind="muted", wrap=True)
        self.classes = Table("Effect on each class", fill_width=True)
        buttons = ok_cancel(self, verb)
        self.confirm = buttons.buttons()[0]
        self._body = column(self.summary, self._about, self.classes, buttons, margin=16)
        self.setLayout(self._body)

    def ask(self) -> Decisions | None:
        """All decisions as they would then be, if the user agrees."""
        self._preview()
        agreed = self.exec()
        self._lane.cancel()
        self._lane.join()
        self.deleteLater()
        return self._decisions if agreed else None

    def _add_number(self, lead: QWidget) -> None:
        by = label(f"by {ranking_name(self._document.ranker.key)}, except those that you kept or relabelled")
        self._body.insertLayout(0, row(lead, self.number, by, STRETCH))

    def _plan(self, top: int) -> Decisions:
        """On a worker."""
        return with_top_removed(self._analysis, top, self.key)

    def _preview(self) -> None:
        top = self.number.value() if self.number.isEnabled() else 0

        def work(job: Job) -> Sheet:
            decisions = self._plan(top)
            sheet = removal_preview(self._analysis, decisions)
            self._lane.post(job, partial(self._show_counts, decisions, sheet))
            if self._analysis.study is None:
                return sheet
            return removal_preview(
                study_decisions(replace(self._analysis, decisions=decisions), job), decisions
            )

        self._decisions = None
        self.confirm.setEnabled(False)
        failed = partial(self._document.failed.emit, "Could not measure the removal")
        self._lane.start(work, self._show_classes, failed)

    def _show_counts(self, decisions: Decisions, sheet: Sheet) -> None:
        self._decisions = decisions
        counts, total = Counts.of(self._decisions.codes), len(self._analysis.dataset)
        self.summary.setText(
            f"In all, {counts.removed:,} of {counted(total, 'sample')} removed "
            f"({counts.removed / total:.2%}) and {counts.relabelled:,} relabelled, which leaves "
            f"{total - counts.removed:,}."
        )
        self._show_classes(sheet)
        self.confirm.setEnabled(True)

    def _show_classes(self, sheet: Sheet) -> None:
        recall = "Recall is how much of a class the study's classifier recognises."
        about = "Measuring the recall afterwards…" if self._lane.busy else recall
        self._about.setText(about if self._analysis.study else "There is no study, so recall is unknown.")
        self.classes.show_columns(sheet.styled)


class RemovalDialog(_PreviewDialog):
    def __init__(self, parent: QWidget, document: Document, samples: Array | None = None) -> None:
        """Of `samples`, or else of the top N."""
        what = "the top N" if samples is None else counted(len(samples), "sample")
        super().__init__(parent, document, f"Remove {what}", "Remove")
        self._samples = samples
        if samples is None:
            self._add_number(label("Remove the top"))

    def _plan(self, top: int) -> Decisions:
        if self._samples is None:
            return super()._plan(top)
        decisions = own_decisions(self._analysis)
        codes = decisions.codes.copy()
        codes[self._samples] = REMOVE
        return replace(decisions, codes=codes)


class ExportDialog(_PreviewDialog):
    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent, document, "Export cleaned data", "Choose a folder…")
        self.also = QCheckBox("Also remove the top")
        self.also.setEnabled(document.ranked is not None)
        self.also.toggled.connect(self.number.setEnabled)
        self.also.toggled.connect(self._preview)
        self.number.setEnabled(False)
        if document.ranked is not None:
            self._add_number(self.also)
        note = "The data, a list of changes and a report go into a new folder. Your files stay as they are."
        self._body.insertWidget(self._body.count() - 1, label(note, "muted", wrap=True))

    @property
    def top(self) -> int:
        return self.number.value() if self.also.isChecked() else 0
