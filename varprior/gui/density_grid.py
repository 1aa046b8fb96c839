"""A scrolling grid of marginal densities of one kind."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QMouseEvent, QPalette, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from varprior.gui.document import Document
from varprior.gui.plot_view import PlotView
from varprior.gui.widgets import label, tooltip
from varprior.plots.curves import SHARE_AXIS
from varprior.plots.density import LEGEND, DensityPlot
from varprior.plots.figures import axis_for, prior_figure
from varprior.plots.palette import Palette
from varprior.plots.quantities import SHARES, Quantity, quantities, why_empty
from varprior.prior.marginal import Marginal

_NARROWEST, _WIDEST = 215, 420
_LOWEST, _HIGHEST = 135, 300


class DensityView(PlotView):
    margins = 16, 46, 16, 24
    titles = 1

    def __init__(self, document: Document, quantity: Quantity) -> None:
        super().__init__(document)
        self.quantity = quantity
        self.log = False
        self.axis = SHARE_AXIS
        self._axis_is_for: object = None

    @property
    def highlighted(self) -> bool:
        selection, name = self._document.selection, self.quantity.node
        parent = self._document.spec.forest.parent(name)
        return name in selection or bool(self.quantity.kind == SHARES and parent and parent.name in selection)

    @property
    def is_pending(self) -> bool:
        return self.quantity.is_pending(self._document.joint)

    def _create(self, axes: Axes) -> tuple[Sequence[Artist], Sequence[Text]]:
        self.plot = DensityPlot(axes)
        return self.plot.shapes, self.plot.labels

    def _frame(self) -> object:
        document = self._document
        if not document.dragging or self._axis_is_for != (self.quantity, self.log):
            self.axis = axis_for(self.quantity, document.joint, document.pinned, self.log)
            self._axis_is_for = self.quantity, self.log
        return self._title(), self.axis, self.highlighted

    def _title(self) -> str:
        font = self.font()
        font.setBold(True)
        font.setPixelSize(13)
        whole = self.quantity.title(self._document.spec.forest)
        fraction = (self.width() - 26) / QFontMetrics(font).horizontalAdvance(whole)
        return (
            whole
            if fraction >= 1
            else self.quantity.title(self._document.spec.forest, max(14, int(fraction * len(whole))))
        )

    def _draw_frame(self, palette: Palette) -> None:
        title = self.quantity.title(self._document.spec.forest)
        self.setAccessibleName(title)
        self.setToolTip(tooltip(f"{title}\n{LEGEND}"))
        self.plot.frame(self._title(), self.axis, self.quantity.is_share, palette, self.highlighted)

    def _content(self) -> tuple[Marginal, Marginal | None]:
        joint, pinned = self._document.joint, self._document.pinned
        return self.quantity.marginal(joint), self.quantity.counterpart(joint, pinned)

    def _draw_content(self) -> None:
        self.plot.show(self.quantity, *self._content())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._document.select([self.quantity.node])


class DensityGrid(QScrollArea):
    def __init__(self, document: Document, kind: str) -> None:
        super().__init__()
        self._document = document
        self.kind = kind
        self.log = False
        self.views: list[DensityView] = []
        self._revealed: object = None
        self._sheet = QWidget()
        self.empty = label(role="muted", wrap=True)
        self.empty.setParent(self._sheet)
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setWidget(self._sheet)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for widget in (self, self._sheet):
            widget.setBackgroundRole(QPalette.ColorRole.Base)
        document.changed.connect(self.refresh)

    def figure(self) -> Figure:
        return prior_figure(self._document.joint, self.kind, self._document.pinned, self.log)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        wanted = quantities(self._document.joint, self.kind)
        if wanted != [view.quantity for view in self.views] or not wanted:
            self._set_quantities(wanted)
        for view in self.views:
            view.log = self.log
            view.update()
        if self._revealed != self._document.selection:
            self._revealed = self._document.selection
            self._reveal()

    def _reveal(self) -> None:
        """Scrolls to the selected node's plots, unless one of them is already in full view."""
        marked = [view for view in self.views if view.highlighted]
        top, room = self.verticalScrollBar().value(), self.viewport().height()
        if marked and not any(top <= view.y() <= top + room - view.height() for view in marked):
            self.verticalScrollBar().setValue(marked[0].y())

    def _set_quantities(self, wanted: list[Quantity]) -> None:
        for view in self.views[len(wanted) :]:
            view.hide()
            view.deleteLater()
        self.views = self.views[: len(wanted)] + [DensityView(self._document, q) for q in wanted[len(self.views) :]]
        for view, quantity in zip(self.views, wanted, strict=True):
            view.quantity = quantity
            if view.parent() is None:
                view.setParent(self._sheet)
        self.empty.setText("" if wanted else why_empty(self.kind))
        self._arrange()

    def _arrange(self) -> None:
        room, total = self.maximumViewportSize(), max(len(self.views), 1)
        width = room.width() - self.verticalScrollBar().sizeHint().width()
        columns = max(1, min(total, width // _NARROWEST))
        rows = -(-total // columns)
        across = min(width // columns, _WIDEST)
        # Where rows are hidden, the next one peeps out to show that there are more.
        shown = max(1, (room.height() - 26) // _LOWEST)
        down = room.height() // rows if rows * _LOWEST <= room.height() else (room.height() - 26) // shown
        down = min(max(down, _LOWEST), _HIGHEST)
        self._sheet.resize(width, rows * down)
        self.empty.setGeometry(self._sheet.rect())
        for i, view in enumerate(self.views):
            view.setGeometry(i % columns * across, i // columns * down, across, down)
            view.show()
        self.verticalScrollBar().setSingleStep(down // 3)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._arrange()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()
