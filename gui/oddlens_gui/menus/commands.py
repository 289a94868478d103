"""What the user can ask for: each command, its menu entry and shortcut, and the questions before it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSettings
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFileDialog, QMainWindow, QMenu, QMessageBox

from oddlens_gui.dialogs import prompts
from oddlens_gui.menus.exports import Exports
from oddlens_gui.menus.recovering import Recovering
from oddlens_gui.state.document import Document
from oddlens_gui.state.loading import Origin
from oddlens_gui.state.recent import RecentFiles
from oddlens_gui.widgets.basics import without_mnemonics
from oddlens_resources import SAMPLE

if TYPE_CHECKING:
    from oddlens.data import ChoiceNeeded
    from oddlens.data.table import Role
    from oddlens.settings import Settings

Key = QKeySequence.StandardKey
Answer = QMessageBox.StandardButton
# A file's content decides its format, so no name is ruled out at first.
FILE_KINDS = (
    "All files (*);;"
    "Tables (*.csv *.tsv *.txt *.gz *.parquet *.jsonl *.ndjson);;"
    "Workbooks (*.xlsx *.xlsm *.xlsb *.xls *.ods);;"
    "Zips of images (*.zip);;"
    "Arrays and sessions (*.npz *.npy *.h5 *.hdf5 *-ubyte*)"
)


class Commands(QObject):
    def __init__(
        self, window: QMainWindow, document: Document, recent: RecentFiles, store: QSettings
    ) -> None:
        super().__init__(window)
        self._store = store
        document.cluster = str(store.value("cluster", ""))
        self._window, self._document, self._recent = window, document, recent
        self._conditions: dict[QAction, Callable[[], object]] = {}
        self.exports = Exports(window, document, self.ask_destination)
        self.recovering = Recovering(window, document, self.after_saving)

        def scores() -> object:
            return document.analysis and document.analysis.scores

        def study() -> object:
            return document.analysis and document.analysis.study

        def has_columns() -> object:
            return document.analysis and not document.analysis.dataset.is_images

        file = window.menuBar().addMenu("&File")
        self.open_file = self.add(file, "&Open file…", partial(self._browse, self.open, False), Key.Open)
        self.open_folder = self.add(
            file, "Open &folder…", partial(self._browse, self.open, True), "Ctrl+Shift+O"
        )
        self.recent_menu = file.addMenu("Open &recent")
        self.try_sample = self.add(file, "&Try the sample", partial(self.open, SAMPLE))
        self.add(file, "Restore &unsaved work…", self.recovering.offer)
        self.test_menu = file.addMenu("A&dd a test set")
        for text, folder in (("From a file…", False), ("From a folder…", True)):
            self.add(
                self.test_menu,
                text,
                partial(self._browse, self.add_test, folder),
                when=lambda: document.origin,
            )
        file.addSeparator()
        self.save = self.add(file, "&Save session", self._save, Key.Save, lambda: document.analysis)
        self.add(file, "Save session &as…", self._save_as, "Ctrl+Shift+S", lambda: document.analysis)
        self.export_menu = file.addMenu("&Export")
        self.export_cleaned = self.add(
            self.export_menu,
            "&Export cleaned data…",
            self._export_cleaned,
            "Ctrl+E",
            lambda: document.analysis,
        )
        self.export_scores = self.add(self.export_menu, "&Scores as CSV…", self.exports.scores, when=scores)
        self.export_study = self.add(self.export_menu, "S&tudy as CSV…", self.exports.study, when=study)
        self.export_shares = self.add(
            self.export_menu, "&Class shares as CSV…", self.exports.shares, when=scores
        )
        file.addSeparator()
        file.addAction("&Quit", QKeySequence("Ctrl+Q"), window.close)

        self.analysis_menu = menu = window.menuBar().addMenu("&Analysis")
        self.analyse = self.add(menu, "&Analyse", document.analyse, "Ctrl+R", lambda: document.analysis)
        self.settings = self.add(menu, "&Settings…", self._edit_settings, "Ctrl+,", lambda: document.analysis)
        self.preparation = self.add(
            menu, "&Preparation…", partial(self._edit_settings, True), when=has_columns
        )
        self.mark_outliers = self.add(
            menu, "&Known outliers…", self._mark_outliers, when=self.can_mark_outliers
        )
        self.cancel = menu.addAction("&Cancel", QKeySequence("Esc"), document.work.cancel)
        self.review_menu = window.menuBar().addMenu("&Review")
        self.review_menu.setEnabled(False)
        self.view_menu = window.menuBar().addMenu("&View")
        self.view_menu.setEnabled(False)

        document.changed.connect(self._enable)
        document.work.busy_changed.connect(self._enable)
        document.choice_needed.connect(self._ask_choice)
        document.decisions_at_risk.connect(self._ask_to_drop)
        recent.changed.connect(self._list_recent)
        self._list_recent()
        self._enable()

    def add(
        self,
        menu: QMenu,
        text: str,
        command: Callable[[], object],
        shortcut: Key | str = "",
        when: Callable[[], object] = lambda: True,
    ) -> QAction:
        """A menu entry that is enabled while `when` holds and no task is running."""
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(shortcut))
        action.triggered.connect(lambda: command())
        self._conditions[action] = when
        return action

    def open(self, path: Path) -> None:
        if not self._document.work.busy:
            self.after_saving(partial(self._document.open, Origin(path.absolute())))

    def add_test(self, path: Path) -> None:
        self._read_again(test=path)

    def can_mark_outliers(self) -> bool:
        """Only in an array file. A table's columns have roles instead."""
        document = self._document
        return bool(document.origin and document.analysis and document.analysis.dataset.origin)

    def choose_sheet(self, sheet: str) -> None:
        # What was said about the columns of one sheet does not hold for another.
        self._read_again(sheet=sheet, roles={}, label=None, decimal=None, dates=None, test=None)

    def change_roles(self, roles: Mapping[str, Role]) -> None:
        if self._is_free():
            self.after_saving(partial(self._document.change_roles, roles), keeps_decisions=True)

    def after_saving(self, proceed: Callable[[], object], keeps_decisions: bool = False) -> None:
        """Go on once unsaved results are safely on disk, or the user has given them up."""
        at_stake = "its scores" if keeps_decisions else "its results and your decisions"
        answer = prompts.ask_to_save(self._window, at_stake) if self._document.unsaved else Answer.Discard
        if answer == Answer.Save:
            self._save(proceed)
        elif answer == Answer.Discard:
            proceed()

    def ask_destination(self, title: str, ending: str) -> Path | None:
        """Ask where to write a file, and suggest the data set's name followed by `ending`."""
        return prompts.ask_destination(self._window, title, self._suggestion(ending))

    def _suggestion(self, ending: str) -> Path:
        assert self._document.analysis is not None
        name = re.sub(r"[^\w-]+", "-", Path(self._document.analysis.dataset.name).stem)
        return self._recent.folder / f"{name}-{ending}"

    def _mark_outliers(self) -> None:
        analysis, origin = self._document.analysis, self._document.origin
        assert analysis is not None and analysis.dataset.origin is not None and origin is not None
        names = {array.role: array.name for array in reversed(analysis.dataset.origin.arrays)}
        question = "Which array holds 1 for each known outlier and 0 for every other sample?"
        likely = names.get("labels", "") if len(analysis.dataset.classes) == 2 else ""
        name = prompts.ask_text(self._window, question, names.get("truth", likely))
        if name is not None:
            label = None if name == names.get("labels") else origin.options.get("label")
            self._read_again(truth=name or None, label=label)

    def _export_cleaned(self) -> None:
        self.exports.cleaned(self._suggestion("cleaned"))

    def _ask_to_drop(self, count: int, proceed: Callable[[], None]) -> None:
        if prompts.ask_to_drop(self._window, count):
            proceed()

    def _is_free(self) -> bool:
        if self._document.work.busy:
            text = f"{self._document.activity} is still under way. Wait for it, or cancel it, and try again."
            prompts.message_box(self._window, QMessageBox.Icon.Information, text, Answer.Ok).open()
        return not self._document.work.busy

    def _read_again(self, settings: Settings | None = None, **options: object) -> None:
        document = self._document
        if document.origin is not None and self._is_free():
            origin = replace(document.origin.changed(settings or document.settings, **options), again=True)
            self.after_saving(partial(document.open, origin), keeps_decisions=True)

    def _browse(self, use: Callable[[Path], None], folder: bool) -> None:
        start = str(self._recent.folder)
        if folder:
            chosen = QFileDialog.getExistingDirectory(self._window, "Open a folder", start)
        else:
            chosen, _ = QFileDialog.getOpenFileName(self._window, "Open a file", start, FILE_KINDS)
        if chosen:
            use(Path(chosen))

    def _save(self, then: Callable[[], object] | None = None) -> None:
        if self._document.session_path is None:
            self._save_as(then)
        else:
            self._document.save(then=then)

    def _save_as(self, then: Callable[[], object] | None = None) -> None:
        if path := self.ask_destination("Save session", "session.h5"):
            self._document.save(path, then)

    def _edit_settings(self, preparation: bool = False) -> None:
        from oddlens_gui.dialogs.settings import SettingsDialog

        assert self._document.analysis is not None
        dialog = SettingsDialog(
            self._window,
            self._document.settings,
            self._document.analysis.dataset,
            bool(self._document.origin),
            self._document.cluster,
        )
        if preparation:
            dialog.show_preparation()
        if is_accepted := dialog.exec():
            self._document.cluster = dialog.cluster.text().strip()
            self._store.setValue("cluster", self._document.cluster)
        if is_accepted and (batch := dialog.new_batch()):
            self._read_again(dialog.settings(), test=batch)
        elif is_accepted:
            self._document.choose_settings(dialog.settings())
            self._document.analyse()
        dialog.deleteLater()

    def _ask_choice(self, origin: Origin, needed: ChoiceNeeded) -> None:
        if (choice := prompts.ask_choice(self._window, needed.question, needed.choices)) is not None:
            self._document.open(origin.changed(origin.settings, **{needed.option: choice}))

    def _list_recent(self) -> None:
        self.recent_menu.clear()
        for path in self._recent.paths:
            self.recent_menu.addAction(without_mnemonics(str(path)), partial(self.open, path))
        self.recent_menu.addSeparator()
        self.recent_menu.addAction("Clear this list", self._recent.clear)
        self._enable()

    def _enable(self) -> None:
        busy = self._document.work.busy
        for action, when in self._conditions.items():
            action.setEnabled(not busy and bool(when()))
        self.recent_menu.setEnabled(not busy and bool(self._recent.paths))
        self.cancel.setEnabled(busy)
