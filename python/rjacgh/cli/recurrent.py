"""Find the regions that are gained or lost more than chance allows.

example:
  rjacgh recurrent out --genes genes.gtf -o recurrent.tsv
"""

import argparse

from rjacgh.cli import cohort_options as shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_cohort(parser)
    add = parser.add_argument
    add("--max-q", type=float, default=0.05, metavar="Q", help="1 lists every peak (default: 0.05)")
    shared.add_annotation(parser)
    add(
        "--focal",
        type=float,
        metavar="BASES",
        help="the longest focal event (default: a quarter of a typical chromosome)",
    )
    add("--shifts", type=int, default=1000, metavar="N", help="for the null (default: 1000)")
    shared.add_seed(parser)


def run(args: argparse.Namespace) -> int:
    found = shared.open_cohort(args).recurrent(
        q=args.max_q,
        genes=args.genes,
        cytobands=args.cytobands,
        focal=args.focal,
        shifts=args.shifts,
        seed=args.seed,
    )
    return shared.write_table(found, args)
