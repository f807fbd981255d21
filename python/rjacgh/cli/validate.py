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
from rjacgh.cli import FAILED
from rjacgh.cli.read_options import add_read_options, read_options
from rjacgh.columns import listed
from rjacgh.errors import InputError
from rjacgh.genome import matching_keys
from rjacgh.probes import distinct
from rjacgh.writers.output import save, tab_separated


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", metavar="INPUT", type=Path, help="a file of probes, as for `rjacgh call`")
    add("-o", "--output", metavar="FILE", type=Path, help="also write the checks as a table")
    add("--sample", metavar="NAME", help="needed if the file holds several")
    add("--chrom", action="append", metavar="NAME", help="only this chromosome; may be repeated")
    add("--seed", type=int, metavar="N")
    add("--k-max", type=int, metavar="N", help="the most states (default: 6)")
    add("--max-distance", type=float, metavar="BASES", help="at which probes are independent")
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

    if args.output and args.output.exists() and args.output.samefile(args.input):
        raise InputError(f"{args.output} is the input. Choose another file for the checks.")
    probes = rjacgh.read(args.input, sample=args.sample, **read_options(args))
    if len(samples := distinct(probes["sample"])) > 1:
        raise InputError(f"{args.input} holds {listed(samples)}. Choose one with --sample.")
    result = cross_check(
        _on_chromosomes(probes, args.chrom) if args.chrom else probes,
        r_sweeps=args.r_sweeps,
        seed=args.seed,
        k_max=args.k_max,
        max_distance=args.max_distance,
    )
    print(result)
    if args.output:
        save(args.output, [tab_separated(result.table, header=True)])
    return 0 if result.passed else FAILED


def _on_chromosomes(probes: pl.DataFrame, wanted: list[str]) -> pl.DataFrame:
    present = distinct(probes["chrom"])
    keys = matching_keys([*present, *wanted])
    if absent := [name for name in wanted if keys[name] not in {keys[p] for p in present}]:
        raise InputError(f"There is no chromosome {listed(absent)}, only {listed(present)}.")
    chosen = [name for name in present if keys[name] in {keys[w] for w in wanted}]
    return probes.filter(pl.col("chrom").is_in(chosen))
