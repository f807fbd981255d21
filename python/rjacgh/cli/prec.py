"""Find common regions by pREC-A or pREC-S.

pREC-A: the probability of being altered throughout, averaged over samples, is at least P.
pREC-S: at least N samples each have that probability.

examples:
  rjacgh prec out -p 0.3 -o prec_a.tsv
  rjacgh prec out -p 0.9 --min-samples 5 --alteration gain -o prec_s.tsv
"""

import argparse

import polars as pl

from rjacgh.cli import cohort_options as shared
from rjacgh.cohort.frequency import ALTERATIONS
from rjacgh.errors import InputError
from rjacgh.readers import read_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_cohort(parser)
    add = parser.add_argument
    add("--alteration", type=str.lower, choices=ALTERATIONS, help="default: both")
    add("-p", "--probability", type=float, default=0.5, metavar="P", help="default: 0.5")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--min-samples", type=int, metavar="N", help="run pREC-S, not pREC-A")
    add("--weights", metavar="FILE", help="for pREC-A: a table of each sample and its weight")


def run(args: argparse.Namespace) -> int:
    cohort, p = shared.open_cohort(args), args.probability
    weights = _weights(args.weights) if args.weights else None
    found = [
        cohort.prec_a(alteration, p=p, weights=weights)
        if args.min_samples is None
        else cohort.prec_s(alteration, p=p, min_samples=args.min_samples)
        for alteration in ([args.alteration] if args.alteration else ALTERATIONS)
    ]
    return shared.write_table(pl.concat(found), args)


def _weights(path: str) -> dict[str, float]:
    table = read_table(path)
    if table.width != 2 or table.to_series().is_duplicated().any():
        raise InputError(f"{path} needs two columns: each sample, once, and its weight.")
    return dict(table.iter_rows())
