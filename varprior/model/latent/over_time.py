"""Latent models on the ordered values of a column."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from varprior.model.latent.base import Built, LatentModel, OptionFault, option
from varprior.model.sources import MAX_DENSE_LEVELS, MAX_LEVELS
from varprior.numeric import Array
from varprior.wording import exact, number


@dataclass(frozen=True)
class TimeModel(LatentModel):
    """Its levels are the distinct numbers in a column, in order."""

    fewest: ClassVar[int] = 2
    most: ClassVar[int] = MAX_LEVELS

    def build(self, times: Array) -> Built:
        raise NotImplementedError

    def paths(self, times: Array, innovations: Array) -> Array:
        """Draws at unit variance, from standard normal columns as long as `times`."""
        raise NotImplementedError


@dataclass(frozen=True)
class RW1(TimeModel):
    label: ClassVar[str] = "rw1"
    order: ClassVar[int] = 1
    constr: bool = option(True, True)
    scale_model: bool = True

    def build(self, times: Array) -> Built:
        from varprior.model.structures.time import RandomWalk

        walk = RandomWalk(times, self.order, self.scale_model)
        return Built(walk, scales=(walk.scale,))

    def paths(self, times: Array, innovations: Array) -> Array:
        from varprior.model.structures.time import RandomWalk

        return RandomWalk(times, self.order, self.scale_model).paths(innovations[self.order :])

    def description(self) -> str:
        return "a random walk that sums to zero"


@dataclass(frozen=True)
class RW2(RW1):
    label: ClassVar[str] = "rw2"
    order: ClassVar[int] = 2
    fewest: ClassVar[int] = 3
    most: ClassVar[int] = MAX_DENSE_LEVELS
    lin_constr: bool = False

    def description(self) -> str:
        return "a second-order random walk with no mean and no linear trend"


@dataclass(frozen=True)
class AR1(TimeModel):
    label: ClassVar[str] = "ar1"
    rho: float | None = None
    constr: bool = option(False, False)

    def __post_init__(self) -> None:
        if self.rho is None or not abs(self.rho) <= 0.999999:
            raise OptionFault("ar1 needs its correlation at a distance of 1, between −1 and 1.", "Add rho = 0.7, say.")

    def build(self, times: Array) -> Built:
        from varprior.model.structures.time import autoregressive

        assert self.rho is not None
        gaps = np.diff(times)
        if self.rho < 0 and (gaps != gaps.round()).any():
            raise OptionFault("A negative rho needs times that are whole steps apart.", "Rescale the times.")
        return Built(
            autoregressive(times, self.rho),
            (f"Correlation {number(self.rho ** gaps.min())} between the closest times.",),
        )

    def paths(self, times: Array, innovations: Array) -> Array:
        from varprior.model.structures.time import autoregressive_paths

        return autoregressive_paths(times, self.rho or 0, innovations)

    def description(self) -> str:
        return f"an autoregression with correlation {exact(self.rho or 0)}"
