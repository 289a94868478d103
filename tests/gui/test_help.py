import re
from importlib.metadata import version

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QTextDocument

from oddlens_gui.frame.workspace import PAGES
from oddlens_resources import MANUAL


def test_f1_opens_the_page_about_what_is_on_view(qtbot, window, load, images):
    def helped():
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        qtbot.keyClick(window, Qt.Key.Key_F1)
        manual = window.help.manual
        assert manual.text.toPlainText().startswith(manual.contents.currentItem().text())
        manual.close()
        return manual.text.source().fileName()

    assert helped() == "README.md"
    load(images, analyse=False)
    found = []
    for title in PAGES:
        window.workspace.show_page(title)
        found.append(helped())
    assert found == ["inputs.md", "review.md", "study.md", "compare.md", "map.md"]


def test_links_and_images_work(window, monkeypatch):
    browsed = []
    monkeypatch.setattr(QDesktopServices, "openUrl", browsed.append)
    window.help.show("README.md")
    manual, text = window.help.manual, window.help.manual.text
    assert set(manual.pages) == {MANUAL / "README.md", *MANUAL.glob("docs/*.md")}
    text.anchorClicked.emit(QUrl("docs/review.md"))
    image = text.document().resource(QTextDocument.ResourceType.ImageResource, QUrl("images/samples.png"))
    assert 0 < image.width() <= text.viewport().width()
    text.anchorClicked.emit(QUrl("inputs.md#limits"))
    assert manual.contents.currentItem().text() == "Inputs"
    assert text.verticalScrollBar().value() > text.verticalScrollBar().maximum() * 0.8 > 0
    text.anchorClicked.emit(QUrl("https://example.org"))
    assert browsed == [QUrl("https://example.org")] and text.source().fileName() == "inputs.md"
    text.backward()
    assert manual.contents.currentItem().text() == "Reviewing"


def test_every_shortcut_of_the_menus_is_listed(window, load, images):
    load(images)
    window.help.shortcuts.trigger()
    listed = re.split(r", |\n", window.help.manual.text.toPlainText())
    keys = {action.shortcut().toString() for action in window.findChildren(QAction)}
    assert len(keys) > 15
    assert keys - {*listed, "", "Ctrl+Y"} == set()


def test_about_names_the_version(window, messages):
    window.help.about.trigger()
    [box] = messages()
    assert f"Oddlens {version('oddlens')}" in box.text() and "MNIST" in box.text()
