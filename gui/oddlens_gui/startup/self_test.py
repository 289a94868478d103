"""`oddlens-gui --self-test`: shows that an installation works, without touching the user's own work."""

from __future__ import annotations

import ast
import os
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
from numba.core import event
from PySide6.QtCore import QEventLoop, QSettings, QTimer

import oddlens
import oddlens_gui
from oddlens_gui.frame.window import Window
from oddlens_gui.frame.workspace import PAGES
from oddlens_gui.tasks import Lane

PATIENCE_SECONDS = 900
POLL_MILLISECONDS = 50
OPTIONAL_LIBRARIES = ("dask", "distributed")


def self_test() -> int:
    """Run every check, say how each went, and return the exit status."""
    failures = 0
    with (
        TemporaryDirectory(prefix="oddlens-", ignore_cleanup_errors=True) as folder,
        mock.patch.dict(os.environ, ODDLENS_RECOVERY=str(Path(folder, "recovery"))),
        event.install_recorder("numba:compile") as compiled,
    ):
        for name, check in CHECKS.items():
            try:
                check(Path(folder))
                print(f"ok      {name}", flush=True)
            except Exception:
                failures += 1
                print(f"FAILED  {name}\n{traceback.format_exc()}", flush=True)
    print(f"Functions compiled: {sum(each.is_end for _, each in compiled.buffer)}.")
    print("The self-test failed." if failures else "The self-test passed.")
    return int(failures > 0)


class _UnattendedWindow(Window):
    """Keeps its failures for `settle` to raise, since nobody is there to read a dialog."""

    def __init__(self, store: QSettings) -> None:
        super().__init__(store)
        self._errors: list[BaseException] = []

    def report(self, title: str, error: BaseException) -> None:
        self._errors.append(error)

    def settle(self) -> None:
        """Wait until no background task is left."""
        deadline, loop = time.monotonic() + PATIENCE_SECONDS, QEventLoop()
        while True:
            QTimer.singleShot(POLL_MILLISECONDS, loop.quit)
            loop.exec()
            if self._errors:
                raise self._errors[0]
            if not any(lane.busy for lane in self.findChildren(Lane)):
                return
            _require(time.monotonic() < deadline, f"{self.document.activity} does not end")

    def show_every_page(self) -> None:
        assert self.workspace is not None
        for title in PAGES:
            self.workspace.show_page(title)
            self.settle()
            self.grab()
        self.settle()

    def close_unasked(self) -> None:
        self.document.work.cancel()
        self.document.unsaved = False
        self.close()


def _check_window(folder: Path) -> None:
    window = _UnattendedWindow(QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat))
    document, session = window.document, folder / "sample.h5"
    with mock.patch("sys.excepthook", lambda _kind, error, _trace: window.report("", error)):
        try:
            window.show()
            _require(not window.windowIcon().pixmap(32).isNull(), "the icon cannot be drawn")
            for command in (window.commands.try_sample, window.commands.analyse):
                command.trigger()
                window.settle()
            window.show_every_page()
            first = document.analysis
            document.save(session)
            window.settle()
            window.commands.open(session)
            window.settle()
            window.show_every_page()
        finally:
            window.close_unasked()
    again = document.analysis
    assert first is not None and again is not None
    _require(again is not first and again.study is not None, "the session did not open with its study")
    _require(np.array_equal(first.ranking(), again.ranking()), "the reopened session ranks differently")


def _check_workbook(folder: Path) -> None:
    import xlsxwriter

    from oddlens.analysis import Analysis

    with xlsxwriter.Workbook(folder / "plants.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["height", "width", "label"])
        for row in range(1, 41):
            sheet.write_row(row, 0, [row % 7 + 0.5, row % 11 + 0.5, "ab"[row % 2]])
    analysis = Analysis(oddlens.load(folder / "plants.xlsx"), oddlens.Settings())
    exported = oddlens.export_cleaned(analysis, folder / "cleaned")
    _require(exported.kept == 40, "rows were lost")
    _require("plants" in exported.report.read_text("utf-8"), "the report does not name the data")


def _check_pictures(folder: Path) -> None:
    from PIL import Image

    suffixes = ("bmp", "gif", "jpg", "png", "ppm", "tif", "webp")
    (pictures := folder / "pictures").mkdir()
    for suffix in suffixes:
        Image.radial_gradient("L").convert("RGB").save(pictures / f"disc.{suffix}")
    _require(len(oddlens.load(pictures)) == len(suffixes), "a format cannot be read")


def _check_detectors(_folder: Path) -> None:
    from sklearn.tree import DecisionTreeClassifier

    from oddlens.detectors import PRESETS, resolve

    resolve(PRESETS)
    _require(DecisionTreeClassifier().fit([[0], [1]], [0, 1]).predict([[1]])[0] == 1, "a tree cannot learn")


def _check_network(folder: Path) -> None:
    from onnx import TensorProto, helper

    from oddlens.features.neural.network import Network
    from oddlens.features.neural.store import BUNDLED

    pixels = helper.make_tensor_value_info("pixels", TensorProto.FLOAT, [1, 3, 4, 4])
    row = helper.make_tensor_value_info("row", TensorProto.FLOAT, [1, 48])
    graph = helper.make_graph([helper.make_node("Flatten", ["pixels"], ["row"])], "flat", [pixels], [row])
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 20)])
    (folder / "flat.onnx").write_bytes(model.SerializeToString())
    _require(Network(folder / "flat.onnx").width == 48, "a network gives the wrong output")
    if BUNDLED.exists():
        Network(BUNDLED)


def _check_imports(_folder: Path) -> None:
    """Many imports stand inside functions, where a missing library would go unnoticed until it is needed."""
    for package in (oddlens, oddlens_gui):
        for source in Path(package.__path__[0]).rglob("*.py"):
            for node in ast.walk(ast.parse(source.read_bytes())):
                if isinstance(node, ast.Import):
                    for alias in node.names:
                        _import(alias.name, [])
                elif isinstance(node, ast.ImportFrom) and node.module:
                    _import(node.module, [alias.name for alias in node.names])


def _import(name: str, members: list[str]) -> None:
    if name.partition(".")[0] not in OPTIONAL_LIBRARIES:
        module = __import__(name, fromlist=members)
        for member in members:
            getattr(module, member)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise RuntimeError(otherwise)


CHECKS: dict[str, Callable[[Path], None]] = {
    "The window analyses, saves and reopens the sample": _check_window,
    "A workbook is read, and exported with a report": _check_workbook,
    "Every picture format is read": _check_pictures,
    "The detectors are found": _check_detectors,
    # This comes before the imports, because `Network` loads ONNX Runtime with its telemetry off.
    "A neural network runs": _check_network,
    "Every library is there": _check_imports,
}
