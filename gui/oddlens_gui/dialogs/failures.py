"""Tells the user that something failed, and keeps a log of what nobody expected."""

from __future__ import annotations

import platform
import traceback
from datetime import datetime

import platformdirs
from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from oddlens.errors import InputError
from oddlens_gui.dialogs.prompts import Answer, message_box


def report(parent: QWidget, title: str, error: BaseException) -> None:
    if isinstance(error, InputError | OSError):
        message_box(parent, QMessageBox.Icon.Warning, f"{title}.\n\n{error}", Answer.Ok).open()
        return
    details = f"{datetime.now():%F %T}, {platform.platform()}, Python {platform.python_version()}\n"
    details += "".join(traceback.format_exception(error))
    logged = _log(details)
    # A fault in painting comes back at every repaint, and must not bury the window in dialogs.
    if any(box.isVisible() and box.detailedText() for box in parent.findChildren(QMessageBox)):
        return
    text = f"{title}.\n\nThis is a fault in Oddlens. Your work is still open, and you can save it. {logged}"
    box = message_box(parent, QMessageBox.Icon.Critical, text, Answer.Close)
    box.setDetailedText(details)
    copy = box.addButton("Copy details", QMessageBox.ButtonRole.ActionRole)
    copy.clicked.connect(lambda: QApplication.clipboard().setText(details))
    box.open()


def _log(details: str) -> str:
    """Append to the log, and say where it is."""
    try:
        path = platformdirs.user_log_path("oddlens", appauthor=False, ensure_exists=True) / "errors.log"
        with path.open("a", encoding="utf-8", errors="backslashreplace") as log:
            print(details, file=log)
    except OSError as error:
        return f"The log could not be written: {error}"
    return f"The details are in {path}."
