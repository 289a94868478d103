"""Labels, buttons and layouts. All text made here is plain, whatever a user's file holds."""

from __future__ import annotations

from collections.abc import Mapping
from html import escape
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

Box = TypeVar("Box", bound=QBoxLayout)
Part = QWidget | QLayout | None
STRETCH = None


def label(text: str = "", kind: str = "", *, wrap: bool = False, centred: bool = False) -> QLabel:
    """`kind` is one of the style sheet's: hero, title, heading, muted or warning."""
    made = QLabel(text)
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setProperty("kind", kind)
    if wrap:
        made.setWordWrap(True)
        # One long word, such as a path, must not widen the window.
        made.setMinimumWidth(1)
    if centred:
        made.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return made


def without_mnemonics(text: str) -> str:
    """Buttons and menus would take an ampersand for a shortcut."""
    return text.replace("&", "&&")


def plain_tooltip(text: str) -> str:
    return f"<qt>{escape(text)}</qt>"


def button(action: QAction, text: str = "", *, primary: bool = False) -> QPushButton:
    """A button that triggers `action`, and is enabled when that is."""
    made = QPushButton(text or action.text().replace("&", ""))
    made.setProperty("primary", primary)
    made.setAutoDefault(True)  # Enter presses it while it has the focus.
    made.setEnabled(action.isEnabled())
    made.clicked.connect(action.trigger)
    action.enabledChanged.connect(made.setEnabled)
    return made


def number_box(value: float, low: float, high: float, *, whole: bool) -> QDoubleSpinBox:
    box = QDoubleSpinBox()
    box.setDecimals(0 if whole else 4)
    box.setSingleStep(1 if whole else 0.05)
    box.setRange(low, high)
    box.setValue(value)
    box.setMinimumHeight(26)
    return box


def choice_box(choices: Mapping[str, str], current: str) -> QComboBox:
    box = QComboBox()
    for key, text in choices.items():
        box.addItem(text, key)
    box.setCurrentIndex(box.findData(current))
    return box


def form(*rows: tuple[str, QWidget, str | QWidget]) -> QFormLayout:
    """Each row is a title, a field, and a hint or widget to go below it."""
    layout = QFormLayout()
    layout.setContentsMargins(16, 16, 16, 16)
    layout.setLabelAlignment(Qt.AlignmentFlag.AlignVCenter)
    for title, field, below in rows:
        layout.addRow(title, field)
        layout.addRow("", label(below, "muted") if isinstance(below, str) else below)
    return layout


def card(layout: QLayout, name: str = "card") -> QFrame:
    frame = QFrame()
    frame.setObjectName(name)
    frame.setLayout(layout)
    return frame


def flexible(widget: QWidget) -> QWidget:
    """Let `widget` take whatever width is left, and ask for none."""
    policy = widget.sizePolicy()
    policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
    policy.setHorizontalStretch(1)
    widget.setSizePolicy(policy)
    return widget


def row(*parts: Part, margin: int = 0, spacing: int = 8) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 8) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing)


def _filled(layout: Box, parts: tuple[Part, ...], margin: int, spacing: int) -> Box:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout
