"""What the commands on a whole cohort share: the input, the output and some options."""

import argparse
import io
import logging
import sys
from pathlib import Path
from typing import Any

import polars as pl

import rjacgh
from rjacgh.batch import tsv
from rjacgh.cohort import Cohort
from rjacgh.cohort.matrix import VALUES
from rjacgh.errors import InputError
from rjacgh.writers.output import save

log = logging.getLogger(__name__)

#: These may be tiny, so they keep significant digits and not decimals.
_SMALL = ("p_value", "q_value", "effect")


def add_cohort(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", metavar="DIR", help="the folder that `rjacgh call` wrote")
    add("-o", "--output", metavar="FILE", help="a tab-separated table (default: standard output)")
    add("--sample", action="append", metavar="NAME", help="only this sample; may be repeated")
    add("--min-shift", type=float, metavar="LOG2", help="relabel the fits with this threshold")


def add_regions(parser: argparse.ArgumentParser, default: str = "500 bins") -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add(
        "--regions",
        metavar="FILE",
        help=f"BED, GTF, a table such as `rjacgh recurrent` writes, or chr8:1-9M "
        f"(default: {default})",
    )
    add("--bins", type=int, metavar="N", help="about N windows with equally many probes")


def add_value(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--value",
        choices=VALUES,
        default="shift",
        help="shift is log2 from the baseline, call is p_gain - p_loss (default: shift)",
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="default: 1")


def open_cohort(args: argparse.Namespace) -> Cohort:
    if args.output and Path(args.output).is_dir():
        raise InputError(f"{args.output} is a folder. Give the name of a file to write.")
    loaded = rjacgh.load(args.results)
    cohort = loaded if isinstance(loaded, Cohort) else Cohort([loaded])
    if cohort.failed:
        log.warning("Left out the samples that failed: %s.", ", ".join(cohort.failed))
    if args.sample:
        cohort = cohort.select(args.sample)
    return cohort if args.min_shift is None else cohort.relabel(min_shift=args.min_shift)


def chosen_regions(args: argparse.Namespace, cohort: Cohort) -> Any:
    return args.regions if args.bins is None else cohort.bins(args.bins)


def write_table(table: pl.DataFrame, args: argparse.Namespace) -> int:
    """Write the result, with lists joined by commas, and give the exit status."""
    flat = table.with_columns(
        pl.selectors.list().list.join(",").replace("", None),
        pl.selectors.by_name(_SMALL, require_all=False).round_sig_figs(6),
    )
    text = io.BytesIO()
    text.write(tsv.line(flat.columns))
    if flat.height:
        tsv.write_rows(flat, text, exact=_SMALL)
    if args.output in (None, "-"):
        sys.stdout.buffer.write(text.getvalue())
    else:
        save(Path(args.output), [text.getvalue()])
        log.info("Wrote %s rows to %s.", f"{table.height:,}", args.output)
    return 0
