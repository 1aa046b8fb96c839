"""The likelihood of each draw's variances, with the effects and coefficients integrated out."""

import numpy as np

from varprior.errors import FitError, VarpriorError
from varprior.fit.hyper import Hyper, Values
from varprior.fit.observed import Observed
from varprior.fit.posterior import BUILT_IN, Posterior
from varprior.model.likelihood import GAUSSIAN
from varprior.numeric import Array
from varprior.progress import checkpoint

_CELLS_AT_ONCE = 150_000


def integrated_log_likelihood(posterior: Posterior) -> Array:
    """Exact for a Gaussian model, and Laplace's approximation otherwise. NaN where it cannot be computed."""
    from varprior.fit.gaussian import GaussianIntegral
    from varprior.fit.laplace import LaplaceIntegral

    observed, hyper, values = Observed(posterior.joint), Hyper(posterior.joint), posterior.draws.values
    remedy = "Scale the conditional likelihood."
    mixed = {each.name for each in hyper.coordinates if each.kind == "mixing"}
    if mixed and (posterior.diagnostics.engine != BUILT_IN or posterior.diagnostics.reweighted):
        raise VarpriorError("Integrated likelihood", "With Student-t priors it needs a fresh built-in fit.", remedy)
    try:
        integral = (GaussianIntegral if observed.likelihood is GAUSSIAN else LaplaceIntegral)(observed)
    except FitError as error:
        raise VarpriorError("Integrated likelihood", error.cause, remedy) from None
    result, step = np.full(len(posterior.weights), np.nan), max(1, _CELLS_AT_ONCE // integral.cells)
    counted = np.flatnonzero(posterior.weights > 1e-12 / len(result))
    for start in range(0, len(counted), step):
        checkpoint(f"Integrating out the effects: {start / len(counted):.0%}")
        rows = counted[start : start + step]
        batch = Values(
            {name: each[rows] for name, each in values.log_variances.items()},
            {name: each[rows] for name, each in values.roots.items()},
            None if values.dispersion is None else values.dispersion[rows],
            {name: values.mixing[name][rows] for name in mixed},
        )
        found = integral(batch, None)
        result[rows] = np.where(found.failed, np.nan, found.log_likelihood)
        if not start:
            integral.learn()
    return result
