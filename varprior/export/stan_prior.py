"""Writes the joint variance prior into a Stan program."""

import math
from collections.abc import Callable
from typing import Any

from varprior import families
from varprior.export.coordinates import sd_coordinate, share_stretch
from varprior.export.names import identifiers
from varprior.export.stan_program import Program, comment, declare_vector, real, vector
from varprior.model.tree import Node
from varprior.prior import describe
from varprior.prior.distance import SingularDistance
from varprior.prior.joint import JointPrior
from varprior.prior.pc_share import PCShareLaw, pc_law
from varprior.prior.splits import DirichletLaw
from varprior.wording import listing

# Stan's distribution and its arguments. All are on the sd, except those in _ON_VARIANCE.
_TOTALS: dict[type, Callable[[Any], tuple[str, tuple[float, ...]]]] = {
    families.PC: lambda prior: ("exponential", (prior.rate,)),
    families.HalfNormal: lambda prior: ("normal", (0, prior.scale)),
    families.HalfCauchy: lambda prior: ("cauchy", (0, prior.scale)),
    families.HalfStudentT: lambda prior: ("student_t", (prior.df, 0, prior.scale)),
    families.Gamma: lambda prior: ("gamma", prior.values()),
    families.LogNormal: lambda prior: ("lognormal", prior.values()),
    families.Weibull: lambda prior: ("weibull", prior.values()),
    families.InvGamma: lambda prior: ("inv_gamma", prior.values()),
}
_ON_VARIANCE = (families.InvGamma,)


