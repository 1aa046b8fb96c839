"""A table as a formula sees it: names resolved, arithmetic evaluated, and bad rows pointed out."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from varprior.errors import NotNumberError, VarpriorError, suggest
from varprior.model import arithmetic
from varprior.model.expression import Expr, FormulaFault
from varprior.model.table import Factor, Table
from varprior.numeric import Array, Mask
from varprior.wording import count

# Stands for a column that numbers the rows, for one effect per row.
ROW = ".row"
_LARGEST = 1e150  # beyond which squares overflow


@contextmanager
def pointing_at(term: Expr, formula: str) -> Iterator[None]:
    """Marks the term whose file an error is about, so that an option can be added to it."""
    try:
        yield
    except VarpriorError as error:
        error.text, error.span = formula, term.span
        raise


class Columns:
    def __init__(self, table: Table) -> None:
        self.table = table

    def has(self, expr: Expr) -> bool:
        return all(self.table.matches(column.value) for column in arithmetic.columns(expr))

    def resolve(self, column: Expr) -> str:
        found = self.table.matches(column.value) or [ROW] * (column.value == ROW)
        if not found:
            remedy = suggest(column.value, filter(None, self.table.names))
            raise FormulaFault(column, f"The data have no column '{column.value}'.", remedy)
        if len(found) > 1:
            cause = f"The data have {len(found)} columns that could be '{column.value}'."
            raise FormulaFault(column, cause, "Give those columns different names.")
        return found[0]

    def _is_row_number(self, column: Expr) -> bool:
        return self.resolve(column) not in self.table.names

    def factor(self, column: Expr) -> Factor:
        if self._is_row_number(column):
            return Factor(np.arange(self.table.rows), np.arange(1, self.table.rows + 1))
        return self.table.factor(self.resolve(column))

    def numbers(self, column: Expr) -> Array:
        if self._is_row_number(column):
            return np.arange(1.0, self.table.rows + 1)
        return self.table.numbers(self.resolve(column))

    def missing(self, expr: Expr) -> Mask:
        gaps = (self.table.missing(self.resolve(c)) for c in arithmetic.columns(expr) if not self._is_row_number(c))
        return functools.reduce(np.logical_or, gaps, np.zeros(self.table.rows, bool))

    def finite(self, expr: Expr, rows: Mask, is_response: bool = False) -> Array:
        """Its values in those rows. Only a plain response may take them from the labels of categories."""
        if not (is_response and expr.kind == "name"):
            self._refuse_categories(expr)
        values = np.broadcast_to(arithmetic.evaluate(expr, self.numbers), rows.shape)[rows]
        self.refuse(rows, ~np.isfinite(values), f"{expr} is not a finite number.")
        self.refuse(rows, np.abs(values) > _LARGEST, f"{expr} is too large to compute with.")
        return values

    def _refuse_categories(self, expr: Expr) -> None:
        """Their labels and their positions are both numbers, and R's as.numeric() takes the positions."""
        for name in map(self.resolve, arithmetic.columns(expr)):
            if self.table.is_categorical(name):
                error = NotNumberError(
                    f"{self.table.place}, column {name}",
                    "It holds categories (a factor), and the formula needs numbers from it.",
                    "If its labels are quantities, store it as a numeric column.",
                )
                error.is_all_text = True
                raise error

    def refuse(self, rows: Mask, bad: Mask, cause: str) -> None:
        """`bad` has one entry for each of the `rows`."""
        if bad.any():
            place = f"{self.table.place}, {self.table.locate(int(np.flatnonzero(rows)[bad.argmax()]))}"
            raise VarpriorError(place, cause, f"Correct or empty the values ({count(int(bad.sum()), 'row')}).")
