"""Write a matrix with a row per sample and a column per region.

example:
  rjacgh matrix out --regions genes.bed --value p_gain -o matrix.tsv
"""

import argparse

from rjacgh.cli import cohort_options as shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_cohort(parser)
    shared.add_regions(parser)
    shared.add_value(parser)


def run(args: argparse.Namespace) -> int:
    cohort = shared.open_cohort(args)
    found = cohort.matrix(shared.chosen_regions(args, cohort), value=args.value)
    return shared.write_table(found, args)
