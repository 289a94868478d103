"""The form for `Settings`, built from the engine's lists of detectors and choices."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtWidgets import QDialog, QLineEdit, QTabWidget, QWidget

from oddlens.data.dataset import Dataset
from oddlens.errors import InputError
from oddlens.settings import FEATURES, MERGES, MOST_NEIGHBOURS, PARTS, Settings
from oddlens_gui.dialogs.detector_picker import DetectorPicker
from oddlens_gui.dialogs.preparation import PreparationForm
from oddlens_gui.dialogs.prompts import ok_cancel
from oddlens_gui.widgets.basics import choice_box, column, form, label, number_box

REMOVALS = {
    "auto": "Up to 5% of the training set",
    "paper": "As in the paper: 4 to 6,000",
    "": "These numbers:",
}


class SettingsDialog(QDialog):
    def __init__(self, parent: QWidget, settings: Settings, dataset: Dataset) -> None:
        super().__init__(parent)
        self.setWindowTitle("Settings")
        self.resize(760, 540)
        self._original = settings
        self.picker = DetectorPicker(settings)
        kinds = {kind: text for kind, text in FEATURES.items() if dataset.is_images or kind != "bits"}
        self.features = choice_box(kinds, settings.features)
        self.preparation = PreparationForm(settings)
        self.features.currentIndexChanged.connect(
            lambda: self.preparation.follow(self.features.currentData())
        )
        self.k = number_box(settings.k, 1, MOST_NEIGHBOURS, whole=True)
        self.merge = choice_box(MERGES, settings.merge)
        self.part = choice_box(PARTS, settings.part)
        self.part.setEnabled(dataset.test_count > 0)
        self.seed = number_box(settings.seed, 0, 2**32 - 1, whole=True)
        named = isinstance(settings.removals, str)
        self.removals = choice_box(REMOVALS, str(settings.removals) if named else "")
        self.numbers = QLineEdit("" if named else ", ".join(map(str, settings.removals)))
        self.numbers.setPlaceholderText("10, 50, 200")
        self.problem = label(kind="warning", wrap=True)

        options = QWidget()
        options.setLayout(
            form(
                ("&Compare samples by", self.features, "What makes two samples alike."),
                ("&Neighbours (k)", self.k, "How many similar samples each one is compared with."),
                (
                    "&Join classes",
                    self.merge,
                    "Standardising keeps a varied class from filling the top of the list.",
                ),
                ("&Score", self.part, "The test set can be scored where the data has one."),
                ("Random s&eed", self.seed, "The same seed gives the same results."),
                ("&Removals to study", self.removals, self.numbers),
            )
        )
        self.numbers.setVisible(not named)
        self.removals.currentIndexChanged.connect(
            lambda: self.numbers.setVisible(not self.removals.currentData())
        )

        self._tabs = tabs = QTabWidget()
        tabs.addTab(self.picker, "Detectors")
        tabs.addTab(options, "Options")
        tabs.addTab(self.preparation, "Preparation")
        self.setLayout(column(tabs, self.problem, ok_cancel(self, "Analyse"), margin=16))

    def show_preparation(self) -> None:
        self._tabs.setCurrentWidget(self.preparation)

    def settings(self) -> Settings:
        return replace(
            self._original,
            detectors=self.picker.chosen(),
            parameters=self.picker.parameters,
            features=self.features.currentData(),
            k=int(self.k.value()),
            seed=int(self.seed.value()),
            merge=self.merge.currentData(),
            part=self.part.currentData(),
            removals=self.removals.currentData() or self.numbers.text(),
            **self.preparation.chosen(),
        )

    def accept(self) -> None:
        try:
            self.settings()
        except InputError as error:
            self.problem.setText(str(error))
        else:
            super().accept()
