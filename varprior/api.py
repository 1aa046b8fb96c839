"""make_prior, load, and the Prior that they return."""

import numbers
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from varprior import export
from varprior.elicit import judging, records, subjects
from varprior.errors import VarpriorError, VarpriorWarning, suggest
from varprior.families import LKJ, CoefficientPrior, Family, SharePrior, TotalPrior
from varprior.files import saved
from varprior.files.attachments import FileAttachments
from varprior.files.disk import PathLike, as_path, write_together
from varprior.files.tables import open_table
from varprior.model.edits import set_coefficient, set_correlation, set_fields
from varprior.model.elicited import Kind
from varprior.model.likelihood import make_model
from varprior.model.spec import Spec, choose_scale
from varprior.model.statements import Statement
from varprior.model.tree import default_forest
from varprior.model.tree_text import format_tree, parse_tree
from varprior.numeric import Array
from varprior.predictive.prediction import Prediction
from varprior.predictive.question import DRAWS, ROWS, SEED, Effort, Ends, Question, as_range
from varprior.predictive.simulator import Simulator
from varprior.prior import describe
from varprior.prior.evidence import Evidence, Inputs
from varprior.prior.fixed_priors import with_defaults
from varprior.prior.joint import JointPrior
from varprior.prior.marginal import VARIANCE_SCALES, Marginal, as_numbers
from varprior.wording import listing

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

MAX_DRAWN_VALUES = 200_000_000
SAMPLE_SCALES = (*VARIANCE_SCALES, "log_variance", "share")


