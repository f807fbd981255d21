"""What the commands on a whole cohort share: the input, the output and some options."""

import argparse
import logging
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import polars as pl

import rjacgh
from rjacgh._util import tsv
from rjacgh._util.atomic import refuse_folder
from rjacgh.cli.fit_options import add_options, given_options
from rjacgh.cli.output import add_force
from rjacgh.cohort import Cohort
from rjacgh.cohort.matrix import VALUES
from rjacgh.errors import listed
from rjacgh.settings import CALLING_OPTIONS
from rjacgh.writers.output import save

log = logging.getLogger(__name__)

#: These may be tiny, so they keep significant digits and not decimals.
_SMALL = ("p_value", "q_value", "effect")


def add_cohort(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", metavar="DIR", help="the folder that `rjacgh call` wrote")
    add("-o", "--output", metavar="FILE", help="a tab-separated table (default: standard output)")
    add_force(parser)
    add("--sample", action="append", metavar="NAME", help="only this sample; may be repeated")
    group = parser.add_argument_group("relabelling (default: as fitted)")
    add_options(group.add_argument, CALLING_OPTIONS)


def add_regions(parser: argparse.ArgumentParser, default: str = "500 bins") -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add(
        "--regions",
        metavar="FILE",
        help=f"BED, GTF, a table such as `rjacgh recurrent` writes, or chr8:1-9M "
        f"(default: {default})",
    )
    add("--bins", type=int, metavar="N", help="about N windows with equally many probes")


def add_cytobands(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cytobands", metavar="FILE", help="UCSC's cytoBand file, for band names and arms"
    )


def add_annotation(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--genes",
        metavar="FILE",
        help="BED, GTF, GFF3, refFlat or a table (default: the genes that the input names)",
    )
    add_cytobands(parser)


def add_value(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--value",
        choices=VALUES,
        default="shift",
        help="shift is log2 from the baseline, call is p_gain - p_loss (default: shift)",
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="default: 1")


def load_cohort(path: str, samples: list[str] | None) -> Cohort:
    """A folder or a single fit, as a cohort of all its samples or of these."""
    loaded = rjacgh.load(path)
    cohort = loaded if isinstance(loaded, Cohort) else Cohort([loaded])
    if cohort.failed:
        log.warning("left out the samples that could not be fitted: %s", listed(cohort.failed))
    return cohort.select(samples) if samples else cohort


def open_cohort(args: argparse.Namespace) -> Cohort:
    if args.output:
        refuse_folder(Path(args.output))
    cohort = load_cohort(args.results, args.sample)
    calling = given_options(args, CALLING_OPTIONS)
    return cohort.relabel(**calling) if calling else cohort


def chosen_regions(args: argparse.Namespace, cohort: Cohort) -> Any:
    return args.regions if args.bins is None else cohort.bins(args.bins)


def write_table(table: pl.DataFrame, args: argparse.Namespace) -> int:
    """Write the result, with lists joined by commas, and give the exit status."""
    flat = table.with_columns(
        pl.selectors.list().list.join(",").replace("", None),
        pl.selectors.by_name(_SMALL, require_all=False).round_sig_figs(6),
    )
    write_tables([flat], args, exact=_SMALL)
    return 0


def write_tables(
    tables: Iterable[pl.DataFrame], args: argparse.Namespace, exact: Collection[str] = ("log2",)
) -> None:
    """Write tables with the same columns as one, to the output."""
    chunks = (tsv.encode(tsv.tidy(table, exact), header=not i) for i, table in enumerate(tables))
    if args.output in (None, "-"):
        sys.stdout.buffer.writelines(chunks)
    else:
        save(Path(args.output), chunks, args.force)
        log.info("wrote %s", args.output)
