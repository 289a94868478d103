"""The manual, read from the Markdown files that ship with Oddlens."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QImage,
    QKeySequence,
    QShortcut,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextLength,
    QTextOption,
    QTextTable,
)
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from oddlens_gui import theme
from oddlens_gui.widgets.basics import card, column, row
from oddlens_resources import MANUAL

FRONT_PAGE = "README.md"
IMAGE_WIDTH = 720


class Manual(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Oddlens manual")
        self.resize(1060, 660)
        self.pages = _pages()
        self.contents = QListWidget()
        self.contents.setObjectName("pages")
        self.contents.setAccessibleName("Contents")
        self.contents.setFixedWidth(230)
        self.contents.setSpacing(2)
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.addItems(
            [page.read_text("utf-8").partition("\n")[0].lstrip("# ") for page in self.pages]
        )
        self.text = _Text()
        self.contents.currentRowChanged.connect(lambda at: self.open_page(self.pages[at]))
        self.text.sourceChanged.connect(self._mark)
        self.text.anchorClicked.connect(self._follow)
        QShortcut(QKeySequence(QKeySequence.StandardKey.Back), self).activated.connect(self.text.backward)
        self.setLayout(row(self.contents, card(column(self.text, margin=4)), margin=8))

    def open_page(self, page: Path, heading: str = "") -> None:
        url = QUrl.fromLocalFile(page)
        if heading:
            url.setFragment(heading)
        self.text.setSource(url, QTextDocument.ResourceType.MarkdownResource)

    def _follow(self, link: QUrl) -> None:
        url = self.text.source().resolved(link)
        if not url.isLocalFile():
            QDesktopServices.openUrl(url)
        elif (page := Path(url.toLocalFile())) in self.pages:
            self.open_page(page, url.fragment())

    def _mark(self, url: QUrl) -> None:
        self.contents.blockSignals(True)
        self.contents.setCurrentRow(self.pages.index(Path(url.toLocalFile())))
        self.contents.blockSignals(False)


class _Text(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Manual")
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)
        self.document().setDocumentMargin(16)
        self.sourceChanged.connect(self._finish)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        if kind != QTextDocument.ResourceType.ImageResource:
            return _for_qt(Path(QUrl(name).toLocalFile()).read_text("utf-8"))
        image, ratio = QImage(self.source().resolved(name).toLocalFile()), self.devicePixelRatio()
        if image.isNull():
            return None
        image = image.scaledToWidth(round(IMAGE_WIDTH * ratio), Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(ratio)
        return image

    def _finish(self, url: QUrl) -> None:
        """Qt gives headings no anchors, and leaves Markdown cramped."""
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for block in _blocks(self.document()):
            if (style := block.blockFormat()).headingLevel():
                style.setTopMargin(18)
                style.setBottomMargin(8)
                heading = QTextCursor(block)
                heading.setBlockFormat(style)
                heading.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor)
                anchor = heading.charFormat()
                anchor.setAnchor(True)
                anchor.setAnchorNames([re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")])
                heading.setCharFormat(anchor)
            elif style.hasProperty(QTextFormat.Property.BlockCodeFence):
                style.setBackground(QColor(theme.current().window))
                style.setNonBreakableLines(False)
                QTextCursor(block).setBlockFormat(style)
        for frame in self.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _style_table(frame)
        cursor.endEditBlock()
        if url.hasFragment():
            self.scrollToAnchor(url.fragment())


def _for_qt(markdown: str) -> str:
    """Qt merges an empty cell with its neighbour. Links to files outside the manual become plain text."""
    filled = re.sub(r"(?<=\|) +(?=\|)", " &nbsp; ", markdown)
    return re.sub(r"(?<!!)\[([^]]+)\]\((?!https?:|#|[^)]*\.md)[^)]+\)", r"\1", filled)


def _style_table(table: QTextTable) -> None:
    """A column with more text gets more room."""
    sizes = [
        max(
            table.cellAt(at, each).lastPosition() - table.cellAt(at, each).firstPosition()
            for at in range(table.rows())
        )
        ** 0.5
        for each in range(table.columns())
    ]
    style = table.format()
    style.setColumnWidthConstraints(
        [QTextLength(QTextLength.Type.PercentageLength, 100 * size / sum(sizes)) for size in sizes]
    )
    style.setCellPadding(5)
    style.setTopMargin(8)
    style.setBottomMargin(8)
    style.setBorderBrush(QColor(theme.current().muted))
    table.setFormat(style)


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    return map(document.findBlockByNumber, range(document.blockCount()))


def _pages() -> list[Path]:
    """The front page, the pages in the order in which it links them, and then any others."""
    front = MANUAL / FRONT_PAGE
    contents = front.read_text("utf-8").rpartition("## Manual")[2]
    linked = [MANUAL / name for name in re.findall(r"\((docs/[\w-]+\.md)\)", contents)]
    return [
        page for page in dict.fromkeys([front, *linked, *sorted(MANUAL.glob("docs/*.md"))]) if page.exists()
    ]
