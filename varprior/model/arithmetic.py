"""Arithmetic on columns, as in log(E) or n - yes. Only the functions listed here exist."""

import operator
from collections.abc import Callable

import numpy as np

from varprior.errors import suggest
from varprior.model.expression import Expr, FormulaFault
from varprior.numeric import Array


def _standardise(x: Array) -> Array:
    known = x[np.isfinite(x)]
    return (x - known.mean()) / known.std(ddof=1) if len(known) > 1 else x * np.nan


FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "I": np.asarray,
    "abs": np.abs,
    "as.numeric": np.asarray,
    "cos": np.cos,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "scale": _standardise,
    "sin": np.sin,
    "sqrt": np.sqrt,
}
_OPERATORS: dict[str, Callable[[Array, Array], Array]] = {
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
}


def check(expr: Expr) -> None:
    """Refuse anything that `evaluate` could not compute."""
    for part in expr.walk():
        if part.kind == "call" and part.value not in FUNCTIONS:
            raise FormulaFault(part, f"There is no function {part.value}().", suggest(part.value, FUNCTIONS))
        if part.kind == "call" and len(part.args) != 1:
            raise FormulaFault(part, f"{part.value}() takes one argument.", f"Write {part.value}(column).")
        if part.kind == "string":
            raise FormulaFault(part, "Quoted text is not a column.", "Put the column's name in backticks.")
        if part.kind == "keyword" or (part.kind == "operator" and part.value not in _OPERATORS):
            raise FormulaFault(part, f"'{part}' is not arithmetic.", "Use columns, numbers and + - * / ^.")


def columns(expr: Expr) -> list[Expr]:
    return [part for part in expr.walk() if part.kind == "name"]


def evaluate(expr: Expr, numbers: Callable[[Expr], Array]) -> Array:
    """`numbers` looks up a column. Undefined results are NaN or infinite."""
    if expr.kind == "name":
        return numbers(expr)
    if expr.kind == "number":
        return np.array([float(expr.value)])
    args = [evaluate(arg, numbers) for arg in expr.args]
    with np.errstate(all="ignore"):
        if expr.kind == "call":
            return FUNCTIONS[expr.value](args[0])
        if expr.kind == "operator":
            return _OPERATORS[expr.value](*args)
        return -args[0] if expr.kind == "minus" else sum(args[1:], args[0])
