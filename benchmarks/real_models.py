"""Models for published data sets, which are kept outside the project."""

import warnings
from pathlib import Path

import varprior as vp

_WHEAT = " + ".join(f'mc({name}, model = "generic0", Cmatrix = "wheat_precision_{name}.csv")' for name in "adx")


def _map(response: str, region: str, graph: str) -> dict:
    return {
        "formula": f'{response} ~ offset(log(E)) + mc({region}, name = "v")'
        f' + mc({region}, name = "u", model = "besag", graph = "{graph}")',
        "family": "poisson",
        "tree": "s1 = (u, v)",
        "shares": {"s1": vp.PC0(0.5)},
        "totals": {"s1": vp.PC(1, 0.01)},
    }


MODELS = {
    "penicillin": {
        "formula": "diameter ~ (1|plate) + (1|sample)",
        "tree": "s1 = (plate, sample); s2 = (s1, eps)",
        "shares": {"s1": vp.PCM(0.3, 0.7), "s2": vp.PC0(0.5)},
        "totals": {"s2": vp.PC(5, 0.05)},
    },
    "pastes": {
        "formula": "strength ~ (1|batch/cask)",
        "tree": "s1 = (batch, batch:cask); s2 = (s1, eps)",
        "shares": {"s1": vp.PC0(0.3), "s2": vp.PC0(0.6)},
        "totals": {"s2": vp.PC(10, 0.05)},
    },
    "dyestuff2": {"formula": "Yield ~ (1|Batch)", "shares": {"total": vp.PC0(0.25)}},
    "sleepstudy": {"formula": "Reaction ~ Days + (1 + Days|Subject)"},
    "cbpp": {"formula": "incidence | trials(size) ~ factor(period) + (1|herd)", "family": "binomial"},
    "scotland": _map("Counts", "Region", "scotland.graph"),
    "latin": {
        "formula": 'y ~ lin + mc(row) + mc(col) + mc(iid) + mc(rw2, model = "rw2", constr = TRUE, lin_constr = TRUE)',
        "tree": "s1 = (iid, rw2); s2 = (row, col, s1); s3 = (s2, eps)",
        "shares": {"s1": vp.PC1(0.75), "s3": vp.PC0(0.25)},
        "totals": {"s3": vp.Jeffreys()},
    },
    "neonatal": {
        "formula": 'y | trials(Ntrials) ~ urban + mc(nu) + mc(v) + mc(u, model = "besag", graph = "neonatal.graph")',
        "family": "binomial",
        "tree": "s1 = (u, v); s2 = (s1, nu)",
        "shares": {"s1": vp.PC0(0.25), "s2": vp.PC1(0.75)},
        "totals": {"s2": vp.PC(3.35, 0.05)},
    },
    "wheat": {
        "formula": f"y ~ {_WHEAT}",
        "tree": "s1 = (d, x); s2 = (a, s1); s3 = (s2, eps)",
        "shares": {"s1": vp.PCM(0.67, 0.8), "s2": vp.PCM(0.85, 0.8), "s3": vp.PC0(0.25)},
        "totals": {"s3": vp.Jeffreys()},
    },
    "germany": _map("Y", "region", "germany.graph"),
    "insteval": {"formula": "y ~ service + (1|s) + (1|d) + (1|dept)"},
}


def real_prior(name: str, folder: Path) -> vp.Prior:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", vp.VarpriorWarning)
        return vp.make_prior(data=folder / (name + (".rda" if name == "insteval" else ".csv")), **MODELS[name])
