"""Write a report: one HTML file that works offline.

examples:
  rjacgh report results        # writes results/report.html
  rjacgh report results --genes refFlat.txt --cytobands cytoBand.txt
"""

import argparse
import logging
from pathlib import Path

import rjacgh
from rjacgh.batch.names import REPORT
from rjacgh.cli.cohort_options import add_annotation
from rjacgh.cli.output import add_force

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=Path, metavar="DIR", help="a folder of `rjacgh call`, or one .rjacgh file")
    add("-o", "--output", type=Path, metavar="FILE", help="default: DIR/report.html")
    add_annotation(parser)
    add_force(parser)


def run(args: argparse.Namespace) -> int:
    source = args.results
    fits = rjacgh.load(source)
    default = source / REPORT if source.is_dir() else source.with_suffix(".html")
    path = rjacgh.report.write_report(
        fits, args.output or default, genes=args.genes, cytobands=args.cytobands, force=args.force
    )
    log.info("wrote %s", path)
    return 0
