"""The genes that an input names itself."""

from collections.abc import Iterable

import polars as pl

from rjacgh._util.fork import require_threads
from rjacgh.data.genome import chromosome_key

#: What CNVkit calls the bins between a panel's targets.
OFF_TARGET = ("Antitarget", "Background")
#: These name no gene. CGH is the usual name of a panel's backbone, and some bins go by their place.
_NO_GENE = rf"(?i)^({'|'.join(OFF_TARGET)}|CGH|intergenic|unknown|none|n/?a|[-._]*|.*:\d+(-\d+)?)$"
#: No gene is as long as this, so a name that returns after such a gap is another locus.
_LONGEST_GENE = 3_000_000
_PLACE = ("chrom", "start", "end")


def named_genes(tables: Iterable[pl.DataFrame]) -> pl.DataFrame | None:
    """``name chrom start end``: the span of the probes that bear each name, if any are genes."""
    require_threads()
    found: list[pl.DataFrame] = []
    last = None
    for table in tables:
        column = next((name for name in ("gene", "probe") if name in table), None)
        if column is None:
            continue
        labels = table.select(*_PLACE, column)
        if last is None or not labels.equals(last):
            found.append(_genes_of(last := labels))
    genes = _loci(pl.concat(found)) if len(found) > 1 else next(iter(found), None)
    return None if genes is None or genes.is_empty() else genes


def _genes_of(labels: pl.DataFrame) -> pl.DataFrame:
    """The names of probes are those of genes if most are shared with the probe before or after."""
    column, name = labels.columns[-1], pl.col("name")
    named = labels.rename({column: "name"}).filter(~name.str.contains(_NO_GENE))
    shared = (name == name.shift()) & (pl.col("start") != pl.col("start").shift())
    shared |= shared.shift(-1)
    if column == "probe" and 2 * named.select(shared.sum()).item() < len(named):
        named = named.clear()
    named = named.with_columns(name.str.replace_all(r";|///", ",").str.split(",")).explode("name")
    named = named.with_columns(name.str.strip_chars())
    return _loci(named.filter(~name.str.contains(_NO_GENE)))


def _loci(named: pl.DataFrame) -> pl.DataFrame:
    """A row for each locus of each name, in any case. Chromosomes keep their order."""
    chroms = named["chrom"].unique(maintain_order=True)
    keys = [*map(chromosome_key, chroms)]
    number = pl.col("chrom").replace_strict(chroms, [*map(keys.index, keys)], return_dtype=pl.Int64)
    is_far = pl.col("start") - pl.col("end").shift() > _LONGEST_GENE
    return (
        named.with_columns(number=number, key=pl.col("name").str.to_uppercase())
        .sort("key", "number", "start")
        .group_by("key", "number", is_far.fill_null(False).cum_sum().alias("locus"))
        .agg(pl.first("chrom"), pl.min("name", "start"), pl.max("end"))
        .sort("number", "start", "name")
        .select("name", *_PLACE)
    )
