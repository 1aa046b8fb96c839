"""Priors on fixed effects."""

from typing import Annotated, ClassVar

from varprior.families.base import Family, Parameter


class Normal(Family, frozen=True):
    choice: ClassVar[str] = "Around a value"
    mu: Annotated[float, Parameter("Mean", "location", 0.0)]
    sigma: Annotated[float, Parameter("Sd", "scale", 1.0)]
