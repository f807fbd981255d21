"""Simulate a tumour, call it, compare the calls with the truth, and write a report.

example:
  rjacgh demo -o rjacgh-demo
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import polars as pl

import rjacgh
from rjacgh._util import tsv
from rjacgh._util.atomic import replacing
from rjacgh.errors import InputError, MissingExtraError

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", default="rjacgh-demo", metavar="DIR", help="default: rjacgh-demo"
    )


def run(args: argparse.Namespace) -> int:
    out = Path(args.output).expanduser()
    source, tumour = out / "tumour.tsv", rjacgh.simulate_tumour()
    text = tsv.encode(tumour.with_columns(pl.col("log2").round(4)), header=True)
    _refuse_other_results(out, source)
    with replacing(source, force=True) as partial:
        partial.write_bytes(text)
    fit = rjacgh.fit_cohort(source, out=out, build="hg38")["tumour"]
    truth = np.array(["loss", "normal", "gain"])[np.sign(tumour["copies"].to_numpy() - 2) + 1]
    right = (fit.probes()["call"].to_numpy() == truth).mean()
    print(f"{fit!r}\n\nThe calls match the simulated truth at {right:.1%} of the probes.")
    print(f"Input:   {source}\nResults: {out}/ (probes.tsv, segments.tsv, summary.tsv, fits/)")
    try:
        print(f"Report:  {rjacgh.report.write_report(fit, out / 'report.html')}")
    except MissingExtraError as error:
        log.warning("no report was written. %s", error)
    print("\nFor your own data: rjacgh call FILE -o DIR --report")
    return 0


def _refuse_other_results(out: Path, source: Path) -> None:
    """The demo replaces only its own files."""
    header = b"sample\tchrom\tstart\tend\tlog2\tcopies\ntumour\t"
    if source.exists():
        with source.open("rb") as stream:
            is_own = stream.read(len(header)) == header
    else:
        is_own = not any((out / name).exists() for name in ("fits", "summary.tsv", "report.html"))
    if not is_own:
        raise InputError(f"{out} holds files that the demo would replace. Choose another with -o.")
