"""The command line: arguments in, text out."""

import argparse
import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, cast

import msgspec

from varprior import api, export, presets
from varprior.errors import VarpriorError, VarpriorWarning
from varprior.examples import EXAMPLES, example
from varprior.families import TotalPrior
from varprior.families.notation import parse_prior
from varprior.files.disk import as_path, replacing, write_together
from varprior.files.draws import csv_chunks
from varprior.files.tables import read_table
from varprior.model.balanced import Balanced

_PLOT_KINDS = ("all", "shares", "totals", "sd", "variance", "precision", "tree")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser, commands = _parser()
    if not words or words[0] not in (*commands, "-h", "--help", "--version"):
        words.insert(0, "open")
    arguments = parser.parse_args(words)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", VarpriorWarning)  # printed in our own form instead
            return arguments.run(arguments) or 0
    except VarpriorError as error:
        print(f"varprior: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # slow to import

        print(f"varprior {version('varprior')}")
        parser.exit()


def _parser() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = argparse.ArgumentParser(
        prog="varprior",
        usage="varprior [FILE]\n       varprior COMMAND [options]",
        description="Joint variance priors. With no command, opens the window on a saved prior or a data file.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="", prog="varprior", required=True)

    def command(name: str, run: Any, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(run=run)
        return sub

    def reads_prior(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("file", metavar="FILE", help="a saved prior, or the name of an example")
        data = sub.add_mutually_exclusive_group()
        data.add_argument("--data", help="use this data file, not the one that FILE names")
        data.add_argument("--no-data", dest="data", action="store_false", default=None, help="use no data")

    def writes(sub: argparse.ArgumentParser, what: str, required: bool = False) -> None:
        sub.add_argument("-o", "--output", required=required, help=what)
        sub.add_argument("--force", action="store_true", help="overwrite the output if it exists")

    sub = command("open", _open, "open the window")
    sub.add_argument("file", metavar="FILE", nargs="?", help="a saved prior, a data file or an example")

    sub = command("new", _new, "make a prior from a formula and a data file")
    sub.add_argument("formula", help='such as "y ~ x + (1|group)"')
    rows = sub.add_mutually_exclusive_group(required=True)
    rows.add_argument("--data", help="a table with a header row: text, a spreadsheet, .rds or .RData")
    rows.add_argument("--factor", action="append", metavar="NAME=LEVELS", help="a factor of a design with no data")
    sub.add_argument("--nest", action="append", default=[], metavar="INNER=OUTER", help="nest one factor in another")
    sub.add_argument("--replicates", type=int, default=1, help="rows for each combination of the factors")
    sub.add_argument("--separator", help="the data file's separator, if it is not found")
    sub.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="its decimal mark")
    sub.add_argument("--header", type=int, metavar="LINE", help="the line of its header")
    sub.add_argument("--object", help="the sheet or the R object that holds the table")
    sub.add_argument("--family", default="gaussian", help="gaussian (the default), binomial, poisson or negbinomial")
    sub.add_argument("--tree", help='such as "s1 = (a, b); s2 = (s1, eps)"')
    for option, sample in (
        ("share", "s1=PC0(0.25)"),
        ("total", "s2=PC(3, 0.05)"),
        ("coefficient", "x=Normal(0, 1)"),
        ("correlation", "g=LKJ(2)"),
    ):
        sub.add_argument(f"--{option}", action="append", default=[], metavar="NAME=PRIOR", help=f'such as "{sample}"')
    sub.add_argument("--dispersion", metavar="PRIOR", help="on 1/sqrt(shape) of a negative binomial")
    sub.add_argument("--preset", choices=("brms", "r2d2"), help="ready-made priors on coefficients")
    sub.add_argument("--outcome-scale", type=float, help="the outcome's typical spread, for the default total")
    writes(sub, "the file to save the prior in", required=True)

    sub = command("summary", _summary, "describe a saved prior")
    reads_prior(sub)
    sub.add_argument("--json", action="store_true", help="print JSON")

    sub = command("plot", _plot, "save plots of the marginals, or the tree")
    reads_prior(sub)
    sub.add_argument("--kind", choices=_PLOT_KINDS, default="all")
    sub.add_argument("--compare", metavar="OTHER", help="another saved prior, drawn as a ghost")
    writes(sub, "a .png, .svg or .pdf file", required=True)

    sub = command("sample", _sample, "write exact draws as CSV")
    reads_prior(sub)
    sub.add_argument("-n", "--size", type=int, default=1000, help="how many draws (default 1000)")
    sub.add_argument("--seed", type=int)
    sub.add_argument("--scale", choices=api.SAMPLE_SCALES, default="variance", help="(default variance)")
    writes(sub, "the file to write (default: print)")

    sub = command("export", _export, "write code for another tool")
    reads_prior(sub)
    sub.add_argument("--to", required=True, metavar="TARGET", help=", ".join(export.TARGETS))
    writes(sub, "the file for the code, beside which a whole model's data go (default: print the code)")

    sub = command("report", _report, "write a self-contained HTML page about a prior")
    reads_prior(sub)
    writes(sub, "the file to write (default: print)")
    return parser, list(commands.choices)


def _open(arguments: argparse.Namespace) -> int:
    path = None
    if arguments.file is not None:
        path = next((e.path for e in EXAMPLES if _is_example(arguments.file, e.name)), as_path(arguments.file))
        if not path.exists():
            remedy = "Check the path, or see `varprior --help` for the commands."
            raise VarpriorError(f"File {path}", "There is no such file or command.", remedy)
    from varprior.gui.launch import run  # the other commands need no Qt

    return run(path)


def _new(arguments: argparse.Namespace) -> None:
    output = _output_path(arguments)
    if arguments.preset == "r2d2" and (arguments.tree or arguments.share):
        raise VarpriorError("Options", "--preset r2d2 makes its own tree and shares.", "Leave out --tree and --share.")
    shares, totals, coefficients = map(_assignments, (arguments.share, arguments.total, arguments.coefficient))
    prior = api.make_prior(
        arguments.formula,
        _rows(arguments),
        arguments.family,
        arguments.tree,
        shares,
        totals,
        coefficients,
        correlations=_assignments(arguments.correlation),
        dispersion=cast(TotalPrior, parse_prior(arguments.dispersion)) if arguments.dispersion else None,
        outcome_scale=arguments.outcome_scale,
    )
    if arguments.preset:
        prior = getattr(presets, arguments.preset)(prior).update(coefficients=coefficients)
    prior.save(output)
    _print(f"{prior}\n\nSaved in {output}")


def _rows(arguments: argparse.Namespace) -> object:
    if arguments.data is not None:
        if arguments.nest or arguments.replicates != 1:
            raise VarpriorError("Options", "--nest and --replicates describe a design, not data.", "Use --factor.")
        separator = "\t" if arguments.separator == "\\t" else arguments.separator
        return read_table(
            arguments.data,
            separator=separator,
            decimal=arguments.decimal,
            header=arguments.header,
            object=arguments.object,
        )
    factors, nested = (
        {name: value for name, _, value in (text.rpartition("=") for text in texts)}
        for texts in (arguments.factor, arguments.nest)
    )
    levels: dict[str, Any] = {name: int(value) if value.isdecimal() else value for name, value in factors.items()}
    return Balanced(levels, nested, arguments.replicates)


def _summary(arguments: argparse.Namespace) -> None:
    prior = _load(arguments.file, arguments.data, quietly=True)
    _print(msgspec.json.format(msgspec.json.encode(prior.summary())).decode() if arguments.json else str(prior))


def _plot(arguments: argparse.Namespace) -> None:
    from varprior.plots.figures import save_figure  # matplotlib is slow to import

    output = _output_path(arguments)
    compare = arguments.compare and _load(arguments.compare, None)
    save_figure(_load(arguments.file, arguments.data).plot(arguments.kind, compare=compare), output)


def _sample(arguments: argparse.Namespace) -> None:
    draws = _load(arguments.file, arguments.data).sample(arguments.size, arguments.seed, arguments.scale)
    _write(arguments, csv_chunks(draws))


def _export(arguments: argparse.Namespace) -> None:
    prior = _load(arguments.file, arguments.data)
    if arguments.output is None:
        _write(arguments, [prior.export(arguments.to).encode()])
        return
    files = export.bundle(prior.joint, arguments.to, as_path(arguments.output))
    for path in files:
        _require_free(path, arguments.force)
    _print("\n".join(f"Wrote {path}" for path in write_together(files, True, prior.joint.evidence.sources())))


def _report(arguments: argparse.Namespace) -> None:
    _write(arguments, [_load(arguments.file, arguments.data).report().encode()])


def _is_example(word: str, name: str) -> bool:
    return word == name and not Path(word).is_file()


def _load(file: str, data: object, quietly: bool = False) -> api.Prior:
    named = data is None and any(_is_example(file, e.name) for e in EXAMPLES)
    prior = example(file) if named else api.load(file, data)
    for notice in () if quietly else prior.notices:
        print(f"varprior: note: {notice}", file=sys.stderr)
    return prior


def _assignments(texts: Iterable[str]) -> dict[str, Any]:
    priors = {}
    for text in texts:
        # Names may hold an equals sign, and so may the prior's brackets.
        head, bracket, parameters = text.rpartition("(") if text.rstrip().endswith(")") else (text, "", "")
        name, _, family = (part.strip() for part in head.rpartition("="))
        if not name or name in priors:
            cause = f"{name} is given twice." if name else "It names no node."
            raise VarpriorError(f"Option '{text}'", cause, 'Write one per node, as in "s1=PC0(0.25)".')
        priors[name] = parse_prior(family + bracket + parameters)
    return priors


def _output_path(arguments: argparse.Namespace) -> Path:
    return _require_free(as_path(arguments.output), arguments.force)


def _require_free(path: Path, force: bool) -> Path:
    if path.exists() and not force:
        raise VarpriorError(f"File {path}", "It already exists.", "Choose another name, or add --force.")
    return path


def _write(arguments: argparse.Namespace, chunks: Iterable[bytes]) -> None:
    if arguments.output is None:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
    else:
        with replacing(_output_path(arguments)) as stream:
            stream.writelines(chunks)


def _print(text: str) -> None:
    """In UTF-8 even where the output is redirected on Windows."""
    sys.stdout.buffer.write(f"{text}\n".encode())
    sys.stdout.buffer.flush()
