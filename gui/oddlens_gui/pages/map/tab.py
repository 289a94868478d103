"""What the tabs share: a finding, computed on a worker when first shown, and then remembered."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtGui import QImage, QShowEvent
from PySide6.QtWidgets import QComboBox, QProgressBar, QPushButton, QStackedWidget, QWidget

from oddlens.analysis import Analysis
from oddlens.errors import InputError
from oddlens.explain.ranked import Ranked
from oddlens.jobs import Job, Progress
from oddlens_gui.frame.status import STEPS
from oddlens_gui.menus.commands import Commands
from oddlens_gui.state.document import Document
from oddlens_gui.tasks import Lane
from oddlens_gui.widgets.basics import STRETCH, Part, column, label, row

Result = TypeVar("Result")
Request = tuple[Hashable, Callable[[Job], Result]]
CACHED_RESULTS = 4


class Tab(QWidget, Generic[Result]):
    """It serves the scores of one analysis, under whichever ranking is current."""

    file_name = ""

    def __init__(
        self, document: Document, commands: Commands, analysis: Analysis, new_lane: Callable[[], Lane]
    ) -> None:
        super().__init__()
        self.document, self.analysis, self._commands = document, analysis, commands
        self.new_lane, self._lane = new_lane, new_lane()
        self.sentence = label(kind="heading", wrap=True)
        self.save = QPushButton("Save image…")
        self.save.clicked.connect(self._save)
        self._results: dict[Hashable, Result] = {}
        self._wanted: Hashable = None
        self._status, self._bar = label(kind="muted", wrap=True, centred=True), QProgressBar()
        self._bar.setTextVisible(False)
        self._bar.setFixedSize(240, 6)
        self.stop = QPushButton()
        self.stop.clicked.connect(self._stop_or_retry)
        self._states = QStackedWidget()
        self._lane.progressed.connect(self._advance)
        self.build()

    def build(self) -> None:
        """Make the widgets, and hand them to `lay_out`."""
        raise NotImplementedError

    def request(self, ranked: Ranked) -> Request[Result]:
        """What tells this result from others, and the work that makes it."""
        raise NotImplementedError

    def draw(self, result: Result) -> None:
        raise NotImplementedError

    def image(self) -> QImage:
        raise NotImplementedError

    def lay_out(self, body: QWidget, *controls: Part) -> None:
        waiting = QWidget()
        centred = (row(STRETCH, each, STRETCH) for each in (self._bar, self.stop))
        waiting.setLayout(column(STRETCH, self._status, *centred, STRETCH, spacing=12))
        self._states.addWidget(waiting)
        self._states.addWidget(body)
        layout = column(self.sentence, row(*controls, self.save), self._states, margin=10)
        layout.setStretch(2, 1)
        self.setLayout(layout)

    def chooser(self, name: str, choices: list[tuple[str, object]]) -> QComboBox:
        box = QComboBox()
        box.setAccessibleName(name)
        box.setToolTip(name)
        box.setMaxVisibleItems(16)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.setMinimumContentsLength(14)
        for text, value in choices:
            box.addItem(text, value)
        box.currentIndexChanged.connect(self.refresh)
        return box

    def class_choices(self) -> list[tuple[str, object]]:
        return [(f"Class {name}", at) for at, name in enumerate(self.analysis.dataset.classes)]

    def refresh(self) -> None:
        ranked = self.document.ranked
        if not self.isVisible() or ranked is None or ranked.analysis is not self.analysis:
            return
        key, work = self.request(ranked)
        if key == self._wanted:
            return
        self._lane.cancel()
        self._wanted = key
        if key in self._results:
            self._show(key, self._results[key])
        else:
            self._wait("Working it out…", busy=True)
            self._lane.start(work, partial(self._show, key), self._fail, partial(self._wait, "Cancelled."))

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _show(self, key: Hashable, result: Result) -> None:
        self._results = dict(list({**self._results, key: result}.items())[-CACHED_RESULTS:])
        self._bar.setRange(0, STEPS)
        self._states.setCurrentIndex(1)
        self.save.setEnabled(True)
        self.draw(result)

    def _wait(self, status: str, busy: bool = False) -> None:
        self.sentence.setText(" ")
        self._status.setText(status)
        self._bar.setRange(0, 0 if busy else STEPS)
        self._bar.setVisible(busy)
        self.stop.setText("Cancel" if busy else "Try again")
        self.save.setEnabled(False)
        self._states.setCurrentIndex(0)

    def _advance(self, progress: Progress) -> None:
        self._bar.setRange(0, STEPS)
        self._bar.setValue(round(progress.fraction * STEPS))
        self._status.setText(progress.text or self._status.text())

    def _fail(self, error: BaseException) -> None:
        self._wait(str(error) if isinstance(error, InputError) else "This could not be drawn.")
        if not isinstance(error, InputError):
            self.document.failed.emit("Could not draw the plot", error)

    def _stop_or_retry(self) -> None:
        if self._lane.busy:
            self._lane.cancel()
        else:
            self._wanted = None
            self.refresh()

    def _save(self) -> None:
        if self.document.work.busy:
            # Saving would cancel that task.
            self.document.said.emit("Wait for the running task to finish, then save the image.")
        else:
            self._commands.exports.image(self.file_name, self.image())
