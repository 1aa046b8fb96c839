"""Latent models: how the levels of one component vary together."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from varprior.model.table import Factor
from varprior.numeric import Array, Indices

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Effect:
    """A component laid over the rows: row i gets u[level[i]].

    At unit variance, u has the given `precision` (the identity if None) on the subspace where
    `constraints` @ u = 0. This is all that the PC prior needs to know of a latent model.
    """

    level: Indices
    size: int
    constraints: Array
    precision: "csr_array | None" = None

    @property
    def rank(self) -> int:
        return self.size - len(self.constraints)


@dataclass(frozen=True)
class LatentModel:
    """Subclasses declare the options of mc() that they take as fields."""

    label: ClassVar[str]

    def effect(self, factor: Factor) -> Effect:
        raise NotImplementedError

    def description(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class IID(LatentModel):
    label: ClassVar[str] = "iid"
    constr: bool = False

    def effect(self, factor: Factor) -> Effect:
        return Effect(factor.codes, factor.size, np.ones((int(self.constr), factor.size)))

    def description(self) -> str:
        return "independent effects" + (" with their mean subtracted" if self.constr else "")


LATENT_MODELS: dict[str, type[LatentModel]] = {model.label: model for model in (IID,)}
