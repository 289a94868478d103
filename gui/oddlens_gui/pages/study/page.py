"""Whether removing unusual samples helps: the verdict first, then the evidence."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QComboBox, QTabWidget, QWidget

from oddlens.analysis import Analysis
from oddlens.detectors import ranking_name
from oddlens.settings import CLASSIFIERS
from oddlens.sheet import Sheet
from oddlens.study.verdict import Outcome
from oddlens.tabulate import class_shares_table, class_sheet, verdict_sheet
from oddlens_gui.menus.commands import Commands
from oddlens_gui.pages.page import MARGIN, Page
from oddlens_gui.state.document import Document
from oddlens_gui.tasks import Lane, Steps
from oddlens_gui.widgets.basics import button, card, choice_box, column, flexible, label, row
from oddlens_gui.widgets.pictures import snapshot
from oddlens_gui.widgets.table import Table

HEADLINES = {
    Outcome.HELPS: "Removing the odd ones helps",
    Outcome.HURTS: "Removing the odd ones hurts",
    Outcome.NO_EFFECT: "Removing the odd ones has no measurable effect",
    Outcome.TOO_FEW: "Too few samples to tell",
}


class StudyPage(Page):
    def __init__(self, document: Document, commands: Commands) -> None:
        # pyqtgraph is slow to import.
        from oddlens_gui.pages.study.accuracy_plot import AccuracyPlot

        super().__init__(document, commands)
        self._lane = Lane(self)
        self._shown: tuple[Analysis, str] | None = None
        self._outcome, self.sentence = label(kind="title"), label(wrap=True)
        self._better = label(kind="heading", wrap=True)
        self.relabelling, self.decided = label(wrap=True), label(wrap=True)
        self._measurer, self._plotter = Lane(self), Lane(self)
        self._method = label(kind="muted", wrap=True)
        self.plot = AccuracyPlot()
        self.unit = QComboBox()
        self.unit.setAccessibleName("Unit")
        self.unit.addItems(["Per cent", "Counts"])
        self.unit.currentIndexChanged.connect(self._plot)
        self.verdicts, self.classes, self.shares = Table("Verdicts"), Table("Classes"), Table("Class shares")
        self._number = QComboBox()
        self._number.setAccessibleName("Number removed")
        self._number.setMinimumWidth(130)
        self._number.activated.connect(self._show_classes)
        self.verdicts.clicked.connect(self._choose)
        self.verdicts.activated.connect(self._choose)
        self._about_classes, self._about_shares = (
            label(kind="muted", wrap=True),
            label(kind="muted", wrap=True),
        )

        def shown() -> bool:
            return self._shown is not None and self._shown[0] is document.analysis

        self._saves = [
            commands.add(commands.export_menu, text, command, when=shown)
            for text, command in (
                ("Study &plot as an image…", lambda: commands.exports.image("study", snapshot(self.plot))),
                ("&Verdicts as CSV…", partial(commands.exports.table, "verdicts", verdict_sheet)),
                ("&Recall per class as CSV…", self._save_classes),
            )
        ]
        save_plot, save_verdicts, save_classes = self._saves
        hint = label(
            "Point at the plot, or use the arrow keys, to read its values. Higher is better.", "muted"
        )
        about_verdicts = label(
            "Each ranking at the number that its verdict rests on. Choose one to read more.", "muted"
        )
        self.tabs = QTabWidget()
        for title, body, bar in (
            (
                "Accuracy",
                self.plot,
                (
                    hint,
                    self.unit,
                    button(save_plot, "Save image…"),
                    button(commands.export_study, "Save CSV…"),
                ),
            ),
            ("All verdicts", self.verdicts, (about_verdicts, button(save_verdicts, "Save CSV…"))),
            (
                "Effect on each class",
                self.classes,
                (self._about_classes, self._number, button(save_classes, "Save CSV…")),
            ),
            ("Class shares", self.shares, (self._about_shares, button(commands.export_shares, "Save CSV…"))),
        ):
            tab = QWidget()
            tab.setLayout(column(row(flexible(bar[0]), *bar[1:]), body, margin=10))
            self.tabs.addTab(tab, title)
        self.tabs.currentChanged.connect(self._count_shares)
        findings = (self.sentence, self._better, self.relabelling, self.decided)
        self.classifier = choice_box(CLASSIFIERS, document.settings.classifier)
        self.classifier.setAccessibleName("Classifier")
        self.classifier.activated.connect(self._change_classifier)
        document.work.busy_changed.connect(lambda: self.classifier.setEnabled(not document.work.busy))
        top = row(flexible(self._outcome), label("Classifier", "muted"), self.classifier)
        verdict = card(column(top, *findings, self._method, margin=12, spacing=4))
        layout = column(verdict, self.tabs, margin=MARGIN, spacing=4)
        layout.setStretch(1, 1)
        self.content.setLayout(layout)

    def prepare(self) -> Steps:
        return self.plot.prepare()

    def present(self, analysis: Analysis) -> tuple[str, str] | None:
        if (study := analysis.study) is None:
            self._shown = None
            return self._excuse(analysis)
        key = (
            self.document.ranker.key if self.document.ranker.key in study.curves else next(iter(study.curves))
        )
        self.classifier.setCurrentIndex(self.classifier.findData(analysis.settings.classifier))
        self.classifier.setEnabled(not self.document.work.busy)
        self._measure_decisions()
        if self._shown == (analysis, key):
            return None
        if self._shown is None or self._shown[0] is not analysis:
            self.verdicts.show_columns(verdict_sheet(analysis).styled, text_columns=2)
            self.shares.show_cells([], 0, lambda *_: "")
            self._lane.cancel()
        self._shown = (analysis, key)
        verdict = analysis.verdicts[key]
        self._outcome.setText(HEADLINES[verdict.outcome])
        self.sentence.setText(verdict.sentence)
        helpful = [
            ranking_name(each) for each, other in analysis.verdicts.items() if other.outcome == Outcome.HELPS
        ]
        self._better.setText(f"It does help with another ranking: {', '.join(helpful)}.")
        self._better.setVisible(bool(helpful) and verdict.outcome != Outcome.HELPS)
        relabelled = analysis.relabelling_verdicts
        self.relabelling.setVisible(bool(relabelled))
        if relabelled:
            self.relabelling.setText((relabelled.get(key) or next(iter(relabelled.values()))).sentence)
        self._method.setText(study.method)
        self.verdicts.selectRow(list(study.curves).index(key))
        self._number.clear()
        self._number.addItems([f"Top {removed:,}" for removed in study.removals])
        self._number.setCurrentIndex(list(study.removals).index(verdict.removed))
        self._show_classes()
        self._plot()
        self._count_shares()
        for action in self._saves:
            action.setEnabled(not self.document.work.busy)
        return None

    def can_analyse(self) -> bool:
        analysis = self.document.analysis
        return super().can_analyse() and analysis is not None and len(analysis.dataset.classes) > 1

    def _change_classifier(self) -> None:
        document, classifier = self.document, self.classifier.currentData()
        if document.analysis is not None and classifier != document.analysis.settings.classifier:
            document.choose_settings(replace(document.analysis.settings, classifier=classifier))
            document.analyse()

    def _measure_decisions(self) -> None:
        from oddlens.pipeline import study_decisions

        document = self.document
        reviewed = document.reviewed()
        self._measurer.cancel()
        if reviewed.decisions is None:
            self.decided.setText(
                "My decisions: none yet. Review some samples, and their effect appears here."
            )
        elif reviewed.decided_is_current:
            self._show_decided(reviewed)
        else:
            self.decided.setText("My decisions: measuring their effect…")
            failed = partial(document.failed.emit, "Could not measure your decisions")
            self._measurer.start(lambda job: study_decisions(reviewed, job), self._show_decided, failed)

    def _show_decided(self, measured: Analysis) -> None:
        self.document.note_study(measured)
        verdict = measured.decided_verdict
        nothing = "They remove or relabel none of the samples that the study trains on."
        self.decided.setText(f"My decisions. {verdict.sentence if verdict else nothing}")

    def _excuse(self, analysis: Analysis) -> tuple[str, str]:
        if len(analysis.dataset.classes) < 2:
            return (
                "The study needs classes",
                "It tests a classifier, so it needs labels of two or more classes. "
                "In a table, give a column the role Class label on the Data page.",
            )
        if self.document.analysing:
            return "The study is on its way…", "It follows the rankings. Meanwhile, look at the Samples page."
        question = (
            "Analyse the data to learn whether a classifier does better without the most unusual samples."
        )
        return "No study yet", "\n\n".join((question, *analysis.study_notices))

    def _plot(self) -> None:
        if self._shown is not None:
            analysis, key = self._shown
            assert analysis.study is not None
            per_cent, removed = self.unit.currentIndex() == 0, analysis.verdicts[key].removed
            self._plotter.pace(
                self.plot.show_study(analysis.study, key, per_cent, removed, analysis.relabelling)
            )

    def _show_classes(self) -> None:
        if self._shown is not None:
            sheet = class_sheet(*self._shown, self._number.currentIndex())
            self._about_classes.setText(f"{sheet.title}. Recall is how much of a class is recognised.")
            self.classes.show_columns(sheet.styled)

    def _count_shares(self) -> None:
        """Only once they are on view, since it sorts every ranking."""
        if self._shown is not None and self.shares.isVisible() and not self.shares.cells.count:
            analysis = self._shown[0]
            failed = partial(self.document.failed.emit, "Could not count the classes' shares")
            self._lane.start(lambda _: class_shares_table(analysis), self._show_shares, failed)

    def _show_shares(self, sheet: Sheet) -> None:
        columns = {
            name.capitalize() if at < 2 else ranking_name(name): (values, ".1%" if at else "")
            for at, (name, values) in enumerate(sheet.columns.items())
        }
        shares = list(sheet.columns.values())

        def excess(row: int, column: int) -> float:
            return float(shares[column][row] / (shares[1][row] or 1) - 1) / 2 if column > 1 else 0

        self._about_shares.setText(f"{sheet.title}. Shading shows where a ranking picks on a class.")
        self.shares.show_columns(columns, heat=excess)

    def _choose(self, index: QModelIndex) -> None:
        if self._shown is not None:
            self.document.choose_ranking(list(self._shown[0].verdicts)[index.row()])

    def _save_classes(self) -> None:
        if self._shown is not None:
            key = self._shown[1]
            self.commands.exports.table(
                f"{key}-recall", partial(class_sheet, key=key, at=self._number.currentIndex())
            )
