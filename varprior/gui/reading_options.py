"""The row of controls that say how a data file is to be read."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSpinBox, QWidget

from varprior.gui.widgets import Choice, label, row
from varprior.model.table import ReadOptions

_SEPARATORS = {"automatic": None, "comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"}
_DECIMALS = {"automatic": None, "point": ".", "comma": ","}


class ReadingOptions(QWidget):
    changed = Signal(object)  # ReadOptions

    def __init__(self) -> None:
        super().__init__()
        self._options = ReadOptions()
        self.separator, self.decimal = Choice("Separator"), Choice("Decimal mark")
        self.separator.addItems(list(_SEPARATORS))
        self.decimal.addItems(list(_DECIMALS))
        self.header = QSpinBox(maximum=9999)
        self.header.setSpecialValueText("automatic")
        self.header.setKeyboardTracking(False)
        self.header.setAccessibleName("Header line")
        self._object = label(role="muted")
        controls = (
            label("Separator"),
            self.separator,
            label("Decimal mark"),
            self.decimal,
            label("Header line"),
            self.header,
        )
        self.setLayout(row(*controls, self._object, None))
        for signal in (self.separator.activated, self.decimal.activated, self.header.valueChanged):
            signal.connect(self._emit)

    def show_options(self, options: ReadOptions) -> None:
        self._options = options
        separators = list(_SEPARATORS.values())
        self.separator.setCurrentIndex(separators.index(options.separator) if options.separator in separators else -1)
        self.decimal.setCurrentIndex(list(_DECIMALS.values()).index(options.decimal))
        self.header.blockSignals(True)
        self.header.setValue(options.header or 0)
        self.header.blockSignals(False)
        self._object.setText(f"Reading {options.object}" if options.object else "")

    def _emit(self) -> None:
        separator = _SEPARATORS.get(self.separator.currentText(), self._options.separator)
        decimal = _DECIMALS[self.decimal.currentText()]
        self.changed.emit(ReadOptions(separator, decimal, self.header.value() or None, self._options.object))
