"""Times the real window, driven by mouse events."""

import statistics
import subprocess
import sys
import time

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import varprior as vp
from benchmarks.timing import forget
from varprior.gui.launch import make_window

BARE = """
import os
from PySide6.QtWidgets import QApplication
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
app = QApplication([])
canvas = FigureCanvasQTAgg(Figure())
canvas.figure.add_subplot().plot([0, 1])
canvas.mpl_connect("draw_event", lambda event: os._exit(0))
canvas.show()
app.exec()
"""
# The real command, stopped once the example's last plot has been painted.
OURS = """
import os
from varprior import cli
from varprior.gui.density_grid import DensityView
paint = DensityView.paintEvent
def painted(view, event):
    paint(view, event)
    if all(hasattr(other, "plot") for other in view.parent().findChildren(DensityView)):
        os._exit(0)
DensityView.paintEvent = painted
cli.main(["schools"])
"""


def start_seconds(repeats: int) -> tuple[float, float]:
    """varprior and the bare window, in turn."""
    times: dict[str, list[float]] = {OURS: [], BARE: []}
    for _ in range(repeats + 1):
        for script, measured in times.items():
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
            measured.append(time.perf_counter() - start)
    return statistics.median(times[OURS][1:]), statistics.median(times[BARE][1:])


def slider_seconds(prior: vp.Prior, split: str, tab: int) -> float:
    """From a mouse move on the split's first slider to the repainted tree, sentence and plots."""
    window = make_window(embedded=True)
    window.resize(1280, 720)
    window.session.adopt(prior.joint, (), "benchmark")
    window.show()
    document, workspace = window.session.document, window.workspace
    assert document is not None and workspace is not None
    document.select([split])
    workspace.tabs.setCurrentIndex(tab)
    QTest.qWait(300)
    forget()
    slider = workspace.inspector.division.sliders[0].slider
    points = [QPoint(x, slider.height() // 2) for x in range(30 + tab, slider.width() - 30, 5)]
    QTest.mousePress(slider, Qt.MouseButton.LeftButton, pos=points[0])
    times = []
    for point in points[1:]:
        before, start = document.spec, time.perf_counter()
        QTest.mouseMove(slider, point)
        while document.spec is before and document.runner.busy:
            QApplication.processEvents()
        for _ in range(2):  # the canvas schedules its repaint in the first pass
            QApplication.processEvents()
        if document.spec is not before:
            times.append(time.perf_counter() - start)
    QTest.mouseRelease(slider, Qt.MouseButton.LeftButton, pos=points[-1])
    window.session.discard()
    window.close()
    return statistics.median(times)
