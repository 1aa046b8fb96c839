"""Prior families. The unions below are the registry that the window and the file format read."""

import typing

from varprior.families.base import Family, Parameter
from varprior.families.coefficients import Normal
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

SHARE_FAMILIES: tuple[type[SharePrior], ...] = typing.get_args(AnyShare)
TOTAL_FAMILIES: tuple[type[TotalPrior], ...] = typing.get_args(AnyTotal)

__all__ = [
    "LKJ",
    "PC",
    "PC0",
    "PC1",
    "PCM",
    "SHARE_FAMILIES",
    "TOTAL_FAMILIES",
    "AnyShare",
    "AnyTotal",
    "Beta",
    "Dirichlet",
    "Family",
    "Gamma",
    "HalfCauchy",
    "HalfNormal",
    "HalfStudentT",
    "InvGamma",
    "Jeffreys",
    "LogNormal",
    "Normal",
    "PCShare",
    "Parameter",
    "SharePrior",
    "TotalPrior",
    "Weibull",
    "WeightedShare",
]
