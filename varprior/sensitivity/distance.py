"""The cumulative Jensen-Shannon distance that a small power moves weighted draws by, and its Monte Carlo noise."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from varprior.fit.weights import LARGEST_K, smoothed
from varprior.numeric import Array, Indices

POWERS, THRESHOLD = (0.99, 1.01), 0.05
# Noise alone passes this multiple of its root mean square about once in a hundred.
_MARGIN = 2.0
# A power that keeps the first part of the effective draws is harmless, and one below the second is hopeless.
_HARMLESS, _HOPELESS = 0.95, 0.25


@dataclass(frozen=True)
class Score:
    """`noise` is what Monte Carlo error alone would score. `value` is None where the weights cannot be trusted."""

    value: float | None
    noise: float

    @property
    def is_high(self) -> bool | None:
        """Against the threshold; None if noise could have put it on either side."""
        if self.value is None or abs(self.value - THRESHOLD) < _MARGIN * self.noise:
            return None
        return self.value >= THRESHOLD

    def __str__(self) -> str:
        if self.value is None:
            return "withheld"
        return f"{self.value:.3f}" + f" ± {self.noise:.3f}" * (self.is_high is None or self.noise >= 0.01)


class Tilt:
    """The weights after one factor of the posterior is raised to each power. They are not smoothed."""

    def __init__(self, weights: Array, log_density: Array) -> None:
        counts = weights > 1e-12 / len(weights)
        self.is_sound = bool(np.isfinite(log_density[counts]).all())
        centred = np.where(counts & self.is_sound, log_density, 0)
        centred = np.where(counts, centred - weights @ centred, 0)
        self.squares, self.weights = (weights * centred) ** 2, []
        for power in POWERS:
            log_weights = np.log(np.maximum(weights, 1e-300)) + (power - 1) * centred
            tilted = special.softmax(log_weights)
            kept = (weights @ weights) / (tilted @ tilted)
            if kept < _HOPELESS or (kept < _HARMLESS and smoothed(log_weights).pareto_k > LARGEST_K):
                self.is_sound = False
            self.weights.append(tilted)


class Ordered:
    """One unknown's `values`, which `order` sorted. Correlated draws have `inflation` times the variance."""

    def __init__(self, values: Array, order: Indices, weights: Array, inflation: float = 1.0) -> None:
        self._order, self._inflation = order, inflation
        below = np.cumsum(weights[order])[:-1]
        # The distance depends on the range of the draws, so it ends where as many unweighted ones would.
        least = float(weights @ weights) / 2
        self._span = span = slice(*below.searchsorted([least, 1 - least]))
        self._below, self._widths = below[span], np.diff(values[span.start : span.stop + 1])

    def score(self, tilt: Tilt) -> Score:
        if not tilt.is_sound or not 0 < self._widths.sum() < math.inf:
            return Score(None, 0.0)
        slopes = []
        for power, weights in zip(POWERS, tilt.weights, strict=True):
            tilted = np.cumsum(weights[self._order])[self._span].clip(0, 1)
            distance = max(self._distance(self._below, tilted), self._distance(1 - self._below, 1 - tilted))
            slopes.append(distance / abs(math.log2(power)))
        return Score(float(np.mean(slopes)), self._noise(tilt))

    def _distance(self, p: Array, q: Array) -> float:
        middle = (p + q) / 2
        divergence = self._widths @ (special.rel_entr(p, middle) + special.rel_entr(q, middle)) / math.log(2)
        return math.sqrt(max(divergence, 0) / (self._widths @ (p + q)))

    def _noise(self, tilt: Tilt) -> float:
        """To first order the score is a norm of the covariance of the log density with being below each value."""
        squares, p, widths = np.cumsum(tilt.squares[self._order]), self._below, self._widths
        variance = self._inflation * ((1 - p) ** 2 * squares[self._span] + p**2 * (squares[-1] - squares[self._span]))
        return math.sqrt(math.log(2) / 8 * max(widths @ (variance / side) / (widths @ side) for side in (p, 1 - p)))
