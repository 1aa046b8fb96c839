"""Adaptive importance sampling of the variances. Every round's draws count, as draws from all the rounds together."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from varprior.errors import FitError
from varprior.fit.integral import Integrated, joined
from varprior.fit.modes import find_modes
from varprior.fit.proposals import Component, Round, fit_mixture
from varprior.fit.target import Target
from varprior.fit.weights import LARGEST_K, Weights, smoothed
from varprior.numeric import Array

LEAST_ESS = 1000
_ROUNDS, _TRIAL_ROUNDS = 14, 4
# Below this efficiency a less noisy likelihood is cheaper than more draws.
_NOISY = 0.15
_MOST_FAILED, _MOST_LIMITED = 0.02, 0.001


@dataclass(frozen=True)
class Sample:
    """`log_weights` are raw, and add up to the marginal likelihood."""

    points: Array
    integrated: Integrated
    log_weights: Array
    weights: Weights


class _Pool:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._rounds: list[Round] = []
        self.batches: list[Integrated] = []
        self.points, self._by_coordinate = np.empty((2, 0, target.size))
        self._log_posterior, self._log_proposal = np.empty((2, 0))
        self.efficiency = 1.0

    def add(self, latest: Round, rng: np.random.Generator, activity: str) -> None:
        points = latest.draw(rng)
        log_prior, by_coordinate = self._target.log_priors(points)
        found = self._target.integrate(points, rng, activity)
        log_posterior = np.where(found.failed, -np.inf, found.log_likelihood + log_prior)
        self._rounds.append(latest)
        self.batches.append(found)
        proposals = [each.log_density(points, by_coordinate) for each in self._rounds]
        earlier = np.logaddexp(self._log_proposal, latest.log_density(self.points, self._by_coordinate))
        self._log_proposal = np.concatenate([earlier, np.logaddexp.reduce(proposals)])
        self._log_posterior = np.concatenate([self._log_posterior, log_posterior])
        self.points, self._by_coordinate = (
            np.vstack([self.points, points]),
            np.vstack([self._by_coordinate, by_coordinate]),
        )
        if found.failed.mean() > 0.5:
            raise FitError("The effects cannot be computed accurately for these data, which may not identify them.")
        own = special.softmax(log_posterior - proposals[-1])
        self.efficiency = float(1 / (own @ own) / len(own))

    @property
    def log_weights(self) -> Array:
        return self._log_posterior - self._log_proposal


def sample(target: Target, wanted: int, most_draws: int, most_seconds: float, rng: np.random.Generator) -> Sample:
    """`most_seconds` is by the integral's own reckoning, and not by the clock."""
    modes, integral = find_modes(target, rng), target.integral
    if not modes:
        raise FitError("The likelihood cannot be computed accurately for these data, which may not identify the model.")
    mixture = [Component(m.point, wide * m.root @ m.root.T, share) for m in modes for wide, share in ((1.2, 3), (5, 1))]
    first = min(max(40 * target.size, wanted // 10), 600 + 40 * target.size)
    pool, count, rounds, spent, ess = _Pool(target), first, 0, 0.0, 0.0
    while True:
        activity = f"Fitting: {min(ess / wanted, 0.99):.0%} ({{done:,}} of {count:,} more draws)"
        pool.add(Round(mixture, count, target), rng, activity)
        weights, rounds, spent = smoothed(pool.log_weights), rounds + 1, spent + count * integral.seconds
        ess, is_sound = weights.ess, weights.pareto_k <= LARGEST_K
        if ess >= wanted and is_sound:
            break
        mixture = fit_mixture(pool.points, weights.values, mixture, rng)
        room = min(most_draws - len(pool.points), (most_seconds - spent) / integral.seconds)
        is_noisy = ess < _NOISY * len(pool.points) and pool.efficiency < _NOISY
        if rounds >= _TRIAL_ROUNDS and (is_noisy or (ess >= wanted and not is_sound)) and integral.work_harder():
            pool, count, rounds, ess = _Pool(target), first, _TRIAL_ROUNDS - 2, 0.0
            wanted = min(wanted, max(LEAST_ESS, int(wanted * 0.4)))
        elif (
            rounds >= _ROUNDS or room < first or (is_noisy and rounds > _TRIAL_ROUNDS and _is_hopeless(pool, ess, room))
        ):
            break
        else:
            needed = (
                (1.03 * wanted - ess) / max(pool.efficiency, ess / len(pool.points))
                if is_sound
                else len(pool.points) / 2
            )
            count = int(min(max(needed, first / 2), (2 if rounds < 3 else 3) * len(pool.points), room))
            count = first if pool.efficiency < _NOISY and rounds < _TRIAL_ROUNDS else count
    found = Sample(pool.points, joined(pool.batches), pool.log_weights, weights)
    _vouch(target, found, min(wanted, LEAST_ESS))
    return found


def _is_hopeless(pool: _Pool, ess: float, room: float) -> bool:
    return ess + room * max(pool.efficiency, ess / len(pool.points)) < LEAST_ESS


def _vouch(target: Target, found: Sample, least: int) -> None:
    weights, integrated = found.weights, found.integrated
    if weights.ess < least or weights.pareto_k > LARGEST_K:
        raise FitError(
            f"Its result is withheld, since it could be biased: {len(found.points):,} draws gave an effective sample "
            f"size of {weights.ess:,.0f} and a Pareto k of {weights.pareto_k:.2f}, "
            f"where {least:,} and {LARGEST_K} are needed."
        )
    if integrated.failed.mean() > _MOST_FAILED:
        raise FitError(
            f"Its result is withheld: {integrated.failed.mean():.0%} of the draws could not be computed accurately."
        )
    limited = weights.values * integrated.limited
    if limited.sum() > _MOST_LIMITED:
        heaviest = np.argsort(-limited)[: min(10, np.count_nonzero(limited))]
        if not target.integral.is_unmoved_by_limits(target.hyper.decode(target.line(found.points[heaviest]))):
            raise FitError("Its result is withheld: the variances are too extreme, or too far apart, to compute with.")
