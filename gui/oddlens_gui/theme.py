"""Colours, icons and the style sheet, in light and dark."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication


@dataclass(frozen=True)
class Theme:
    window: str
    surface: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    tint: str
    warning: str
    series: tuple[str, ...]
    """Okabe and Ito's colours, which colour-blind people can tell apart."""


LIGHT = Theme(
    "#f3f5f8", "#ffffff", "#d9dee6", "#1b2330", "#5b6677", "#1f66c9", "#ffffff", "#e1ecfb", "#b34d00",
    ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
)  # fmt: skip
DARK = Theme(
    "#171a20", "#21252d", "#383f4b", "#e7eaf0", "#9ea8b8", "#6aa9f8", "#0d1726", "#263954", "#f5a953",
    ("#56b4e9", "#f07a2b", "#1fbf92", "#e08fbc", "#f0e442", "#3d8bd4"),
)  # fmt: skip
_current = LIGHT


def current() -> Theme:
    return _current


def logo() -> QIcon:
    return QIcon(str(files("oddlens_resources") / "icon.svg"))


def icon(name: str) -> QIcon:
    """A Material Design icon, in a grey that suits both themes."""
    return QIcon(_icon_font().icon(f"mdi6.{name}", color="#7b8798"))


@cache
def _icon_font() -> Any:
    import qtawesome

    # Unless given a folder, QtAwesome installs all of its fonts into a Windows user's profile for good.
    folder = Path(qtawesome.__file__).with_name("fonts")
    font, names = (next(folder.glob(f"materialdesignicons6-*.{kind}")).name for kind in ("ttf", "json"))
    return qtawesome.IconicFont(("mdi6", font, names, str(folder)))


def follow_system(application: QApplication) -> None:
    hints = application.styleHints()
    started_dark = application.palette().window().color().lightness() < 128

    def choose(scheme: Qt.ColorScheme) -> None:
        dark = started_dark if scheme == Qt.ColorScheme.Unknown else scheme == Qt.ColorScheme.Dark
        apply(application, DARK if dark else LIGHT)

    application.setStyle("Fusion")
    choose(hints.colorScheme())
    hints.colorSchemeChanged.connect(choose)


def apply(application: QApplication, theme: Theme) -> None:
    global _current
    _current = theme
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.surface), QColor(theme.window))
    inks = (role.Text, role.WindowText, role.ButtonText, role.ToolTipText, role.HighlightedText)
    for colour, roles in (
        (theme.text, inks),
        (theme.surface, (role.Base, role.ToolTipBase)),
        (theme.tint, (role.Highlight,)),
        (theme.accent, (role.Accent, role.Link)),
        (theme.muted, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in inks:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.muted))
    application.setPalette(palette)
    application.setStyleSheet(_style_sheet(theme, application.font().pointSizeF()))


def _style_sheet(t: Theme, points: float) -> str:
    return f"""
    QLabel[kind=hero] {{ font-size: {points * 2.4:.1f}pt; font-weight: 600; }}
    QLabel[kind=title] {{ font-size: {points * 1.5:.1f}pt; font-weight: 600; }}
    QLabel[kind=heading] {{ font-weight: 600; }}
    QLabel[kind=muted] {{ color: {t.muted}; }}
    QLabel[kind=warning] {{ color: {t.warning}; }}
    #card, QTabWidget::pane {{ background: {t.surface}; border: 1px solid {t.border}; border-radius: 8px; }}
    #drop {{ background: {t.surface}; border: 2px dashed {t.border}; border-radius: 14px; }}
    QPushButton {{ background: {t.surface}; border: 1px solid {t.border}; border-radius: 6px;
        padding: 6px 14px; outline: none; }}
    QPushButton:hover, QToolButton:hover, #pages::item:hover {{ background: {t.tint}; }}
    QPushButton:focus, QToolButton:focus {{ border-color: {t.accent}; }}
    QPushButton[primary=true] {{ background: {t.accent}; border: 2px solid {t.accent}; color: {t.on_accent};
        font-weight: 600; padding: 5px 18px; }}
    QPushButton[primary=true]:focus, QPushButton[primary=true]:hover {{ border-color: {t.text}; }}
    QPushButton[compact=true] {{ padding: 6px 7px; }}
    QPushButton:disabled {{ background: {t.window}; border-color: {t.border}; color: {t.muted}; }}
    QPushButton:flat {{ background: transparent; border-color: transparent; color: {t.accent};
        text-align: left; padding: 4px 8px; }}
    QPushButton:flat:hover, QPushButton:flat:focus {{ background: {t.tint}; }}
    QToolButton {{ border: 1px solid transparent; border-radius: 6px; padding: 5px 8px; }}
    QToolButton::menu-indicator {{ image: none; }}
    QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
    QCheckBox::indicator:unchecked, QRadioButton::indicator:unchecked, QTreeView::indicator:unchecked {{
        width: 12px; height: 12px; border: 1px solid {t.muted}; }}
    QRadioButton::indicator:unchecked {{ border-radius: 7px; }}
    QComboBox {{ min-height: 26px; combobox-popup: 0; }}
    QComboBox:focus {{ color: {t.accent}; }}
    QMenuBar, #toolbar, QStatusBar {{ background: {t.surface}; }}
    QMenuBar::item:selected {{ background: {t.tint}; }}
    #toolbar {{ border-bottom: 1px solid {t.border}; }}
    QStatusBar {{ border-top: 1px solid {t.border}; }}
    QStatusBar::item {{ border: none; }}
    QStatusBar QPushButton {{ padding: 3px 14px; }}
    QProgressBar {{ background: {t.border}; border: none; border-radius: 3px; }}
    QProgressBar::chunk {{ background: {t.accent}; border-radius: 3px; }}
    #pages {{ background: transparent; border: none; outline: none; padding: 12px 0 0 10px; }}
    #pages::item {{ padding: 0 8px; margin-bottom: 2px; border: 1px solid transparent;
        border-radius: 6px; }}
    #pages::item:selected {{ background: {t.tint}; color: {t.text}; }}
    #pages::item:focus {{ border-color: {t.accent}; }}
    #card QTabWidget::pane {{ border: none; }}
    QTabBar {{ qproperty-drawBase: 0; }}
    QTabBar::tab {{ padding: 7px 14px; margin-bottom: 4px; color: {t.muted};
        border-bottom: 2px solid transparent; }}
    QTabBar::tab:selected {{ color: {t.text}; border-color: {t.accent}; }}
    QTabBar::tab:focus {{ background: {t.tint}; }}
    QTableView, QHeaderView, #card QListView {{ background: {t.surface}; border: none; }}
    QHeaderView::section {{ background: {t.surface}; color: {t.muted}; border: none; padding: 5px 6px;
        border-bottom: 1px solid {t.border}; }}
    QAbstractScrollArea::corner {{ background: transparent; border: none; }}
    QScrollBar {{ background: transparent; }}
    QScrollBar:vertical {{ width: 12px; }}
    QScrollBar:horizontal {{ height: 12px; }}
    QScrollBar::handle {{ background: #807b8798; border-radius: 4px; margin: 2px; }}
    QScrollBar::handle:disabled {{ background: transparent; }}
    QScrollBar::handle:vertical {{ min-height: 32px; }}
    QScrollBar::handle:horizontal {{ min-width: 32px; }}
    QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
    QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
    """
