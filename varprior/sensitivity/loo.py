"""Leave-one-out cross-validation by Pareto-smoothed importance sampling, from weighted draws."""

import math
from dataclasses import dataclass, field

import numpy as np

from varprior.fit.posterior import Posterior
from varprior.fit.weights import LARGEST_K, smoothed
from varprior.numeric import Array, Indices
from varprior.progress import checkpoint
from varprior.sensitivity.pointwise import Pointwise
from varprior.sensitivity.scaling import inflation
from varprior.wording import number

ROWS = 1000
# Up to this part of the rows may pass the largest sound k, by a little, before the result is withheld.
TOLERATED = 0.02


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float

    def __str__(self) -> str:
        decimals = int(np.clip(1 - math.floor(math.log10(self.error or 1e-9)), 0, 3))
        return f"{round(self.value, decimals) + 0.0:.{decimals}f} ± {self.error:.{decimals}f}"


@dataclass(frozen=True, eq=False, repr=False)
class Loo:
    """`pointwise` and `pareto_k` are for `rows`, which count from 0 among the `size` rows that have a response.

    `integrated` names the node whose effects were integrated out. `influence` is each draw's Monte Carlo error.
    """

    rows: Indices
    size: int
    pointwise: Array
    pareto_k: Array
    integrated: str | None
    influence: Array = field(repr=False)

    @property
    def high_k(self) -> int:
        return int((self.pareto_k > LARGEST_K).sum())

    @property
    def is_withheld(self) -> bool:
        return self.high_k > TOLERATED * len(self.rows) or bool((self.pareto_k > 1).any())

    @property
    def elpd(self) -> Estimate | None:
        """The expected log predictive density of all the rows. None if it cannot be trusted."""
        return None if self.is_withheld else self._total(self.pointwise, self.influence)

    def minus(self, other: "Loo", same_draws: bool) -> Estimate | None:
        if self.is_withheld or other.is_withheld:
            return None
        errors = self.influence - other.influence if same_draws else np.append(self.influence, other.influence)
        return self._total(self.pointwise - other.pointwise, errors)

    def _total(self, values: Array, influence: Array) -> Estimate:
        """The error covers the variation of the data, the subsample and the draws."""
        variance = len(values) * values.var(ddof=len(values) > 1) + influence @ influence
        return Estimate(float(self.size * values.mean()), self.size / len(values) * math.sqrt(variance))

    @property
    def method(self) -> str:
        rows = f"{len(self.rows):,} rows drawn at random from" if len(self.rows) < self.size else "each of"
        text = f"PSIS-LOO leaves out {rows} the {self.size:,} rows in turn"
        return text + (f", with the effects of {self.integrated} integrated out." if self.integrated else ".")

    @property
    def caveat(self) -> str:
        rows = f"Pareto k is above {LARGEST_K} for {self.high_k:,} of {len(self.rows):,} rows"
        verdict = "withheld" if self.is_withheld else "rough"
        return f"{rows}, and reaches {number(self.pareto_k.max(), 2)}, so it is {verdict}." if self.high_k else ""

    def __repr__(self) -> str:
        verdict = self.caveat or f"Every Pareto k is below {LARGEST_K}."
        return f"Expected log predictive density: {self.elpd or 'withheld'}\n{self.method} {verdict}"


def loo(posterior: Posterior, most_rows: int = ROWS) -> Loo:
    """Memory is that of one row. The subsample depends only on the number of rows, so fits can be compared."""
    size, density, weights = len(posterior.draws.observed.y), Pointwise(posterior.draws), posterior.weights
    rows = np.sort(np.random.default_rng(0).permutation(size)[:most_rows])
    counted = np.flatnonzero(weights > 1e-12 / len(weights))
    (pointwise, pareto_k), influence = np.empty((2, len(rows))), len(rows) * weights
    for i, row in enumerate(rows):
        checkpoint(f"Leaving out row {i + 1:,} of {len(rows):,}")
        with np.errstate(all="ignore"):
            log_density = density(int(row))[counted]
        if not np.isfinite(log_density).all():
            pointwise[i], pareto_k[i] = np.nan, np.inf
            continue
        without = smoothed(posterior.log_weights[counted] - log_density)
        top = log_density.max()
        pointwise[i], pareto_k[i] = top + np.log(without.values @ np.exp(log_density - top)), without.pareto_k
        influence[counted] -= without.values
    name = density.component and posterior.joint.spec.forest.leaves[density.component].name
    return Loo(rows, size, pointwise, pareto_k, name, influence * math.sqrt(inflation(posterior)))
