"""Tables in the window: roles, sheets, preparation and marked cells."""

from dataclasses import replace

import numpy as np
import pytest
import xlsxwriter
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QLabel, QMessageBox

import oddlens
from oddlens.data.table import Role
from oddlens_gui.dialogs import prompts
from oddlens_gui.dialogs.settings import SettingsDialog

HEADER = ["id", "<b>weight</b>", "height", "colour", "class"]


def plant_rows(count=120):
    """Row 7 weighs fourteen times too much, and row 9 has an odd colour."""
    noise = np.random.default_rng(0).uniform(-0.1, 0.1, (count, 2))
    rows = [
        [f"P{at:03}", f"{10 + a:.2f}", f"{5 + 3 * (at % 2) + b:.2f}", "red", "ab"[at % 2]]
        for at, (a, b) in enumerate(noise)
    ]
    rows[7][1], rows[9][3] = "140.00", "<i>teal</i>"
    return rows


def write_csv(path, rows):
    path.write_text("\n".join(map(",".join, rows)), encoding="utf-8")
    return path


@pytest.fixture
def plants(tmp_path):
    return write_csv(tmp_path / "plants.csv", [HEADER, *plant_rows()])


def shown(table, row):
    return [table.cells.text(row, column) for column in range(table.cells.columnCount())]


def roles(window):
    return [column.role for column in window.document.analysis.dataset.table.columns]


def test_cells_are_previewed_as_typed_and_html_stays_text(window, load, plants):
    load(plants)
    page = window.workspace.show_page("Data")
    assert shown(page.cells, 7) == plant_rows()[7]
    assert shown(page.columns.list, 0)[:2] == ["id", "Identifier"]
    model, tip = page.cells.cells, Qt.ItemDataRole.ToolTipRole
    tips = model.data(model.index(9, 3), tip), model.headerData(1, Qt.Orientation.Horizontal, tip)
    assert [QTextDocumentFragment.fromHtml(text).toPlainText().split()[0] for text in tips] == [
        "<i>teal</i>",
        "<b>weight</b>",
    ]
    assert {label.textFormat() for label in window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_unusual_cells_are_marked_beside_the_usual_value(window, load, plants):
    assert load(plants).study is not None
    browser = window.workspace.show_page("Samples").browser
    browser.open_class(None)
    top = shown(browser.listing, 0)
    assert top[:5] == ["#1", "b", "P007", "", "<b>weight</b> is 14× this class's usual"]
    assert top[5].startswith("▲ 140.00\nusually 10")
    window.document.selection.select(9)
    assert shown(browser.inspector.sample.values, 0)[:3] == ["colour", "◆ <i>teal</i>", "red"]


def test_changing_roles_asks_first_and_lasts_with_the_settings_through_a_new_test_set(
    window, load, plants, user, settle, tmp_path
):
    analysed = load(plants)
    window.document.choose_settings(settings := replace(analysed.settings, scaling="robust"))
    columns = window.workspace.show_page("Data").columns
    columns.select(2)
    columns.list.selectionModel().select(
        columns.list.cells.index(3, 0), columns.list.selectionModel().SelectionFlag.Select
    )
    assert not columns.choices[Role.label].isEnabled()
    user.answer = QMessageBox.StandardButton.Cancel
    columns.choices[Role.ignored].trigger()
    settle()
    assert window.document.analysis is analysed

    user.answer = QMessageBox.StandardButton.Discard
    columns.choices[Role.ignored].trigger()
    settle()
    expected = [Role.identifier, Role.number, Role.ignored, Role.ignored, Role.label]
    assert roles(window) == expected and not window.document.analysis.scores
    window.commands.add_test(write_csv(tmp_path / "more.csv", [HEADER, *plant_rows(20)]))
    settle()
    assert window.document.analysis.dataset.test_count == 20
    assert (roles(window), window.document.settings) == (expected, settings)


def test_roles_change_in_a_session_without_its_source_and_never_overwrite_it(
    window, load, plants, user, settle, tmp_path
):
    load(plants)
    user.destination = tmp_path / "kept.h5"
    window.commands.save.trigger()
    settle()
    plants.unlink()
    load(user.destination, analyse=False)
    window.commands.change_roles({"height": Role.ignored})
    settle()
    assert roles(window)[2] == Role.ignored and window.document.session_path is None


def test_another_sheet_can_be_chosen(window, load, settle, tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "years.xlsx") as book:
        for name, count in (("2023", 40), ("2024", 30)):
            sheet = book.add_worksheet(name)
            for at, cells in enumerate([HEADER, *plant_rows(count)]):
                sheet.write_row(at, 0, cells)
    monkeypatch.setattr(prompts, "ask_choice", lambda *_: "2023")
    assert len(load(tmp_path / "years.xlsx", analyse=False).dataset) == 40
    page = window.workspace.show_page("Data")
    page.sheets.textActivated.emit("2024")
    settle()
    assert (page.cells.cells.count, page.sheets.currentText()) == (30, "2024")
    assert window.document.settings.detectors == ("knn", "lof")


def test_the_preparation_survives_the_form(window, load, plants):
    analysis = load(plants, analyse=False)
    given = replace(analysis.settings, blanks="mean", categories="frequency", reduction="ica", components=2)
    assert SettingsDialog(window, given, analysis.dataset).settings() == given


def test_a_table_of_pixels_shows_as_images(window, load, tmp_path):
    pixels = oddlens.sample().values[:40].reshape(40, -1).astype(str)
    rows = [[str(at % 2), *row] for at, row in enumerate(pixels)]
    load(write_csv(tmp_path / "digits.csv", [["label", *(f"pixel{at}" for at in range(784))], *rows]))
    assert window.workspace.show_page("Samples").browser.inspector.sample.image.width() == 28
    assert window.workspace.show_page("Data").columns.list.cells.count == 785


def test_a_long_name_keeps_its_start_and_its_unit_in_the_preview(window, load, tmp_path):
    name = "Diameter at the widest point as measured twice with callipers (mm)"
    load(write_csv(tmp_path / "long.csv", [["id", name, *HEADER[2:]], *plant_rows()]))
    preview = window.workspace.show_page("Data").cells
    shown_name = preview.cells.headerData(1, Qt.Orientation.Horizontal).splitlines()[0]
    assert shown_name.startswith("Diam") and shown_name.endswith("(mm)")
    assert preview.fontMetrics().horizontalAdvance(shown_name) < preview.columnWidth(1)


def test_enter_offers_the_roles_of_a_column(qtbot, window, load, plants):
    load(plants)
    columns = window.workspace.show_page("Data").columns
    columns.select(2)
    window.activateWindow()
    columns.list.setFocus()
    qtbot.waitUntil(columns.list.hasFocus)
    menu = columns.restore.parent()
    menu.aboutToShow.connect(lambda: QTimer.singleShot(0, menu.close))
    with qtbot.waitSignal(menu.aboutToHide):
        qtbot.keyClick(columns.list, Qt.Key.Key_Return)


def test_a_row_of_totals_is_quoted_without_rounding_errors(window, load, tmp_path):
    totals = ["Total", "1330.6999999999997", "", "", ""]
    load(write_csv(tmp_path / "summed.csv", [HEADER, *plant_rows(), totals]))
    assert "'Total 1330.7'" in window.workspace.show_page("Data").notices.toPlainText()
