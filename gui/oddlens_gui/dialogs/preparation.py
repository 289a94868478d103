"""The part of the settings that says how a table's columns are prepared."""

from __future__ import annotations

from typing import Any

from PySide6.QtWidgets import QWidget

from oddlens.settings import CHOICES, MOST_COMPONENTS, Settings
from oddlens_gui.widgets.basics import choice_box, form, number_box

FIELDS = {
    "blanks": ("&Blank cells", "Also cells that hold no usable number or date."),
    "categories": ("C&ategories", "A category counts about as much as one column of numbers."),
    "scaling": ("Sca&ling", "Keeps a column's unit from deciding the ranking."),
    "reduction": ("Red&uction", "Condenses many related columns into a few."),
}


class PreparationForm(QWidget):
    def __init__(self, settings: Settings, is_images: bool) -> None:
        super().__init__()
        self.boxes = {name: choice_box(CHOICES[name], getattr(settings, name)) for name in FIELDS}
        self.components = number_box(settings.components, 1, MOST_COMPONENTS, whole=True)
        rows = [(title, self.boxes[name], hint) for name, (title, hint) in FIELDS.items()]
        self.setLayout(form(*rows, ("Com&ponents", self.components, "How many columns the reduction keeps.")))
        self.boxes["reduction"].currentIndexChanged.connect(self._enable)
        for name in ("blanks", "categories"):
            self.boxes[name].setEnabled(not is_images)
        self.follow(settings.features)

    def follow(self, features: str) -> None:
        """Offer only what applies to this kind of features."""
        self._prepares = features in ("auto", "table")
        self._enable()

    def chosen(self) -> dict[str, Any]:
        choices = {name: box.currentData() for name, box in self.boxes.items()}
        return {**choices, "components": int(self.components.value())}

    def _enable(self) -> None:
        for name in ("scaling", "reduction"):
            self.boxes[name].setEnabled(self._prepares)
        self.components.setEnabled(self._prepares and self.boxes["reduction"].currentData() != "none")
