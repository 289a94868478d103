"""The main window: joins the document, the commands and the pages."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QSettings, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow

from oddlens_gui.dialogs import failures, prompts
from oddlens_gui.frame.status import StatusBar
from oddlens_gui.menus.commands import Commands
from oddlens_gui.menus.help import Help
from oddlens_gui.pages.start import StartPage
from oddlens_gui.startup.first_run import FirstRun
from oddlens_gui.startup.imports import make_qt_classes
from oddlens_gui.state.document import Document
from oddlens_gui.state.recent import RecentFiles
from oddlens_gui.tasks import Lane

if TYPE_CHECKING:
    from oddlens_gui.frame.workspace import Workspace

FIRST_PAINT_MILLISECONDS = 50
"""Whatever can wait does so for this long, so that the window appears first."""
PREFERRED_SIZE = QSize(1280, 800)
FRAME_ALLOWANCE = QSize(16, 48)
"""Room for the title bar and borders, whose size is unknown until the window is shown."""


class Window(QMainWindow):
    def __init__(self, store: QSettings) -> None:
        super().__init__()
        self.document = Document(self)
        self.recent = RecentFiles(store, self)
        self.commands = Commands(self, self.document, self.recent, store)
        self.help = Help(self, lambda: self.workspace.topic if self.workspace else "README.md")
        self.workspace: Workspace | None = None
        self._may_close = False

        self.setCentralWidget(StartPage(self.commands, self.recent))
        self.setStatusBar(StatusBar(self.document, self.commands.cancel))
        self.first_run = FirstRun(self)
        self.statusBar().addPermanentWidget(self.first_run)
        self.setAcceptDrops(True)
        self.setWindowTitle("Oddlens")
        self.resize((self.screen().availableSize() - FRAME_ALLOWANCE).boundedTo(PREFERRED_SIZE))
        self.document.opened.connect(self._show_workspace)
        self.document.changed.connect(self._retitle)
        self.document.decided.connect(self._retitle)
        self.document.file_used.connect(self.recent.add)
        self.document.failed.connect(self.report)
        QTimer.singleShot(FIRST_PAINT_MILLISECONDS, self, lambda: Lane(self).pace(make_qt_classes()))

    def report(self, title: str, error: BaseException) -> None:
        failures.report(self, title, error)

    def build_workspace(self) -> Workspace:
        """It stays hidden until data is open."""
        from oddlens_gui.frame.workspace import Workspace

        if self.workspace is None:
            self.workspace = Workspace(self, self.document, self.commands)
        return self.workspace

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(not self.document.work.busy and bool(_local_paths(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        paths = _local_paths(event.mimeData())
        if len(paths) == 1:
            # A prompt inside the drop would freeze the program that the file came from.
            QTimer.singleShot(0, self, lambda: self.commands.open(paths[0]))
        else:
            self.document.said.emit("Drop one file, or the one folder that holds all of the data.")

    def closeEvent(self, event: QCloseEvent) -> None:
        work = self.document.work
        if not self._may_close and (not work.busy or prompts.ask_to_stop(self)):
            work.cancel()
            self.commands.after_saving(self._allow_close)
        event.setAccepted(self._may_close)
        if self._may_close:
            self.hide()
            self.first_run.stop()
            # Ending one task can start another.
            while busy := [lane for lane in self.findChildren(Lane) if lane.busy]:
                busy[0].cancel()
            for lane in self.findChildren(Lane):
                lane.join()
            self.document.safekeeping.discard()

    def _allow_close(self) -> None:
        self._may_close = True
        # Inside `closeEvent` this does nothing; after a save, it closes the window.
        self.close()

    def _show_workspace(self) -> None:
        workspace = self.build_workspace()
        if self.centralWidget() is not workspace:
            self.setCentralWidget(workspace)
        workspace.welcome()

    def _retitle(self) -> None:
        document = self.document
        if document.analysis is not None:
            name = document.session_path.name if document.session_path else document.analysis.dataset.name
            self.setWindowTitle(f"{name}[*] – Oddlens")
            self.setWindowModified(document.unsaved)


def _local_paths(dropped: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in dropped.urls() if url.isLocalFile()]
