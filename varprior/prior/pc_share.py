"""The PC prior on a two-way split: exponential on the distance, truncated where that is bounded."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from varprior.errors import VarpriorError
from varprior.families import PC1, PCM, PCShare
from varprior.families.laws import Law
from varprior.families.shares import ODDS_FACTOR
from varprior.numeric import Array, logit, solve_increasing
from varprior.prior.distance import Distance, distance_from
from varprior.prior.spectrum import Spectrum

# A request that equals the limit but for rounding is the limit.
_ROUNDING = 1e-11


@dataclass(frozen=True)
class PCShareLaw(Law):
    """The law of z = logit w. Each side of an inner base holds half the mass."""

    distance: Distance
    rate: float

    @property
    def mass_below(self) -> float:
        return 0.5 if self.distance.base else 0.0

    @functools.cached_property
    def heights(self) -> tuple[float, float]:
        """The density of the distance just below and just above the base."""
        below = self.mass_below and self.mass_below / _area(self.distance.below, self.rate)
        return below, (1 - self.mass_below) / _area(self.distance.above, self.rate)

    def log_density(self, u: Array) -> Array:
        distance, log_slope = self.distance.with_log_slope(u)
        below, above = self.heights
        log_height = np.where(distance < 0, math.log(below), math.log(above)) if below else math.log(above)
        return log_height - self.rate * np.abs(distance) + log_slope

    def probability(self, u: Array, upper: bool = False) -> Array:
        distance = self.distance.at(u)
        size = np.abs(distance)
        area = -np.expm1(-self.rate * size) / self.rate if self.rate else size
        below, above = self.heights
        p = np.clip(self.mass_below + np.where(distance < 0, -below, above) * area, 0, 1)
        return 1 - p if upper else p

    def quantile(self, p: Array, upper: bool = False) -> Array:
        p = 1 - p if upper else p
        offset = p - self.mass_below
        area = np.abs(offset) / np.where(offset < 0, *self.heights)
        size = -special.log1p(-np.minimum(self.rate * area, 1)) / self.rate if self.rate else area
        z = self.distance.inverse(np.copysign(size, offset))
        return np.where(p <= 0, -np.inf, np.where(p >= 1, np.inf, z))


def _area(distance: float, rate: float) -> float:
    """The integral of exp(−rate × d) from 0 to `distance`."""
    return -math.expm1(-rate * distance) / rate if rate else distance


@functools.lru_cache(maxsize=512)
def pc_law(prior: PCShare, spectrum: Spectrum) -> Law:
    if isinstance(prior, PC1):
        return _solve(prior.mirrored(), spectrum.mirrored(), prior, spectrum).mirrored()
    return _solve(prior, spectrum, prior, spectrum)


def reach(prior: PCShare, spectrum: Spectrum) -> dict[str, tuple[float, float]]:
    """The range that the design allows for the parameter that sets the rate, given the others."""
    _require_difference(spectrum)
    if isinstance(prior, PC1):
        return {"median": (1 - reach(prior.mirrored(), spectrum.mirrored())["median"][1], 1.0)}
    if isinstance(prior, PCM):
        return {"concentration": (_mass_within(_sides(prior, spectrum), 0.0), 1.0)}
    distance = distance_from(spectrum, 0.0)
    return {"median": (0.0, float(special.expit(distance.inverse(np.array([distance.above / 2]))[0])))}


def _sides(prior: PCShare, spectrum: Spectrum) -> list[tuple[float, float]]:
    """For each side of the base: the distance within which the stated mass lies, and the bound."""
    centre = logit(prior.median)
    if not isinstance(prior, PCM):
        distance = distance_from(spectrum, 0.0)
        return [(float(distance.at(np.array([centre]))[0]), distance.above)]
    distance = distance_from(spectrum, prior.median)
    low, high = distance.at(centre + math.log(ODDS_FACTOR) * np.array([-1.0, 1.0])).tolist()
    return [(-low, distance.below), (high, distance.above)]


def _mass_within(sides: list[tuple[float, float]], rate: float) -> float:
    return sum(_area(inner, rate) / _area(bound, rate) for inner, bound in sides) / len(sides)


def _solve(prior: PCShare, spectrum: Spectrum, stated: PCShare, stated_spectrum: Spectrum) -> PCShareLaw:
    _require_difference(spectrum)
    sides = _sides(prior, spectrum)
    wanted, base = (prior.concentration, prior.median) if isinstance(prior, PCM) else (0.5, 0.0)
    slack = wanted - _mass_within(sides, 0.0)
    if abs(slack) <= _ROUNDING and all(math.isfinite(bound) for _, bound in sides):
        return PCShareLaw(distance_from(spectrum, base), 0.0)
    if slack <= _ROUNDING:
        raise _out_of_reach(stated, stated_spectrum)
    log_rate = solve_increasing(lambda x: _mass_within(sides, math.exp(x)) - wanted, -60.0, 60.0)
    return PCShareLaw(distance_from(spectrum, base), math.exp(log_rate))


def _require_difference(spectrum: Spectrum) -> None:
    if spectrum.indistinguishable:
        raise VarpriorError(
            "PC prior",
            "The data cannot tell the two children apart, since they group the rows in the same way.",
            "Remove one from the model, or use Beta or Dirichlet.",
        )


def _out_of_reach(prior: PCShare, spectrum: Spectrum) -> VarpriorError:
    ((name, (low, high)),) = reach(prior, spectrum).items()
    # Rounded inwards, so that the figure in the message can be used as it stands.
    if low > 0:
        limit = f"at least {math.ceil(low * 1e4 - 1e-7) / 1e4:g}"
    else:
        scale = 10 ** (3 - math.floor(math.log10(high)))
        limit = f"at most {math.floor(high * scale + 1e-7) / scale:g}"
    others = "Beta" if isinstance(prior, PCM) else "PCM or Beta"
    return VarpriorError(
        "PC prior",
        f"{prior} is out of reach: with this design the {name} must be {limit}.",
        f"Keep within that limit, or use {others}, which can express it.",
    )
