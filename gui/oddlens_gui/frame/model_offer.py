"""A banner that offers to download the photo model."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from oddlens.features.auto import are_photos
from oddlens.features.neural import expected_duration
from oddlens.features.neural.store import MEGABYTES, download_model, installed_model
from oddlens_gui.state.document import Document
from oddlens_gui.widgets.basics import card, column, flexible, label, row


class ModelOffer(QFrame):
    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent)
        self._document, self._declined = document, False
        self._text = label(wrap=True)
        self.download = QPushButton(f"Download ({MEGABYTES} MB)")
        self.decline = QPushButton("Not now")
        offer = card(row(flexible(self._text), self.download, self.decline, margin=8))
        self.setLayout(column(offer, margin=8))
        self.download.clicked.connect(self._download)
        self.decline.clicked.connect(self._decline)
        document.changed.connect(self._refresh)
        document.work.busy_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        analysis = self._document.analysis
        if analysis is None or not self._is_wanted():
            self.hide()
            return
        self._text.setText(
            "The photo model finds many more faults in photos. It comes once from Hugging Face and then "
            f"runs on this computer, taking {expected_duration(analysis.dataset)} for these images."
        )
        self.download.setEnabled(not self._document.work.busy)
        self.show()

    def _is_wanted(self) -> bool:
        analysis, settings = self._document.analysis, self._document.settings
        assert analysis is not None
        kind = analysis.features.kind if analysis.features else None
        suits = are_photos(analysis.dataset) and kind in (None, "gradients") and not settings.embeddings
        offered = settings.features == "auto" and suits and not self._declined
        needed = settings.features == "neural" and kind != "neural"
        return (offered or needed) and not settings.model and installed_model() is None

    def _decline(self) -> None:
        self._declined = True
        self.hide()

    def _download(self) -> None:
        self._document.run(
            "Downloading the photo model", "Could not download the photo model", download_model, self._use
        )

    def _use(self, _folder: object) -> None:
        self._document.choose_settings(replace(self._document.settings, features="neural"))
        self._document.analyse()
