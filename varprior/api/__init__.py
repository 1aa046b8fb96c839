"""What users of the Python API hold. `posterior` is slow to import, so it is not loaded here."""

from varprior.api.making import load, make_prior
from varprior.api.predictive import Predictive
from varprior.api.prior import SAMPLE_SCALES, Prior

__all__ = ["SAMPLE_SCALES", "Predictive", "Prior", "load", "make_prior"]
