"""Presets, the detectors by family, and what the highlighted one does."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QScrollArea, QTreeWidget, QTreeWidgetItem, QWidget

from oddlens.detectors import PRESETS, registry, resolve
from oddlens.settings import Settings
from oddlens_gui.widgets.basics import STRETCH, column, label, number_box, row

KEY = Qt.ItemDataRole.UserRole


class DetectorPicker(QWidget):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.parameters = dict(settings.parameters)
        self.items: dict[str, QTreeWidgetItem] = {}
        self._presets = QComboBox()
        self._presets.setAccessibleName("Preset")
        self._presets.setPlaceholderText("Your own choice")
        for key, preset in PRESETS.items():
            self._presets.addItem(preset.name, key)
        self._about_preset = label(kind="muted", wrap=True)
        self._about = QScrollArea()
        self._about.setWidgetResizable(True)
        tree = QTreeWidget()
        tree.setHeaderHidden(True)
        families: dict[str, QTreeWidgetItem] = {}
        for key, detector in registry().items():
            if detector.family not in families:
                families[detector.family] = family = QTreeWidgetItem(tree, [detector.family])
                family.setFlags(family.flags() | Qt.ItemFlag.ItemIsAutoTristate)
            self.items[key] = QTreeWidgetItem(families[detector.family], [detector.name])
            self.items[key].setData(0, KEY, key)
        tree.expandAll()
        self._tick(settings.detectors)
        self._name_preset()

        tree.itemChanged.connect(self._name_preset)
        tree.currentItemChanged.connect(self._describe)
        tree.setCurrentItem(next(iter(self.items.values())))
        self._presets.activated.connect(lambda: self._tick((self._presets.currentData(),)))
        body = row(tree, self._about)
        body.setStretch(0, 2)
        body.setStretch(1, 3)
        self.setLayout(
            column(row(label("Preset"), self._presets, STRETCH), self._about_preset, body, margin=16)
        )

    def chosen(self) -> tuple[str, ...]:
        preset = self._presets.currentData()
        return (preset,) if preset else self._ticked()

    def _ticked(self) -> tuple[str, ...]:
        return tuple(key for key, item in self.items.items() if item.checkState(0) == Qt.CheckState.Checked)

    def _tick(self, keys: tuple[str, ...]) -> None:
        wanted = _detector_keys(keys)
        for key, item in self.items.items():
            item.setCheckState(0, Qt.CheckState.Checked if key in wanted else Qt.CheckState.Unchecked)

    def _name_preset(self) -> None:
        match = next((key for key in PRESETS if _detector_keys((key,)) == set(self._ticked())), None)
        self._presets.setCurrentIndex(self._presets.findData(match))
        own = "Each ticked detector gives one ranking of the samples."
        self._about_preset.setText(PRESETS[match].explanation if match else own)

    def _describe(self, item: QTreeWidgetItem) -> None:
        if (detector := registry().get(item.data(0, KEY))) is None:
            return
        layout = column(
            label(detector.name, "title", wrap=True),
            label(detector.explanation, wrap=True),
            label(f"Suits: {detector.suits}", wrap=True),
            margin=14,
        )
        for parameter in detector.parameters:
            name = f"{detector.key}.{parameter.name}"
            value = self.parameters.get(name, parameter.default)
            box = number_box(value, parameter.low, parameter.high, whole=parameter.whole)
            box.setAccessibleName(parameter.name)
            box.valueChanged.connect(partial(self.parameters.__setitem__, name))
            layout.addLayout(
                row(label(parameter.name.replace("_", " ").capitalize(), "heading"), STRETCH, box)
            )
            layout.addWidget(label(parameter.explanation, "muted", wrap=True))
        layout.addStretch()
        layout.addWidget(label(detector.citation, "muted", wrap=True))
        page = QWidget()
        page.setLayout(layout)
        self._about.setWidget(page)


def _detector_keys(keys: tuple[str, ...]) -> set[str]:
    return {detector.key for detector in resolve(keys)}
