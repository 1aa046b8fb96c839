"""Joint variance priors for hierarchical models."""

from varprior import elicit, presets
from varprior.api import Predictive, Prior, load, make_prior
from varprior.errors import VarpriorError, VarpriorWarning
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
