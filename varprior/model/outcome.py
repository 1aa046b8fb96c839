"""The response with its trials, errors and offset, for default priors and for complete models."""

from dataclasses import dataclass

import numpy as np

from varprior.errors import NotNumberError
from varprior.model.columns import Columns
from varprior.model.expression import Expr
from varprior.model.likelihood import BINOMIAL, GAUSSIAN, Model
from varprior.numeric import Array, Mask

_YES_AND_NO = ({"no": 0, "yes": 1}, {"n": 0, "y": 1})


@dataclass(frozen=True)
class Observations:
    """One entry for each row that counts. Where a row is not `observed`, y is 0 and the others are 1."""

    y: Array
    observed: Mask
    trials: Array
    se: Array
    offset: Array


def read_offset(model: Model, columns: Columns, keep: Mask) -> Array:
    offsets = (columns.finite(offset, keep) for offset in model.formula.offsets if columns.has(offset))
    return sum(offsets, np.zeros(int(keep.sum())))


def read_observations(model: Model, columns: Columns, keep: Mask) -> Observations:
    outcome = model.formula.outcome

    def read(expr: Expr | None, otherwise: float) -> tuple[Array, Mask]:
        values, known = np.full(len(keep), otherwise), np.zeros(len(keep), bool)
        if expr is not None and columns.has(expr):
            known = keep & ~columns.missing(expr)
            is_response = expr is outcome.response
            values[known] = _numbers(expr, columns, known, is_response, yes_and_no=model.likelihood is BINOMIAL)
        return values, known

    y, observed = read(outcome.response, 0.0)
    sizes = []
    for expr in (outcome.trials, outcome.se):
        values, known = read(expr, 1.0)
        sizes.append(values)
        if expr is not None:
            columns.refuse(observed, ~known[observed], f"There is a response, but {expr} is empty.")
    trials, se = sizes
    if model.likelihood is not GAUSSIAN:
        counts = y[observed]
        cause = f"The response, {outcome.response}, is not a whole number from 0 to 2 billion."
        columns.refuse(observed, (counts < 0) | (counts != counts.round()) | (counts > 2e9), cause)
    if model.likelihood is BINOMIAL:
        limit = f"the number of trials, {outcome.trials}" if outcome.trials else "1, and the formula gives no trials(n)"
        columns.refuse(observed, y[observed] > trials[observed], f"The response is above {limit}.")
        columns.refuse(observed, trials[observed] % 1 != 0, "The number of trials is not a whole number.")
    return Observations(y[keep], observed[keep], trials[keep], se[keep], read_offset(model, columns, keep))


def _numbers(expr: Expr, columns: Columns, rows: Mask, is_response: bool, yes_and_no: bool) -> Array:
    try:
        return columns.finite(expr, rows, is_response)
    except NotNumberError:
        factor = columns.factor(expr).subset(rows) if yes_and_no and expr.kind == "name" else None
        for meaning in _YES_AND_NO if factor else ():
            if factor and set(words := [label.lower() for label in factor.texts()]) <= meaning.keys():
                return np.array([meaning[word] for word in words], dtype=float)[factor.codes]
        raise
