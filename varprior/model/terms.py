"""Wilkinson's algebra: expands a*b, a/b and (a + b)^2 into lists of terms."""

from varprior.model.expression import Expr, FormulaFault

MAX_TERMS = 1000

# The variables of an interaction. The intercept is the empty term.
Term = tuple[Expr, ...]
INTERCEPT: Term = ()


def expand(expr: Expr, start: tuple[Term, ...] = ()) -> list[Term]:
    """The terms of `expr`, added to or taken from those in `start`."""
    terms = list(start)
    for part in expr.args if expr.kind == "sum" else (expr,):
        removing = part.kind == "minus"
        operand = (part.args[0] if removing else part).bare()
        if operand.kind == "number" and float(operand.value) == 0:
            removing, found = not removing, [INTERCEPT]
        else:
            found = _expand_product(operand)
        if removing:
            removed = set(map(frozenset, found))
            terms = [term for term in terms if frozenset(term) not in removed]
        else:
            terms = _distinct(terms + found, part)
    return terms


def term_name(term: Term) -> str:
    return ":".join(map(str, term)) or "Intercept"


def _expand_product(expr: Expr) -> list[Term]:
    if expr.kind in ("sum", "minus"):
        return expand(expr)
    if expr.kind == "number":
        if float(expr.value) != 1:
            raise FormulaFault(expr, "A number other than 0 or 1 is not a term.", "Put arithmetic in I().")
        return [INTERCEPT]
    if expr.is_operator("^"):
        return _power(expr)
    if not expr.is_operator(":", "*", "/", "%in%"):
        return [(expr,)]
    left, right = expand(expr.args[0]), expand(expr.args[1])
    if expr.value == "/":
        outer = tuple(variable for term in left for variable in term)
        return _distinct(left + _cross([outer], right, expr), expr)
    crossed = _cross(left, right, expr)
    return _distinct(left + right + crossed if expr.value == "*" else crossed, expr)


def _power(expr: Expr) -> list[Term]:
    base, order = expand(expr.args[0]), expr.args[1]
    if order.kind != "number" or float(order.value) not in range(1, 10):
        raise FormulaFault(order, "The order of interaction must be from 1 to 9.", "Put arithmetic in I().")
    if len(base) == 1:
        raise FormulaFault(expr, "In a formula ^ crosses terms; it does not square.", f"Write I({expr}).")
    terms = base
    for _ in range(int(float(order.value)) - 1):
        terms = _distinct(terms + _cross(terms, base, expr), expr)
    return terms


def _cross(left: list[Term], right: list[Term], where: Expr) -> list[Term]:
    _check_count(len(left) * len(right) // 10, where)
    return [tuple(dict.fromkeys(a + b)) for a in left for b in right]


def _distinct(terms: list[Term], where: Expr) -> list[Term]:
    first: dict[frozenset[Expr], Term] = {}
    for term in terms:
        first.setdefault(frozenset(term), term)
    _check_count(len(first), where)
    return list(first.values())


def _check_count(terms: int, where: Expr) -> None:
    if terms > MAX_TERMS:
        raise FormulaFault(where, f"This expands to more than {MAX_TERMS:,} terms.", "Cross fewer terms.")
