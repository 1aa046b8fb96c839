"""Lays a model over a table: which rows count, and which level of each component they belong to."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import msgspec
import numpy as np

from varprior.errors import VarpriorError, suggest
from varprior.model import arithmetic
from varprior.model.expression import Expr, FormulaFault
from varprior.model.formula import FACTOR_FUNCTIONS, RESIDUAL, Component
from varprior.model.latent import IID, Effect
from varprior.model.likelihood import Model
from varprior.model.table import Factor, Table, folded
from varprior.numeric import Array, Mask
from varprior.progress import checkpoint
from varprior.wording import count, listing


class DesignSummary(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the user is told about the data. It is saved, so it holds no rows."""

    rows: int
    left_out: int
    levels: dict[str, int]
    notices: tuple[str, ...]


@dataclass(frozen=True)
class Design:
    effects: dict[str, Effect]
    summary: DesignSummary


def make_design(model: Model, table: Table) -> Design:
    with _locating(model):
        return _Layout(model, table).design()


def response_sd(model: Model, table: Table) -> float | None:
    """The sd of the response over the rows that count, or None if there is no such thing."""
    with _locating(model):
        return _Layout(model, table).response_sd()


@contextmanager
def _locating(model: Model) -> Iterator[None]:
    try:
        yield
    except FormulaFault as fault:
        raise fault.located(model.formula.text) from None


class _Layout:
    def __init__(self, model: Model, table: Table) -> None:
        self._model = model
        self._table = table
        formula = model.formula
        self._variables = list(dict.fromkeys(variable for term in formula.fixed for variable in term))
        groups = [column for component in formula.components for column in component.columns]
        covariates = [c for expr in (*self._variables, *formula.offsets) for c in arithmetic.columns(expr)]
        predictors = list(dict.fromkeys(map(self._resolve, groups + covariates)))
        outcome = [c for expr in (formula.response, formula.trials) if expr for c in arithmetic.columns(expr)]
        table.prefetch(predictors + [name for column in outcome for name in table.matches(column.value)])
        self._gaps = {name: table.missing(name) for name in predictors}
        self._keep = functools.reduce(np.logical_and, (~gap for gap in self._gaps.values()), np.ones(table.rows, bool))

    def design(self) -> Design:
        rows = int(self._keep.sum())
        if rows == 0:
            gaps = listing([name for name, gap in self._gaps.items() if gap.any()])
            cause = f"Every row has an empty or NA value in {gaps}." if self._table.rows else "There are no rows."
            raise VarpriorError(self._table.place, cause, "Check the table and the formula's columns.")
        self._check_numbers()
        components = self._model.formula.components
        effects = {component.name: self._effect(component, rows) for component in components}
        if self._model.has_residual:
            effects[RESIDUAL] = IID().effect(Factor(np.arange(rows), np.arange(rows)))
        notices = (*self._table.notices(), *self._left_out_notice(), *self._spelling_notices())
        levels = {name: effect.size for name, effect in effects.items()}
        return Design(effects, DesignSummary(rows, self._table.rows - rows, levels, notices))

    def response_sd(self) -> float | None:
        response = self._model.formula.response
        if response is None or not self._available(response):
            return None
        values = self._finite(response, self._keep & ~self._missing(response))
        if len(values) < 2 or values.min() == values.max():
            return None
        largest = np.abs(values).max()
        return float(largest * np.std(np.sort(values) / largest, ddof=1))

    def _resolve(self, column: Expr) -> str:
        found = self._table.matches(column.value)
        if not found:
            remedy = suggest(column.value, filter(None, self._table.names))
            raise FormulaFault(column, f"The data have no column '{column.value}'.", remedy)
        if len(found) > 1:
            cause = f"The data have {len(found)} columns that could be '{column.value}'."
            raise FormulaFault(column, cause, "Give those columns different names.")
        return found[0]

    def _available(self, expr: Expr) -> bool:
        return all(self._table.matches(column.value) for column in arithmetic.columns(expr))

    def _missing(self, expr: Expr) -> Mask:
        gaps = (self._table.missing(self._resolve(column)) for column in arithmetic.columns(expr))
        return functools.reduce(np.logical_or, gaps, np.zeros(self._table.rows, bool))

    def _finite(self, expr: Expr, rows: Mask) -> Array:
        values = arithmetic.evaluate(expr, lambda column: self._table.numbers(self._resolve(column)))
        values = np.broadcast_to(values, rows.shape)
        self._refuse(rows & ~np.isfinite(values), f"{expr} is not a finite number.")
        return values[rows]

    def _refuse(self, bad: Mask, cause: str) -> None:
        if bad.any():
            place = f"{self._table.place}, {self._table.locate(int(bad.argmax()))}"
            raise VarpriorError(place, cause, f"Correct or empty the values ({count(int(bad.sum()), 'row')}).")

    def _check_numbers(self) -> None:
        formula = self._model.formula
        computed = [v for v in self._variables if v.kind != "name" and not v.is_call(*FACTOR_FUNCTIONS)]
        for expr in (*computed, *formula.offsets):
            self._finite(expr.args[0] if expr.is_call("poly") else expr, self._keep)
        # The sum that stands for cbind() holds the response, which the prior must not read.
        if formula.trials is not None and formula.response not in formula.trials.args:
            rows = self._keep & ~self._missing(formula.trials)
            trials = self._finite(formula.trials, rows)
            rows[rows] = (trials < 0) | (trials != np.round(trials))
            self._refuse(rows, f"The number of trials, {formula.trials}, is not a whole number of 0 or more.")

    def _effect(self, component: Component, rows: int) -> Effect:
        checkpoint(f"Reading the levels of {component.name}")
        factors = (self._table.factor(self._resolve(c)).subset(self._keep) for c in component.columns)
        factor = functools.reduce(Factor.crossed, factors)
        if factor.size == 1:
            raise FormulaFault(
                component.where,
                f"'{component.name}' has only one level, so it cannot be told from the intercept.",
                "Remove the term, or check the column.",
            )
        if factor.size == rows and self._model.has_residual:
            raise FormulaFault(
                component.where,
                f"'{component.name}' has one row per level, so it cannot be told from the residual, {RESIDUAL}.",
                "Remove the term, or group by a column whose values repeat.",
            )
        return component.model.effect(factor)

    def _left_out_notice(self) -> Iterator[str]:
        gaps = [f"{name} ({int(gap.sum()):,})" for name, gap in self._gaps.items() if gap.any()]
        if gaps:
            left_out = count(int((~self._keep).sum()), "row")
            yield f"Left out {left_out} with an empty or NA value in {listing(gaps)}."

    def _spelling_notices(self) -> Iterator[str]:
        columns = (column for component in self._model.formula.components for column in component.columns)
        for name in dict.fromkeys(map(self._resolve, columns)):
            labels = self._table.factor(name).labels
            if labels.dtype == object and (twins := _twins(labels.tolist())):
                yield f"In {name}, '{twins[0]}' and '{twins[1]}' are spelled differently, so they are two groups."


def _twins(labels: list[str]) -> tuple[str, str] | None:
    """Two labels that may have been meant as one."""
    seen: dict[str, str] = {}
    for label in labels:
        first = seen.setdefault(folded(label).removesuffix(".0"), label)
        if first != label:
            return first, label
    return None
