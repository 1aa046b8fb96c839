"""Whether a prior has seen the response."""

from varprior.prior.joint import JointPrior


def reads_response(joint: JointPrior) -> bool:
    """Whether a default in use took its scale or centre from the response, which a Bayes factor then counts twice."""
    is_scaled = joint.spec.scale.source == "response"
    if is_scaled and not all(root.total for root in joint.spec.forest.roots):
        return True
    return any("response's" in each.origin or (each.origin and is_scaled) for each in joint.coefficients)
