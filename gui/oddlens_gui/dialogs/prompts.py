"""Short questions to the user."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QInputDialog,
    QListWidget,
    QMessageBox,
    QWidget,
)

from oddlens_gui.widgets.basics import column, label

Answer = QMessageBox.StandardButton


def message_box(parent: QWidget, icon: QMessageBox.Icon, text: str, answers: Answer) -> QMessageBox:
    box = QMessageBox(icon, "Oddlens", text, answers, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if Answer.Discard in answers:  # Enter and Escape give the other answers; Qt has no key for this one.
        box.button(Answer.Discard).setText("&Discard")
    return box


def ask_to_save(parent: QWidget, at_stake: str) -> Answer:
    text = f"Save this analysis first?\n\nIf you do not, {at_stake} will be lost."
    return _ask(parent, text, Answer.Save | Answer.Discard | Answer.Cancel, Answer.Save)


def ask_to_restore(parent: QWidget, work: str) -> Answer:
    """Open means restore, and Cancel means later."""
    text = f"Oddlens ended before this work was saved:\n\n{work}.\n\nRestore it?"
    box = message_box(parent, QMessageBox.Icon.Question, text, Answer.Open | Answer.Discard | Answer.Cancel)
    for answer, words in ((Answer.Open, "Restore"), (Answer.Cancel, "Later")):
        box.button(answer).setText(words)
    box.setDefaultButton(Answer.Open)
    return Answer(box.exec())


def ask_to_drop(parent: QWidget, count: int) -> bool:
    text = f"{count:,} of your decisions would no longer fit the data. Go on, and drop them?"
    return _ask(parent, text, Answer.Yes | Answer.No, Answer.No) == Answer.Yes


def ask_folder(parent: QWidget, title: str, start: Path) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title, str(start))
    return Path(chosen) if chosen else None


def ask_text(parent: QWidget, question: str, suggestion: str) -> str | None:
    text, is_accepted = QInputDialog.getText(parent, "A question about your data", question, text=suggestion)
    return text.strip() if is_accepted else None


def ask_to_stop(parent: QWidget) -> bool:
    return (
        _ask(parent, "Oddlens is still working. Stop and quit?", Answer.Yes | Answer.No, Answer.No)
        == Answer.Yes
    )


def ask_destination(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    # The dialog adds the suffix itself, so that its warning about overwriting sees the final name.
    suffix = suggestion.suffix[1:]
    dialog = QFileDialog(parent, title, str(suggestion), f"{suffix.upper()} files (*.{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path


def ask_choice(parent: QWidget, question: str, choices: Mapping[str, str]) -> str | None:
    """Let the user pick one of `choices`, which holds a description by name."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("A question about your data")
    dialog.setMinimumWidth(460)
    listed = QListWidget()
    listed.setWordWrap(True)
    listed.setSpacing(3)
    listed.addItems(["  –  ".join(filter(None, choice)) for choice in choices.items()])
    listed.setCurrentRow(0)
    listed.itemDoubleClicked.connect(dialog.accept)
    dialog.setLayout(column(label(question, wrap=True), listed, ok_cancel(dialog, "Open"), margin=16))
    choice = list(choices)[listed.currentRow()] if dialog.exec() else None
    dialog.deleteLater()
    return choice


def ok_cancel(dialog: QDialog, accept_text: str) -> QDialogButtonBox:
    buttons = QDialogButtonBox()
    buttons.addButton(accept_text, QDialogButtonBox.ButtonRole.AcceptRole).setProperty("primary", True)
    buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def _ask(parent: QWidget, text: str, answers: Answer, default: Answer) -> Answer:
    box = message_box(parent, QMessageBox.Icon.Question, text, answers)
    box.setDefaultButton(default)
    return Answer(box.exec())
