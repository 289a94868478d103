"""The window, interrupted at every stage. pytest-qt fails a test if a slot raises."""

import gc
import random
import shutil
import subprocess
import sys
import threading
import weakref
from itertools import cycle

import numpy as np
import psutil
import pytest
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import (
    QApplication,
)

import oddlens.session
from driving import faults_of, is_idle, pump
from made_sessions import FOLDER, write_table
from oddlens import Job, Settings, open_session
from oddlens_gui.frame.window import Window
from oddlens_gui.frame.workspace import PAGES
from oddlens_gui.tasks import Lane
from trials import IS_FULL, size


class Brake:
    """Holds the workers when they reach `stage`, and notes all stages that they pass."""

    def __init__(self, monkeypatch):
        self.set(None)
        advance_to = Job.advance_to

        def braked(job, fraction):
            advance_to(job, fraction)
            if threading.current_thread() is not threading.main_thread():
                self.passed[job._stage] = True
                if job._stage == self.stage:
                    self.reached.set()
                    while not self.released.wait(0.002):
                        job.check()

        monkeypatch.setattr(Job, "advance_to", braked)

    def set(self, stage):
        self.stage, self.passed, self.reached, self.released = stage, {}, threading.Event(), threading.Event()


@pytest.mark.parametrize("activity", ["open", "analyse", "save", "export", "Study", "Compare", "Map"])
def test_cancel_close_or_open_another_in_each_stage(user, images, tmp_path, monkeypatch, qapp, activity):
    brake, source = Brake(monkeypatch), write_table(tmp_path)

    def analyse(window):
        window.document.choose_settings(Settings(seed=1, detectors=("overall", "knn")))
        window.document.analyse()

    def export(window):
        work = lambda job: oddlens.export_cleaned(reviewed, tmp_path / "out", job=job)  # noqa: E731
        reviewed = window.document.reviewed()
        window.document.run("Exporting", "Could not export", work, lambda _: None)

    activities = {
        "open": lambda window: window.commands.open(source),
        "analyse": analyse,
        "save": lambda window: window.document.save(),
        "export": export,
        "Study": lambda window: window.workspace.show_page("Study"),
        "Compare": lambda window: window.workspace.show_page("Compare"),
        "Map": lambda window: window.workspace.show_page("Map"),
    }

    def trial(stage=None, interruption=None, page="Samples"):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        window = Window(QSettings(str(tmp_path / "settings.ini"), QSettings.Format.IniFormat))
        document, faults = window.document, faults_of(window)
        try:
            window.show()
            window.commands.open(shutil.copyfile(FOLDER / "table.h5", session := tmp_path / "session.h5"))
            pump(lambda: is_idle(window))
            document.review.remove(40)
            window.workspace.show_page("Samples" if activity in PAGES else page)
            pump(lambda: is_idle(window))
            brake.set(stage)
            activities[activity](window)
            pump(lambda: brake.reached.is_set() or is_idle(window))
            brake.stage = None
            if interruption == "close":
                assert window.close()
            elif interruption == "cancel":
                for lane in window.findChildren(Lane):
                    lane.cancel()
            elif interruption == "open":
                document.work.cancel()
                window.commands.open(images)
                brake.released.set()  # Held workers would keep the pool from reading it.
                pump(lambda: not document.work.busy)
                assert len(document.analysis.dataset) == 180
            brake.released.set()
            pump(lambda: is_idle(window))
            stages = list(brake.passed)
            if interruption == "cancel" and document.session_path:
                assert document.analysis.scores and not document.analysis.is_partial
                window.commands.save.trigger()
                pump(lambda: is_idle(window))
                assert open_session(session).decisions.removed[40]
        finally:
            brake.released.set()
            window.close()
            window.deleteLater()
        assert not faults and open_session(session).scores and not list(tmp_path.glob(".oddlens-*"))
        return stages

    pages = cycle(PAGES)
    trials = [
        (stage, interruption, next(pages))
        for stage in trial()
        for interruption in ("cancel", "close", "open")
        for _ in range(1 if activity in PAGES else 2)
    ]
    assert trials
    for each in trials if IS_FULL else random.Random(activity).sample(trials, 1):
        print(*each)
        trial(*each)
        gc.collect(0)


def test_memory_does_not_grow_with_analyses(window, images, tmp_path):
    document, alive, used = window.document, [], []
    values = np.random.default_rng(0).random((size(90, 1500), size(8, 300)))
    np.savez(path := tmp_path / "rows.npz", X=values, y=np.arange(len(values)) % 3)
    for turn in range(size(3, 20)):
        window.commands.open(images if turn % 2 else path)
        pump(lambda: is_idle(window))
        document.choose_settings(Settings(detectors=("overall", "knn")))
        document.analyse()
        for page in PAGES:
            pump(lambda: is_idle(window))
            window.workspace.show_page(page)
        pump(lambda: is_idle(window))
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect(size(1, 2))
        alive.append(weakref.ref(document.analysis.dataset))
        used.append(psutil.Process().memory_info().rss >> 20)
    gc.collect()
    print("MB:", used)
    assert [turn for turn, dataset in enumerate(alive[:-2]) if dataset()] == []
    assert not IS_FULL or max(used[-4:]) < max(used[4:8]) + 20


def test_a_save_that_is_cancelled_too_late_does_not_block_the_next(
    window, saved_table, monkeypatch, messages
):
    save_session, written, cancelled = oddlens.session.save_session, threading.Event(), threading.Event()

    def slow_to_report(*arguments, **named):
        saved = save_session(*arguments, **named)
        written.set()
        cancelled.wait(30)
        return saved

    monkeypatch.setattr(oddlens.session, "save_session", slow_to_report)
    window.commands.open(saved_table)
    pump(lambda: is_idle(window))
    window.commands.save.trigger()
    assert written.wait(30)
    window.commands.cancel.trigger()
    cancelled.set()
    window.document.review.remove(40)
    window.commands.save.trigger()
    pump(lambda: is_idle(window))
    assert not messages() and open_session(saved_table).decisions.removed[40]


FAULT_THEN_CLOSE = """
import pathlib, sys, threading, time, platformdirs, oddlens.pipeline
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox
from oddlens_gui import app
from oddlens_gui.dialogs import prompts
from oddlens_gui.frame.window import Window

folder, stuck, show = pathlib.Path(sys.argv[1]).parent, threading.Event(), Window.show
platformdirs.user_log_path = lambda *_, **__: folder
app.QSettings = lambda *_: QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat)
oddlens.pipeline.extract = lambda *_: (stuck.set(), time.sleep(600))
prompts.ask_to_stop = lambda _: True

def abuse(window):
    window.document.analyse()
    QTimer.singleShot(0, lambda: close(window))
    1 / 0

def close(window):
    stuck.wait()
    (box,) = window.findChildren(QMessageBox)
    next(button for button in box.buttons() if button.text() == "Copy details").click()
    print(len(window.document.analysis.dataset), QApplication.clipboard().text())
    window.close()

def show_and_abuse(window):
    show(window)
    window.document.opened.connect(lambda: abuse(window))

Window.show = show_and_abuse
app.main()
"""


def test_the_program_reports_a_fault_in_a_slot_and_ends_at_once_in_the_midst_of_an_analysis(images, tmp_path):
    said = subprocess.check_output([sys.executable, "-c", FAULT_THEN_CLOSE, images], text=True, timeout=120)
    assert said.startswith("180 ") and "ZeroDivisionError" in said
    assert "ZeroDivisionError" in (tmp_path / "errors.log").read_text()
