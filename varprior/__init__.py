"""Joint variance priors for hierarchical models."""

from typing import TYPE_CHECKING, Any

from varprior import elicit, families, presets
from varprior.api import Predictive, Prior, load, make_prior
from varprior.errors import FitError, VarpriorError, VarpriorWarning
from varprior.examples import example
from varprior.files.tables import read_table
from varprior.model.balanced import Balanced
from varprior.prior.marginal import Marginal

__all__ = [
    "Balanced",
    "FitError",
    "Marginal",
    "Posterior",
    "Predictive",
    "Prior",
    "VarpriorError",
    "VarpriorWarning",
    "edit",
    "elicit",
    "example",
    "load",
    "make_prior",
    "presets",
    "read_table",
]

# Every registered family is public, as in vp.PC. Type checkers cannot read the registry, so they see its modules.
if TYPE_CHECKING:
    from varprior.api.posterior import Posterior
    from varprior.families.coefficients import *  # noqa: F403
    from varprior.families.correlations import *  # noqa: F403
    from varprior.families.shares import *  # noqa: F403
    from varprior.families.totals import *  # noqa: F403
else:
    globals().update(families.FAMILIES)
    __all__ += list(families.FAMILIES)

    def __getattr__(name: str) -> Any:
        if name != "Posterior":
            raise AttributeError(f"module 'varprior' has no attribute {name!r}")
        from varprior.api.posterior import Posterior  # the fit is slow to import

        return Posterior


def edit(prior: Prior) -> Prior:
    """Opens the prior in the window, and returns it as it stands when the window is closed."""
    from varprior.gui.launch import edit_prior  # `import varprior` loads no Qt

    return edit_prior(prior)
