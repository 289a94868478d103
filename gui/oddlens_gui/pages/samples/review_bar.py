"""Above the samples: how far the review has come, and the filters."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QProgressBar, QPushButton, QWidget

from oddlens.arrays import Array
from oddlens.explain.ranked import Ranked
from oddlens.explain.reasons import REASON_NAMES
from oddlens.review.review import STATES, Review
from oddlens_gui import theme
from oddlens_gui.widgets.basics import button, choice_box, column, flexible, label, row, without_mnemonics

SUGGESTED = "suggested"
ANY_REASON = {"": "Any reason", SUGGESTED: "Suggested for review"}


class ReviewBar(QWidget):
    filtered = Signal()

    def __init__(self, remove_top: QAction) -> None:
        super().__init__()
        self.progress, self._bar = label(), QProgressBar()
        self._bar.setTextVisible(False)
        self._bar.setFixedHeight(5)
        self.reason = choice_box(ANY_REASON, "")
        self.reason.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.state = choice_box({"": "Any decision", **{state: state.capitalize() for state in STATES}}, "")
        for box, name in ((self.reason, "Filter by reason"), (self.state, "Filter by decision")):
            box.setAccessibleName(name)
            box.setMaxVisibleItems(12)
            box.currentIndexChanged.connect(self.filtered)
        progress = QWidget()
        progress.setLayout(column(self.progress, self._bar, spacing=3))
        self._only: Array | None = None
        self.restriction = QPushButton(theme.icon("close"), "")
        self.restriction.setToolTip("Remove this filter")
        self.restriction.clicked.connect(self._lift)
        filters = row(flexible(progress), self.reason, self.state, button(remove_top))
        layout = column(filters, self.restriction, spacing=6)
        layout.setAlignment(self.restriction, Qt.AlignmentFlag.AlignLeft)
        self.setLayout(layout)
        self.restriction.hide()

    @property
    def is_filtering(self) -> bool:
        return bool(self.reason.currentData() or self.state.currentData() or self._only is not None)

    def list_reasons(self, ranked: Ranked) -> None:
        """Those that some sample has, and the one that is filtered by."""
        box, found, current = self.reason, ranked.found, self.reason.currentData()
        with QSignalBlocker(box):
            while box.count() > len(ANY_REASON):
                box.removeItem(len(ANY_REASON))
            for reason, name in REASON_NAMES.items():
                if reason in found or str(int(reason)) == current:
                    box.addItem(name, str(int(reason)))
            box.setCurrentIndex(box.findData(current))

    def restrict(self, samples: Array, total: int, description: str) -> None:
        """Let only `samples` through, in place of the other filters."""
        self.reset()
        self._only = np.zeros(total, bool)
        self._only[samples] = True
        words = self.fontMetrics().elidedText(f"Only: {description}", Qt.TextElideMode.ElideRight, 480)
        self.restriction.setText(without_mnemonics(words))
        self.restriction.show()

    def narrow(self, order: Array, ranked: Ranked, review: Review) -> Array:
        among = None
        if self._only is not None:
            order = order[self._only[order]]
        if reason := self.reason.currentData():
            among = ranked.is_suggested if reason == SUGGESTED else ranked.kinds & int(reason) > 0
        return review.filtered(order, state=self.state.currentData() or None, among=among)

    def reset(self) -> None:
        self.blockSignals(True)
        self.reason.setCurrentIndex(0)
        self.state.setCurrentIndex(0)
        self.blockSignals(False)
        self._only = None
        self.restriction.hide()

    def show_progress(self, ranked: Ranked, review: Review) -> None:
        done = sum(review.counts(ranked.order[: ranked.cut]))
        if ranked.cut:
            self.progress.setText(f"{done:,} of {ranked.cut:,} suspects reviewed")
        else:
            self.progress.setText("" if ranked.analysis.is_partial else "None stands out enough to suggest")
        self._bar.setRange(0, max(1, ranked.cut))
        # Otherwise `setValue` paints all that has changed in the window, within this turn.
        self._bar.setUpdatesEnabled(False)
        self._bar.setValue(done)
        self._bar.setUpdatesEnabled(True)

    def _lift(self) -> None:
        self._only = None
        self.restriction.hide()
        self.filtered.emit()
