"""Ready-made priors on coefficients, as `vp.presets`."""

from varprior.api import Prior
from varprior.families import Normal
from varprior.prior import presets
from varprior.prior.evidence import Evidence
from varprior.prior.joint import JointPrior, settle


def brms(prior: Prior) -> Prior:
    """With the priors that brms gives coefficients by default. The variance prior stays as it is."""
    evidence = prior.joint.evidence
    return Prior(JointPrior(presets.brms_defaults(prior.joint.spec, evidence), evidence))


def van_zwet(se: float) -> Normal:
    """N(0, se²), for a coefficient whose estimate will have that standard error. It halves the estimate."""
    return Normal(0.0, se)


def r2d2(prior: Prior, mean: float = 0.5, precision: float = 2.0, concentration: float = 0.5) -> Prior:
    """With a new tree: Beta on the explained share, by its mean and precision, and Dirichlet below it."""
    edit = presets.r2d2(prior.joint.spec, mean, precision, concentration)
    return Prior(settle(edit, Evidence(edit.spec.model, prior.joint.evidence.inputs))[0])