class PriorWriter:
    def __init__(self, joint: JointPrior, program: Program) -> None:
        self._joint = joint
        self._program = program
        self._ids = identifiers(joint.spec.forest.nodes)

    def sd(self, node: str) -> str:
        return f"sd_{self._ids[node]}"

    def unit_sd(self, slope: str) -> str:
        return f"unit_sd_{self._ids[slope]}"

    def correlation_factor(self, block: str) -> str:
        return f"L_{self._ids[self._joint.spec.forest.leaves[block].name]}"

    def write(self) -> None:
        for root in self._joint.spec.forest.roots:
            self._total(root)
            for node in root.walk():
                if node.children:
                    self._split(node)
        for component, unit in self._joint.evidence.summary.slope_units.items():
            name = self._joint.spec.forest.leaves[component].name
            self._program.add(
                "transformed parameters", f"real<lower=0> {self.unit_sd(name)} = {self.sd(name)} / {real(unit)};"
            )
        for block in self._joint.spec.model.formula.blocks:
            self._correlation(block)

    def _correlation(self, block: str) -> None:
        spec = self._joint.spec
        names, prior = describe.block_names(spec, block), spec.correlation_prior(block)
        self._program.add("parameters", f"cholesky_factor_corr[{len(names)}] {self.correlation_factor(block)};")
        self._program.paragraph(
            "model",
            *comment(f"{describe.correlation_label(spec, block)}. {prior.statement(listing(names, len(names)))}"),
            f"{self.correlation_factor(block)} ~ lkj_corr_cholesky({real(prior.eta)});",
        )

    def _total(self, root: Node) -> None:
        spec, program = self._joint.spec, self._program
        prior, sd, raw = spec.total_prior(root), self.sd(root.name), f"raw_{self.sd(root.name)}"
        coordinate = sd_coordinate(prior.law(), spec.scale.value)
        shifts = {"offset": (coordinate.offset, 0), "multiplier": (coordinate.multiplier, 1)}
        shift = ", ".join(f"{key}={real(value)}" for key, (value, usual) in shifts.items() if value != usual)
        program.add("parameters", f"real{f'<{shift}>' if shift else ''} {raw};")
        if coordinate.power is None:
            value, log_slope = f"exp({raw})", raw
        elif coordinate.power == 1:
            value, log_slope = f"{real(coordinate.unit)} * log1p_exp({raw})", f"log_inv_logit({raw})"
        else:
            value = f"{real(coordinate.unit)} * pow(log1p_exp({raw}), {real(coordinate.power)})"
            log_slope = f"log({sd}) + log_inv_logit({raw}) - log(log1p_exp({raw}))"
        program.paragraph("transformed parameters", f"real<lower=0> {sd} = {value};")
        words = f"{describe.total_label(spec, root)}. {prior.statement(root.name)}"
        program.paragraph("model", *comment(words))
        if prior.law() is None:
            program.add("model", *comment(f"{raw} is the log of {sd}, so there is nothing to add."))
            return
        distribution, arguments = _TOTALS[type(prior)](prior)
        variable = sd
        if isinstance(prior, _ON_VARIANCE):
            variable, log_slope = f"square({sd})", f"log({sd}) + {log_slope}"
        program.add(
            "model",
            f"{variable} ~ {distribution}({', '.join(map(real, arguments))});",
            f"target += {log_slope};  // change of variables",
        )

    def _split(self, split: Node) -> None:
        words = f"{describe.split_label(split)} on {split.name}. {split.split_prior.statement(split.child_names)}"
        self._program.paragraph("model", *comment(words))
        law = self._joint.splits[split.name]
        factors = self._dirichlet(split, law) if isinstance(law, DirichletLaw) else self._pc(split)
        for child, factor in zip(split.child_names, factors, strict=True):
            line = f"real<lower=0> {self.sd(child)} = {self.sd(split.name)} * {factor};"
            self._program.add("transformed parameters", line)

    def _dirichlet(self, split: Node, law: DirichletLaw) -> list[str]:
        shares = f"shares_{self._ids[split.name]}"
        self._program.add("parameters", f"simplex[{len(law.weights)}] {shares};")
        self._program.add("model", f"{shares} ~ dirichlet({vector(law.weights)});")
        return [f"sqrt({shares}[{i + 1}])" for i in range(len(law.weights))]

    def _pc(self, split: Node) -> list[str]:
        program, name = self._program, self._ids[split.name]
        prior, spectrum, signs = split.split_prior, self._joint.evidence.spectrum(split), ("", "-")
        if isinstance(prior, families.PC1):  # written as PC0 on the second child
            prior, spectrum, signs = prior.mirrored(), spectrum.mirrored(), signs[::-1]
        law = pc_law(prior, spectrum)
        assert isinstance(law, PCShareLaw)
        stretch = share_stretch(law)
        raw, z = f"raw_share_{name}", f"logit_share_{name}"
        constants = f"{raw}, {vector(stretch.slopes)}, {vector(stretch.tails)}"
        program.add("parameters", f"real {raw};")
        program.add(
            "transformed parameters",
            *comment(f"The logit of the share of {split.name} that goes to {split.child_names[signs.index('')]}."),
            f"real {z} = {real(stretch.centre)} + {program.use('share_stretch')}({constants});",
        )
        if isinstance(law.distance, SingularDistance):
            density = f"{program.use('pc_singular_share_lpdf')}({z} | {real(law.rate)}, {real(law.heights[1])})"
        else:
            points = zip(
                (-math.inf, *spectrum.logits, math.inf),
                (spectrum.zeros, *spectrum.weights, spectrum.ones),
                strict=True,
            )
            logits, counts = zip(*(point for point in points if point[1]), strict=True)
            program.paragraph(
                "transformed data",
                *comment(f"What the design contributes to the PC prior on {split.name}."),
                *declare_vector(f"pc_logit_t_{name}", list(logits)),
                *declare_vector(f"pc_count_{name}", list(counts)),
            )
            density = (
                f"{program.use('pc_share_lpdf')}({z} | {real(law.distance.base)}, {real(law.rate)},\n"
                f"  {vector(law.heights)}, pc_logit_t_{name}, pc_count_{name})"
            )
        program.add(
            "model",
            f"target += {density};",
            f"target += share_stretch_log_slope({constants});  // change of variables",
        )
        return [f"exp(0.5 * log_inv_logit({sign}{z}))" for sign in signs]
