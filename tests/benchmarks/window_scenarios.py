"""What window.py does in the real application. Prints one scenario's figures as JSON."""

import json
import os
import sys
import time
import traceback
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from shiboken6 import isValid

from oddlens.settings import PAPER
from oddlens_gui import app
from oddlens_gui.tasks import Lane

TICK_MILLISECONDS = 5
READING_SECONDS = 1
CONTROL = Qt.KeyboardModifier.ControlModifier
LANES = []
"""Asking the window for them at every tick would itself take a millisecond."""


def _noted(lane, *arguments, make=Lane.__init__, **options):
    make(lane, *arguments, **options)
    LANES.append(lane)


class Driven(app.Window):
    painted = None

    def paintEvent(self, event):
        if self.painted is None:
            self.painted = time.monotonic() - float(os.environ["LAUNCHED"])
            QTimer.singleShot(0, self._play)

    def report(self, title, error):
        traceback.print_exception(error)
        os._exit(1)

    def _play(self):
        self.resize(1280, 720)
        self.activateWindow()
        print(json.dumps(scenario(self, *map(Path, paths))), flush=True)
        self.first_run.stop()
        os._exit(0)

    def is_idle(self):
        return not any(lane.busy and isValid(lane) for lane in LANES)

    def timed(self, action, until=None):
        """Until all that `action` started has ended, or `until` holds, and the result has been painted."""
        loop, timer = QEventLoop(), QTimer(interval=TICK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        ticks, ended = [(time.perf_counter(), time.thread_time())], []

        def tick():
            ticks.append((time.perf_counter(), time.thread_time()))
            ended.append((until or self.is_idle)())
            if ended[-2:] == [True, True]:
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        action()
        loop.exec()
        timer.stop()
        gap, own = (max(b[at] - a[at] for a, b in pairwise(ticks)) for at in (0, 1))
        return {"seconds": ticks[-1][0] - ticks[0][0], "gap": gap, "own": own}

    def pause(self):
        """While a person chooses a file, the window imports its libraries."""
        end = time.monotonic() + READING_SECONDS
        return self.timed(lambda: None, lambda: time.monotonic() > end and self.is_idle())

    def open(self, path, until=None):
        self.document.unsaved = False
        return self.timed(partial(self.commands.open, path), until)

    def analyse(self):
        return self.timed(self.document.analyse, lambda: not self.document.work.busy)

    def visit(self, *titles):
        return {title: self.timed(partial(self.workspace.show_page, title)) for title in titles}


def start(window):
    return window.painted


def sample(window):
    def begin():
        window.document.opened.connect(lambda: QTimer.singleShot(0, window.document.analyse))
        window.commands.try_sample.trigger()

    return window.timed(begin, lambda: window.document.unsaved and not window.document.work.busy)


def tour(window, path, folder):
    from oddlens_gui.dialogs import prompts, removal

    document, session = window.document, folder / "session.h5"
    prompts.ask_folder, removal.ExportDialog.ask = lambda *_: folder, lambda _: True
    steps = {"start": window.pause(), "open": window.open(path), "Analyse": window.analyse()}
    steps |= window.visit("Data", "Samples", "Study", "Compare", "Map")
    steps["save"] = window.timed(partial(document.save, session))
    ranked = document.ranked
    steps["reopen"] = window.open(session, lambda: document.ranked not in (None, ranked))
    window.timed(lambda: None)
    steps["export"] = window.timed(window.commands.export_cleaned.trigger)
    assert list(folder.glob("*-cleaned")), "nothing was exported"
    # Unlike `getrusage`, this does not start at the size of the parent process.
    kilobytes = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return steps | {"megabytes": kilobytes * 1024 / 1e6}


def analyse(window, path, session):
    document, cancels = window.document, {}
    window.pause()
    window.open(path)
    document.choose_settings(PAPER)
    analysis = window.analyse()
    window.timed(partial(document.save, session))
    window.open(path)
    document.choose_settings(PAPER)
    progress = []
    document.work.progressed.connect(progress.append)
    for fraction in (0, 0.1, 0.55):
        progress.clear()
        window.timed(document.analyse, lambda at=fraction: bool(progress) and progress[-1].fraction >= at)
        moment = f"{progress[-1].fraction:.0%} ({progress[-1].stage})"
        cancels[moment] = window.timed(window.commands.cancel.trigger, _has_stopped)["seconds"]
    return {"analyse": analysis, "cancel": cancels}


def _has_stopped():
    """Whether no thread is inside an analysis, not even in a chunk that was abandoned."""
    frames = (frame for top in sys._current_frames().values() for frame, _ in traceback.walk_stack(top))
    names = {(frame.f_globals["__name__"], frame.f_code.co_name) for frame in frames}
    return not names & {("oddlens.jobs", "work"), ("oddlens.pipeline", "analyse")}


def review(window, session):
    from PySide6.QtTest import QTest

    document = window.document
    window.pause()
    steps = {"open": window.open(session, lambda: document.ranked is not None)}
    browser = window.workspace.show_page("Samples").browser
    other = next(key for key in document.analysis.scores if key != document.ranker.key)
    window.timed(lambda: None)

    def key(*keys):
        return lambda: QTest.keyClick(browser.view, *keys)

    actions = {
        "first review key": key("k"),
        "open the whole ranking": lambda: browser.open_class(None),
        "review key": key("r"),
        "undo": key("z", CONTROL),
        "scroll a page": key(Qt.Key.Key_PageDown),
        "scroll far": lambda: browser.view.verticalScrollBar().setValue(500_000),
        "filter": lambda: browser.bar.state.setCurrentText("Undecided"),
        "switch ranking": lambda: document.choose_ranking(other),
        "select all": key("a", CONTROL),
        "keep all": key("k"),
        "undo that": key("z", CONTROL),
    }
    steps |= {name: window.timed(action) for name, action in actions.items()}
    assert document.review.can_redo, "the keys did not reach the window"
    visits = window.visit("Data", "Study", "Compare", "Map")
    return steps | {f"first show {title}": step for title, step in visits.items()}


if __name__ == "__main__":
    scenario, paths = globals()[sys.argv[1]], sys.argv[2:]
    del sys.argv[1:]
    app.Window, Lane.__init__ = Driven, _noted
    app.main()
