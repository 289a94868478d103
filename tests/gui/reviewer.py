"""Run as a program: review a data set by keyboard, say "reviewed", and wait to be killed."""

import faulthandler
import gc
import sys
import threading
from pathlib import Path

from PySide6.QtCore import QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import oddlens.session
from oddlens_gui.frame.window import Window
from oddlens_gui.tasks import Lane

source, copying = Path(sys.argv[1]), sys.argv[2]
faulthandler.dump_traceback_later(180, exit=True)
gc.disable()
application = QApplication([])
window = Window(QSettings(str(source.with_suffix(".ini")), QSettings.Format.IniFormat))
window.show()
QTest.qWaitForWindowActive(window)
if copying == "unfinished":
    oddlens.session.save_session = lambda *_: threading.Event().wait()


def settle():
    keeper = window.document.safekeeping
    while any(
        lane.busy and (copying == "finished" or lane.parent() is not keeper)
        for lane in window.findChildren(Lane)
    ):
        application.processEvents()
        threading.Event().wait(0.01)


def type_a_class():
    QTest.keyClicks(field := application.activeModalWidget().typed, "brand new")
    QTest.keyClick(field, Qt.Key.Key_Return)


def press(key, modifiers=Qt.KeyboardModifier.NoModifier):
    QTest.keyClick(application.focusWidget(), key, modifiers)


window.commands.open(source)
settle()
press("r", Qt.KeyboardModifier.ControlModifier)
settle()
press(Qt.Key.Key_Return)
for key in "lrkk":
    press(key)
press("z", Qt.KeyboardModifier.ControlModifier)
press(Qt.Key.Key_Delete)
QTimer.singleShot(0, type_a_class)
press("c")
print("reviewed", *window.document.ranked.order[:5], flush=True)
sys.stdin.read()
