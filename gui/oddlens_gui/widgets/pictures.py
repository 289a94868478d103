"""From arrays to pixels on screen, and from widgets to images."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import QWidget

from oddlens.arrays import Array
from oddlens_gui import theme

EXPORT_DENSITY = 2
LARGEST_PIXEL_ART = 64


def to_image(picture: Array) -> QImage:
    pixels = np.ascontiguousarray(picture)
    layout = QImage.Format.Format_Grayscale8 if pixels.ndim == 2 else QImage.Format.Format_RGB888
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], layout)
    return image.convertToFormat(QImage.Format.Format_RGB32)


def draw_picture(painter: QPainter, box: QRect, image: QImage) -> None:
    """Fit `image` into `box`. Small images keep their hard pixel edges."""
    target = QRect(QPoint(), image.size().scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio))
    target.moveCenter(box.center())
    shrinks = image.width() > target.width() * painter.device().devicePixelRatio()
    smooth = shrinks or max(image.width(), image.height()) > LARGEST_PIXEL_ART
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
    painter.drawImage(target, image)


def blank_image(size: QSize) -> QImage:
    image = QImage(size * EXPORT_DENSITY, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(EXPORT_DENSITY)
    image.fill(QColor(theme.current().surface))
    return image


def snapshot(widget: QWidget) -> QImage:
    image = blank_image(widget.size())
    widget.render(image, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)
    return image


class Picture(QWidget):
    """One image, as large as fits."""

    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()

    def show_picture(self, picture: Array) -> None:
        self.image = to_image(picture)
        self.update()

    def clear(self) -> None:
        self.image = QImage()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.image.isNull():
            with QPainter(self) as painter:
                draw_picture(painter, self.rect(), self.image)
