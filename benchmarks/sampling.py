"""Effective draws per second of the exported Stan model, beside makemyprior's, on its Latin square data."""

import argparse
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import cmdstanpy

import varprior as vp
from benchmarks.timing import HERE, heading, line
from varprior import export

SEEDS = (1, 2, 3)


def child_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="makemyprior's latin_data, as CSV")
    data = parser.parse_args().data
    prior = vp.make_prior(
        'y ~ lin + mc(row) + mc(col) + mc(iid) + mc(rw2, model = "rw2", constr = TRUE, lin_constr = TRUE)',
        data,
        tree="s1 = (iid, rw2); s2 = (row, col, s1); s3 = (s2, eps)",
        shares={"s1": vp.PC1(0.75), "s3": vp.PC0(0.25)},
        totals={"s3": vp.Jeffreys()},
    )
    heading("Model", "Seed", "Least bulk ESS of an sd", "Processor seconds", "Per second", "Divergences")
    with tempfile.TemporaryDirectory() as folder:
        program = prior.export_files("stan-model", Path(folder, "latin.stan"))[0]
        model = cmdstanpy.CmdStanModel(stan_file=program)
        for seed in SEEDS:
            start = child_seconds()
            fit = model.sample(
                prior.model_data(),
                iter_sampling=export.DRAWS,
                adapt_delta=export.ADAPT_DELTA,
                seed=seed,
                show_progress=False,
            )
            seconds = child_seconds() - start
            size = fit.summary().loc[[f"sd_{name}" for name in prior.components], "ESS_bulk"].min()
            figures = (f"{size:.0f}", f"{seconds:.1f}", f"{size / seconds:.0f}", str(sum(fit.divergences)))
            line("varprior", str(seed), *figures)
    if shutil.which("Rscript"):
        subprocess.run(["Rscript", HERE / "sampling.R", data, *map(str, (export.DRAWS, *SEEDS))], check=True)


if __name__ == "__main__":
    main()
