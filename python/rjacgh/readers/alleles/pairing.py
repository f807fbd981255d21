"""A tumour's sites, joined with those of its normal."""

import numpy as np
import polars as pl

from rjacgh.data.genome import matching_keys
from rjacgh.data.probes import distinct
from rjacgh.errors import InputError
from rjacgh.readers.alleles.measured import BASES

_PLACE = ["chrom", "start", "end"]
_OF_NORMAL = ("baf", "ref", "alt", "count", "alt_base", *BASES)


def paired(tumour: pl.DataFrame, normal: pl.DataFrame | None) -> pl.DataFrame:
    """The tumour's rows with its two alleles, and with the normal's as ``normal_...``."""
    if normal is not None:
        own = [c for c in tumour if not c.name.startswith("normal_")]
        tumour = pl.DataFrame([*own, *_at_sites_of(tumour, normal)])
        if (BASES[0] in tumour) != (f"normal_{BASES[0]}" in tumour):
            raise InputError("only one of it and its normal is alleleCounter's. Count both alike.")
    if BASES[0] in tumour:
        tumour = _two_commonest(tumour)
    if "alt_base" in tumour and "normal_alt_base" in tumour:
        tumour = _same_alt(tumour)
    helpers = {whose + name for name in ("alt_base", *BASES) for whose in ("", "normal_")}
    return pl.DataFrame([column for column in tumour if column.name not in helpers])


def _at_sites_of(tumour: pl.DataFrame, normal: pl.DataFrame) -> list[pl.Series]:
    wanted = [normal[name].alias(f"normal_{name}") for name in _OF_NORMAL if name in normal]
    if all(tumour[name].equals(normal[name]) for name in _PLACE):
        return wanted

    def keyed(sites: pl.DataFrame) -> pl.DataFrame:
        keys = matching_keys(distinct(sites["chrom"]))
        return sites.select(pl.col("chrom").replace(keys), *_PLACE[1:])

    listed = keyed(normal).hstack(wanted).unique(_PLACE, keep="first")
    joined = keyed(tumour).join(listed, on=_PLACE, how="left", maintain_order="left").drop(_PLACE)
    if 10 * joined.to_series().count() < min(tumour.height, normal.height):
        raise InputError("hardly any of its sites are in the normal. Count both at the same SNPs.")
    return joined.get_columns()


def _two_commonest(sites: pl.DataFrame) -> pl.DataFrame:
    """The normal's two commonest bases are the alleles, and the tumour breaks its ties.

    Which of them is the reference's is not known. They go in the order of the alphabet.
    """
    whose = ("", "normal_") if f"normal_{BASES[0]}" in sites else ("",)
    reads = {w: sites.select(w + base for base in BASES).to_numpy() for w in whose}
    rank = np.nan_to_num(reads[""] / (reads[""].sum(axis=1, keepdims=True) + 1))
    # One read of the normal's may be an error, where the tumour has many of another base.
    rank = rank + (np.nan_to_num(reads["normal_"]) - 1).clip(0) if "normal_" in reads else rank
    chosen = np.sort(np.argsort(-rank, axis=1, kind="stable")[:, :2], axis=1)
    return sites.with_columns(
        pl.Series(w + allele, column, nan_to_null=True)
        for w in whose
        for allele, column in zip(
            ("ref", "alt"), np.take_along_axis(reads[w], chosen, axis=1).T, strict=True
        )
    )


def _same_alt(sites: pl.DataFrame) -> pl.DataFrame:
    """Each file counts its own commonest other base, which may not be the normal's allele."""
    c = pl.col
    is_allele = c("normal_alt") > 0.1 * (c("normal_ref") + c("normal_alt"))
    named = (c("alt_base") != "N") & (c("normal_alt_base") != "N")
    other = is_allele & named & (c("alt_base") != c("normal_alt_base"))
    return sites.with_columns(alt=pl.when(other).then(0.0).otherwise("alt"))
