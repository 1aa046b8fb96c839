"""The joint prior: its density, draws and marginals."""

import functools
import hashlib
import itertools
from dataclasses import replace

import numpy as np

from varprior.errors import VarpriorError, suggest
from varprior.families import PCShare
from varprior.families.laws import Law
from varprior.model.edits import Edit, set_fields
from varprior.model.spec import Spec
from varprior.model.tree import Node
from varprior.numeric import Array, in_blocks, log_add
from varprior.prior.evidence import Evidence
from varprior.prior.marginal import SHARE, VARIANCE_SCALES, Marginal
from varprior.prior.products import share_product, variance_product
from varprior.prior.splits import split_law


class JointPrior:
    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        self.spec = spec
        self.evidence = evidence
        self.splits = {split.name: split_law(split, evidence) for split in spec.forest.splits[::-1]}
        self.totals = {root.name: spec.total_prior(root).law() for root in spec.forest.roots}

    @property
    def proper(self) -> bool:
        return None not in self.totals.values()

    def log_density(self, log_variances: Array) -> Array:
        """Of points in rows, with columns in the order of `spec.components`."""
        return in_blocks(self._log_density, log_variances)

    def _log_density(self, points: Array) -> Array:
        values = dict(zip(self.spec.components, np.ascontiguousarray(points.T), strict=True))
        total = np.zeros(len(points))
        for name, law in self.splits.items():  # children come before their parents
            children = [values[child] for child in self.spec.forest[name].child_names]
            values[name] = functools.reduce(log_add, children)
            total += law.log_density(children, values[name])
        for name, total_law in self.totals.items():
            if total_law is not None:
                total += total_law.log_density(values[name])
        return total

    def draw(self, size: int, seed: int, relative: bool = False) -> dict[str, Array]:
        """Log variances of every node or, if `relative`, log shares of its tree's total.

        Each prior has its own random stream, so changing one leaves the draws of the others alone.
        """
        draws = {}
        for root in self.spec.forest.roots:
            stream = _stream(seed, root, 0)
            draws[root.name] = np.zeros(size) if relative else self._total(root).draw(size, stream)
        for split in self.spec.forest.splits:
            shares = self.splits[split.name].draw(size, _stream(seed, split, 1))
            for child, share in zip(split.child_names, shares, strict=True):
                draws[child] = draws[split.name] + share
        return draws

    def share(self, name: str) -> Marginal:
        """The node's share of its parent."""
        return Marginal(self._shares_to(name)[-1], SHARE)

    def share_of_total(self, name: str, ancestor: str | None = None) -> Marginal:
        """The node's share of its root, or of another ancestor."""
        skipped = len(self.spec.forest.path(ancestor)) - 1 if ancestor else 0
        return Marginal(share_product(self._shares_to(name)[skipped:]), SHARE)

    def variance(self, name: str, scale: str) -> Marginal:
        if scale not in VARIANCE_SCALES:
            raise VarpriorError("Scale", f"'{scale}' is not a scale.", suggest(str(scale), VARIANCE_SCALES))
        root = self.spec.forest.path(name)[0]
        shares = () if name == root.name else self._shares_to(name)
        return Marginal(variance_product(self._total(root), shares), VARIANCE_SCALES[scale])

    def _shares_to(self, name: str) -> tuple[Law, ...]:
        path = self.spec.forest.path(name)
        if len(path) == 1:
            raise VarpriorError(f"Node {name}", "It is a root, so it is no share of anything.", "Ask for its sd.")
        steps = itertools.pairwise(path)
        return tuple(self.splits[parent.name].child(parent.child_names.index(c.name)) for parent, c in steps)

    def _total(self, root: Node) -> Law:
        law = self.totals[root.name]
        if law is None:
            raise VarpriorError(
                f"Node {root.name}",
                "Jeffreys' prior is improper, so variances have no distribution until data are fitted.",
                "Look at the shares instead, or give the total a proper prior such as PC.",
            )
        return law


def _stream(seed: int, node: Node, role: int) -> np.random.Generator:
    identity = hashlib.sha256(repr((role, sorted(node.components))).encode()).digest()
    return np.random.default_rng([seed, int.from_bytes(identity[:16])])


def settle(edit: Edit, evidence: Evidence) -> tuple[JointPrior, Edit]:
    """Builds the prior after a change of shape, resetting any PC prior that the new shape puts out of reach."""
    for name in [split.name for split in edit.spec.forest.splits[::-1]]:
        split = edit.spec.forest[name]
        if isinstance(split.split, PCShare):
            try:
                split_law(split, evidence)
            except VarpriorError as error:
                reason = error.cause.removeprefix(f"{split.split} is ").removesuffix(".")
                lost = f"{split.split} on the shares of {name} ({reason[0].lower()}{reason[1:]})"
                edit = replace(edit, spec=set_fields(edit.spec, split={name: None}), lost=(*edit.lost, lost))
    return JointPrior(edit.spec, evidence), edit
