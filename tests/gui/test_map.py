import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QPainter

from oddlens.explore import cloud
from oddlens_gui.pages.map import map_tab

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    lines = ["<b>mass</b>,length,site,seen,label"]
    for at in range(150):
        mass = rng.normal(50 + 20 * (at % 2), 4)
        cell = {5: "9000000", 9: ""}.get(at, f"{mass:.2f}")
        day = np.datetime64("2024-01-01") + rng.integers(300)
        lines.append(f"{cell},{2 * mass + rng.normal():.1f},{'nse'[at % 3]},{day},{'ab'[at % 2]}")
    (path := tmp_path / "animals.csv").write_text("\n".join(lines))
    return path


@pytest.fixture
def show(qtbot, window, settle):
    def show(title):
        tab = window.workspace.show_page("Map").tabs.show_tab(title)
        settle()
        # A plot takes its final size only once it has been painted.
        for _ in range(3):
            tab.grab()
            qtbot.wait(1)
        return tab

    return show


def pixel(canvas, x, y):
    return canvas.plot.mapFromScene(canvas.view.mapViewToScene(QPointF(x, y)))


def drag(qtbot, canvas, places):
    viewport, pixels = canvas.plot.viewport(), [pixel(canvas, *place) for place in places]
    qtbot.mouseMove(viewport, pixels[0])
    qtbot.mousePress(viewport, LEFT, pos=pixels[0])
    for each in pixels[1:]:
        qtbot.mouseMove(viewport, each)
    qtbot.mouseRelease(viewport, LEFT, pos=pixels[-1])


def under_review(window):
    browser = window.workspace.show_page("Samples").browser
    assert browser.bar.restriction.isVisible()
    return set(browser.view.samples)


@pytest.mark.parametrize("most_dots", [cloud.MOST_DOTS, 10])
def test_a_lasso_sends_its_samples_to_review(
    qtbot, window, load, images, show, settle, monkeypatch, most_dots
):
    monkeypatch.setattr(cloud, "MOST_DOTS", most_dots)
    load(images)
    view = show("Map").view
    points = view.cloud
    assert (points.density is None) == (most_dots > 180)
    ordered = np.sort(points.x)
    gap = np.diff(ordered).argmax()
    edge = ordered[gap : gap + 2].mean()
    drag(qtbot, view.plot, [(-0.02, -0.02), (edge, -0.02), (edge, 1.1), (-0.02, 1.1)])
    settle()
    view.review.click()
    assert under_review(window) == set(np.flatnonzero(points.x < edge))
    browser = window.workspace.show_page("Samples").browser
    browser.bar.restriction.click()
    assert len(browser.view.samples) == 180


def test_a_click_shows_a_sample_and_the_keyboard_selects(qtbot, window, load, table, show, settle):
    load(table)
    view = show("Map").view
    x, y, top = view.cloud.x, view.cloud.y, window.document.ranked.order[0]
    qtbot.mouseClick(view.plot.plot.viewport(), LEFT, pos=pixel(view.plot, x[top], y[top]))
    assert view.title.text() == f"Row {top + 2}"
    for key in [Qt.Key.Key_Right, Qt.Key.Key_Up] * 8:
        qtbot.keyClick(view.plot, key, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClick(view.plot, Qt.Key.Key_Left)
    qtbot.keyClick(view.plot, Qt.Key.Key_Return)
    settle()
    assert under_review(window) == set(np.flatnonzero((abs(x - 0.475) < 0.3) & (abs(y - 0.5) < 0.3)))


def test_the_cut_off_moves_by_dragging_and_by_keyboard(qtbot, window, load, images, show):
    analysis = load(images)
    tab, ranked = show("Scores"), window.document.ranked
    assert tab.count.value() == ranked.cut
    qtbot.keyClick(tab.count, Qt.Key.Key_Up)
    assert tab.sentence.text().startswith(f"{ranked.cut + 1} of 180")
    drag(qtbot, tab.canvas, [(tab.line.value(), 0.5), (0.6, 0.5), (0.5, 0.5)])
    assert tab.line.value() == pytest.approx(0.5, abs=0.01)
    count = tab.count.value()
    assert count > ranked.cut + 1
    tab.review.click()
    assert under_review(window) == set(np.argsort(-analysis.scores[ranked.key])[:count])


def test_every_column_has_every_plot(window, load, table, show, settle, messages):
    names = load(table).dataset.column_names
    tab = show("Columns")
    assert "1 wild value and 1 blank" in tab.sentence.text()
    assert tab.canvas.plot.getAxis("bottom").label.toPlainText().strip() == "<b>mass</b>"
    for kind in range(tab.kind.count()):
        for at, name in enumerate(names):
            tab.kind.setCurrentIndex(kind)
            tab.first.setCurrentIndex(at)
            settle()
            assert tab.sentence.text().startswith(name)
            assert not tab.image().isNull()
    assert not messages()


def test_a_cell_of_the_heat_map_opens_its_scatter_plot(qtbot, load, table, show):
    load(table)
    tab = show("Correlations")
    assert "<b>mass</b> and length" in tab.sentence.text()
    qtbot.mouseClick(tab.canvas.plot.viewport(), LEFT, pos=pixel(tab.canvas, 2, 1))
    assert not tab.isVisible()
    assert show("Columns").sentence.text().startswith("length and seen")


def test_antihubs_go_to_review_and_plots_are_saved(window, user, load, images, show, settle, tmp_path):
    load(images)
    for title in ("Map", "Scores", "Hubs"):
        tab, user.destination = show(title), tmp_path / f"{title}.png"
        tab.save.click()
        settle()
        assert QImage(user.destination).width() > 1000
    tab.reviews[1].click()
    assert 7 in under_review(window)


def test_a_map_is_made_once_and_can_be_cancelled(window, load, images, show, settle, monkeypatch):
    made, make = [], map_tab.make_map
    monkeypatch.setattr(map_tab, "make_map", lambda *given: made.append(given[1]) or make(*given))
    load(images)
    tab = show("Map")
    tab.colour.setCurrentText("Score")
    window.document.choose_ranking("lof")
    settle()
    assert made == ["pca"]
    assert tab.view.cloud.groups.codes[window.document.ranked.order[0]] == 0
    tab.method.setCurrentText("Sammon")
    tab.stop.click()
    assert not tab.view.isVisible()
    tab.stop.click()
    settle()
    assert tab.sentence.text().startswith("The Sammon map")


def test_other_data_replaces_the_tabs(window, load, images, table, show):
    load(images)
    show("Hubs")
    load(table, analyse=False)
    assert window.workspace.show_page("Map").headline.text() == "Nothing to map yet"
    load(table)
    assert "150 samples" in show("Map").sentence.text()


def test_the_lanes_at_the_ends_of_a_scatter_plot_are_named(load, table, show, settle):
    load(table)
    tab = show("Columns")
    tab.show_pair(1, 0)
    settle()
    axis = show("Columns").scatter.plot.plot.getAxis("bottom")
    image = QImage(9, 9, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        drawn = [text for *_, text in axis.generateDrawSpecs(painter)[2]]
    assert {"higher", "blank"} <= set(drawn)


def test_a_tiny_class_is_not_hidden_by_its_name(load, table, show):
    table.write_text(table.read_text() + "\n51,99,n,2024-02-02,stray\n72,140,s,2024-03-02,other")
    assert len(load(table).dataset.classes) == 4
    items = show("Map").view.plot.plot.getPlotItem().items
    assert [item.toPlainText() for item in items if isinstance(item, pg.TextItem)] == ["a", "b"]