class Prior:
    """A joint prior on the variances of a model. It never changes; `update` returns a new one."""

    def __init__(self, joint: JointPrior, notices: tuple[str, ...] = ()) -> None:
        self.joint = joint
        self.notices = (*notices, *joint.evidence.summary.notices)

    def __getstate__(self) -> tuple[Spec, Evidence, tuple[str, ...]]:
        return self.joint.spec, self.joint.evidence, self.notices

    def __setstate__(self, state: tuple[Spec, Evidence, tuple[str, ...]]) -> None:
        spec, evidence, self.notices = state
        self.joint = JointPrior(spec, evidence)

    @property
    def components(self) -> tuple[str, ...]:
        return self.joint.spec.components

    @property
    def formula(self) -> str:
        return self.joint.spec.model.formula.text

    @property
    def tree(self) -> str:
        return format_tree(self.joint.spec.forest)

    @property
    def shares(self) -> dict[str, SharePrior]:
        return {split.name: split.split_prior for split in self.joint.spec.forest.splits}

    @property
    def totals(self) -> dict[str, TotalPrior]:
        return {root.name: self.joint.spec.total_prior(root) for root in self.joint.spec.forest.roots}

    @property
    def coefficients(self) -> dict[str, CoefficientPrior]:
        """By column, with defaults filled in."""
        return {each.column.name: each.prior for each in self.joint.coefficients}

    @property
    def correlations(self) -> dict[str, LKJ]:
        return {block: self.joint.spec.correlation_prior(block) for block in self.joint.spec.model.formula.blocks}

    @property
    def notes(self) -> dict[str, str]:
        return {node.name: node.note for node in self.joint.spec.forest.walk() if node.note}

    @property
    def statements(self) -> dict[str, Statement]:
        """What was elicited, by its subject, such as "the sd of total"."""
        return {each.subject.title: each.statement for each in records.all_recalled(self.joint)}

    def graph(self) -> "nx.DiGraph[str]":
        return self.joint.spec.forest.graph()

    def update(
        self,
        *,
        shares: Mapping[str, SharePrior | None] | None = None,
        totals: Mapping[str, TotalPrior | None] | None = None,
        coefficients: Mapping[str, CoefficientPrior | None] | None = None,
        correlations: Mapping[str, LKJ | None] | None = None,
        notes: Mapping[str, str] | None = None,
    ) -> "Prior":
        """A copy with these priors and notes changed. None restores a node's default."""
        spec = _assign(self.joint.spec, shares, totals, coefficients, correlations, notes)
        return Prior(JointPrior(spec, self.joint.evidence))

    def elicit(
        self, statement: Statement, *, share: str | None = None, sd: str | None = None, coefficient: str | None = None
    ) -> "Proposal":
        """The priors that answer a statement about a node's share of its parent, a root's sd or a coefficient."""
        named: dict[Kind, str | None] = {"share": share, "sd": sd, "coefficient": coefficient}
        given = [(kind, name) for kind, name in named.items() if name is not None]
        if len(given) != 1:
            raise VarpriorError("Statement", "It needs one subject.", "Give one of share=, sd= and coefficient=.")
        return Proposal(self, judging.elicit(subjects.subject(self.joint, *given[0]), statement))

    def logpdf(self, theta: ArrayLike | Mapping[str, ArrayLike]) -> Any:
        """The joint log density of log variances: by name, or in an array whose last axis follows `components`."""
        points = _in_order(theta, self.components, "Argument of logpdf")
        if points.shape[-1:] != (len(self.components),):
            remedy = f"Its last axis must hold the log variances of {listing(self.components)}."
            raise VarpriorError("Argument of logpdf", f"It has shape {points.shape}.", remedy)
        density = self.joint.log_density(points.reshape(-1, len(self.components))).reshape(points.shape[:-1])
        return density if density.ndim else float(density)

    def share(self, split: str, child: str | None = None) -> Marginal:
        """The share of a split that goes to its first child, or to `child`."""
        return self.joint.share(self.joint.spec.forest.child(split, child))

    def share_of_total(self, node: str) -> Marginal:
        """The node's share of the total variance of its own tree."""
        return self.joint.share_of_total(node)

    def sd(self, node: str) -> Marginal:
        return self.joint.variance(node, "sd")

    def variance(self, node: str) -> Marginal:
        return self.joint.variance(node, "variance")

    def precision(self, node: str) -> Marginal:
        return self.joint.variance(node, "precision")

    def sd_per_unit(self, slope: str) -> Marginal:
        """The sd of a random slope for one unit of its covariate."""
        return self.joint.sd_per_unit(slope)

    def correlation(self, block: str) -> Marginal:
        """The correlation of any two effects in a term such as (1 + x|g), which goes by its first component."""
        return self.joint.correlation(block)

    def coefficient(self, name: str) -> Marginal:
        """The prior of one coefficient. The intercept's is for covariates at their means."""
        return self.joint.coefficient(name)

    def sample(self, size: float, seed: int | None = None, scale: str = "variance") -> dict[str, Array]:
        """Exact draws by component, as variance, sd, precision, log_variance or share of the tree's total."""
        most = MAX_DRAWN_VALUES // len(self.joint.spec.forest.nodes)
        if not _is_whole(size) or not 1 <= size <= most:
            raise VarpriorError("Number of draws", f"{size!r} will not do.", f"Give a whole number from 1 to {most:,}.")
        if seed is not None and (not _is_whole(seed) or seed < 0):
            raise VarpriorError("Seed", f"{seed!r} will not do.", "Give a whole number of 0 or more.")
        if scale not in SAMPLE_SCALES:
            raise VarpriorError("Scale", f"'{scale}' is not a scale.", suggest(str(scale), SAMPLE_SCALES))
        seed = int(np.random.default_rng().integers(2**63)) if seed is None else seed
        draws = self.joint.draw(int(size), int(seed), relative=scale == "share")
        if scale == "log_variance":
            return {name: draws[name] for name in self.components}
        convert = VARIANCE_SCALES["variance" if scale == "share" else scale].from_line
        return {name: convert(draws[name]) for name in self.components}

    def predictive(
        self,
        *,
        plausible: Ends | None = None,
        plausible_rate: Ends | None = None,
        possible: Ends | None = None,
        scale: float | None = None,
        group: str | None = None,
        covariate: str | None = None,
        observed: bool = False,
        draws: int = DRAWS,
        rows: int = ROWS,
        seed: int = SEED,
    ) -> "Predictive":
        """Simulates `draws` data sets from the whole prior, on at most `rows` rows of the data.

        Ranges are (low, high), with None for an open end. `scale` stands in for Jeffreys' prior and flat priors.
        """
        question = Question(
            as_range(plausible, "Plausible range"),
            as_range(plausible_rate, "Plausible rates"),
            as_range(possible, "Possible range"),
            scale,
            group,
            covariate,
            observed,
        )
        return Predictive(self.joint, question, Simulator(self.joint, Effort(draws, rows, seed)))

    def plot(self, kind: str = "all", *, compare: "Prior | None" = None) -> "Figure":
        """`kind` is all, shares, totals, sd, variance, precision or tree. `compare` is drawn as a ghost."""
        from varprior.plots.figures import prior_figure  # matplotlib is slow to import

        return prior_figure(self.joint, kind, compare.joint if compare else None)

    def plot_joint(self, x: str, y: str, scale: str = "sd") -> "Figure":
        """Draws of two nodes against each other, as sd, variance, precision or share of the total."""
        from varprior.plots.figures import pair_figure

        return pair_figure(self.joint, x, y, scale)

    def export(self, target: str) -> str:
        return export.render(self.joint, target)

    def model_data(self, target: str = "stan-model") -> dict[str, Any]:
        """The data that a complete model reads, ready for JSON or for cmdstanpy."""
        return export.model_data(self.joint, target)

    def export_files(self, target: str, path: PathLike, overwrite: bool = False) -> list[Path]:
        """Writes the code to `path` and, beside it, the data and scripts that go with it."""
        return write_together(
            export.bundle(self.joint, target, as_path(path)), overwrite, self.joint.evidence.sources()
        )

    def report(self) -> str:
        """One self-contained HTML page."""
        from varprior.report import render  # matplotlib is slow to import

        return render(self.joint, self.notices)

    def save(self, path: PathLike) -> None:
        saved.save(self.joint, as_path(path))

    def summary(self) -> dict[str, Any]:
        """What `print` shows, as plain data."""
        return describe.summary_data(self.joint, self.notices)

    def __str__(self) -> str:
        return describe.summary_text(self.joint, self.notices)

    def __repr__(self) -> str:
        return f"<Prior for {self.formula} with tree {self.tree}>"


