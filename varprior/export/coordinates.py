"""Coordinates for samplers, chosen so that each prior has neither a long tail nor a steep wall."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from varprior.families.laws import Affine, Law, LogGamma, LogitBeta

_MATCHED_SCORE = 2.5
_KNEE = 0.75
# From here on a half-t is as good as half-normal, and needs the same care.
_LIGHT_TAILED_DF = 10


@dataclass(frozen=True)
class Stretch:
    """z = centre + slope·u ± tail·max(|u| − knee, 0)⁴, with a slope, a tail and a knee for each sign of u.

    A PC share's log density can fall as slowly as −√z, which the fourth power turns into −u². The
    slopes cancel the jump that PCM has at its median. So u is close to standard normal. A knee delays a steep
    tail, which would squeeze the moderate shares, where the likelihood changes, into less than a sampler's step.
    """

    centre: float
    slopes: tuple[float, float]
    tails: tuple[float, float]

    @property
    def knees(self) -> tuple[float, ...]:
        return tuple(_KNEE * (tail > slope) for slope, tail in zip(self.slopes, self.tails, strict=True))


def share_stretch(law: Law) -> Stretch:
    low, centre, high = law.quantile(special.ndtr([-_MATCHED_SCORE, 0, _MATCHED_SCORE])).tolist()
    densities = np.exp(law.log_density(centre + np.array([-1e-7, 1e-7])))
    slopes = [_rounded(1 / math.sqrt(2 * math.pi) / density) for density in densities]
    tails = [
        _rounded(max(0, reach - slope * _MATCHED_SCORE) / _MATCHED_SCORE**4)
        for reach, slope in zip((centre - low, high - centre), slopes, strict=True)
    ]
    return Stretch(float(f"{centre:.12g}") + 0.0, (slopes[0], slopes[1]), (tails[0], tails[1]))


@dataclass(frozen=True)
class SdCoordinate:
    """sd = unit × softplus(u)^power or, with no power, exp(u). u is about offset ± multiplier.

    On log sd an exponential tail becomes a wall that samplers crash into; softplus keeps it a slope.
    """

    offset: float
    multiplier: float
    unit: float = 1.0
    power: float | None = None


def sd_coordinate(law: Law | None, typical_sd: float) -> SdCoordinate:
    if law is None:
        return SdCoordinate(_rounded(math.log(typical_sd)), 1.0)
    if isinstance(law, Affine) and isinstance(law.inner, LogGamma):
        shape = law.inner.shape
        offset, multiplier = (shape, _rounded(math.sqrt(shape))) if shape > 2 else (0.0, 1.0)
        return SdCoordinate(offset, multiplier, float(f"{math.exp(law.shift / 2):.10g}"), law.slope / 2)
    low, centre, high = (law.quantile(np.array([0.25, 0.5, 0.75])) / 2).tolist()
    if isinstance(law, Affine) and isinstance(law.inner, LogitBeta) and 2 * law.inner.b >= _LIGHT_TAILED_DF:
        return SdCoordinate(0.0, 1.0, _rounded(math.exp(centre)), 1.0)
    return SdCoordinate(round(centre, 4), min(1.0, _rounded(high - low)))


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
