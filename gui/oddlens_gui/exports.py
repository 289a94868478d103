"""Tables to CSV files, and plots and grids to images."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QImageWriter

from oddlens.jobs import Job
from oddlens_gui.document import Document

if TYPE_CHECKING:
    from oddlens.analysis import Analysis
    from oddlens.tabulate import Sheet


class Exports:
    def __init__(self, document: Document, ask_destination: Callable[[str, str], Path | None]) -> None:
        self._document, self._ask_destination = document, ask_destination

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
        from oddlens.tabulate import write_csv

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

    def _write(self, title: str, ending: str, write: Callable[[Analysis, Path, Job], None]) -> None:
        from oddlens.files import refuse_source

        document, analysis = self._document, self._document.analysis
        if analysis is None or (path := self._ask_destination(title, ending)) is None:
            return

        def work(job: Job) -> None:
            refuse_source(path, analysis.dataset)
            write(analysis, path, job)

        name = path.name
        document.run(
            f"Saving {name}", f"Could not save {name}", work, lambda _: document.said.emit(f"Saved {name}.")
        )
