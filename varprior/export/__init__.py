"""Code for other tools, one module per target."""

from collections.abc import Callable

from varprior.errors import VarpriorError
from varprior.export import stan
from varprior.prior.joint import JointPrior

TARGETS: dict[str, Callable[[JointPrior], str]] = {"stan": stan.render}


def render(joint: JointPrior, target: str) -> str:
    if not isinstance(target, str) or target not in TARGETS:
        raise VarpriorError("Export", f"'{target}' is not a target.", f"The targets are: {', '.join(TARGETS)}.")
    return TARGETS[target](joint)
