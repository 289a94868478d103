"""The window's speed, as rows for docs/benchmarks.md and docs/scaling.md. Linux only.

xvfb-run -a -s "-screen 0 1280x800x24" python tests/benchmarks/window.py DIGITS16.npz [PART ...]

The parts are start, digits, rows, first and pages. Each scenario of window_scenarios.py runs in a new
process, with its own settings and recovery folder. A gap is wall-clock time between two ticks of a 5 ms
timer, so it includes waits for the GIL. Beside it stands the most processor time that the window's own
thread spent in one gap.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from workloads import make

from oddlens import Analysis, Dataset, Job, Settings, precompile, save_session
from oddlens.features import extract
from oddlens_resources import SAMPLE

SCENARIOS = Path(__file__).with_name("window_scenarios.py")
ROWS = 800_000
TOURED = {"five-columns": (1000, 70_000, ROWS), "784-bits": (1000, 70_000)}
TOUR = ("open", "Analyse", "Data", "Samples", "Study", "Compare", "Map", "save", "reopen", "export")
EMPTY_WINDOW = """
import os, time, pyqtgraph
from PySide6.QtWidgets import QApplication, QMainWindow
class Empty(QMainWindow):
    def paintEvent(self, event):
        print(time.monotonic() - float(os.environ["LAUNCHED"]), flush=True)
        os._exit(0)
application, window = QApplication([]), Empty()
window.resize(1280, 720)
window.show()
application.exec()
"""


def run(*arguments, **variables):
    with tempfile.TemporaryDirectory() as folder:
        own = {"XDG_CONFIG_HOME": folder, "XDG_STATE_HOME": folder, "ODDLENS_RECOVERY": f"{folder}/recovery"}
        environment = os.environ | own | variables | {"LAUNCHED": str(time.monotonic())}
        return json.loads(subprocess.check_output([sys.executable, *arguments], env=environment))


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def header(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


def gap(step):
    return f"{1000 * step['gap']:.0f} ms ({1000 * step['own']:.0f} ms its own)"


def holds(what, steps):
    for name, step in steps.items():
        row(f"{what}: {name}", f"longest gap {gap(step)}", "50 ms")


def start(_digits, _folder):
    pairs = [(run(SCENARIOS, "start"), run("-c", EMPTY_WINDOW)) for _ in range(5)]
    ours, empty = np.median(pairs, axis=0)
    row("Start to first paint", f"{ours:.2f} s, {ours / empty:.2f}× an empty window's {empty:.2f} s", "1.5×")


def digits(path, folder):
    session = folder / "digits16.h5"
    found = run(SCENARIOS, "analyse", path, session)
    analysis = found["analyse"]["seconds"]
    row("digits16, the paper's nine", f"{analysis:.1f} s, longest gap {gap(found['analyse'])}", "")
    for moment, seconds in found["cancel"].items():
        row(f"Cancel at {moment}, until all work has stopped", f"{seconds:.2f} s", "0.5 s")
    found = run(SCENARIOS, "review", session)
    reopened = found.pop("open")
    measured = f"{reopened['seconds']:.2f} s, 1/{analysis / reopened['seconds']:.0f} of the analysis"
    row("Reopen digits16, to the first grid", f"{measured}, longest gap {gap(reopened)}", "1/20")
    holds("digits16", found)


def rows(_digits, folder):
    """With made-up scores, which are as much work to show as real ones."""
    values, labels = make("five-columns", ROWS)
    dataset = Dataset("made", values, labels.astype(np.int32), tuple("0123456789"), ROWS)
    settings, rng = Settings(features="raw"), np.random.default_rng(0)
    scores = {key: rng.normal(size=ROWS) - 2 for key in ("overall", "knn")}
    save_session(Analysis(dataset, settings, extract(dataset, settings, Job()), scores), folder / "rows.h5")
    holds(f"{ROWS:,} rows", run(SCENARIOS, "review", folder / "rows.h5"))


def tour(path):
    with tempfile.TemporaryDirectory() as folder:
        return run(SCENARIOS, "tour", path, folder)


def pages(_digits, folder):
    print()
    header("Default settings", *TOUR, "Longest gap", "Peak memory")
    for workload, counts in TOURED.items():
        for count in counts:
            values, labels = make(workload, count)
            path, cut = folder / "data.npz", count * 3 // 4
            np.savez(
                path, x_train=values[:cut], y_train=labels[:cut], x_test=values[cut:], y_test=labels[cut:]
            )
            steps = tour(path)
            megabytes = steps.pop("megabytes")
            worst = max(steps, key=lambda name: steps[name]["gap"])
            times = (f"{steps[name]['seconds']:.2f} s" for name in TOUR)
            row(f"{workload}, {count:,}", *times, f"{gap(steps[worst])}, in {worst}", f"{megabytes:,.0f} MB")


def first(_digits, folder):
    for name, variables in (
        ("First run ever", {"NUMBA_CACHE_DIR": str(folder / "cache")}),
        ("Later runs", {}),
    ):
        step = run(SCENARIOS, "sample", **variables)
        measured = f"{step['seconds']:.1f} s, longest gap {gap(step)}"
        row(f"{name}: Try the sample and Analyse, straight after the start", measured, "")


if __name__ == "__main__":
    if precompile.is_needed():
        precompile.precompile(Job())
    parts = {part.__name__: part for part in (start, digits, rows, first, pages)}
    chosen = [part for name, part in parts.items() if name in (sys.argv[2:] or parts)]
    if chosen != [pages]:
        header("Work", "Measured", "Target")
    with tempfile.TemporaryDirectory() as scratch:
        # As after an installation, Python's own bytecode exists.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{scratch}/bytecode"
        tour(SAMPLE)
        for part in chosen:
            part(Path(sys.argv[1]).absolute(), Path(scratch))
