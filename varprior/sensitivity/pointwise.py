"""The density of each row given a draw, with the finest independent effect integrated out where that can be done.

A row that all but fixes its own effect cannot be left out by importance sampling unless that effect goes too.
"""

import math

import numpy as np
from scipy import special

from varprior.fit.counts import Counts
from varprior.fit.draws import Draws
from varprior.fit.gaussian import noise_floor
from varprior.model.formula import RESIDUAL
from varprior.model.likelihood import GAUSSIAN
from varprior.numeric import Array, Indices

# The other rows of a larger level say enough about its effect.
_FEW = 5
_NODES, _NEWTON_STEPS = 15, 100


class Pointwise:
    """`component` is the one that is integrated out, if any."""

    def __init__(self, draws: Draws) -> None:
        self._draws, seen = draws, draws.observed
        independent = [
            part.component.name
            for part in seen.model.parts
            if not part.component.block and not (structure := part.effect.structure).needs_root
            if not structure.is_dense
            and structure.precision.matrix is None
            and not len(structure.precision.constraints)
        ]
        self.component = max(independent, key=lambda name: len(np.unique(seen.designs[name].indices)), default=None)
        if self.component is not None:
            self._design = seen.designs[self.component]
            self._members = self._design.tocsc()
            if np.diff(self._members.indptr)[self._design.indices].min() > _FEW:
                self.component = None

    def __call__(self, row: int) -> Array:
        """Log densities of one observed row, given the other rows of its level."""
        if self.component is None:
            return self._draws.pointwise(np.array([row]))[0]
        level, members = self._design.indices[row], self._members
        rows = members.indices[members.indptr[level] : members.indptr[level + 1]].astype(np.intp)
        if len(rows) > _FEW:
            return self._draws.pointwise(np.array([row]))[0]
        rows = np.array([row, *rows[rows != row]])
        loading = self._design.data[rows, None]
        rest = self._draws.predictor(rows) - loading * self._draws.effects[self.component][:, level]
        loading = loading * np.exp(self._draws.values.log_variances[self.component].clip(-700, 300) / 2)
        if self._draws.observed.likelihood is GAUSSIAN:
            return self._gaussian(rows, rest, loading)
        others = self._integral(rows[1:], rest[1:], loading[1:]) if len(rows) > 1 else 0.0
        return self._integral(rows, rest, loading) - others

    def _gaussian(self, rows: Indices, rest: Array, loading: Array) -> Array:
        seen, variances = self._draws.observed, self._draws.values.log_variances
        noise = np.zeros_like(rest) + (seen.se[rows, None] ** 2 if seen.has_errors else 0.0)
        if RESIDUAL in variances:
            floor = -np.inf if seen.has_errors else noise_floor(variances)
            noise += np.exp(np.maximum(variances[RESIDUAL], floor).clip(-700, 700))
        residual = seen.y[rows, None] - rest
        precision = 1 + (loading**2 / noise)[1:].sum(axis=0)
        mean = (loading * residual / noise)[1:].sum(axis=0) / precision
        variance = noise[0] + loading[0] ** 2 / precision
        return -((residual[0] - loading[0] * mean) ** 2 / variance + np.log(2 * math.pi * variance)) / 2

    def _integral(self, rows: Indices, rest: Array, loading: Array) -> Array:
        """Of those rows' likelihood over a standard normal effect, by adaptive Gauss-Hermite quadrature."""
        counts, dispersion = Counts(self._draws.observed, rows), self._draws.values.dispersion
        z, curvature = np.zeros(rest.shape[1]), np.ones(rest.shape[1])
        longest, active = 1 / (np.abs(loading).max(axis=0) + 1e-300), np.arange(rest.shape[1])
        for _ in range(_NEWTON_STEPS):
            own, own_dispersion = loading[:, active], None if dispersion is None else dispersion[active]
            score, information = counts.slopes(rest[:, active] + own * z[active], own_dispersion)
            curvature[active] = 1 + (own**2 * information).sum(axis=0)
            step = ((own * score).sum(axis=0) - z[active]) / curvature[active]
            z[active] += step.clip(-longest[active], longest[active])
            if not len(active := active[step**2 * curvature[active] > 0.01]):
                break
        nodes, weights = np.polynomial.hermite_e.hermegauss(_NODES)
        points = z + nodes[:, None] / np.sqrt(curvature)
        terms = np.array([counts.kernel(rest + loading * point, dispersion).sum(axis=0) for point in points])
        terms += (np.log(weights) + nodes**2 / 2)[:, None] - points**2 / 2
        constants = counts.constants(dispersion).sum(axis=0) - np.log(2 * math.pi * curvature) / 2
        return special.logsumexp(terms, axis=0) + constants
