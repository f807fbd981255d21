"""Cluster the samples by their shared alterations.

example:
  rjacgh subgroups out -k 3 -o subgroups.tsv
"""

import argparse

from rjacgh.cli import cohort_options as shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_cohort(parser)
    add = parser.add_argument
    add("-k", type=int, help="the number of subgroups (default: the best from 2 to 8)")
    add("--draws", type=int, default=50, metavar="N", help="for the stability (default: 50)")
    shared.add_regions(parser, "500 bins, autosomes only")


def run(args: argparse.Namespace) -> int:
    cohort = shared.open_cohort(args)
    found = cohort.subgroups(args.k, regions=shared.chosen_regions(args, cohort), draws=args.draws)
    return shared.write_table(found.table, args)
