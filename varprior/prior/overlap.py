"""Computes spectra from the design, without any matrix as large as the rows.

Stack the components' level effects into u, so that the linear predictor is Z u. An eigenvalue lies
strictly between 0 and 1 only where the two children can produce the same predictor, which is on
the null space of Z. There, each child's prior precision is a quadratic form, and the spectrum is
that of one form relative to their sum. The largest component is eliminated in closed form, so the
dense matrices are only as large as the levels of the others. The residual is a component like any other.
"""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from varprior.errors import VarpriorError
from varprior.model.latent import Effect
from varprior.numeric import Array
from varprior.prior.spectrum import Spectrum, compress
from varprior.progress import checkpoint
from varprior.wording import listing

MAX_DENSE_LEVELS = 6000
# Eigenvalues of a cross-product matrix with unit diagonal: rounding leaves far less, real links far more.
_NULL = 1e-10


class Overlap:
    """The part of the calculation for two sets of components that does not depend on their weights."""

    def __init__(self, first: Mapping[str, Effect], second: Mapping[str, Effect]) -> None:
        self._first, self._second = list(first), list(second)
        self._joint = _NullSpace({**first, **second})
        first_alone, second_alone = _NullSpace(first), _NullSpace(second)
        self._within = first_alone.dimension, second_alone.dimension
        self.zeros = self._joint.rank - first_alone.rank
        self.ones = self._joint.rank - second_alone.rank

    def spectrum(self, weights: Mapping[str, float]) -> Spectrum:
        checkpoint("Computing the spectrum")
        first = self._joint.precision({name: weights[name] for name in self._first})
        second = self._joint.precision({name: weights[name] for name in self._second})
        # Null vectors within one child give t = 1 or t = 0 here, and are no part of the spectrum.
        t = _relative_eigenvalues(second, first)
        t = np.clip(t[self._within[0] : len(t) - self._within[1]], 1e-16, 1 - 1e-16)
        return compress(np.log(t) - np.log1p(-t), self.zeros, self.ones)


class _NullSpace:
    """The effects that satisfy their constraints and add up to zero in every row."""

    def __init__(self, effects: Mapping[str, Effect]) -> None:
        self._largest = max(effects, key=lambda name: effects[name].size)
        pivot = effects[self._largest]
        others = {name: effect for name, effect in effects.items() if name != self._largest}
        ends = np.cumsum([0, *(effect.size for effect in others.values())])
        self._columns = {name: slice(ends[i], ends[i + 1]) for i, name in enumerate(others)}
        self._basis: Array | None = None  # None stands for the identity
        self._pivot_form = np.empty((0, 0))
        self.dimension = 0
        if others:
            if ends[-1] > MAX_DENSE_LEVELS:
                raise VarpriorError(
                    "PC prior",
                    f"It needs a dense matrix for the {ends[-1]:,} levels of {listing(list(others))}, "
                    f"and the limit is {MAX_DENSE_LEVELS:,}.",
                    "Use Beta or Dirichlet on this split.",
                )
            self._solve(pivot, others, int(ends[-1]))
        self.rank = sum(effect.rank for effect in effects.values()) - self.dimension

    def _solve(self, pivot: Effect, others: Mapping[str, Effect], size: int) -> None:
        checkpoint("Finding where the components overlap")
        rows = len(pivot.level)
        levels = np.stack([e.level + self._columns[name].start for name, e in others.items()], axis=1).ravel()
        incidence = sparse.csr_array(
            (np.ones(len(levels)), levels, np.arange(rows + 1) * len(others)), shape=(rows, size)
        )
        cross = (incidence.T @ incidence).toarray()
        constraints = [np.zeros((len(e.constraints), size)) for e in others.values()]
        for padded, (name, effect) in zip(constraints, others.items(), strict=True):
            padded[:, self._columns[name]] = effect.constraints
        if pivot.size == rows:
            # Each row has its own level, which cancels whatever the others add.
            self._pivot_form, unexplained = cross, None
            constraints.append(pivot.constraints[:, pivot.level] @ incidence)
        else:
            counts = np.bincount(pivot.level)
            sums = sparse.csr_array(
                (incidence.data, (np.repeat(pivot.level, len(others)), levels)), shape=(pivot.size, size)
            )
            means = sums.copy()
            means.data /= np.repeat(counts, np.diff(sums.indptr))
            self._pivot_form = (means.T @ means).toarray()
            unexplained = cross - (sums.T @ means).toarray()
            constraints.append(pivot.constraints @ means)
        self._basis = _null_basis(unexplained, np.vstack(constraints), np.sqrt(cross.diagonal()))
        if self._basis is not None:
            self._pivot_form = self._basis.T @ self._pivot_form @ self._basis
        self.dimension = len(self._pivot_form)

    def precision(self, weights: Mapping[str, float]) -> Array:
        """The prior precision of those components on this space. A vector stands for a diagonal matrix."""
        diagonal = np.zeros(max(columns.stop for columns in self._columns.values()))
        for name in weights.keys() - {self._largest}:
            diagonal[self._columns[name]] = 1 / weights[name]
        form = diagonal if self._basis is None else (self._basis.T * diagonal) @ self._basis
        if self._largest in weights:
            return _as_matrix(form) + self._pivot_form / weights[self._largest]
        return form


def _null_basis(unexplained: Array | None, constraints: Array, norms: Array) -> Array | None:
    if unexplained is None and not len(constraints):
        return None
    scaled = constraints / norms
    scaled /= np.linalg.norm(scaled, axis=1, keepdims=True)
    penalty = scaled.T @ scaled
    if unexplained is not None:
        penalty += unexplained / norms / norms[:, None]
    values, vectors = np.linalg.eigh(penalty)
    return np.linalg.qr(vectors[:, values < _NULL] / norms[:, None])[0]


def _as_matrix(form: Array) -> Array:
    return np.diag(form) if form.ndim == 1 else form


def _relative_eigenvalues(form: Array, other: Array) -> Array:
    """The eigenvalues of `form` relative to `form + other`, in increasing order."""
    if form.ndim == 1:
        return 1 - _relative_eigenvalues(other, form)[::-1]
    if other.ndim == 1 and other.all():
        root = np.sqrt(other)
        ratios = np.linalg.eigvalsh(form / root / root[:, None])
        return ratios / (1 + ratios)
    whiten = np.linalg.inv(np.linalg.cholesky(form + _as_matrix(other)))
    return np.linalg.eigvalsh(whiten @ form @ whiten.T)
