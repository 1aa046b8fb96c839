"""Joint variance priors for hierarchical models."""

from typing import TYPE_CHECKING, Any

from varprior import elicit, presets
from varprior.api import Predictive, Prior, load, make_prior
from varprior.errors import FitError, VarpriorError, VarpriorWarning
from varprior.examples import example
from varprior.families import (
    LKJ,
    PC,
    PC0,
    PC1,
    PCM,
    Beta,
    Dirichlet,
    Flat,
    Gamma,
    HalfCauchy,
    HalfNormal,
    HalfStudentT,
    Horseshoe,
    InvGamma,
    Jeffreys,
    LogNormal,
    Normal,
    StudentT,
    Weibull,
)
from varprior.files.tables import read_table
from varprior.model.balanced import Balanced
from varprior.prior.marginal import Marginal

if TYPE_CHECKING:
    from varprior.api.posterior import Posterior
else:

    def __getattr__(name: str) -> Any:
        if name != "Posterior":
            raise AttributeError(f"module 'varprior' has no attribute {name!r}")
        from varprior.api.posterior import Posterior  # the fit is slow to import

        return Posterior


def edit(prior: Prior) -> Prior:
    """Opens the prior in the window, and returns it as it stands when the window is closed."""
    from varprior.gui.launch import edit_prior  # `import varprior` loads no Qt

    return edit_prior(prior)


__all__ = [
    "LKJ",
    "PC",
    "PC0",
    "PC1",
    "PCM",
    "Balanced",
    "Beta",
    "Dirichlet",
    "FitError",
    "Flat",
    "Gamma",
    "HalfCauchy",
    "HalfNormal",
    "HalfStudentT",
    "Horseshoe",
    "InvGamma",
    "Jeffreys",
    "LogNormal",
    "Marginal",
    "Normal",
    "Posterior",
    "Predictive",
    "Prior",
    "StudentT",
    "VarpriorError",
    "VarpriorWarning",
    "Weibull",
    "edit",
    "elicit",
    "example",
    "load",
    "make_prior",
    "presets",
    "read_table",
]
