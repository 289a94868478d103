"""Which detector suits the data: the finding first, then the evidence."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtWidgets import QComboBox, QProgressBar, QPushButton, QSpinBox, QTabWidget, QWidget

from oddlens.analysis import Analysis
from oddlens.compare.evaluation import FLAGS, SPLITS, TRUTHS, Comparison, truths_of
from oddlens.compare.sheets import agreement_table, metrics_table
from oddlens.detectors import PRESETS
from oddlens_gui.frame.status import STEPS
from oddlens_gui.menus.commands import Commands
from oddlens_gui.pages.compare.comparing import Choices, Comparing, is_quick
from oddlens_gui.pages.compare.lone_finds import LoneFinds
from oddlens_gui.pages.compare.metrics_table import MetricsTable
from oddlens_gui.pages.compare.ranking_charts import AgreementMap, MetricBars
from oddlens_gui.pages.page import MARGIN, Page
from oddlens_gui.state.document import Document
from oddlens_gui.widgets.basics import STRETCH, button, card, choice_box, column, flexible, label, row
from oddlens_gui.widgets.pictures import snapshot

BARS, CURVES, TABLE, AGREEMENT, FINDS = range(5)
NUMBER = "number"
NO_TRUTH = (
    "To learn which is best, mark the known outliers on the Data page, or remove some samples yourself."
)


class ComparePage(Page):
    def __init__(self, document: Document, commands: Commands) -> None:
        # pyqtgraph is slow to import.
        from oddlens_gui.pages.compare.curves_plot import CurvesPlot

        super().__init__(document, commands)
        self.comparing = Comparing(self, document)
        self._scores: object = None
        self._drawn: object = None
        self.sentence, self.notice = label(kind="title", wrap=True), label(kind="muted", wrap=True)
        self.bars, self.curves, self.table = MetricBars("Measures"), CurvesPlot(), MetricsTable()
        self.heat_map, self.finds = AgreementMap("Agreement"), LoneFinds(document)
        self.features = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.features.setAccessibleName("Features")
        self.features.activated.connect(self._show)
        for view in (self.bars, self.table, self.heat_map):
            view.picked.connect(document.choose_ranking)
        self.table.resorted.connect(self._show_sorted)
        self.broaden = commands.add(
            commands.analysis_menu, "Add detectors to &compare", self._broaden, when=lambda: document.analysis
        )
        self.broaden.setToolTip(PRESETS["broad"].explanation)
        self._more, self._mark = button(self.broaden), button(commands.mark_outliers)
        self.add_detectors = button(self.broaden, primary=True)
        self.remedies.insertWidget(1, self.add_detectors)

        self._choices = self._make_choices()
        self.tabs = self._make_tabs()
        finding = row(flexible(self.sentence), self._mark, self._more)
        top = card(column(finding, self.notice, self._choices, margin=12, spacing=6))
        layout = column(top, self.tabs, margin=MARGIN, spacing=4)
        layout.setStretch(1, 1)
        self.content.setLayout(layout)
        self.comparing.changed.connect(self._show)

    def present(self, analysis: Analysis) -> tuple[str, str] | None:
        self.add_detectors.setVisible(not self.document.analysing)
        self.broaden.setEnabled(not self.document.work.busy)
        if analysis.is_partial or (self.document.analysing and len(analysis.scores) < 2):
            return "The comparison is on its way…", "It follows as soon as every detector has finished."
        analysis = self.document.reviewed()
        truths = truths_of(analysis) if analysis.scores else {}
        if len(analysis.scores) < 2 and not truths:
            return (
                "Comparing needs several detectors",
                "One click adds a few quick ones that work in different ways, and analyses the data.",
            )
        if analysis.scores is not self._scores and not is_quick(analysis):
            self.split.setCurrentIndex(0)  # Fitting again would take long, and nobody has asked yet.
        self._scores, truth = analysis.scores, self.truth.currentData()
        self.truth.clear()
        for key in truths:
            self.truth.addItem(TRUTHS[key], key)
        self.truth.setCurrentIndex(max(0, self.truth.findData(truth)))
        self.number.setMaximum(analysis.scored.stop - analysis.scored.start)
        self.number.setVisible(self.flag.currentData() == NUMBER)
        self._choices.setVisible(bool(truths))
        self._more.setVisible(len(analysis.scores) < len(PRESETS["broad"].keys) // 2)
        self._mark.setVisible(not truths and self.commands.can_mark_outliers())
        has_new_truth = bool(truths) and not self.tabs.isTabVisible(BARS)
        for tab in range(self.tabs.count()):
            self.tabs.setTabVisible(tab, bool(truths) if tab < AGREEMENT else len(analysis.scores) > 1)
        if has_new_truth:
            self.tabs.setCurrentIndex(BARS)
        flag = self.number.value() if self.flag.currentData() == NUMBER else self.flag.currentData()
        choices = Choices(self.truth.currentData(), self.split.currentData(), flag) if truths else None
        self.comparing.ask(analysis, choices)
        self._show()
        return None

    def can_analyse(self) -> bool:
        return False

    def _make_choices(self) -> QWidget:
        self.truth, self.split = QComboBox(), choice_box(SPLITS, "all")
        self.truth.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.flag = choice_box({**FLAGS, NUMBER: "This many of the top:"}, "known")
        self.number = QSpinBox(minimum=1, maximum=100, value=100)
        self.number.setKeyboardTracking(False)
        self.number.setAccessibleName("How many to flag")
        self.number.valueChanged.connect(self.refresh)
        choices = row()
        for name, box in (("Truth", self.truth), ("Samples", self.split), ("Flag", self.flag)):
            box.setAccessibleName(name)
            box.activated.connect(self.refresh)
            choices.addWidget(label(name, "muted"))
            choices.addWidget(box)
        holder = QWidget()
        holder.setLayout(row(choices, self.number, STRETCH))
        return holder

    def _make_tabs(self) -> QTabWidget:
        commands, comparing, exports = self.commands, self.comparing, self.commands.exports

        def save_measures() -> None:
            if (comparison := comparing.comparison) is not None:
                exports.table("comparison", lambda _: metrics_table(comparison))

        def save_agreement() -> None:
            if (agreement := comparing.agreement) is not None:
                exports.table("agreement", lambda _: agreement_table(agreement))

        def measured() -> bool:
            return self.content.isVisible() and comparing.comparison is not None

        def agreed() -> bool:
            return self.content.isVisible() and comparing.agreement is not None

        menu = commands.export_menu.addMenu("C&omparison")
        self._saves = {
            commands.add(menu, text, command, when=when): when
            for text, command, when in (
                ("&Bars as an image…", lambda: exports.image("comparison", self.bars.image()), measured),
                ("&Curves as an image…", lambda: exports.image("curves", snapshot(self.curves)), measured),
                ("&Measures as CSV…", save_measures, measured),
                ("&Heat map as an image…", lambda: exports.image("agreement", self.heat_map.image()), agreed),
                ("&Agreement as CSV…", save_agreement, agreed),
            )
        }
        bars, curves, measures, heat_map, agreement = self._saves
        self._agreed = label(kind="muted", wrap=True)
        tabs = QTabWidget()
        for title, body, about, tools in (
            (
                "Bars",
                self.bars,
                "Longer is better. The first two judge the whole ranking; the others, the flagged samples.",
                (button(bars, "Save image…"), button(measures, "Save CSV…")),
            ),
            (
                "Curves",
                self.curves,
                "Higher is better. The ranking chosen at the top is bold.",
                (self.features, button(curves, "Save image…")),
            ),
            (
                "Table",
                self.table,
                "Click a heading to sort this and the bars. The best of each column is shaded.",
                (button(measures, "Save CSV…"),),
            ),
            (
                "Agreement",
                self.heat_map,
                "",
                (button(heat_map, "Save image…"), button(agreement, "Save CSV…")),
            ),
        ):
            tab, hint = QWidget(), label(about, "muted", wrap=True) if about else self._agreed
            layout = column(row(flexible(hint), *tools), body, margin=10, spacing=4)
            layout.setStretch(1, 1)
            tab.setLayout(layout)
            tabs.addTab(tab, title)
        tabs.addTab(self.finds, "Found by only one")

        self._doing, self._progress = label(kind="muted"), QProgressBar(textVisible=False, maximum=STEPS)
        self._progress.setFixedSize(120, 6)
        comparing.lane.progressed.connect(lambda done: self._progress.setValue(round(done.fraction * STEPS)))
        comparing.lane.busy_changed.connect(self._progress.reset)
        self.proceed = QPushButton(flat=True)
        self.proceed.clicked.connect(
            lambda: comparing.cancel() if comparing.lane.busy else comparing.complete()
        )
        corner = QWidget()
        corner.setLayout(row(self._doing, self._progress, self.proceed))
        tabs.setCornerWidget(corner)
        return tabs

    def _show(self) -> None:
        comparing, chosen = self.comparing, self.document.ranker.key
        comparison, agreement, busy = comparing.comparison, comparing.agreement, comparing.lane.busy
        if self.truth.count() == 0:
            finding, notices = agreement.sentence if agreement else "Comparing…", [NO_TRUTH]
        elif comparison is None:
            finding, notices = "Comparing…" if busy else comparing.problem or "Cancelled.", []
        else:
            finding, notices = comparison.sentence, [*comparison.notices, comparing.problem]
        self.sentence.setText(finding)
        self.notice.setText(" ".join(notices).strip())
        self.notice.setVisible(bool(self.notice.text()))
        self._doing.setText(("Scoring raw features…" if comparison else "Measuring…") * busy)
        self._progress.setVisible(busy)
        self.proceed.setText("Cancel" if busy else "Score raw features too" if comparison else "Try again")
        self.proceed.setVisible(comparing.is_incomplete)
        for view in (self.bars, self.curves, self.table):
            view.setVisible(comparison is not None)
        self.heat_map.setVisible(agreement is not None)
        self.finds.show_agreement(agreement)
        if comparison is not None:
            self._show_comparison(comparison, chosen)
        if agreement is not None:
            self._agreed.setText(
                agreement.sentence
                if self.truth.count()
                else "The share of their top that each pair has in common."
            )
            self.heat_map.show_agreement(agreement, chosen)
        for action, when in self._saves.items():
            action.setEnabled(when() and not self.document.work.busy)

    def _show_comparison(self, comparison: Comparison, chosen: str) -> None:
        kinds, kind = list(comparison.by_features), self.features.currentData()
        kind = kind if kind in kinds else kinds[0]
        if self._drawn == (comparison, kind, chosen):
            return
        self._drawn = (comparison, kind, chosen)
        self.features.clear()
        for each in kinds:
            self.features.addItem(f"{each.capitalize()} features", each)
        self.features.setCurrentIndex(kinds.index(kind))
        self.curves.show_curves(comparison, kind, chosen)
        self._show_sorted()

    def _show_sorted(self) -> None:
        if (comparison := self.comparing.comparison) is not None:
            self.table.show_comparison(comparison, self.document.ranker.key)
            self.bars.show_comparison(comparison, self.table.keys, self.document.ranker.key)

    def _broaden(self) -> None:
        document = self.document
        kept = tuple(document.reviewed().scores)
        document.choose_settings(replace(document.settings, detectors=(*kept, "broad")))
        document.analyse()
