"""Test copy number against matched expression, in cis or in trans.

examples:
  rjacgh expression out rna.tsv --genes genes.gtf -o cis.tsv
  rjacgh expression out rna.tsv --trans recurrent.tsv -o trans.tsv
"""

import argparse

from rjacgh.cli import cohort_options as shared


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_cohort(parser)
    parser.add_argument("expression", metavar="TABLE", help="a row per gene, a column per sample")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--genes", metavar="FILE", help="the positions of the genes, if TABLE has none")
    add("--trans", metavar="REGIONS", help="test these regions against every gene")
    shared.add_value(parser)
    shared.add_seed(parser)


def run(args: argparse.Namespace) -> int:
    cohort = shared.open_cohort(args)
    test, places = (cohort.trans, args.trans) if args.trans else (cohort.cis, args.genes)
    return shared.write_table(test(args.expression, places, value=args.value, seed=args.seed), args)
