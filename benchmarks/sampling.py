"""Effective draws per second of the exported Stan model, beside makemyprior's, on its Latin square data."""

import argparse
import json
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.real_models import real_prior
from benchmarks.timing import HERE, heading, line
from varprior import export

SEEDS = (1, 2, 3)


def child_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def makemyprior_runs(data: Path, runs: list[tuple[str, int, int]]) -> list[dict]:
    """For each model, number of draws in a chain, and seed. Empty where R or the package is missing."""
    if shutil.which("Rscript") is None:
        return []
    command = ["Rscript", HERE / "sampling.R", data, *(",".join(map(str, run)) for run in runs)]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(text) for text in printed.splitlines() if text.startswith('{"model"')]


def row(tool: str, seed: int, ess: float, seconds: float, divergences: int) -> None:
    line(tool, str(seed), f"{ess:.0f}", f"{seconds:.1f}", f"{ess / seconds:.0f}", str(divergences))


def main() -> None:
    import cmdstanpy

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds makemyprior's latin_data as latin.csv")
    data = parser.parse_args().data
    prior = real_prior("latin", data)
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
            row("varprior", seed, size, seconds, sum(fit.divergences))
    for run in makemyprior_runs(data, [("latin", export.DRAWS, seed) for seed in SEEDS]):
        row("makemyprior", run["seed"], run["ess"], run["seconds"], run["divergences"])


if __name__ == "__main__":
    main()
