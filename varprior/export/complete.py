"""A complete model as every target sees it: numbered parts, safe names, and one set of data."""

import functools
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from varprior.errors import VarpriorError
from varprior.export.names import identifiers
from varprior.families import Flat, Horseshoe
from varprior.linalg.matrices import dense
from varprior.model.components import Component
from varprior.model.design import locating
from varprior.model.fixed import MAX_COLUMNS, FixedColumn
from varprior.model.formula import RESIDUAL
from varprior.model.latent import Besag, Effect, TimeModel
from varprior.model.likelihood import BINOMIAL, GAUSSIAN
from varprior.model.outcome import read_observations
from varprior.model.structures.base import Structure
from varprior.numeric import Array
from varprior.prior.fixed_priors import INTERCEPT, Assigned, horseshoes
from varprior.prior.joint import JointPrior

# Up to this size a dense root samples better than a sparse precision, and costs little more.
_DENSE_UP_TO = 300
MAX_ROOT_ENTRIES = 25_000_000

Form = Literal["independent", "centred", "root", "icar", "precision"]


def refusal(target: str, term: str, reason: str, remedy: str = "Export to stan-model or pymc.") -> VarpriorError:
    return VarpriorError(f"Export to {target}, term {term}", reason, remedy)


@dataclass(frozen=True)
class Part:
    """A random effect. `name` is the node's, and `id` is safe to use in code."""

    name: str
    id: str
    component: Component
    effect: Effect

    @property
    def form(self) -> Form:
        structure = self.effect.structure
        if structure.is_identity:
            return "independent" if structure.rank == structure.size else "centred"
        if isinstance(self.component.model, Besag):
            return "icar"
        return "root" if structure.is_dense or structure.size <= _DENSE_UP_TO else "precision"

    @functools.cached_property
    def root(self) -> Array:
        structure = self.effect.structure
        if structure.size * structure.rank > MAX_ROOT_ENTRIES:
            cause = f"It would need a dense matrix of more than {MAX_ROOT_ENTRIES:,} entries."
            raise VarpriorError(f"Export, term {self.name}", cause, "Use fewer levels, or another target.")
        root = _root(structure)
        if not isinstance(self.component.model, TimeModel):
            return root
        # Data inform the smooth directions and not the rough ones, so eigenvectors decorrelate the posterior.
        vectors, sizes, _ = np.linalg.svd(root, full_matrices=False)
        return vectors * sizes

    @functools.cached_property
    def groups(self) -> tuple[list[list[int]], list[int]]:
        """Of a sparse form: the sets of levels that each sum to zero, and the levels that are free."""
        constraints = self.effect.structure.precision.constraints
        return [np.flatnonzero(row).tolist() for row in constraints], np.flatnonzero(~constraints.any(axis=0)).tolist()

    def data(self) -> dict[str, Any]:
        """Indices count from 1."""
        effect, structure = self.effect, self.effect.structure
        values: dict[str, Any] = {"n": structure.size, "level": effect.level + 1}
        if effect.loading is not None:
            values["slope"] = effect.loading
        if self.form == "root":
            values |= {"rank": structure.rank, "root": self.root}
        elif self.form in ("icar", "precision"):
            parts, free = self.groups
            links = sparse.coo_array(sparse.triu(structure.precision.matrix, int(self.form == "icar")))
            weights = -links.data if self.form == "icar" else links.data * np.where(links.row == links.col, 1, 2)
            values |= {"links": links.nnz, "from": links.row + 1, "to": links.col + 1, "weight": weights}
            values["order"] = np.argsort(np.concatenate([*parts, free])) + 1
        return {f"{key}_{self.id}": value for key, value in values.items()}


def _root(structure: Structure) -> Array:
    if structure.root is not None:
        return structure.root
    precision = structure.precision
    basis = np.linalg.qr(precision.constraints.T, mode="complete")[0][:, len(precision.constraints) :]
    matrix = np.eye(structure.size) if precision.matrix is None else dense(precision.matrix)
    return basis @ np.linalg.cholesky(np.linalg.inv(basis.T @ matrix @ basis))


@dataclass(frozen=True)
class Shrunk:
    """Coefficients that are a common sd, or a horseshoe, times standard normals. `places` count from 1."""

    id: str
    places: list[int]
    units: list[float]
    node: str = ""
    prior: Horseshoe | None = None
    global_scale: float = 0.0


