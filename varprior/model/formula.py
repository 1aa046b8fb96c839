"""What a formula means: its response, fixed effects and variance components."""

import functools
from dataclasses import dataclass

from varprior.model import arithmetic
from varprior.model.components import (
    Component,
    bar_components,
    checked_variable,
    flag,
    mc_components,
    only_argument,
)
from varprior.model.expression import FORMULA, Expr, FormulaFault, parse_sides, spell
from varprior.model.latent import RW2
from varprior.model.terms import INTERCEPT, Term, expand, term_name

RESIDUAL = "eps"
MAX_COMPONENTS = 100


@dataclass(frozen=True)
class Outcome:
    """With known standard errors `se` there is no residual, unless `sigma` asks for one as well."""

    response: Expr | None = None
    trials: Expr | None = None
    se: Expr | None = None
    sigma: bool = False


@dataclass(frozen=True)
class Formula:
    text: str
    outcome: Outcome
    fixed: tuple[Term, ...]
    offsets: tuple[Expr, ...]
    components: tuple[Component, ...]

    @property
    def coefficients(self) -> tuple[str, ...]:
        return tuple(map(term_name, self.fixed))

    @property
    def linear_terms(self) -> tuple[Term, ...]:
        """The fixed terms, and those that have joined the tree."""
        return (*self.fixed, *(term for component in self.components for term in component.terms))

    @property
    def blocks(self) -> dict[str, tuple[str, ...]]:
        """The components that are correlated with each other, under the name of the first."""
        return self._gathered("block")

    @property
    def bundles(self) -> dict[str, tuple[str, ...]]:
        """The splits that a shorthand such as bym2 brings with it."""
        return self._gathered("bundle")

    def component(self, name: str) -> Component | None:
        return next((component for component in self.components if component.name == name), None)

    def _gathered(self, field: str) -> dict[str, tuple[str, ...]]:
        keys = dict.fromkeys(filter(None, (getattr(component, field) for component in self.components)))
        return {key: tuple(c.name for c in self.components if getattr(c, field) == key) for key in keys}


def parse_formula(text: str) -> Formula:
    return _parse(FORMULA.require_text(text))


@functools.lru_cache(maxsize=32)
def _parse(text: str) -> Formula:
    left, right = parse_sides(text)
    try:
        _refuse_borrowed(right)
        return Formula(text, _left_side(left), *_right_side(right))
    except FormulaFault as fault:
        raise fault.located(text) from None


def _refuse_borrowed(right: Expr) -> None:
    """Terms of brms, mgcv, INLA and glmmTMB, each with how it is written here."""
    for part in right.walk():
        if part.is_operator("|", "||") and (inner := part.args[0]).is_operator("|"):
            remedy = f"Remove |{inner.args[1]}, and put effects that are correlated in one term."
            raise FormulaFault(inner, "Correlations across terms are not supported.", remedy)
        if part.kind != "call" or not part.args:
            continue
        column = spell(part.args[0].value) if part.args[0].kind == "name" else "column"
        options = {arg.value: arg.args[0] for arg in part.args if arg.kind == "keyword"}
        if part.is_call("gr") and "cov" in options:
            remedy = f'Write the whole term as mc({column}, cov = "file"), naming the file that holds {options["cov"]}.'
            raise FormulaFault(part, "gr() cannot take a covariance here.", remedy)
        if part.is_call("f"):
            model = options["model"].value if "model" in options else "iid"
            remedy = f'Write mc() in its place, as in mc({column}, model = "{model}").'
            raise FormulaFault(part, "INLA's f() is called mc() here.", remedy)
        if part.is_call("s") and "bs" in options and options["bs"].value == "re":
            raise FormulaFault(part, "s() is not supported.", f"Write mc({column}) for an effect per group.")
        if part.is_call("s", "te", "ti", "t2", "gp", "bs", "ns"):
            remedy = f'Write mc({column}, model = "rw2") for a smooth curve in one column.'
            raise FormulaFault(part, f"{part.value}() is not supported.", remedy)
        if part.is_call("ar", "ar1"):
            remedy = 'Write mc(time, model = "ar1", rho = 0.7), with your own column and correlation.'
            raise FormulaFault(part, f"{part.value}() is not supported.", remedy)


