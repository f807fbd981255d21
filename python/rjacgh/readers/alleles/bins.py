"""Bins of programs that count alleles too, as plain tables of linear ratios."""

import logging
from dataclasses import replace

import polars as pl

from rjacgh.data import alleles, cells
from rjacgh.readers.table import Table

log = logging.getLogger(__name__)

_COBALT_WINDOW = 1000


def hatchet(table: Table) -> Table:
    """``ALPHA`` and ``BETA`` sum the reads of each SNP's lesser and greater allele."""
    counts = {"alt": "alpha", "ref": "beta", "n_snps": "snps"}
    kept = [table[name] for name in ("chr", "start", "end", "sample", "rd")]
    reads = [alleles.counts(table[name]).alias(role) for role, name in counts.items()]
    return replace(table, frame=pl.DataFrame(kept + reads))


def cobalt(table: Table) -> Table:
    """The tumour's ratio to the GC content's median, as PURPLE uses it. -1 is a masked window."""
    ratio, start = cells.numbers(table["tumorgcratio"]), cells.positions(table["position"])
    if (masked := (ratio < 0).fill_null(False)).any():
        log.info("%s: %d windows are masked", table.source, masked.sum())
    place = {"chrom": table["chromosome"], "start": start, "end": start + (_COBALT_WINDOW - 1)}
    return replace(table, frame=pl.DataFrame(place | {"ratio": ratio.set(masked, None)}))
