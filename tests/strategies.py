"""Random designs, trees and priors."""

from dataclasses import dataclass, replace

import numpy as np
from hypothesis import reject
from hypothesis import strategies as st

import varprior as vp
from tests import dense
from varprior.prior.choices import share_limits, starting_share


def between(low, high):
    return st.floats(low, high).map(lambda value: float(f"{value:.3g}"))


scales = st.floats(-3, 3).map(lambda power: float(f"{10**power:.3g}"))
totals = st.one_of(
    st.builds(vp.PC, scales, between(0.01, 0.5)),
    st.builds(vp.HalfNormal, scales),
    st.builds(vp.HalfCauchy, scales),
    st.builds(vp.HalfStudentT, between(1, 30), scales),
    st.builds(vp.InvGamma, between(0.3, 20), scales),
    st.builds(vp.Gamma, between(0.3, 20), scales),
    st.builds(vp.LogNormal, between(-3, 3), between(0.05, 2)),
    st.builds(vp.Weibull, between(0.4, 6), scales),
)


@dataclass(frozen=True)
class Case:
    formula: str
    data: dict
    family: str
    children: dict
    roots: list
    shares: dict
    totals: dict
    covariances: dict

    def build(self, **changes):
        case = replace(self, **changes)
        splits = [f"{name} = ({', '.join(parts)})" for name, parts in case.children.items()]
        tree = "; ".join(splits + [f"({root})" for root in case.roots if root not in case.children])
        return vp.make_prior(case.formula, case.data, case.family, tree, case.shares, case.totals)

    def __repr__(self):
        return f"Case({self.formula!r}, {self.family}, {self.children}, {self.shares}, {self.totals})"


@st.composite
def designs(draw):
    """Crossed, nested and disconnected factors, with their covariances."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows = draw(st.integers(25, 70))
    data, terms, covariances = {}, [], {}
    for name in "abcd"[: draw(st.integers(2, 4))]:
        labels = rng.integers(0, draw(st.integers(2, 7)), rows)
        labels[:2] = 0, 1
        relation = draw(st.sampled_from(["crossed", "nested", "blocks"])) if data else "crossed"
        if relation != "crossed":
            labels = labels % 3 + 10 * (data["a"] if relation == "nested" else data["a"] % 2)
        constrained = draw(st.integers(0, 4)) == 0
        data[name], covariances[name] = labels, dense.iid_covariance(labels, constrained)
        terms.append(f"mc({name}, constr = TRUE)" if constrained else f"(1|{name})")
    family = draw(st.sampled_from(["gaussian", "gaussian", "poisson"]))
    if family == "gaussian":
        covariances["eps"] = np.eye(rows)
    return "y ~ " + " + ".join(terms), data, family, covariances


@st.composite
def cases(draw, designs=designs()):  # noqa: B008
    formula, data, family, covariances = draw(designs)
    loose, children = list(draw(st.permutations(list(covariances)))), {}
    while len(loose) > 1 and (not children or draw(st.integers(0, 5))):
        size = min(len(loose), draw(st.sampled_from([2, 2, 2, 3])))
        name = f"s{len(children) + 1}"
        children[name], loose = loose[:size], list(draw(st.permutations([*loose[size:], name])))
    case = Case(formula, data, family, children, loose, {}, {root: draw(totals) for root in loose}, covariances)
    try:
        prior = case.build()
    except vp.VarpriorError:  # a factor happened to get one row per level
        reject()
    for name in children:
        case.shares[name] = _reachable_share(draw, prior, name)
        prior = prior.update(shares={name: case.shares[name]})
    return case


def _reachable_share(draw, prior, name):
    split = prior.joint.spec.forest[name]
    size = len(split.children)
    weights = st.lists(between(0.2, 20), min_size=size, max_size=size)
    family = draw(st.sampled_from([vp.PC0, vp.PC1, vp.PCM, vp.PCM, vp.Beta, vp.Dirichlet]))
    if size > 2 or family is vp.Dirichlet or prior.joint.evidence.spectrum(split).indistinguishable:
        return vp.Dirichlet(draw(st.none() | weights))
    if family is vp.Beta:
        return vp.Beta(*draw(weights))
    median = draw(between(0.03, 0.97))
    start = vp.PCM(median, 0.999) if family is vp.PCM else starting_share(prior.joint, split, family)
    joint = prior.update(shares={name: start}).joint
    low, high = share_limits(joint, joint.spec.forest[name])["concentration" if family is vp.PCM else "median"]
    value = round(draw(st.floats(max(low, min(0.05, high)), min(high, max(0.95, low)))), 3)
    return vp.PCM(median, value) if family is vp.PCM else family(value)
