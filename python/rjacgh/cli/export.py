"""Write saved fits for another program.

example:
  rjacgh export out --format vcf -o calls.vcf
"""

import argparse
import logging

import rjacgh
from rjacgh.columns import listed
from rjacgh.errors import InputError
from rjacgh.genome import HUMAN_BUILDS
from rjacgh.writers import FORMATS, write

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", metavar="DIR", help="the folder that `rjacgh call` wrote, or one .rjacgh file")
    add("-o", "--output", required=True, metavar="FILE", help="compressed if it ends in .gz")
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
    loaded = rjacgh.load(args.results)
    fits = {loaded.sample: loaded} if isinstance(loaded, rjacgh.Fit) else loaded
    names = list(dict.fromkeys(args.sample or fits))
    if unknown := set(names) - set(fits):
        raise InputError(f"{args.results} has no fit of {listed(unknown)}, only {listed(fits)}.")
    if failed := getattr(loaded, "failed", None):
        log.warning("left out the samples that could not be fitted: %s", listed(failed))
    paths = write(
        (fits[name] for name in names),
        args.output,
        format=args.format,
        table=args.table,
        build=args.build,
        study=args.study,
    )
    log.info("wrote %s%s", paths[0], f" and {len(paths) - 1:,} more" if paths[1:] else "")
    return 0