class CompleteModel:
    def __init__(self, joint: JointPrior) -> None:
        self.joint = joint
        self.spec, self.model = joint.spec, joint.spec.model
        formula, design, columns = self.model.formula, joint.evidence.design(), joint.evidence.columns()
        if design.summary.columns is None:
            cause = f"They expand to more than {MAX_COLUMNS:,} columns, or too many for this many rows."
            raise VarpriorError("Export, fixed effects", cause, "Make the largest factor a random effect.")
        for expr in (*(variable for term in formula.linear_terms for variable in term), *formula.offsets):
            if not columns.has(expr):
                raise VarpriorError(
                    f"Export, term {expr}", "The design has no values for it.", "Remove it, or use data."
                )
        with locating(self.model):
            self.observations = read_observations(self.model, columns, design.keep)
        self.ids = identifiers(self.spec.forest.nodes)
        names = {component: node.name for component, node in self.spec.forest.leaves.items()}
        self.parts = [
            Part(names[c.name], self.ids[names[c.name]], c, design.effects[c.name][0])
            for c in formula.components
            if not c.terms
        ]
        self.residual = names[RESIDUAL] if self.model.has_residual else None
        self.intercept = next((each for each in joint.coefficients if each.column.name == INTERCEPT), None)
        self.slopes = [each for each in joint.coefficients if each is not self.intercept]
        expanded = list(design.fixed.expand(formula.fixed))
        self.shrunk = [self._horseshoe(i + 1, members) for i, members in enumerate(horseshoes(self.slopes).values())]
        for component in (c for c in formula.components if c.terms):
            block = list(design.fixed.expand(component.terms))
            places = [len(expanded) + i + 1 for i in range(len(block))]
            units = [1 / (column.sd * len(block) ** 0.5) for column, _ in block]
            self.shrunk.append(Shrunk(self.ids[names[component.name]], places, units, names[component.name]))
            expanded += block
        self.columns: list[FixedColumn] = [column for column, _ in expanded]
        # Coefficients in the tree are centred in any case, since their component is defined so.
        self.centres = [c.mean if self.intercept or i >= len(self.slopes) else 0.0 for i, c in enumerate(self.columns)]
        self._values = [values for _, values in expanded]

    @property
    def plain(self) -> list[tuple[int, Assigned]]:
        """The slopes that have a prior of their own, each with its place."""
        return [(i + 1, each) for i, each in enumerate(self.slopes) if not isinstance(each.prior, Horseshoe)]

    @property
    def proper(self) -> bool:
        return self.joint.proper and not any(isinstance(each.prior, Flat) for each in self.joint.coefficients)

    @property
    def units(self) -> list[list[Part]]:
        """The parts, with correlated ones together."""
        together: dict[str, list[Part]] = {}
        for part in self.parts:
            together.setdefault(part.component.block or part.component.name, []).append(part)
        return list(together.values())

    @property
    def size_names(self) -> list[str]:
        formula = self.model.formula
        present = {"trials": self.model.likelihood is BINOMIAL, "se": formula.outcome.se, "offsets": formula.offsets}
        return [name for name, is_present in present.items() if is_present]

    @property
    def slab_unit(self) -> float:
        return self.spec.scale.value if self.model.likelihood is GAUSSIAN else 1.0

    def _horseshoe(self, number: int, members: list[Assigned]) -> Shrunk:
        """Its global scale is to be multiplied by the residual sd, where there is one."""
        prior, seen = members[0].prior, self.observations
        assert isinstance(prior, Horseshoe)
        rows = seen.observed if seen.observed.any() else ~seen.observed
        information = {BINOMIAL: seen.trials / 4, GAUSSIAN: seen.se**-2.0}.get(
            self.model.likelihood, np.ones(len(rows))
        )
        weight = rows.sum() if self.residual else information[rows].sum()
        taken, name = set(self.ids.values()), f"horseshoe{number}"
        while name in taken:
            name += "x"
        places = [self.slopes.index(each) + 1 for each in members]
        scale = prior.global_scale(len(members), max(float(weight), 1e-300))
        return Shrunk(name, places, [1 / each.column.sd for each in members], "", prior, scale)

    def data(self) -> dict[str, Any]:
        seen = self.observations
        counts = self.model.likelihood is not GAUSSIAN
        values: dict[str, Any] = {
            "prior_only": 0,
            "N": len(seen.y),
            "N_observed": int(seen.observed.sum()),
            "observed": np.flatnonzero(seen.observed) + 1,
            "y": seen.y[seen.observed].astype(int if counts else float),
        }
        sizes = {"trials": seen.trials.astype(int), "se": seen.se, "offsets": seen.offset}
        values |= {name: sizes[name] for name in self.size_names}
        if self.columns:
            values |= {"K": len(self.columns), "X": np.column_stack(self._values), "X_centre": self.centres}
        for part in self.parts:
            values |= part.data()
        return {key: value.tolist() if isinstance(value, np.ndarray) else value for key, value in values.items()}

    def labels(self) -> dict[str, list[str]]:
        return {"coefficient": [c.name for c in self.columns]} | {
            f"level_{p.id}": p.effect.labels() for p in self.parts
        }
