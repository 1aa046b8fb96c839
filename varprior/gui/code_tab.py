"""The Code tab: the Stan snippet, ready to copy."""

import re

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QColor, QFontDatabase, QShowEvent, QSyntaxHighlighter
from PySide6.QtWidgets import QApplication, QFrame, QPlainTextEdit, QWidget

from varprior import export
from varprior.gui import theme
from varprior.gui.document import Document
from varprior.gui.widgets import button, column, row
from varprior.prior.describe import PENDING

_KEYWORDS = re.compile(
    r"\b(functions|transformed|data|parameters|model|generated|quantities|real|int|vector|simplex|array|matrix"
    r"|target|return|for|in|if|else)\b"
)


class _Highlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        palette = theme.colours()
        for match in _KEYWORDS.finditer(text):
            self.setFormat(match.start(), len(match[0]), QColor(palette.curve))
        if "//" in text:
            self.setFormat(text.index("//"), 2 * len(text), QColor(palette.muted))


class CodeTab(QWidget):
    copy_requested = Signal()
    save_requested = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._shown: object = None
        self.text = QPlainTextEdit(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.setAccessibleName("Stan code")
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.text.setFrameShape(QFrame.Shape.NoFrame)
        self._highlighter = _Highlighter(self.text.document())
        self.copy_button = button("Copy", self.copy_requested.emit, role="primary")
        self.copy_button.setMinimumWidth(100)
        self._confirmation = QTimer(self, singleShot=True, interval=1500)
        self._confirmation.timeout.connect(lambda: self.copy_button.setText("Copy"))
        buttons = column(self.copy_button, button("Save…", self.save_requested.emit), None, margins=(10, 10))
        self.setLayout(row(self.text, buttons, spacing=0))
        document.changed.connect(self.refresh)

    def code(self) -> str:
        return export.render(self._document.joint, "stan")

    def copy(self) -> None:
        QApplication.clipboard().setText(self.code())
        self.copy_button.setText("Copied")
        self._confirmation.start()

    def refresh(self) -> None:
        if self.isVisible() and self._shown is not self._document.joint:
            self._shown = self._document.joint
            position = self.text.verticalScrollBar().value()
            self.text.setPlainText(f"// {PENDING}" if self._document.joint.pending else self.code())
            self.text.verticalScrollBar().setValue(position)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self._shown is not None:
            self._highlighter.rehighlight()
