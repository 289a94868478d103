"""Left to itself, Python would also collect garbage on workers, where destroying a Qt object crashes."""

import gc

from PySide6.QtCore import QObject, QTimer

COLLECT_MILLISECONDS = 2000


def collect_on_this_thread(owner: QObject) -> None:
    def collect() -> None:
        timer.setInterval(COLLECT_MILLISECONDS)
        _, young, middle = gc.get_count()
        gc.collect(2 if middle >= 10 else 1 if young >= 3 else 0)

    gc.disable()
    timer = QTimer(owner)
    timer.timeout.connect(collect)
    timer.start(5 * COLLECT_MILLISECONDS)  # By then, what the imports made is frozen.
