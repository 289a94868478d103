"""What the pages show, and what they export."""

import csv

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QLabel

from oddlens.explain.reasons import REASON_NAMES
from oddlens.settings import Settings
from oddlens_gui.dialogs.settings import SettingsDialog
from oddlens_gui.tasks import Lane
from oddlens_gui.widgets.grids import SampleGrid

LEFT = Qt.MouseButton.LeftButton


def test_selecting_by_mouse_and_keyboard_fills_the_inspector(window, load, images, qtbot, settle):
    analysis = load(images)
    browser = window.workspace.show_page("Samples").browser
    strips, inspector = browser.overview, browser.inspector
    assert window.document.selection.sample == 7

    expected = analysis.class_rankings()[0]
    middle = strips.header_height + strips.row_height() * 3 // 2
    qtbot.mouseClick(strips.viewport(), LEFT, pos=QPoint(strips.tiles(1)[0][1] + 5, middle))
    assert window.document.selection.sample == expected[0]
    qtbot.keyClick(strips, Qt.Key.Key_Right)
    settle()
    assert inspector.title.text() == "Labelled <b>a</b>"
    assert inspector.scores.cells.text(0, 1) == f"{analysis.scores['knn'][expected[1]]:.5g}"
    np.testing.assert_array_equal(inspector.given.samples, analysis.neighbours(expected[1], label=0)[0])
    assert strips.tiles(1)[-1][0] == expected[-1]
    assert {label.textFormat() for label in window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}

    qtbot.keyClick(strips, Qt.Key.Key_Return)
    assert browser.view is browser.listing
    window.document.choose_ranking("lof")
    settle()
    np.testing.assert_array_equal(browser.listing.samples, analysis.class_rankings("lof")[0])


def test_the_last_of_a_million_samples_can_be_reached(load, images, qtbot):
    grid = SampleGrid()
    qtbot.addWidget(grid)
    samples = np.r_[np.zeros(999_999, int), 5]
    grid.show_samples(load(images, analyse=False).dataset, samples)
    grid.show()
    with qtbot.waitSignal(grid.picked) as picked:
        qtbot.keyClick(grid, Qt.Key.Key_End)
    assert picked.args == [5]
    assert grid.verticalScrollBar().value() == grid.verticalScrollBar().maximum()


def test_unlabelled_rows_replace_images(window, load, images, tmp_path, settle):
    load(images)
    values = np.random.default_rng(0).normal(size=(60, 3))
    values[11] = 50
    np.save(tmp_path / "rows.npy", values)
    analysis = load(tmp_path / "rows.npy")
    rows = window.workspace.show_page("Samples").browser.view
    assert [rows.cells.text(0, column) for column in (0, 1)] == ["#1", "Sample 11"]
    assert rows.cells.text(0, 4).startswith("▲ 50\nusually ")
    rows.selectRow(3)
    settle()
    assert window.document.selection.sample == analysis.ranking()[3]
    assert window.workspace.show_page("Study").headline.text() == "The study needs classes"


def test_the_plot_reads_out_the_study(window, load, settle, images, qtbot):
    study = load(images).study
    page = window.workspace.show_page("Study")
    page.unit.setCurrentText("Counts")
    settle()
    for _ in study.removals:
        qtbot.keyClick(page.plot, Qt.Key.Key_Right)
    entries = page.plot.legend.entries
    assert entries.heading == f"With {study.removals[-1]} removed"
    expected = [
        study.baseline,
        study.random_mean[-1],
        *(curve.correct[-1] for curve in study.curves.values()),
    ]
    assert [value for _, value in entries.lines] == [f"{value:.0f}" for value in expected]


def test_every_export_writes_its_file(window, load, images, user, settle, tmp_path):
    analysis = load(images)
    window.workspace.show_page("Study")
    settle()
    actions = [each for each in window.commands.export_menu.actions() if each.isEnabled() and not each.menu()]
    assert len(actions) == 7
    for number, action in enumerate(actions[1:]):
        user.destination = path = tmp_path / f"export-{number}"
        action.trigger()
        settle()
        if "image" in action.text():
            image = QImage(str(path))
            assert len({image.pixel(x, image.height() // 2) for x in range(image.width())}) > 2
        else:
            assert len(path.read_text(encoding="utf-8-sig").splitlines()) > 2
    with (tmp_path / "export-0").open(encoding="utf-8-sig") as file:
        assert [float(row["lof"]) for row in csv.DictReader(file)] == list(analysis.scores["lof"])


def test_an_export_never_overwrites_the_source(window, load, images, user, settle, messages):
    load(images)
    user.destination, before = images, images.read_bytes()
    window.commands.export_scores.trigger()
    settle()
    assert images.read_bytes() == before
    assert images.name in messages()[0].text()


def test_settings_survive_the_form_and_mistakes_are_explained(window, load, images):
    dataset = load(images, analyse=False).dataset
    assert SettingsDialog(window, Settings(), dataset).settings() == Settings()
    given = Settings(
        ("knn", "loop"),
        "bits",
        k=7,
        seed=2**32 - 1,
        merge="standardised",
        removals=(5, 50),
        parameters={"loop.extent": 2},
    )
    dialog = SettingsDialog(window, given, dataset)
    assert dialog.settings() == given
    dialog.numbers.setText("many")
    dialog.accept()
    assert not dialog.result()
    assert "whole numbers" in dialog.problem.text()


def test_the_filter_lists_only_reasons_that_a_sample_has(window, load, settle, images):
    load(images, analyse=False)
    window.document.choose_settings(Settings())
    window.commands.analyse.trigger()
    settle()
    box, kinds = window.workspace.show_page("Samples").browser.bar.reason, window.document.ranked.kinds
    listed = [box.itemText(at) for at in range(2, box.count())]
    assert listed == [name for reason, name in REASON_NAMES.items() if (kinds & int(reason)).any()] != []
    assert not window.commands.preparation.isEnabled()


def test_class_shares_are_counted_once_they_are_on_view(window, load, settle, images):
    load(images)
    page = window.workspace.show_page("Study")
    settle()
    assert page.shares.cells.count == 0 and not page.plot.plots[1].isVisible()
    page.tabs.setCurrentIndex(3)
    settle()
    assert page.shares.cells.count == 3


def test_paced_work_gives_way_after_each_step_and_can_be_cancelled(window, settle):
    lane, taken = Lane(window), []

    def steps():
        for step in range(5):
            taken.append(step)
            QTimer.singleShot(0, lane.cancel if step == 1 else lambda: taken.append("turn"))
            yield

    lane.pace(steps())
    settle()
    assert taken == [0, "turn", 1]
