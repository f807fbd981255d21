"""Call a simulated tumour with waves, alleles and genes, and write its report.

example:
  rjacgh demo -o rjacgh-demo
"""

import argparse
import logging
import re
from pathlib import Path

import polars as pl

import rjacgh
from rjacgh._util import tsv
from rjacgh._util.atomic import replacing, starts_like
from rjacgh.batch.names import FITS, REPORT, SUMMARY
from rjacgh.data.example import BUILD, PURITY, SAMPLE, example_tumour
from rjacgh.errors import InputError, MissingExtraError
from rjacgh.fitting.result import Fit

log = logging.getLogger(__name__)

#: How the demo's input starts, in this release and in 0.1.0.
_OWN_INPUT = re.compile(rf"sample\tchrom\t.*\t(minor\n{SAMPLE}|copies\ntumour)\t".encode())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", default="rjacgh-demo", metavar="DIR", help="default: rjacgh-demo"
    )


def run(args: argparse.Namespace) -> int:
    out = Path(args.output).expanduser()
    source, tumour = out / "tumour.tsv", example_tumour()
    _refuse_other_results(out, source)
    with replacing(source, force=True) as partial:
        partial.write_bytes(tsv.encode(tumour, header=True))
    fit = rjacgh.fit_cohort(source, out=out, build=BUILD)[SAMPLE]
    found = fit.probes()
    right = ((found["major"] == tumour["major"]) & (found["minor"] == tumour["minor"])).to_numpy()
    print(f"{fit!r}\n\n{_genes(fit)}\n")
    print(f"These data are simulated, with waves and a purity of {PURITY}; only the genes' places")
    print(f"({BUILD}) are real. Copies match the truth at {right.mean():.1%} of the probes.")
    print(f"Input:   {source}\nResults: {out}/ (probes.tsv, segments.tsv, summary.tsv, fits/)")
    try:
        print(f"Report:  {rjacgh.report.write_report(fit, out / REPORT)}")
    except MissingExtraError as error:
        log.warning("no report was written. %s", error)
    print("\nFor your own data: rjacgh call FILE -o DIR --report")
    return 0


def _genes(fit: Fit) -> str:
    """The genes that are amplified, or have lost an allele or both."""
    genes = fit.regions().filter(pl.col("event").is_not_null() | (pl.col("p_loh") > 0.5))
    kind = pl.col("event").str.replace("_", " ").fill_null("LOH").alias("kind")
    names = genes.group_by(kind).agg(pl.format("{} ({}+{})", "name", "major", "minor"))
    lines = (f"  {kind}: {', '.join(each)}" for kind, each in names.sort("kind").iter_rows())
    return "\n".join(["Genes, with the copies of each allele", *lines])


def _refuse_other_results(out: Path, source: Path) -> None:
    """The demo replaces only its own files."""
    if source.exists():
        is_own = starts_like(source, _OWN_INPUT)
    else:
        is_own = not any((out / name).exists() for name in (FITS, SUMMARY, REPORT))
    if not is_own:
        raise InputError(f"{out} holds files that the demo would replace. Choose another with -o.")
