"""Presets first; then, for those who want them, the detectors by family and what each one does."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QButtonGroup,
    QGridLayout,
    QLineEdit,
    QRadioButton,
    QScrollArea,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from oddlens.data.wording import counted
from oddlens.detectors import PRESETS, Detector, registry, resolve
from oddlens.settings import Settings
from oddlens_gui.widgets.basics import STRETCH, column, label, number_box, plain_tooltip, row

KEY = Qt.ItemDataRole.UserRole
OWN = ""


class DetectorPicker(QWidget):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.parameters = dict(settings.parameters)
        self.items: dict[str, QTreeWidgetItem] = {}
        self.presets: dict[str, QRadioButton] = {}
        self._families: dict[str, QTreeWidgetItem] = {}
        self._about = QScrollArea()
        self._about.setWidgetResizable(True)
        self.search = QLineEdit(
            placeholderText=f"Search {len(registry())} detectors", clearButtonEnabled=True
        )
        self.search.setAccessibleName("Search the detectors")
        self._count = label(kind="muted", wrap=True)
        self._tree = tree = QTreeWidget()
        tree.setAccessibleName("Detectors")
        tree.setHeaderHidden(True)
        for key, detector in registry().items():
            if detector.family not in self._families:
                self._families[detector.family] = family = QTreeWidgetItem(tree, [detector.family])
                family.setFlags(family.flags() | Qt.ItemFlag.ItemIsAutoTristate)
            self.items[key] = QTreeWidgetItem(self._families[detector.family], [detector.name])
            self.items[key].setData(0, KEY, key)
            self.items[key].setToolTip(0, plain_tooltip(detector.explanation))
        presets = self._list_presets()
        self.tick(settings.detectors)

        tree.itemChanged.connect(self._name_preset)
        tree.currentItemChanged.connect(self._describe)
        tree.setCurrentItem(self.items[next(iter(self._ticked()))])
        self.search.textChanged.connect(self._filter)
        body = row(column(self.search, tree), self._about)
        body.setStretch(0, 2)
        body.setStretch(1, 3)
        layout = column(presets, body, margin=16, spacing=12)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def chosen(self) -> tuple[str, ...]:
        preset = self._matching_preset()
        return (preset,) if preset else self._ticked()

    def tick(self, keys: tuple[str, ...]) -> None:
        """Tick just these detectors or presets."""
        wanted = {detector.key for detector in resolve(keys)}
        for key, item in self.items.items():
            item.setCheckState(0, Qt.CheckState.Checked if key in wanted else Qt.CheckState.Unchecked)
        self._name_preset()
        self._filter()

    def _list_presets(self) -> QGridLayout:
        grid, group = QGridLayout(), QButtonGroup(self)
        grid.setHorizontalSpacing(16)
        grid.setColumnStretch(1, 1)
        for at, key in enumerate((*PRESETS, OWN)):
            preset = PRESETS.get(key)
            self.presets[key] = choice = QRadioButton(preset.name if preset else "My own choice")
            group.addButton(choice)
            if preset:
                choice.clicked.connect(lambda _=False, key=key: self.tick((key,)))
            grid.addWidget(choice, at, 0)
            grid.addWidget(label(preset.explanation, "muted", wrap=True) if preset else self._count, at, 1)
        return grid

    def _ticked(self) -> tuple[str, ...]:
        return tuple(key for key, item in self.items.items() if item.checkState(0) == Qt.CheckState.Checked)

    def _matching_preset(self) -> str:
        ticked = set(self._ticked())
        return next((key for key, preset in PRESETS.items() if set(preset.keys) == ticked), OWN)

    def _name_preset(self) -> None:
        self.presets[self._matching_preset()].setChecked(True)
        ticked = counted(len(self._ticked()), "detector")
        self._count.setText(f"Tick them below; each gives one ranking. {ticked} ticked.")

    def _filter(self) -> None:
        words, found = self.search.text().casefold().split(), set()
        for key, each in registry().items():
            text = " ".join((key, each.name, each.family, each.explanation, each.suits, each.citation))
            matches = all(word in text.casefold() for word in words)
            self.items[key].setHidden(not matches)
            found |= {each.family} if matches else set()
        for name, family in self._families.items():
            family.setHidden(name not in found)
            family.setExpanded(bool(words) or family.checkState(0) == Qt.CheckState.PartiallyChecked)
        if words and found:
            self._tree.setCurrentItem(next(item for item in self.items.values() if not item.isHidden()))

    def _describe(self, item: QTreeWidgetItem | None) -> None:
        if item is None:
            return
        if (detector := registry().get(item.data(0, KEY))) is not None:
            page = self._detector_page(detector)
        else:
            page, layout = QWidget(), column(label(item.text(0), "title", wrap=True), margin=14, spacing=4)
            for each in registry().values():
                if each.family == item.text(0):
                    layout.addWidget(label(each.name, "heading"))
                    layout.addWidget(label(each.explanation, "muted", wrap=True))
            layout.addStretch()
            page.setLayout(layout)
        self._about.setWidget(page)

    def _detector_page(self, detector: Detector) -> QWidget:
        limit = "Size: learns from all samples."
        if detector.most_rows is not None:
            limit = (
                f"Size: learns from at most {detector.most_rows:,} random samples at a time, and scores all."
            )
        layout = column(
            label(detector.name, "title", wrap=True),
            label(detector.explanation, wrap=True),
            label(f"Suits: {detector.suits}", wrap=True),
            label(limit, wrap=True),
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
        return page
