"""What the window asks of the engines. Everything here may run on any thread."""

import math

from varprior.fit.posterior import BUILT_IN, STAN, Diagnostics, Posterior
from varprior.prior.joint import JointPrior
from varprior.sensitivity.engines import fit_with
from varprior.wording import count, number

TITLES = {BUILT_IN: "Built-in", STAN: "Stan"}
SEED = 1


def fit(joint: JointPrior, engine: str) -> Posterior:
    """With the work done that would otherwise hold up the first plot and the first step of a slider."""
    posterior = fit_with(engine, joint, SEED)
    posterior.reweighted(joint)
    for unknown in posterior.unknowns[:40]:
        posterior.ordered(unknown)
        if prior := unknown.prior(joint):
            prior.median()
    return posterior


def in_brief(found: Diagnostics) -> str:
    parts = [f"ESS {found.ess:,.0f}"]
    if found.pareto_k is not None and math.isfinite(found.pareto_k):
        parts.append(f"Pareto k {found.pareto_k:.2f}")
    if found.rhat is not None:
        parts.append(f"R-hat {found.rhat:.3f}")
    if found.divergences is not None:
        parts.append(count(found.divergences, "divergence"))
    return "  ·  ".join([*parts, "reweighted" if found.reweighted else f"fitted in {number(found.seconds, 2)} s"])