class Proposal:
    """The priors that answer a statement, with the best first. Nothing changes until one is applied."""

    def __init__(self, prior: Prior, elicitation: judging.Elicitation) -> None:
        self._prior, self._elicitation = prior, elicitation
        self.fits, self.refusals, self.belief = elicitation.fits, elicitation.refusals, elicitation.belief

    def apply(self, family: type[Family] | None = None) -> Prior:
        """A copy of the prior with the best fit, or that of `family`, and with the statement on record."""
        joint, fit = self._prior.joint, self._elicitation.fit_of(family)
        if fit.verdict == "poor":
            warnings.warn(f"{fit.prior}: {fit.feedback}", VarpriorWarning, stacklevel=2)
        return Prior(JointPrior(records.applied(joint, self._elicitation, fit), joint.evidence))

    def plot(self, family: type[Family] | None = None) -> "Figure":
        from varprior.plots.elicitation import elicitation_figure

        return elicitation_figure(self._elicitation, self._elicitation.fit_of(family))

    def __repr__(self) -> str:
        return str(self._elicitation)


class Predictive(Prediction):
    """Outcomes simulated from a prior: the `draws`, their `views`, and the `findings`."""

    def plot(self, view: str = "all") -> "Figure":
        """`view` is all, outcomes, groups, means or curves."""
        from varprior.plots.predictive_figure import predictive_figure  # matplotlib is slow to import

        return predictive_figure(self, view)


