"""What a formula means: its response, fixed effects and variance components."""

import dataclasses
import functools
from dataclasses import dataclass

from varprior.errors import suggest
from varprior.model import arithmetic
from varprior.model.expression import FORMULA, Expr, FormulaFault, parse_sides
from varprior.model.latent import IID, LATENT_MODELS, LatentModel
from varprior.model.terms import INTERCEPT, Term, expand, term_name

RESIDUAL = "eps"
MAX_COMPONENTS = 100
FACTOR_FUNCTIONS = ("factor", "as.factor")
_FLAGS = {"TRUE": True, "T": True, "True": True, "FALSE": False, "F": False, "False": False}


@dataclass(frozen=True)
class Component:
    """`columns` together give each row's level."""

    name: str
    columns: tuple[Expr, ...]
    model: LatentModel
    where: Expr


@dataclass(frozen=True)
class Formula:
    text: str
    response: Expr | None
    trials: Expr | None
    fixed: tuple[Term, ...]
    offsets: tuple[Expr, ...]
    components: tuple[Component, ...]

    @property
    def coefficients(self) -> tuple[str, ...]:
        return tuple(map(term_name, self.fixed))


def parse_formula(text: str) -> Formula:
    return _parse(FORMULA.require_text(text))


@functools.lru_cache(maxsize=32)
def _parse(text: str) -> Formula:
    left, right = parse_sides(text)
    try:
        response, trials = _left_side(left)
        return Formula(text, response, trials, *_right_side(right))
    except FormulaFault as fault:
        raise fault.located(text) from None


def _left_side(left: Expr | None) -> tuple[Expr | None, Expr | None]:
    if left is None:
        return None, None
    response, trials = left, None
    if left.is_call("cbind"):
        if len(left.args) != 2:
            raise FormulaFault(left, "cbind() takes two arguments.", "Write cbind(successes, failures).")
        response, trials = left.args[0], Expr("sum", "", left.args, left.span)
    elif left.is_operator("|"):
        response, addition = left.args
        if not addition.is_call("trials") or len(addition.args) != 1:
            raise FormulaFault(addition, f"'{addition}' is not supported.", "Only trials(n) can follow the |.")
        trials = addition.args[0]
    for expr in (response, trials):
        if expr is not None:
            arithmetic.check(expr)
    return response, trials


def _right_side(right: Expr) -> tuple[tuple[Term, ...], tuple[Expr, ...], tuple[Component, ...]]:
    if right.is_operator("|", "||"):
        raise FormulaFault(right, "A | stands outside brackets.", "Write each grouping term as (1|group).")
    fixed: list[Term] = []
    offsets: list[Expr] = []
    components: list[Component] = []
    for term in expand(right, start=(INTERCEPT,)):
        special = [v for v in term if v.is_operator("|", "||") or v.is_call("mc", "offset")]
        if not special:
            fixed.append(tuple(map(_checked_variable, term)))
        elif len(term) > 1:
            raise FormulaFault(special[0], "This cannot be part of an interaction.", "Add it with a +.")
        elif term[0].is_call("offset"):
            offsets.append(_only_argument(term[0]))
            arithmetic.check(offsets[-1])
        else:
            components += [_mc_component(term[0])] if term[0].kind == "call" else _bar_components(term[0])
    _check_names(components)
    return tuple(fixed), tuple(offsets), tuple(components)


def _only_argument(call: Expr) -> Expr:
    if len(call.args) != 1:
        raise FormulaFault(call, f"{call.value}() takes one argument.", f"Write {call.value}(column).")
    return call.args[0]


def _checked_variable(variable: Expr) -> Expr:
    if variable.kind == "name" and variable.value == ".":
        raise FormulaFault(variable, "The dot for 'all other columns' is not supported.", "Name the columns.")
    if variable.is_call(*FACTOR_FUNCTIONS):
        _grouping_column(variable)
    elif variable.is_call("poly") and len(variable.args) == 2 and variable.args[1].kind == "number":
        arithmetic.check(variable.args[0])
    else:
        arithmetic.check(variable)
    return variable


def _grouping_column(expr: Expr) -> Expr:
    column = _only_argument(expr) if expr.is_call(*FACTOR_FUNCTIONS, "gr") else expr
    if column.kind != "name":
        raise FormulaFault(column, f"'{column}' is not a column.", "Name the column that holds the groups.")
    return column


def _groupings(expr: Expr) -> list[Term]:
    groupings = [tuple(map(_grouping_column, term)) for term in expand(expr)]
    if not groupings or INTERCEPT in groupings:
        raise FormulaFault(expr, f"'{expr}' is not a grouping.", "Name the column that holds the groups.")
    return groupings


def _bar_components(bar: Expr) -> list[Component]:
    effects, groups = bar.args
    if expand(effects, start=(INTERCEPT,)) != [INTERCEPT]:
        raise FormulaFault(effects, "Only random intercepts are supported.", f"Write (1|{groups}).")
    return [Component(term_name(columns), columns, IID(), bar) for columns in _groupings(groups)]


def _mc_component(call: Expr) -> Component:
    positional = [arg for arg in call.args if arg.kind != "keyword"]
    options: dict[str, Expr] = {}
    for arg in call.args:
        if arg.kind == "keyword" and options.setdefault(arg.value, arg) is not arg:
            raise FormulaFault(arg, f"{arg.value} is given twice.", "Remove one.")
    if len(positional) == 2 and "model" not in options:
        model = positional.pop()
        options["model"] = Expr("keyword", "model", (model,), model.span)
    groupings = _groupings(positional[0]) if len(positional) == 1 else []
    if len(groupings) != 1:
        raise FormulaFault(call, "mc() takes one column, then named options.", 'Write mc(g, name = "u").')
    name = _text(options.pop("name")) if "name" in options else term_name(groupings[0])
    return Component(name, groupings[0], _latent_model(options), call)


def _latent_model(options: dict[str, Expr]) -> LatentModel:
    model: type[LatentModel] = IID
    if choice := options.pop("model", None):
        if (label := _text(choice)) not in LATENT_MODELS:
            raise FormulaFault(choice, f"Model '{label}' is not supported.", suggest(label, LATENT_MODELS))
        model = LATENT_MODELS[label]
    known = [field.name for field in dataclasses.fields(model)]
    for key, option in options.items():
        if key not in known:
            remedy = suggest(key, ["model", "name", *known])
            raise FormulaFault(option, f"The {model.label} model has no option {key}.", remedy)
    return model(**{key: _flag(option) for key, option in options.items()})


def _text(option: Expr) -> str:
    value = option.args[0]
    if value.kind != "string" or not value.value.strip():
        raise FormulaFault(option, f"{option.value} must be text in quotes.", f'Write {option.value} = "…".')
    return value.value.strip()


def _flag(option: Expr) -> bool:
    value = option.args[0]
    if value.kind != "name" or value.value not in _FLAGS:
        raise FormulaFault(option, f"{option.value} is a switch.", "Give it as TRUE or FALSE.")
    return _FLAGS[value.value]


def _check_names(components: list[Component]) -> None:
    if len(components) > MAX_COMPONENTS:
        where = components[MAX_COMPONENTS].where
        raise FormulaFault(where, f"There are more than {MAX_COMPONENTS} components.", "Remove some.")
    seen = {RESIDUAL}
    for component in components:
        if component.name in seen:
            holder = "the residual" if component.name == RESIDUAL else "another component"
            raise FormulaFault(
                component.where,
                f"The name '{component.name}' already belongs to {holder}.",
                'Remove this term, or name it with mc(column, name = "other").',
            )
        seen.add(component.name)
