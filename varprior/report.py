"""One self-contained HTML page that documents a prior."""

import base64
import html
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import metadata

from matplotlib.figure import Figure

from varprior.elicit import records, words
from varprior.elicit.judging import elicit
from varprior.errors import VarpriorError
from varprior.families import PCShare
from varprior.plots.elicitation import elicitation_figure
from varprior.plots.figures import prior_figure, rendered
from varprior.plots.quantities import SHARES, TOTALS, quantities
from varprior.prior import describe
from varprior.prior.fixed_priors import horseshoes
from varprior.prior.joint import JointPrior
from varprior.wording import listing

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2330; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2rem; border-bottom: 1px solid #c5ccd6 }
img { max-width: 100%; display: block; margin: 1rem 0 }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .3rem .8rem .3rem 0; border-bottom: 1px solid #e3e7ed }
td { white-space: pre-wrap }
pre { background: #f3f5f8; padding: 1rem; white-space: pre-wrap; overflow-wrap: anywhere }
"""
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "√": r"$\surd$",
}
_FAMILIES = {"gaussian": "Gaussian", "binomial": "binomial", "poisson": "Poisson", "negbinomial": "negative binomial"}
_PLOTS = {"tree": "Tree", SHARES: "Shares of each split", TOTALS: "Shares of the total", "sd": "Standard deviations"}


def render(joint: JointPrior, notices: Sequence[str]) -> str:
    spec, text = joint.spec, methods(joint)
    is_nested = any(spec.forest.parent(split.name) for split in spec.forest.splits)
    kinds = (SHARES, TOTALS, "sd") if is_nested else (SHARES, "sd")  # else the first two would be the same
    body = [
        "<h1>Prior specification</h1>",
        _element("pre", spec.model.formula.text),
        _element("p", f"A {_FAMILIES[spec.model.likelihood.name]} model, with {describe.rows_label(joint)}."),
        *(_element("p", notice) for notice in notices),
        _figure(joint, "tree"),
        "<h2>Priors</h2>",
        _table(("On", "Prior", "Meaning"), _priors(joint)),
        *_statements(joint),
        *_section("Notes", [(node.name, node.note) for node in spec.forest.walk() if node.note]),
        *_section("Components", [(n.name, " ".join(f)) for n in spec.forest.walk() if (f := describe.facts(joint, n))]),
        "<h2>What they imply: medians, with 90% intervals</h2>",
        _table((rows := describe.implied_cells(joint))[0], rows[1:]),
        *(_figure(joint, kind) for kind in kinds if quantities(joint, kind)),
        "<h2>Methods</h2>",
        _element("p", text),
        "<h2>The same in LaTeX</h2>",
        _element("pre", latex(text)),
    ]
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f"<title>Prior specification</title><style>{_STYLE}</style>"
    return (
        f'<!doctype html>\n<html lang="en">\n<head>{head}</head>\n<body>\n' + "\n".join(body) + "\n</body>\n</html>\n"
    )


def methods(joint: JointPrior) -> str:
    spec, likelihood = joint.spec, joint.spec.model.likelihood
    sentences = [
        f"We used a {_FAMILIES[likelihood.name]} model with the {likelihood.link} link and the variance "
        f"components {listing(spec.components, len(spec.components))}. Their joint prior is a hierarchical "
        f"decomposition (Fuglstad, Hem, Knight, Rue and Riebler, 2020), "
        f"built with varprior {metadata.version('varprior')}."
    ]
    for node in spec.forest.walk():
        if node.children:
            sentences.append(
                f"The variance of {node.name} is the sum of those of {listing(node.child_names, len(node.children))}."
            )
        if spec.forest.parent(node.name) is None:
            sentences.append(spec.total_prior(node).statement(node.name))
        if node.children:
            sentences.append(node.split_prior.statement(node.child_names))
    if any(isinstance(split.split, PCShare) for split in spec.forest.splits):
        sentences.append("The shrinkage priors on shares are penalised-complexity priors, computed from the design.")
    for component in spec.model.formula.components:
        scaled = ", scaled to a geometric mean variance of 1" * (component.name in joint.evidence.summary.multipliers)
        sentences.append(
            f"Component {spec.forest.leaves[component.name].name} consists of {component.description()}{scaled}."
        )
    if joint.evidence.summary.slope_units:
        sentences.append("The covariate of each random slope is divided by its root mean square.")
    sentences += [meaning for _, _, meaning in _other_priors(joint)]
    if held := [each for each in records.all_recalled(joint) if each.holds]:
        sentences.append(
            f"The priors on {listing([each.subject.title for each in held], len(held))} were elicited, as follows."
        )
        sentences += [words.stated(each.subject, each.statement) for each in held]
    reads_response = spec.scale.source == "response" and not all(root.total for root in spec.forest.roots)
    if reads_response or any(
        "response's" in each.origin or (each.origin and spec.scale.source == "response") for each in joint.coefficients
    ):
        sentences.append("Default priors take their scale or centre from the observed response.")
    return " ".join(sentences)


def latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))


def _priors(joint: JointPrior) -> Iterable[tuple[str, str, str]]:
    spec = joint.spec
    for node in spec.forest.walk():
        if spec.forest.parent(node.name) is None:
            yield f"Total of {node.name}", describe.total_label(spec, node), describe.sd_sentence(joint, node.name)
        if node.children:
            yield (
                f"Shares of {node.name}",
                describe.split_label(node),
                describe.share_sentence(joint, node.child_names[0]),
            )
    yield from _other_priors(joint)


def _other_priors(joint: JointPrior) -> Iterable[tuple[str, str, str]]:
    spec, shared = joint.spec, horseshoes(joint.coefficients)
    for block in spec.model.formula.blocks:
        names = listing(describe.block_names(spec, block))
        yield (
            f"Correlation in {block}",
            describe.correlation_label(spec, block),
            spec.correlation_prior(block).statement(names),
        )
    if spec.dispersion_prior:
        statement = spec.dispersion_prior.statement("the gamma mixing of the counts, 1/√shape,")
        yield "Overdispersion", describe.dispersion_label(spec), statement
    for each in joint.coefficients:
        if each.key not in shared:
            subject = describe.coefficient_subject(joint, each.column.name)
            yield each.column.name, describe.coefficient_label(each), each.prior.statement(subject)
    for members in shared.values():
        names = listing([each.column.name for each in members], len(members))
        yield names, str(members[0].prior), members[0].prior.statement(f"the coefficients of {names}")


def _statements(joint: JointPrior) -> Iterable[str]:
    if joint.spec.elicited:
        yield "<h2>What was stated</h2>"
    for each in records.all_recalled(joint):
        yield _element("h3", f"On {each.subject.title}")
        yield _element("p", words.stated(each.subject, each.statement))
        if not each.holds:
            yield _element("p", f"That gave {each.prior}, which has since been replaced by the prior listed above.")
            continue
        try:
            judged = elicit(replace(each.subject, current=None), each.statement, only=each.prior)
        except VarpriorError as error:  # an expert's PC prior, say, with no data to compute it from
            yield _element("p", f"That gave {each.prior}. Its fit cannot be checked here. {error.cause}")
            continue
        yield _element("p", f"That gave {each.prior}. {judged.fits[0].feedback}")
        yield _image(elicitation_figure(judged, judged.fits[0]), f"The prior on {each.subject.title}")


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{html.escape(text)}</{tag}>"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [
        "".join(_element("th", cell) for cell in header),
        *("".join(_element("td", c) for c in row) for row in rows),
    ]
    return "<table>\n" + "\n".join(f"<tr>{line}</tr>" for line in lines if line) + "\n</table>"


def _section(title: str, rows: list[tuple[str, str]]) -> list[str]:
    return [_element("h2", title), _table((), rows)] if rows else []


def _figure(joint: JointPrior, kind: str) -> str:
    return _image(prior_figure(joint, kind), _PLOTS[kind])


def _image(figure: Figure, description: str) -> str:
    picture = base64.b64encode(rendered(figure, "svg", dpi=96)).decode()
    return f'<img alt="{html.escape(description)}" src="data:image/svg+xml;base64,{picture}">'
