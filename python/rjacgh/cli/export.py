"""Write saved fits for another program.

example:
  rjacgh export out --format vcf -o calls.vcf
"""

import argparse
import logging

from rjacgh.cli.cohort_options import load_cohort
from rjacgh.cli.output import add_force
from rjacgh.data.genome import HUMAN_BUILDS
from rjacgh.writers import FORMATS

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", metavar="DIR", help="the folder that `rjacgh call` wrote, or one .rjacgh file")
    add("-o", "--output", required=True, metavar="FILE", help="compressed if it ends in .gz")
    add_force(parser)
    add("--format", choices=list(FORMATS), help="default: the extension of FILE")
    add(
        "--table",
        choices=["segments", "probes"],
        default="segments",
        help="probes is for bedgraph, parquet and rds (default: segments)",
    )
    add("--sample", action="append", metavar="NAME", help="only this sample; may be repeated")
    add("--build", choices=HUMAN_BUILDS, help="for cbioportal and vcf (default: that of the fits)")
    add("--study", default="study", help="the study identifier for cbioportal")


def run(args: argparse.Namespace) -> int:
    paths = load_cohort(args.results, args.sample).write(
        args.output,
        format=args.format,
        table=args.table,
        build=args.build,
        study=args.study,
        force=args.force,
    )
    log.info("wrote %s%s", paths[0], f" and {len(paths) - 1:,} more" if paths[1:] else "")
    return 0
