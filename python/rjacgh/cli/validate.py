"""Check the model "cran" against the R package RJaCGH, on your own data.

R takes about two minutes for 2,000 probes; --chrom and --r-sweeps shorten that.
The exit status is 1 if a difference is neither Monte Carlo noise nor a known defect of R.

example:
  rjacgh validate snijders.RData --sample gm05296 --chrom 10 --chrom 11 -o checks.tsv
"""

import argparse
from pathlib import Path

import polars as pl

import rjacgh
from rjacgh._util import tsv
from rjacgh.cli.fit_options import add_options, given_options
from rjacgh.cli.output import add_force
from rjacgh.cli.read_options import add_read_options, read_options
from rjacgh.cli.status import FAILED
from rjacgh.data.intervals import chromosome_numbers
from rjacgh.data.probes import distinct
from rjacgh.errors import InputError, listed
from rjacgh.writers.output import save

_OPTIONS = ("seed", "k_max", "max_distance")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="INPUT", type=Path, help="a file of probes, as for `rjacgh call`")
    add("-o", "--output", metavar="FILE", type=Path, help="also write the checks as a table")
    add_force(parser)
    add("--sample", metavar="NAME", help="needed if the file holds several")
    add("--chrom", action="append", metavar="NAME", help="only this chromosome; may be repeated")
    add_options(add, _OPTIONS)
    add(
        "--r-sweeps",
        type=int,
        default=10_000,
        metavar="N",
        help="R's sweeps of burn-in, and again after it (default: 10000)",
    )
    add_read_options(parser)


def run(args: argparse.Namespace) -> int:
    from rjacgh.compat import cross_check

    probes = rjacgh.read(args.input, sample=args.sample, **read_options(args))
    if len(samples := distinct(probes["sample"])) > 1:
        raise InputError(f"{args.input} holds {listed(samples)}. Choose one with --sample.")
    result = cross_check(
        _on_chromosomes(probes, args.chrom) if args.chrom else probes,
        r_sweeps=args.r_sweeps,
        **given_options(args, _OPTIONS),
    )
    print(result)
    if args.output:
        save(args.output, [tsv.encode(result.table, header=True, bare=True)], args.force)
    return 0 if result.passed else FAILED


def _on_chromosomes(probes: pl.DataFrame, wanted: list[str]) -> pl.DataFrame:
    present = distinct(probes["chrom"])
    numbers = chromosome_numbers(pl.Series(wanted), present, None)
    if absent := [name for name, number in zip(wanted, numbers, strict=True) if number < 0]:
        raise InputError(f"There is no chromosome {listed(absent)}, only {listed(present)}.")
    return probes.filter(pl.col("chrom").is_in([present[number] for number in numbers]))
