"""From what `alleles=` takes, or a file of SNPs, to a table of sites for each sample."""

import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rjacgh._util.frames import take
from rjacgh.data import alleles, columns, probes
from rjacgh.errors import InputError, listed
from rjacgh.readers import files, placing, text
from rjacgh.readers.alleles import formats, vcf
from rjacgh.readers.alleles.measured import Measured
from rjacgh.readers.alleles.pairing import paired
from rjacgh.readers.files import Source
from rjacgh.readers.formats import FORMATS, recognise
from rjacgh.readers.table import Table

log = logging.getLogger(__name__)

#: What programs add to a sample's name to make a file's.
_SUFFIXES = re.compile(
    r"(?i)(\.amber\.baf|\.allelicCounts|\.hets|[._]snp.pileup|\.seqz|[._]BAF)?\.[a-z]\w{0,10}$"
)


@dataclass(frozen=True)
class SiteTables:
    """Tables of ``chrom start end`` and allele columns, by sample."""

    source: str
    tumours: dict[str, pl.DataFrame]
    normals: dict[str, pl.DataFrame]

    def of_sample(self, name: str, alone: bool) -> pl.DataFrame:
        """A sample that is ``alone`` takes the only tumour's sites, whatever their names."""
        if name in self.tumours or name in self.normals:
            return self.tumours[name] if name in self.tumours else self.normals[name]
        if not alone or len(self.tumours) > 1:
            raise InputError(
                f"{self.source}: has no alleles of sample {name!r}, only of {listed(self.tumours)}"
                ". Name the sample alike in both with sample= (--sample), or give each its file "
                "in the column 'alleles' of a sample sheet."
            )
        ((own, sites),) = self.tumours.items()
        log.info("%s: sample %r takes the alleles of %r", self.source, name, own)
        return sites

    def as_probes(self) -> pl.DataFrame:
        """One table. With a normal's reads, the depths are its ``count`` and ``normal_count``."""
        parts = []
        for name, sites in self.tumours.items():
            count, normal = (_depth(sites, whose) for whose in ("", "normal_"))
            first = [pl.repeat(name, sites.height, eager=True).alias("sample"), *sites[:, :3]]
            rest = [sites[column] for column in ("gc", *alleles.COLUMNS) if column in sites]
            if count is not None and normal is not None and normal.count():
                rest = [count, *rest, normal]
            parts.append(pl.DataFrame(first + rest))
        return pl.concat(parts, how="diagonal")


def _depth(sites: pl.DataFrame, whose: str) -> pl.Series | None:
    if whose + "count" in sites:
        return sites[whose + "count"]
    if whose + "alt" in sites:
        return (sites[whose + "ref"] + sites[whose + "alt"]).alias(whose + "count")
    return None


def read_sites(given: Any, encoding: str | None = None) -> SiteTables:
    """From a file or a frame, or a pair of one and its normal: another, or one of its samples."""
    is_pair = isinstance(given, list | tuple) and len(given) == 2
    source, normal = given if is_pair else (given, None)
    return of_table(_opened(source, encoding), normal, encoding)


def lists_sites(table: Table) -> bool:
    """Whether a file has alleles and no ratios."""
    with table.locating_errors():
        if table.vcf or formats.recognise(table):
            return True
        return formats.is_plain(table) and recognise(table) is FORMATS["table"]


