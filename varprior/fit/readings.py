"""Sentences that keep a fit's figures from being taken for the ones that other packages print."""

from varprior.fit.posterior import Posterior
from varprior.prior.fixed_priors import INTERCEPT
from varprior.wording import number

_MOST_SLOPES = 3


def readings(posterior: Posterior) -> list[str]:
    joint, sentences = posterior.joint, []
    units = joint.evidence.summary.slope_units
    for component, unit in list(units.items())[:_MOST_SLOPES]:
        name = joint.spec.forest.leaves[component].name
        low, median, high = (number(value / unit) for value in posterior.sd(name).ppf([0.05, 0.5, 0.95]))
        sentences.append(
            f"The sd of {name} is for a covariate of {number(unit, 4)}: per unit it is {median} ({low} to {high})."
        )
    if len(units) > _MOST_SLOPES:
        sentences.append("The sd of each other slope is also for the root mean square of its covariate.")
    names = [each.column.name for each in joint.coefficients]
    if INTERCEPT in names and len(names) > 1:
        sentences.append("The intercept is for covariates at their means.")
    return sentences
