"""The posterior of the variances, in the coordinates that it is sampled in."""

import math

import numpy as np

from varprior.families.laws import Affine, StandardT
from varprior.fit.hyper import Hyper
from varprior.fit.integral import Integral, Integrated, joined
from varprior.numeric import Array
from varprior.progress import checkpoint

# A coordinate is centre + _KNEE × sinh(u): straight where data speak, and logarithmic along a PC prior's far tail.
_KNEE = 4.0
_FARTHEST = 28.0


class Target:
    """Points are in rows."""

    def __init__(self, hyper: Hyper, integral: Integral) -> None:
        self.hyper, self.integral, self.size = hyper, integral, len(hyper.coordinates)
        centres = {"total": integral.log_typical, "dispersion": -1.0}
        self._centre = np.array([centres.get(each.kind, 0.0) for each in hyper.coordinates])
        # Jeffreys' prior cannot be drawn from, so something wide stands in for it in proposals.
        self._laws = [each.law or Affine(StandardT(3.0), integral.log_typical, 2.0) for each in hyper.coordinates]

    def line(self, u: Array) -> Array:
        return self._centre + _KNEE * np.sinh(u.clip(-_FARTHEST, _FARTHEST))

    def from_line(self, line: Array, coordinates: int | slice = slice(None)) -> Array:
        return np.arcsinh((line - self._centre[coordinates]) / _KNEE).clip(-_FARTHEST, _FARTHEST)

    def from_priors(self, coordinate: int, p: Array) -> Array:
        return self.from_line(self._laws[coordinate].quantile(p), coordinate)

    def log_priors(self, u: Array) -> tuple[Array, Array]:
        """The prior's log density; and by coordinate, that of what `from_priors` draws."""
        line, stretch = self.line(u), np.log(np.cosh(u.clip(-_FARTHEST, _FARTHEST))) + math.log(_KNEE)
        each = np.column_stack(self.hyper.log_densities(line)) + stretch
        each[np.abs(u) > _FARTHEST] = -np.inf
        whole = each.sum(axis=1)
        for i, coordinate in enumerate(self.hyper.coordinates):
            if coordinate.law is None:
                each[:, i] += self._laws[i].log_density(line[:, i])
        return whole, each

    def integrate(self, u: Array, rng: np.random.Generator | None, activity: str) -> Integrated:
        line, step, batches = self.line(u), self.integral.batch, []
        for start in range(0, len(u), step):
            checkpoint(activity.format(done=start))
            batches.append(self.integral(self.hyper.decode(line[start : start + step]), rng))
        self.integral.learn()
        return joined(batches)

    def log_density(self, u: Array) -> Array:
        """Free of noise, for finding modes."""
        found = self.integrate(u, None, "Finding the most likely variances")
        return np.where(found.failed, -np.inf, found.log_likelihood + self.log_priors(u)[0])
