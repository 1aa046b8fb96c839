"""Prior families. The unions below are the registry that the window and the file format read."""

import typing

from varprior.families.base import Family, Parameter
from varprior.families.coefficients import CoefficientPrior, Flat, Horseshoe, Normal, StudentT
from varprior.families.correlations import LKJ
from varprior.families.shares import PC0, PC1, PCM, Beta, Dirichlet, PCShare, SharePrior, WeightedShare
from varprior.families.totals import (
    PC,
    Gamma,
    HalfCauchy,
    HalfNormal,
    HalfStudentT,
    InvGamma,
    Jeffreys,
    LogNormal,
    TotalPrior,
    Weibull,
)

AnyShare = Dirichlet | PC0 | PC1 | PCM | Beta
AnyTotal = PC | HalfNormal | HalfStudentT | HalfCauchy | Gamma | LogNormal | Weibull | InvGamma | Jeffreys
AnyCoefficient = Normal | StudentT | Horseshoe | Flat

COEFFICIENT_FAMILIES: tuple[type[CoefficientPrior], ...] = typing.get_args(AnyCoefficient)
SHARE_FAMILIES: tuple[type[SharePrior], ...] = typing.get_args(AnyShare)
TOTAL_FAMILIES: tuple[type[TotalPrior], ...] = typing.get_args(AnyTotal)

__all__ = [
    "COEFFICIENT_FAMILIES",
    "LKJ",
    "PC",
    "PC0",
    "PC1",
    "PCM",
    "SHARE_FAMILIES",
    "TOTAL_FAMILIES",
    "AnyCoefficient",
    "AnyShare",
    "AnyTotal",
    "Beta",
    "CoefficientPrior",
    "Dirichlet",
    "Family",
    "Flat",
    "Gamma",
    "HalfCauchy",
    "HalfNormal",
    "HalfStudentT",
    "Horseshoe",
    "InvGamma",
    "Jeffreys",
    "LogNormal",
    "Normal",
    "PCShare",
    "Parameter",
    "SharePrior",
    "StudentT",
    "TotalPrior",
    "Weibull",
    "WeightedShare",
]