def _left_side(left: Expr | None) -> Outcome:
    outcome = Outcome(left)
    if left is not None and left.is_call("cbind"):
        if len(left.args) != 2:
            raise FormulaFault(left, "cbind() takes two arguments.", "Write cbind(successes, failures).")
        outcome = Outcome(left.args[0], trials=Expr("sum", "", left.args, left.span))
    elif left is not None and left.is_operator("|"):
        match left.args:
            case response, Expr("call", "trials", (trials,)):
                outcome = Outcome(response, trials=trials)
            case response, Expr("call", "se", (se,)):
                outcome = Outcome(response, se=se)
            case response, Expr("call", "se", (se, Expr("keyword", "sigma") as sigma)):
                outcome = Outcome(response, se=se, sigma=flag(sigma))
            case _:
                addition = left.args[1]
                raise FormulaFault(
                    addition, f"'{addition}' is not supported.", "Only trials(n) or se(s) can follow the |."
                )
    for expr in filter(None, (outcome.response, outcome.trials, outcome.se)):
        arithmetic.check(expr)
    return outcome


def _right_side(right: Expr) -> tuple[tuple[Term, ...], tuple[Expr, ...], tuple[Component, ...]]:
    if right.is_operator("|", "||"):
        raise FormulaFault(right, "A | stands outside brackets.", "Write each grouping term as (1|group).")
    fixed: list[Term] = []
    offsets: list[Expr] = []
    components: list[Component] = []
    for term in expand(right, start=(INTERCEPT,)):
        special = [v for v in term if v.is_operator("|", "||") or v.is_call("mc", "offset")]
        if term and term_name(term) == term_name(INTERCEPT):
            raise FormulaFault(term[0], "That name belongs to the intercept.", "Write 1 for it, or rename the column.")
        if not special:
            fixed.append(tuple(map(checked_variable, term)))
        elif len(term) > 1:
            raise FormulaFault(special[0], "This cannot be part of an interaction.", "Add it with a +.")
        elif term[0].is_call("offset"):
            offsets.append(only_argument(term[0]))
            arithmetic.check(offsets[-1])
        else:
            components += mc_components(term[0]) if term[0].kind == "call" else bar_components(term[0])
    _check_names(components)
    in_tree = [term for component in components for term in component.terms]
    for component in components:
        if twice := [term for term in component.terms if [*fixed, *in_tree].count(term) > 1]:
            raise FormulaFault(component.where, f"{term_name(twice[0])} is in the model twice.", "Remove one.")
        if isinstance(component.model, RW2) and not component.model.lin_constr:
            fixed += (
                []
                if any(_is_linear_in(term, component.columns[0]) for term in fixed + in_tree)
                else [component.columns]
            )
    return tuple(fixed), tuple(offsets), tuple(components)


def _is_linear_in(term: Term, column: Expr) -> bool:
    if len(term) != 1:
        return False
    (variable,) = term
    return variable == column or (variable.is_call("I", "scale", "poly", "as.numeric") and variable.args[0] == column)


def _check_names(components: list[Component]) -> None:
    if len(components) > MAX_COMPONENTS:
        where = components[MAX_COMPONENTS].where
        raise FormulaFault(where, f"There are more than {MAX_COMPONENTS} components.", "Remove some.")
    seen = {RESIDUAL}
    bundles = {component.bundle: component for component in components if component.bundle}
    for name, component in (*((c.name, c) for c in components), *bundles.items()):
        if name in seen:
            holder = "the residual" if name == RESIDUAL else "another component"
            raise FormulaFault(
                component.where,
                f"The name '{name}' already belongs to {holder}.",
                'Remove this term, or name it with mc(column, name = "other").',
            )
        seen.add(name)
