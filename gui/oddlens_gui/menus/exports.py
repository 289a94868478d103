"""The cleaned data to a folder, tables to CSV files, and plots and grids to images."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QImageWriter
from PySide6.QtWidgets import QMessageBox, QWidget

from oddlens.jobs import Job
from oddlens_gui.dialogs import prompts
from oddlens_gui.state.document import Document

if TYPE_CHECKING:
    from oddlens.analysis import Analysis
    from oddlens.export import Exported
    from oddlens.sheet import Sheet


class Exports:
    def __init__(
        self, window: QWidget, document: Document, ask_destination: Callable[[str, str], Path | None]
    ) -> None:
        self._window, self._document, self._ask_destination = window, document, ask_destination

    def cleaned(self, suggestion: Path) -> None:
        """Into a new folder, named like `suggestion`, wherever the user chooses."""
        from oddlens_gui.dialogs.removal import ExportDialog

        dialog = ExportDialog(self._window, self._document)
        if dialog.ask() is None:
            return
        analysis, top, key = self._document.reviewed(), dialog.top, dialog.key
        title = f"Where to make the folder {suggestion.name}"
        if (parent := prompts.ask_folder(self._window, title, suggestion.parent)) is None:
            return

        def work(job: Job) -> Exported:
            from oddlens.export import export

            names = (suggestion.name + f"-{number}" * (number > 1) for number in count(1))
            folder = next(parent / name for name in names if not (parent / name).exists())
            return export(analysis, folder, remove_top=top, ranking=key, job=job)

        self._document.run("Exporting", "Could not export the cleaned data", work, self._announce)

    def scores(self) -> None:
        from oddlens.tabulate import scores_table

        self.table("scores", scores_table)

    def study(self) -> None:
        from oddlens.tabulate import study_table

        self.table("study", study_table)

    def shares(self) -> None:
        from oddlens.tabulate import class_shares_table

        self.table("class-shares", class_shares_table)

    def table(self, name: str, tabulate: Callable[[Analysis], Sheet]) -> None:
        from oddlens.sheet import write_csv

        self._write(
            "Save table", f"{name}.csv", lambda analysis, path, job: write_csv(tabulate(analysis), path, job)
        )

    def image(self, name: str, image: QImage) -> None:
        from oddlens.files import replace_atomically

        def write(_analysis: Analysis, path: Path, _job: Job) -> None:
            encoded = QBuffer()
            writer = QImageWriter(encoded, b"png")
            if not writer.write(image):
                raise OSError(writer.errorString())
            with replace_atomically(path) as temporary:
                temporary.write_bytes(encoded.data().data())

        self._write("Save image", f"{name}.png", write)

    def _announce(self, exported: Exported) -> None:
        changes = f"{exported.removed:,} removed and {exported.relabelled:,} relabelled"
        self._document.said.emit(f"Exported to {exported.folder}.")
        summary = f"Exported {exported.kept:,} samples, with {changes}, to {exported.folder}."
        text = "\n\n".join((summary, *exported.notices))
        box = prompts.message_box(self._window, QMessageBox.Icon.Information, text, prompts.Answer.Close)
        for words, path in (("Open the report", exported.report), ("Show the folder", exported.folder)):
            opener = box.addButton(words, QMessageBox.ButtonRole.ActionRole)
            opener.clicked.connect(partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path)))
        box.open()

    def _write(self, title: str, ending: str, write: Callable[[Analysis, Path, Job], None]) -> None:
        from oddlens.files import refuse_source

        document, analysis = self._document, self._document.reviewed()
        if (path := self._ask_destination(title, ending)) is None:
            return

        def work(job: Job) -> None:
            refuse_source(path, analysis.dataset, analysis.settings, document.settings)
            write(analysis, path, job)

        name = path.name
        document.run(
            f"Saving {name}", f"Could not save {name}", work, lambda _: document.said.emit(f"Saved {name}.")
        )