def make_prior(
    formula: str,
    data: object,
    family: str = "gaussian",
    tree: str | None = None,
    shares: Mapping[str, SharePrior] | None = None,
    totals: Mapping[str, TotalPrior] | None = None,
    coefficients: Mapping[str, CoefficientPrior] | None = None,
    *,
    correlations: Mapping[str, LKJ] | None = None,
    dispersion: TotalPrior | None = None,
    objects: Mapping[str, object] | None = None,
    outcome_scale: float | None = None,
    notes: Mapping[str, str] | None = None,
) -> Prior:
    """`data` is a path, a DataFrame, a dict of columns or a Balanced design.

    `objects` holds graphs, matrices and pedigrees that the formula names in place of files.
    Nodes that are given no prior get the default.
    """
    model = make_model(formula, family)
    forest = default_forest(model) if tree is None else parse_tree(tree, model.components, model.formula.bundles)
    spec = _assign(Spec(model, forest, dispersion=dispersion), shares, totals, coefficients, correlations, notes)
    table = open_table(data)
    folders = [Path.cwd(), *([table.source.path.parent] if table.source else [])]
    evidence = Evidence(model, Inputs.of(table, FileAttachments(folders, _by_name(objects, "objects"))))
    spec = replace(spec, scale=choose_scale(model, evidence.response_sd, outcome_scale))
    return _announced(Prior(JointPrior(with_defaults(spec, evidence), evidence)))


def load(path: PathLike, data: object = None, objects: Mapping[str, object] | None = None) -> Prior:
    """Opens a saved prior. `data` replaces the data that the file names; False opens it without any."""
    return _announced(Prior(*saved.load(as_path(path), data, _by_name(objects, "objects"))))


def _announced(prior: Prior) -> Prior:
    for notice in prior.notices:
        warnings.warn(notice, VarpriorWarning, stacklevel=3)
    return prior


def _assign(
    spec: Spec, shares: object, totals: object, coefficients: object, correlations: object, notes: object
) -> Spec:
    spec = set_fields(
        spec,
        split=_by_name(shares, "shares"),
        total=_by_name(totals, "totals"),
        note=_by_name(notes, "notes"),
    )
    for block, prior in _by_name(correlations, "correlations").items():
        spec = set_correlation(spec, block, prior)
    for key, prior in _by_name(coefficients, "coefficients").items():
        spec = set_coefficient(spec, key, prior)
    return spec


def _by_name(values: object, argument: str) -> Mapping[str, Any]:
    if values is not None and not isinstance(values, Mapping):
        raise VarpriorError(
            f"Argument {argument}", f"A {type(values).__name__} is not a dict.", 'Give it as {"name": value}.'
        )
    return values or {}


def _is_whole(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return float(value).is_integer()
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def _names_in(values: Any) -> list[Any] | None:
    """Of a mapping, a frame, a series or a record array. The 0, 1, … that pandas supplies are not names."""
    if isinstance(values, Mapping):
        return list(values)
    fields = getattr(getattr(values, "dtype", None), "names", None)
    names = list(values.keys() if hasattr(values, "keys") else getattr(values, "columns", fields or ()))
    return None if names == list(range(len(names))) else names


def _in_order(values: Any, components: tuple[str, ...], place: str) -> Array:
    names = _names_in(values)
    if names is None:
        return as_numbers(values, place)
    remedy = f"Give the log variances of {listing(components)}, each once under its name."
    if missing := [name for name in components if name not in names]:
        raise VarpriorError(place, f"It lacks {listing(missing)}.", remedy)
    if repeated := [name for name in components if names.count(name) > 1]:
        raise VarpriorError(place, f"It has {listing(repeated)} more than once.", remedy)
    columns = [as_numbers(values[name], f"{place}, {name}") for name in components]
    if len(shapes := {column.shape for column in columns} - {()}) > 1:
        cause = f"Its entries have different shapes: {listing(sorted(map(str, shapes)))}."
        raise VarpriorError(place, cause, "Give each one number, or the same number of values.")
    return np.stack(np.broadcast_arrays(*columns), axis=-1)
