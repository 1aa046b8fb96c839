"""Which prior each coefficient has: the user's, for it, its term or all; or else the default."""

import math
from dataclasses import dataclass, replace

import numpy as np

from varprior.errors import VarpriorError, suggest
from varprior.families import CoefficientPrior, Horseshoe, Normal
from varprior.model.design import DesignSummary
from varprior.model.fixed import FixedColumn
from varprior.model.likelihood import BINOMIAL, GAUSSIAN
from varprior.model.spec import Default, Spec
from varprior.model.terms import INTERCEPT as INTERCEPT_TERM
from varprior.prior.evidence import Evidence
from varprior.wording import number

INTERCEPT, EVERY, OVERDISPERSION = "Intercept", "*", "(overdispersion)"
# The sd of a default: in outcome scales for a Gaussian model, and as it stands on a link.
_WIDE, _ON_A_LINK = 2.5, 1.5


@dataclass(frozen=True)
class Assigned:
    """`key` is the name under which the user gave the prior. It is None for a default."""

    column: FixedColumn
    prior: CoefficientPrior
    key: str | None
    origin: str


def all_columns(spec: Spec, summary: DesignSummary) -> list[FixedColumn]:
    has_intercept = INTERCEPT_TERM in spec.model.formula.fixed
    return [FixedColumn(INTERCEPT, INTERCEPT, 0.0, 0.0, 1.0)] * has_intercept + list(summary.columns or ())


def side_terms(spec: Spec) -> tuple[str, ...]:
    """What has a prior but no place in the tree: the fixed terms, and a negative binomial's overdispersion."""
    return spec.model.formula.coefficients + (OVERDISPERSION,) * (spec.dispersion_prior is not None)


def covered(assigned: list[Assigned], key: str) -> list[Assigned]:
    """The coefficients to which a prior under that name could apply."""
    return [each for each in assigned if key in _keys(each.column)]


def _keys(column: FixedColumn) -> tuple[str, ...]:
    """The most specific first."""
    return (INTERCEPT,) if column.name == INTERCEPT else (column.name, column.term, EVERY)


def key_title(key: str) -> str:
    return "all slopes" if key == EVERY else key


def known_keys(spec: Spec, summary: DesignSummary) -> list[str]:
    return list(dict.fromkeys([*spec.model.formula.coefficients, *(c.name for c in summary.columns or ()), EVERY]))


def assign(spec: Spec, summary: DesignSummary) -> list[Assigned]:
    given, defaults, known = dict(spec.coefficients), dict(spec.defaults), known_keys(spec, summary)
    for key in given.keys() - set(known):
        raise VarpriorError("Coefficients", f"There is no fixed effect '{key}'.", suggest(str(key), known))
    assigned = []
    for column in all_columns(spec, summary):
        if key := next((key for key in _keys(column) if key in given), ""):
            assigned.append(Assigned(column, given[key], key, ""))
        else:
            default = defaults.get(column.name) or _slope_default(spec, column)
            assigned.append(Assigned(column, default.prior, None, default.origin))
    for key, members in horseshoes(assigned).items():
        prior = members[0].prior
        if key == INTERCEPT or (isinstance(prior, Horseshoe) and prior.nonzero >= len(members)):
            cause = f"{prior} expects no fewer than the {len(members)} that share it to be other than zero."
            raise VarpriorError(f"Coefficients {key}", cause, 'Expect fewer, or give it to all slopes with "*".')
        if flat := [each.column.name for each in members if not each.column.sd]:
            raise VarpriorError(f"Coefficient {flat[0]}", "Its column is constant, so it has no scale.", "Remove it.")
    return assigned


def horseshoes(assigned: list[Assigned]) -> dict[str, list[Assigned]]:
    """The coefficients that share each horseshoe."""
    groups: dict[str, list[Assigned]] = {}
    for each in assigned:
        if isinstance(each.prior, Horseshoe):
            groups.setdefault(each.key or "", []).append(each)
    return groups


def with_defaults(spec: Spec, evidence: Evidence, keep: bool = False) -> Spec:
    """Fixes the defaults as numbers. With `keep`, those that the specification has stay as they are."""
    before = dict(spec.defaults) if keep else {}
    defaults = {
        column.name: before.get(column.name)
        or (_intercept_default(spec, evidence) if column.name == INTERCEPT else _slope_default(spec, column))
        for column in all_columns(spec, evidence.summary)
    }
    return replace(spec, defaults=tuple(defaults.items()))


def _rounded(value: float) -> float:
    return float(f"{min(max(value, 1e-100), 1e100):.4g}")


def _slope_default(spec: Spec, column: FixedColumn) -> Default:
    is_gaussian = spec.model.likelihood is GAUSSIAN
    effect = f"{_WIDE} outcome scales" if is_gaussian else f"{_ON_A_LINK} on the {spec.model.likelihood.link} scale"
    per = "" if column.step == 1 else f" for a change of one sd, {number(column.step)}"
    sd = (_WIDE * spec.scale.value if is_gaussian else _ON_A_LINK) / column.step
    return Default(Normal(0.0, _rounded(sd)), f"default: an sd of {effect}{per}")


def _intercept_default(spec: Spec, evidence: Evidence) -> Default:
    likelihood, offset = spec.model.likelihood, evidence.offset()
    allowing = ", allowing for the offset" * bool(spec.model.formula.offsets)
    if likelihood is BINOMIAL:
        return Default(
            Normal(round(-float(offset.mean()), 5) + 0.0, _ON_A_LINK), f"default for the logit link{allowing}"
        )
    y, offset = evidence.responses(offset)
    origin = f"default: centred on the response's mean{allowing}" if len(y) else f"default with no response{allowing}"
    if likelihood is GAUSSIAN:
        sd = _rounded(_WIDE * spec.scale.value)
        centre = (float(y.mean()) if len(y) else 0.0) - float(offset.mean())
        return Default(Normal(round(centre, 4 - math.floor(math.log10(sd))) + 0.0, sd), origin)
    events = max(float(y.sum()), 0.5) if len(y) else len(offset)
    return Default(Normal(round(math.log(events) - float(np.logaddexp.reduce(offset)), 5) + 0.0, _WIDE), origin)
