"""make_prior and load."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from varprior.api.arguments import assign, by_name
from varprior.api.prior import Prior
from varprior.errors import VarpriorWarning
from varprior.families import LKJ, CoefficientPrior, SharePrior, TotalPrior
from varprior.files import saved
from varprior.files.attachments import FileAttachments
from varprior.files.disk import PathLike, as_path
from varprior.files.tables import open_table
from varprior.model.likelihood import make_model
from varprior.model.spec import Spec, choose_scale
from varprior.model.tree import default_forest
from varprior.model.tree_text import parse_tree
from varprior.prior.evidence import Evidence, Inputs
from varprior.prior.fixed_priors import with_defaults
from varprior.prior.joint import JointPrior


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
    spec = assign(Spec(model, forest, dispersion=dispersion), shares, totals, coefficients, correlations, notes)
    table = open_table(data)
    folders = [Path.cwd(), *([table.source.path.parent] if table.source else [])]
    evidence = Evidence(model, Inputs.of(table, FileAttachments(folders, by_name(objects, "objects"))))
    spec = replace(spec, scale=choose_scale(model, evidence.response_sd, outcome_scale))
    return _announced(Prior(JointPrior(with_defaults(spec, evidence), evidence)))


def load(path: PathLike, data: object = None, objects: Mapping[str, object] | None = None) -> Prior:
    """Opens a saved prior. `data` replaces the data that the file names; False opens it without any."""
    return _announced(Prior(*saved.load(as_path(path), data, by_name(objects, "objects"))))


def _announced(prior: Prior) -> Prior:
    for notice in prior.notices:
        warnings.warn(notice, VarpriorWarning, stacklevel=3)
    return prior
