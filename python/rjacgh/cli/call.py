"""Call gains and losses in one sample or thousands.

examples:
  rjacgh call tumour.cnr -o out --report
  rjacgh call tumour.cnr --alleles pair.vcf.gz -o out
  rjacgh call coverage/ --reference panel.rjref -o out
  rjacgh call ratios/ --sample-sheet samples.csv -o out

DIR gets probes.tsv, segments.tsv, summary.tsv (a row per sample) and fits/NAME.rjacgh.
A sample that fails does not stop the others: its reason is in summary.tsv, and the exit
status is 1. Running the same command again resumes, and changing only the options
under "calling" relabels the saved fits.
"""

import argparse
import logging
from contextlib import nullcontext
from pathlib import Path

import polars as pl

import rjacgh
from rjacgh._util.atomic import check_replaceable
from rjacgh.batch import names
from rjacgh.batch.plan import Plan
from rjacgh.batch.run import run as run_plan
from rjacgh.batch.workers import dask_client
from rjacgh.cli.cohort_options import add_annotation
from rjacgh.cli.fit_options import add_fit_options, fit_settings
from rjacgh.cli.read_options import add_read_options, add_tracks, read_options
from rjacgh.cli.status import FAILED, UNUSABLE
from rjacgh.errors import InputError, require
from rjacgh.posterior.flags import FLAGS, warn_of
from rjacgh.readers.intervals import read_cytobands, read_intervals
from rjacgh.references import sources

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s INPUT... -o DIR [options]"
    add = parser.add_argument
    add("inputs", nargs="*", metavar="INPUT", help="files of probes, folders, or a sample sheet")
    add("-o", "--output", required=True, metavar="DIR", help="the folder for the results")
    add(
        "--sample",
        action="append",
        default=[],
        metavar="NAME",
        help="only this sample, or the name for a file's only one; may be repeated",
    )
    add("--sample-sheet", metavar="FILE", help="a row per sample: its file, sex, purity and so on")
    add("--reference", metavar="FILE", help="what `rjacgh reference` made of normals")
    add_tracks(add)
    add("--alleles", metavar="FILE", help="allele counts or frequencies: a VCF, a table and others")
    add("--normal-alleles", metavar="FILE_OR_SAMPLE", help="those of the normal, for --alleles")
    add("--no-alleles", action="store_true", help="ignore the alleles that the input has")
    add("--report", action="store_true", help="also write DIR/report.html")
    add_annotation(parser)
    add("--force", action="store_true", help="replace results of other settings or other programs")
    add("--threads", type=int, metavar="N", help="default: every core that the process may use")
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster; or its scheduler .json file")
    add_fit_options(parser)
    add_read_options(parser)


def _alleles(args: argparse.Namespace) -> tuple[str, str | None] | bool | None:
    if args.alleles is None and args.normal_alleles is not None:
        raise InputError("--normal-alleles needs the tumour's file, as --alleles.")
    if args.alleles is not None and args.no_alleles:
        raise InputError("Give --alleles or --no-alleles, not both.")
    if args.alleles is None:
        return False if args.no_alleles else None
    return args.alleles, args.normal_alleles


def _annotation(args: argparse.Namespace) -> dict[str, pl.DataFrame]:
    """The report's genes and bands. They are read first, so that a bad file costs no fit."""
    readers = {"genes": read_intervals, "cytobands": read_cytobands}
    given = {name: path for name in readers if (path := getattr(args, name))}
    if given and not args.report:
        raise InputError(f"--{next(iter(given))} is for the report. Add --report.")
    return {name: readers[name](path) for name, path in given.items()}


def run(args: argparse.Namespace) -> int:
    out = Path(args.output).expanduser().absolute()
    annotation = _annotation(args)
    if args.report:
        require("plotly", "report")
        if not args.force:
            check_replaceable(out / names.REPORT, names.is_report)
    plan = Plan(
        args.inputs,
        fit_settings(args),
        args.sample_sheet,
        args.sample,
        read_options(args),
        _alleles(args),
        sources(args.reference, args.tracks),
    )
    with dask_client(args.scheduler) if args.scheduler else nullcontext() as executor:
        result = run_plan(
            plan,
            out,
            executor=executor,
            threads=args.threads,
            force=args.force,
            progress=False if args.quiet else None,
            log_failures=True,
        )
    warn_of(result.doubts)
    counts = {**dict(sorted(result.counts.items())), "failed": len(result.failed)}
    told = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    if flagged := sum(bool(FLAGS.keys() & found) for found in result.doubts.values()):
        told += f"; {flagged:,} flagged"
    log.info("samples: %s. See %s", told, Path(args.output, names.SUMMARY))
    if not result.fitted:
        return UNUSABLE
    if args.report:
        path = rjacgh.report.write_report(
            rjacgh.load(out), out / names.REPORT, force=args.force, **annotation
        )
        log.info("wrote %s", path)
    return FAILED if result.failed else 0
