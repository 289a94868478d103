"""The form for `Settings`, built from the engine's lists of detectors and choices."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QPushButton, QTabWidget, QWidget

from oddlens.data.dataset import Dataset
from oddlens.detectors import resolve
from oddlens.errors import InputError
from oddlens.settings import FEATURES, MERGES, MOST_NEIGHBOURS, PAPER, PARTS, Settings
from oddlens_gui.dialogs.detector_picker import DetectorPicker
from oddlens_gui.dialogs.preparation import PreparationForm
from oddlens_gui.dialogs.prompts import ok_cancel
from oddlens_gui.widgets.basics import STRETCH, choice_box, column, form, label, number_box, row

REMOVALS = {
    "auto": "Up to 5% of the training set",
    "paper": "As in the paper: 4 to 6,000",
    "": "These numbers:",
}
FOR_IMAGES = ("bits", "gradients", "neural")


class PathField(QWidget):
    def __init__(self, path: str, title: str, placeholder: str, patterns: str) -> None:
        super().__init__()
        self._title, self._patterns = title, patterns
        self.text = QLineEdit(path, placeholderText=placeholder)
        self.text.setAccessibleName(title)
        self.browse = QPushButton("Choose…", autoDefault=False)
        self.browse.clicked.connect(self._browse)
        self.setLayout(row(self.text, self.browse))

    def path(self) -> str:
        # Windows puts quotes round a copied path.
        return self.text.text().strip().strip('"')

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, self._title, self.path(), self._patterns)[0]:
            self.text.setText(path)


class SettingsDialog(QDialog):
    def __init__(self, parent: QWidget, settings: Settings, dataset: Dataset) -> None:
        super().__init__(parent)
        self.setWindowTitle("Settings")
        self.resize(760, 540)
        self._original = settings
        self.picker = DetectorPicker(settings)
        kinds = {kind: text for kind, text in FEATURES.items() if dataset.is_images or kind not in FOR_IMAGES}
        # Under "auto", a file decides the kind.
        implied = "attached" if settings.embeddings else "neural" if settings.model else "auto"
        self.features = choice_box(kinds, implied if settings.features == "auto" else settings.features)
        self.model = PathField(
            settings.model,
            "Model",
            "The downloaded model, or choose your own",
            "Models (*.safetensors *.onnx)",
        )
        self.embeddings = PathField(
            settings.embeddings,
            "Embeddings",
            "A file with a row per sample",
            "Arrays (*.npy *.npz *.h5 *.hdf5)",
        )
        source = QWidget()
        hint = label("What makes two samples alike.", "muted")
        source.setLayout(column(hint, self.model, self.embeddings))
        self.preparation = PreparationForm(settings)
        self.features.currentIndexChanged.connect(self._follow_features)
        self._follow_features()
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
                ("&Compare samples by", self.features, source),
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
        self.defaults = QPushButton("Recommended set-up", autoDefault=False)
        self.defaults.clicked.connect(lambda: self._adopt(Settings()))
        self.paper = QPushButton("The paper's set-up", autoDefault=False)
        self.paper.setToolTip("16×16 bits, the nine detectors, raw scores and the paper's removals")
        self.paper.clicked.connect(lambda: self._adopt(PAPER))
        buttons = row(self.defaults, self.paper, STRETCH, ok_cancel(self, "Analyse"))
        self.setLayout(column(tabs, self.problem, buttons, margin=16))
        self.paper.setVisible(dataset.is_images)

    def show_preparation(self) -> None:
        self._tabs.setCurrentWidget(self.preparation)

    def settings(self) -> Settings:
        kind = self.features.currentData()
        return replace(
            self._original,
            detectors=self.picker.chosen(),
            parameters=self.picker.parameters,
            features=kind,
            model=self.model.path() if kind == "neural" else "",
            embeddings=self.embeddings.path() if kind == "attached" else "",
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

    def _follow_features(self) -> None:
        kind = self.features.currentData()
        self.preparation.follow(kind)
        self.model.setVisible(kind == "neural")
        self.embeddings.setVisible(kind == "attached")

    def _adopt(self, preset: Settings) -> None:
        wanted = {detector.key for detector in resolve(preset.detectors)}
        for key, item in self.picker.items.items():
            item.setCheckState(0, Qt.CheckState.Checked if key in wanted else Qt.CheckState.Unchecked)
        for name in ("features", "merge", "removals"):
            box = getattr(self, name)
            box.setCurrentIndex(box.findData(getattr(preset, name)))
        self.k.setValue(preset.k)
