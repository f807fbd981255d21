"""Ask saved fits about genes, chromosome arms, breakpoints and more.

examples:
  rjacgh regions out -o genes.tsv      # the genes that the input names, as a .cnr does
  rjacgh regions out genes.bed -o genes.tsv
  rjacgh regions out chr17:37.8M-37.9M chr8:128.7M-128.8M
  rjacgh regions out --arms --cytobands cytoBand.txt -o arms.tsv
  rjacgh regions out/fits/tumour.rjacgh --breakpoints
  rjacgh regions out --fdr 0.05 -o calls.tsv
"""

import argparse
from collections.abc import Callable
from typing import Any

import polars as pl

from rjacgh.cli.cohort_options import add_cohort, add_cytobands, open_cohort, write_tables
from rjacgh.cli.fit_options import flag
from rjacgh.errors import InputError
from rjacgh.fitting.result import Fit
from rjacgh.readers.intervals import read_cytobands, read_intervals
from rjacgh.writers.common import of_one_build

#: Each question, with the options that it takes.
_QUESTIONS = {
    "regions": ("intervals", "cytobands"),
    "arms": ("cytobands", "min_fraction"),
    "breakpoints": ("min_probability", "credibility", "min_step"),
    "calls": ("fdr", "min_probability"),
    "single_clones": ("min_probability",),
    "fraction_altered": ("credibility",),
    "copy_numbers": (),
    "solutions": (),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_cohort(parser)
    add = parser.add_argument
    add(
        "intervals",
        nargs="*",
        metavar="GENES",
        help="a BED, GTF, GFF3, refFlat or refGene file, a table, or a region like chr17:37M-38M",
    )
    add_cytobands(parser)
    one = parser.add_argument_group("instead of genes").add_mutually_exclusive_group()
    for question, text in {
        "arms": "call chromosome arms; needs --cytobands",
        "breakpoints": "list breakpoints",
        "single-clones": "list probes that stand apart from both neighbours",
        "fraction-altered": "give the fraction of the genome that is altered",
        "copy-numbers": "list segments with their copy numbers; needs alleles or a purity",
        "solutions": "list each purity and ploidy that could explain a sample",
    }.items():
        name = question.replace("-", "_")
        one.add_argument(f"--{question}", action="store_const", const=name, dest="ask", help=text)
    one.add_argument("--fdr", type=float, metavar="Q", help="call probes at this Bayesian FDR")
    add = parser.add_argument_group("thresholds").add_argument
    add("--min-probability", type=float, metavar="P", help="default: 0.5, or 0.25 with --fdr")
    add("--credibility", type=float, metavar="P", help="default: 0.9; 0.95 for --fraction-altered")
    add("--min-step", type=float, metavar="X", help="the least step of a breakpoint (default: 0.1)")
    add("--min-fraction", type=float, metavar="X", help="of an arm, for its call (default: 0.8)")


def run(args: argparse.Namespace) -> int:
    ask = _question(args)
    fits = open_cohort(args).values()
    write_tables(map(ask, of_one_build(fits) if args.intervals or args.cytobands else fits), args)
    return 0


def _question(args: argparse.Namespace) -> Callable[[Fit], pl.DataFrame]:
    """What to ask of each fit. Annotation files are read once, before any fit."""
    question = args.ask or ("regions" if args.fdr is None else "calls")
    named = {name: getattr(args, name) for names in _QUESTIONS.values() for name in names}
    options: dict[str, Any] = {k: value for k, value in named.items() if value not in (None, [])}
    for name in options.keys() - _QUESTIONS[question]:
        asked = {"regions": "GENES", "calls": "--fdr"}.get(question, flag(question))
        raise InputError(
            f"{'GENES' if name == 'intervals' else flag(name)} does not go with {asked}."
        )
    if question == "arms" and not args.cytobands:
        raise InputError("--arms needs --cytobands, such as UCSC's cytoBand.txt for the build.")
    if args.intervals:
        options["intervals"] = pl.concat(read_intervals(source) for source in args.intervals)
    if args.cytobands:
        options["cytobands"] = read_cytobands(args.cytobands)
    ask = {"calls": _calls, "copy_numbers": _copy_numbers}.get(question) or getattr(Fit, question)
    return lambda fit: ask(fit, **options)


def _calls(fit: Fit, **options: float) -> pl.DataFrame:
    """Without the input's further columns, which differ from sample to sample."""
    return fit.calls(**options).drop(fit.table.columns[5:])


def _copy_numbers(fit: Fit) -> pl.DataFrame:
    if fit.settings.purity is None and fit.interpretation.karyotypes is None:
        raise InputError(f"Sample {fit.sample!r} was fitted without a purity. Give --purity.")
    return fit.segments()
