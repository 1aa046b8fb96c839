"""What the opening comment of every target says about the prior."""

from varprior.model.tree_text import format_tree
from varprior.prior import describe
from varprior.prior.joint import JointPrior


def model_lines(joint: JointPrior) -> list[str]:
    model = joint.spec.model
    facts = f"{model.likelihood.name}, {describe.rows_label(joint)}"
    return [f"Model: {model.formula.text} ({facts})", f"Tree: {format_tree(joint.spec.forest)}"]


def note_lines(joint: JointPrior) -> list[str]:
    notes = [f"Note on {node.name}: {node.note}" for node in joint.spec.forest.walk() if node.note]
    return ["", *notes] if notes else []
