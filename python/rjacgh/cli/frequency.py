"""Write the frequency of gain and loss along the genome.

example:
  rjacgh frequency out -o frequency.tsv
"""

import argparse

from rjacgh.cli import cohort_options as shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_cohort(parser)


def run(args: argparse.Namespace) -> int:
    return shared.write_table(shared.open_cohort(args).frequency(), args)