def of_table(table: Table, normal: Any, encoding: str | None) -> SiteTables:
    """The sites of an open file, each sample's beside its normal's."""
    name = _SUFFIXES.sub("", table.file) or table.file
    samples, measured = _samples(table, name)
    is_named = isinstance(normal, str) and normal in samples
    own = normal if is_named else measured.normal
    normals = {own: samples.pop(own)} if own else {}
    outside = normal is not None and not is_named
    if outside and isinstance(normal, str) and not Path(normal).expanduser().exists():
        raise InputError(
            f"{table.source}: the normal {normal!r} is neither a file nor one of the samples "
            f"{listed([*samples, *normals])}."
        )
    partners = _samples(_opened(normal, encoding), "normal")[0] if outside else normals
    if measured.numbered:
        samples = {f"{name}_{n}" if len(samples) > 1 else name: s for n, s in samples.items()}
    with replace(table, lines=None).locating_errors():
        if not samples:
            raise InputError(f"{own!r} is its only sample, and so cannot be the normal.")
        each = _in_order(partners, list(samples))
        tumours = {n: paired(s, other) for (n, s), other in zip(samples.items(), each, strict=True)}
    if partners and not outside:
        log.info("%s: %r is the normal", table.source, own)
    return SiteTables(
        table.source, tumours, {n: paired(sites, None) for n, sites in normals.items()}
    )


def _in_order(normals: dict[str, pl.DataFrame], tumours: list[str]) -> list[pl.DataFrame | None]:
    """Each tumour's normal: the only one, its namesake, or the one in its place, as in ASCAT."""
    if len(normals) < 2:
        return [next(iter(normals.values()), None)] * len(tumours)
    if normals.keys() >= set(tumours):
        return [normals[name] for name in tumours]
    if len(normals) != len(tumours):
        raise InputError(
            f"it has {len(tumours):,} samples, and the normal's file has {len(normals):,}. Give "
            "one normal for all, or one for each, with the same name or in the same order."
        )
    return [*normals.values()]


def _opened(source: Source | Any, encoding: str | None) -> Table:
    if isinstance(source, str | os.PathLike):
        return files.largest(files.open_tables(source, encoding=encoding, vcf=True))
    if (frame := probes.as_frame(source)) is None:
        raise InputError(
            f"alleles is {type(source).__name__}. Give a file or a frame, a pair of them for the "
            "tumour and the normal, or False."
        )
    return Table(frame, probes.DEFAULT_SAMPLE, "alleles")


def _samples(table: Table, name: str) -> tuple[dict[str, pl.DataFrame], Measured]:
    """Each sample's sites. One that the file does not name is called ``name``."""
    with table.locating_errors():
        if table.vcf is not None:
            title, (table, measured) = "VCF", vcf.parse(table.vcf, table)
        elif table.frame.is_empty():
            raise InputError("there are no sites: the table has no rows.")
        else:
            title, reader = formats.recognise(table) or ("table", formats.plain)
            measured = reader(table)
        found = dict(_placed(table, measured, name))
        text.check_decoded(found)
    log.info("%s: %d sites, read as %s", table.source, table.frame.height, title)
    return found, measured


def _placed(table: Table, measured: Measured, name: str) -> Iterator[tuple[str, pl.DataFrame]]:
    """Positions and labels are checked as those of probes are."""
    frame = placing.with_loci(table, {}).frame
    roles = columns.find_roles(frame.columns)
    if not columns.has_places(roles):
        raise InputError(
            f"alleles need chromosomes and positions, but the columns are {listed(frame.columns)}."
        )
    wanted = columns.PLACE_ROLES + (("sample",) if "" in measured.samples else ())
    roles = {role: roles[role] for role in wanted if role in roles}
    # In place of ratios goes each row's number, which finds it again if others are dropped.
    numbers = pl.Series("log2", np.arange(frame.height, dtype=np.float64))
    frame = pl.DataFrame([*(frame[column] for column in roles.values()), numbers])
    place = probes.assemble(frame, roles | {"log2": "log2"}, {}, (), name, table.source, False)
    place = placing.nuclear(place, table.source, is_plain=False)
    for label, part in probes.by_sample(place):
        rows = part["log2"].to_numpy().astype(np.uint32)
        for sample, own in measured.samples.items():
            values = pl.DataFrame([column.alias(key) for key, column in own.items()])
            values = values if len(rows) == values.height else take(values, rows)
            yield sample or label, pl.DataFrame([*part.get_columns()[1:4], *values])
