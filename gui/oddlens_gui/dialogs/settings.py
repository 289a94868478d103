"""The form for `Settings`, built from the engine's lists of detectors and choices."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QPushButton, QTabWidget, QWidget

from oddlens.data.dataset import Dataset
from oddlens.errors import InputError
from oddlens.settings import CLASSIFIERS, FEATURES, FITS, MERGES, MOST_NEIGHBOURS, PAPER, PARTS, Settings
from oddlens_gui.dialogs.detector_picker import DetectorPicker
from oddlens_gui.dialogs.preparation import PreparationForm
from oddlens_gui.dialogs.prompts import ok_cancel
from oddlens_gui.widgets.basics import STRETCH, choice_box, column, form, label, number_box, row

REMOVALS = {
    "auto": "Up to 5% of the training set",
    "paper": "As in the paper: 4 to 6,000",
    "": "These numbers:",
}
TRUST = (
    "A cluster must be trusted: it receives your features, and can run code on this computer. "
    "The address is kept on this computer for all data sets, and never in a session."
)
FOR_IMAGES = ("bits", "gradients", "neural")


class PathField(QWidget):
    def __init__(self, path: str, title: str, placeholder: str, patterns: str | None) -> None:
        """Without `patterns`, it browses for a folder."""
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
        if self._patterns is None:
            path = QFileDialog.getExistingDirectory(self, self._title, self.path())
        else:
            path = QFileDialog.getOpenFileName(self, self._title, self.path(), self._patterns)[0]
        if path:
            self.text.setText(path)


class SettingsDialog(QDialog):
    def __init__(
        self, parent: QWidget, settings: Settings, dataset: Dataset, can_add: bool = False, cluster: str = ""
    ) -> None:
        """With `can_add`, data without a test set can be given a new batch as one."""
        super().__init__(parent)
        self.setWindowTitle("Settings")
        self.resize(800, 620)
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
        self.preparation = PreparationForm(settings, dataset.is_images)
        self.features.currentIndexChanged.connect(self._follow_features)
        self._follow_features()
        self.k = number_box(settings.k, 1, MOST_NEIGHBOURS, whole=True)
        self.merge = choice_box(MERGES, settings.merge)
        self.part = choice_box(PARTS, settings.part)
        fits = {key: text for key, text in FITS.items() if key != "normal" or dataset.truth is not None}
        self.fit = choice_box(fits, settings.fit if settings.fit in fits else "train")
        is_folder = dataset.source is not None and dataset.source.is_dir()
        self.batch = PathField(
            "", "New batch", "New samples, laid out like this data", None if is_folder else "All files (*)"
        )
        self.classifier = choice_box(CLASSIFIERS, settings.classifier)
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
                ("Random s&eed", self.seed, "The same seed gives the same results."),
                ("&Removals to study", self.removals, self.numbers),
                ("Study &with", self.classifier, "A sturdier classifier may make removal needless."),
            )
        )
        sets = QWidget()
        rows: list[tuple[str, QWidget, str | QWidget]] = [
            ("&Score", self.part, "The test set can be scored where the data has one."),
            ("&Learn from", self.fit, "Learning from the training set shows what is new in the test set."),
        ]
        if can_add and not dataset.test_count:
            rows.insert(0, ("New batch", self.batch, "It becomes the test set. Then press Analyse."))
        sets.setLayout(form(*rows))
        for box in (self.part, self.fit):
            box.setEnabled(dataset.test_count > 0)
        self.fit.currentIndexChanged.connect(self._follow_fit)
        self.part.currentIndexChanged.connect(self._follow_part)
        self.batch.text.textChanged.connect(self._follow_batch)
        self.numbers.setVisible(not named)
        self.removals.currentIndexChanged.connect(
            lambda: self.numbers.setVisible(not self.removals.currentData())
        )

        self.cluster = QLineEdit(cluster, placeholderText="tcp://host:8786", clearButtonEnabled=True)
        hint = label("A Dask scheduler that searches for neighbours. Leave it empty to work here.", "muted")
        about_cluster, elsewhere = QWidget(), QWidget()
        about_cluster.setLayout(column(hint, label(TRUST, "warning", wrap=True)))
        elsewhere.setLayout(form(("Cluster &address", self.cluster, about_cluster)))

        self._tabs = tabs = QTabWidget()
        tabs.addTab(self.picker, "Detectors")
        tabs.addTab(options, "Options")
        tabs.addTab(sets, "Test set")
        tabs.addTab(self.preparation, "Preparation")
        tabs.addTab(elsewhere, "Cluster")
        self.defaults = QPushButton("Recommended set-up", autoDefault=False)
        self.defaults.clicked.connect(lambda: self._adopt(Settings()))
        self.paper = QPushButton("The paper's set-up", autoDefault=False)
        self.paper.setToolTip("16×16 bits, the nine detectors, raw scores and the paper's removals")
        self.paper.clicked.connect(lambda: self._adopt(PAPER))
        self._answers = ok_cancel(self, "Analyse")
        buttons = row(self.defaults, self.paper, STRETCH, self._answers)
        self.setLayout(column(tabs, self.problem, buttons, margin=16))
        self.paper.setVisible(dataset.is_images)

    def show_preparation(self) -> None:
        self._tabs.setCurrentWidget(self.preparation)

    def new_batch(self) -> Path | None:
        return Path(self.batch.path()) if self.batch.path() else None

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
            fit=self.fit.currentData(),
            classifier=self.classifier.currentData(),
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

    def _follow_fit(self) -> None:
        if self.fit.currentData() != "scored":
            self.part.setCurrentIndex(self.part.findData("test"))

    def _follow_part(self) -> None:
        if self.part.currentData() == "train":
            self.fit.setCurrentIndex(self.fit.findData("scored"))

    def _follow_batch(self) -> None:
        is_given = self.new_batch() is not None
        if is_given != self.fit.isEnabled():
            self.fit.setCurrentIndex(self.fit.findData("train"))
            self.part.setCurrentIndex(self.part.findData("test" if is_given else "train"))
            self.fit.setEnabled(is_given)
            self.part.setEnabled(is_given)
            self._answers.buttons()[0].setText("Add the batch" if is_given else "Analyse")

    def _adopt(self, preset: Settings) -> None:
        self.picker.tick(preset.detectors)
        for name in ("features", "merge", "removals", "classifier"):
            box = getattr(self, name)
            box.setCurrentIndex(box.findData(getattr(preset, name)))
        self.k.setValue(preset.k)
