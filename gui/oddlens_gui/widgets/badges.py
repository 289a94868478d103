"""How a decision looks: each has a sign of its own, so that colour is never the only mark."""

from __future__ import annotations

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from oddlens.review.decisions import KEEP, REMOVE, UNDECIDED
from oddlens_gui import theme

BADGE = 18
_LOOKS = {KEEP: ("✓", "#007a59"), REMOVE: ("✕", "#c23b00")}
_RELABELLED = ("→", "#0061a8")


def sign(code: int) -> str:
    return "" if code == UNDECIDED else _LOOKS.get(code, _RELABELLED)[0]


def paint_decision(painter: QPainter, box: QRect, code: int) -> None:
    if code == UNDECIDED:
        return
    if code == REMOVE:
        veil = QColor(theme.current().surface)
        veil.setAlpha(140)
        painter.fillRect(box, veil)
    badge = QRect(box.right() - BADGE + 1, box.top(), BADGE, BADGE)
    painter.fillRect(badge, QColor(_LOOKS.get(code, _RELABELLED)[1]))
    painter.setPen(QColor("white"))
    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, sign(code))


def cut_pen() -> QPen:
    """For the line after the last sample that is suggested for review."""
    return QPen(QColor(theme.current().warning), 2, Qt.PenStyle.DashLine)
