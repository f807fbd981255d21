"""The 0-based, half-open formats: BED, bedGraph and CNVkit's .cns."""

from collections.abc import Callable, Iterable
from itertools import chain, islice
from pathlib import Path

import polars as pl

from rjacgh._util import tsv
from rjacgh._util.arrays import Z95
from rjacgh.data.genome import chromosome_order
from rjacgh.writers import common, germline
from rjacgh.writers.common import Answers, Chromosomes, Export, rounded

_PLACE = ("chrom", pl.col("start") - 1, "end")
_CNS_ALLELES = {"baf": "baf", "cn": "copy_number", "cn1": "major", "cn2": "minor", "p_loh": "p_loh"}


def write_bed(fits: Iterable[Answers], export: Export) -> list[Path]:
    """Losses and gains, named ``SAMPLE:CALL`` and scored 1000 × the probability of the call."""
    chromosomes = Chromosomes()
    parts = [
        common.altered(rows.with_columns(chromosomes.respell(rows["chrom"]))).select(
            *_PLACE,
            name=pl.format("{}:{}", "sample", "call"),
            score=(pl.col("p_call") * 1000).round().cast(pl.Int64),
            strand=pl.lit("."),
        )
        for _, _, rows in common.named_segments(fits, common.NOT_IN_WORD)
    ]
    order = chromosome_order(chromosomes.by_key.values())
    return [export.save([tsv.encode(common.in_order(pl.concat(parts), order), bare=True)])]


def write_bedgraph(fits: Iterable[Answers], export: Export) -> list[Path]:
    """The mean of each segment, or the posterior mean at each probe."""

    def text(_: Answers, rows: pl.DataFrame) -> bytes:
        return tsv.encode(_respelled(rows).select(*_PLACE, rounded("mean")), bare=True)

    return _file_each(fits, export, text)


def write_cns(fits: Iterable[Answers], export: Export) -> list[Path]:
    """CNVkit's segments with the columns that its filters need, then the three probabilities.

    CNVkit allows for the sexes itself, so X and Y have the levels that were measured.
    """

    def text(fit: Answers, rows: pl.DataFrame) -> bytes:
        shift, n = pl.Series(germline.shifts(fit, rows)), pl.col("n_probes")
        error = (pl.col("mean_high") - pl.col("mean_low")) / (2 * Z95)
        table = _respelled(rows).select(
            *_PLACE,
            gene=pl.lit("-"),
            log2=pl.col("mean") + shift,
            probes=n,
            weight=n,
            ci_lo=pl.col("mean_low") + shift,
            ci_hi=pl.col("mean_high") + shift,
            sem=error,
            stdev=error * n.sqrt(),
            **{name: name for name in ("p_loss", "p_normal", "p_gain")},
            **(_CNS_ALLELES if "major" in rows else {}),
        )
        table = table.with_columns(rounded(c.name) for c in table if c.dtype.is_float())
        return tsv.encode(table.rename({"chrom": "chromosome"}), header=True, bare=True)

    return _file_each(fits, export, text)


def _respelled(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(Chromosomes().respell(rows["chrom"]))


def _file_each(
    fits: Iterable[Answers], export: Export, text: Callable[[Answers, pl.DataFrame], bytes]
) -> list[Path]:
    """Write a format that holds one sample. Several samples get ``STEM.SAMPLE.SUFFIX`` each."""
    fits = iter(fits)
    first = list(islice(fits, 2))
    # Some file systems ignore case, and all limit a name's bytes.
    names = common.Names(r"[^A-Za-z0-9._-]", fold=str.casefold)
    paths = []
    for fit in chain(first, fits):
        rows = common.intervals(fit, export.table)
        path = export.beside(names.add(fit.sample)) if len(first) > 1 else None
        paths.append(export.save([text(fit, rows)], path))
    return paths
