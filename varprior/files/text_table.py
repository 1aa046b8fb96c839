"""Tables whose cells are text, and the reading of numbers from them."""

from abc import abstractmethod

import numpy as np

from varprior.errors import VarpriorError
from varprior.files.cells import first_non_number, to_numbers
from varprior.model.table import Factor, Table
from varprior.numeric import Array


class TextTable(Table):
    @property
    @abstractmethod
    def decimal_mark(self) -> str | None:
        """The table's own, where other cells or the separator show it."""

    def numbers(self, name: str) -> Array:
        factor = self.factor(name)
        cells = factor.labels.tolist()
        failures = {mark: first_non_number(cells, mark) for mark in ".,"}
        readings = {mark: to_numbers(cells, mark) for mark, failure in failures.items() if failure is None}
        if not readings:
            culprit = max(failure or 0 for failure in failures.values())
            raise self._cell_error(name, factor, culprit, "is not a number.", "Correct it, or leave it empty.")
        if len(readings) == 2 and (differ := readings["."] != readings[","]).any():
            if self.decimal_mark is None and any("," in cell for cell in cells):
                cause = "could have a decimal comma or a thousands separator."
                remedy = "Save the column with a decimal point and no thousands separator."
                raise self._cell_error(name, factor, int(differ.argmax()), cause, remedy)
            values = readings[self.decimal_mark or "."]
        else:
            values = next(iter(readings.values()))
        return np.append(values, np.nan)[factor.codes]

    def _cell_error(self, name: str, factor: Factor, level: int, cause: str, remedy: str) -> VarpriorError:
        where = self.locate(int((factor.codes == level).argmax()))
        return VarpriorError(f"{self.place}, {where}, column {name}", f"'{factor.labels[level]:.60}' {cause}", remedy)
