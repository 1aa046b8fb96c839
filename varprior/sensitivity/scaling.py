"""Power-scaling: how far each posterior moves when the prior, or the likelihood, is raised to a power near 1."""

from dataclasses import dataclass

import numpy as np

from varprior.errors import VarpriorError, suggest
from varprior.fit.posterior import Posterior
from varprior.fit.unknowns import Unknown
from varprior.fit.weights import effective_size
from varprior.linalg.threads import one_thread
from varprior.progress import checkpoint
from varprior.sensitivity.contraction import contraction
from varprior.sensitivity.distance import Ordered, Score, Tilt
from varprior.sensitivity.likelihoods import IntegratedLikelihood
from varprior.sensitivity.terms import Term, prior_terms

CONDITIONAL, INTEGRATED = LIKELIHOODS = "conditional", "integrated"
CONFLICT, STRONG_PRIOR = "prior-data conflict", "strong prior, weak likelihood"
CAUSE_UNCLEAR, UNDECIDED = "sensitive to the prior, cause unclear", "undecided"
# With more coefficients than this, the prior of one is not tried against all the others.
MAX_CROSSED = 30


@dataclass(frozen=True)
class Scaled:
    """One unknown. `prior` is for all the terms together, and `by_term` for each alone."""

    unknown: Unknown
    title: str
    contraction: float | None
    prior: Score
    likelihood: Score
    by_term: dict[Term, Score]

    @property
    def diagnosis(self) -> str:
        """Empty if the prior does not matter."""
        if not self.prior.is_high:
            return UNDECIDED if self.prior.is_high is None else ""
        return {True: CONFLICT, False: STRONG_PRIOR, None: CAUSE_UNCLEAR}[self.likelihood.is_high]

    @property
    def influences(self) -> list[Term]:
        """The terms that pass the threshold alone, the strongest first."""
        return sorted((t for t, s in self.by_term.items() if s.is_high), key=lambda t: -(self.by_term[t].value or 0))


@dataclass(frozen=True)
class Sensitivity:
    """`unscaled` names the priors that cannot be scaled, and `likelihood` is one of LIKELIHOODS."""

    rows: tuple[Scaled, ...]
    terms: tuple[Term, ...]
    unscaled: tuple[str, ...]
    likelihood: str

    def __getitem__(self, title: str) -> Scaled:
        rows = {row.title: row for row in self.rows}
        if not isinstance(title, str) or title not in rows:
            raise VarpriorError("Sensitivity", f"There is no unknown '{title}'.", suggest(str(title), rows))
        return rows[title]


def inflation(posterior: Posterior) -> float:
    """How much more the variance of an average is than with independent draws of the same weights."""
    return max(1.0, effective_size(posterior.weights) / posterior.diagnostics.ess)


@one_thread()
def power_scale(posterior: Posterior, likelihood: str = CONDITIONAL) -> Sensitivity:
    """With the integrated likelihood, coefficients still answer to the conditional one, since they are in it."""
    if likelihood not in LIKELIHOODS:
        raise VarpriorError("Likelihood", f"'{likelihood}' is not one to scale.", suggest(str(likelihood), LIKELIHOODS))
    joint, weights = posterior.joint, posterior.weights
    tilts, total = {}, np.zeros(len(weights))
    for term, density in prior_terms(posterior):
        checkpoint("Power-scaling the prior")
        tilts[term], total = Tilt(weights, density), total + density
    together, conditional = Tilt(weights, total), Tilt(weights, posterior.draws.log_likelihood)
    of_variances = (
        Tilt(weights, IntegratedLikelihood(posterior).log_likelihood) if likelihood == INTEGRATED else conditional
    )
    rows: list[Scaled] = []
    is_crowded = len(joint.coefficients) > MAX_CROSSED
    for unknown in posterior.unknowns:
        checkpoint(f"Power-scaling: {len(rows) / len(posterior.unknowns):.0%}")
        (order, line), is_coefficient = posterior.ordered(unknown), unknown.kind == "coefficient"
        draws = Ordered(unknown.scale.from_line(line), order, weights, inflation(posterior))
        by_term = {
            term: draws.score(tilt)
            for term, tilt in tilts.items()
            if not (is_crowded and is_coefficient and term.kind == "coefficient" and term.name != unknown.name)
        }
        scores = draws.score(together), draws.score(conditional if is_coefficient else of_variances)
        title = unknown.title(joint.spec.forest)
        rows.append(Scaled(unknown, title, contraction(posterior, unknown), *scores, by_term))
    unscaled = [f"the total of {name}" for name, law in joint.totals.items() if law is None]
    unscaled += [each.column.name for each in joint.coefficients if each.prior.law() is None]
    return Sensitivity(tuple(rows), tuple(tilts), tuple(unscaled), likelihood)
