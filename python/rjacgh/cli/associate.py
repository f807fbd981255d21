"""Test regions against a phenotype: groups or a number.

example:
  rjacgh associate out patients.tsv --column HER2 -o her2.tsv
"""

import argparse

from rjacgh.cli import cohort_options as shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_cohort(parser)
    add = parser.add_argument
    add("phenotypes", metavar="TABLE", help="a row per sample, with its name")
    add("--column", metavar="NAME", help="the phenotype, if the table has several")
    add("--groups", action="store_true", help="take numbers as codes of groups")
    shared.add_regions(parser, "5000 bins")
    shared.add_value(parser)
    shared.add_seed(parser)


def run(args: argparse.Namespace) -> int:
    cohort = shared.open_cohort(args)
    found = cohort.associate(
        args.phenotypes,
        args.column,
        regions=shared.chosen_regions(args, cohort),
        value=args.value,
        groups=args.groups,
        seed=args.seed,
    )
    return shared.write_table(found, args)
