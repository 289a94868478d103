"""The commands that are always in view, and the choice of ranking."""

from __future__ import annotations

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QComboBox, QFrame, QMenu, QToolButton

from oddlens.detectors import ranking_name
from oddlens_gui import theme
from oddlens_gui.menus.commands import Commands
from oddlens_gui.state.document import Document
from oddlens_gui.widgets.basics import STRETCH, button, label, row


class ToolBar(QFrame):
    def __init__(self, document: Document, commands: Commands) -> None:
        super().__init__()
        self.setObjectName("toolbar")
        self._document = document
        self.rankings = QComboBox()
        self.rankings.setAccessibleName("Ranking")
        self.rankings.setPlaceholderText("None yet")
        self.rankings.setMinimumWidth(200)
        self.rankings.setMaxVisibleItems(20)
        self.rankings.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.rankings.activated.connect(lambda: document.choose_ranking(self.rankings.currentData()))

        opening = QMenu(self)
        opening.addActions([commands.open_file, commands.open_folder, commands.recent_menu.menuAction()])
        save, settings = _tool("Save", "content-save-outline"), _tool("Settings…", "tune-variant")
        for tool, action in ((save, commands.save), (settings, commands.settings)):
            tool.clicked.connect(action.trigger)
            action.enabledChanged.connect(tool.setEnabled)
        self.setLayout(
            row(
                _tool("Open", "folder-open-outline", opening),
                save,
                _tool("Export", "export-variant", commands.export_menu),
                STRETCH,
                label("Ranking", "muted"),
                self.rankings,
                STRETCH,
                settings,
                button(commands.analyse, primary=True),
                margin=8,
            )
        )
        document.changed.connect(self._list_rankings)
        self._list_rankings()

    def _list_rankings(self) -> None:
        box, analysis = self.rankings, self._document.analysis
        keys = list(analysis.scores) if analysis else []
        if keys != [box.itemData(at) for at in range(box.count())]:
            box.clear()
            for key in keys:
                box.addItem(ranking_name(key), key)
        box.setEnabled(bool(keys))
        box.setCurrentIndex(box.findData(self._document.ranker.key))


def _tool(text: str, icon: str, menu: QMenu | None = None) -> QToolButton:
    tool = QToolButton()
    tool.setText(text)
    tool.setIcon(theme.icon(icon))
    tool.setIconSize(QSize(18, 18))
    tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    if menu is not None:
        tool.setMenu(menu)
        tool.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return tool
