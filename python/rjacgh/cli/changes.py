"""Say what the samples of each patient share, and where they differ.

examples:
  rjacgh changes out -o events.tsv
  rjacgh changes out genes.bed -o differences.tsv
  rjacgh changes out chr17:37.8M-37.9M --sample primary --sample relapse
"""

import argparse

import polars as pl

from rjacgh.cli import cohort_options as shared
from rjacgh.readers.intervals import read_intervals


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_cohort(parser)
    parser.add_argument(
        "intervals",
        nargs="*",
        metavar="GENES",
        help="files or regions, as for `rjacgh regions`, in which to compare every two samples "
        "(default: list the shared and private events)",
    )


def run(args: argparse.Namespace) -> int:
    cohort = shared.open_cohort(args)
    if not args.intervals:
        return shared.write_table(cohort.events(), args)
    intervals = pl.concat(read_intervals(source) for source in args.intervals)
    return shared.write_table(cohort.differences(intervals), args)
