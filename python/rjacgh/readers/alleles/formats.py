"""The tables of allele counts and frequencies that other programs write."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from rjacgh.data import alleles, cells, columns
from rjacgh.data.samples import find_columns
from rjacgh.errors import InputError, listed
from rjacgh.readers.alleles.measured import BASES, Columns, Measured
from rjacgh.readers.table import Table

#: Finds the sample's name in a SAM header.
READ_GROUP = r"(?m)^\"?@RG.*?[\t,;]\"?SM:([^\t\r\n\"]+)"


def _counts(table: Table, **names: str) -> Columns:
    return {role: alleles.counts(table[name]) for role, name in names.items()}


def _bases(column: pl.Series) -> pl.Series:
    return cells.text(column).str.strip_chars().str.to_uppercase()


def _pileup(table: Table) -> Measured:
    """Rows that name no two alleles are there for their depth alone."""
    ref, alt = cells.text(table["ref"]), cells.text(table["alt"])
    is_snp = ((ref != alt) | (ref == "N")).fill_null(False)
    samples = {}
    for number in (
        m[1]
        for name in table.frame.columns
        if (m := re.fullmatch(r"file(\d+)r", columns.plain(name)))
    ):
        own = _counts(table, ref=f"file{number}r", alt=f"file{number}a")
        count = own["ref"] + own["alt"]
        if not is_snp.all():
            own = {
                name: pl.select(pl.when(is_snp).then(reads)).to_series()
                for name, reads in own.items()
            }
        samples[f"File{number}"] = own | {"count": count}
    return Measured(samples, "File1" if len(samples) > 1 else None, numbered=True)


def _gatk(table: Table) -> Measured:
    own = _counts(table, ref="refcount", alt="altcount")
    named = re.search(READ_GROUP, table.preamble)
    own["alt_base"] = _bases(table["altnucleotide"])
    return Measured({named[1].strip(" ,;") if named else "": own})


def _allele_counter(table: Table) -> Measured:
    if table.has("barcode"):
        raise InputError("has counts for single cells. Sum them for each position first.")
    return Measured({"": _counts(table, **{base: f"count{base.lower()}" for base in BASES})})


def _titan(table: Table) -> Measured:
    return Measured({"": _counts(table, ref="refcount", alt="nrefcount")})


def _seqz(table: Table) -> Measured:
    """The normal has a genotype and no counts. At homozygous sites ``Bf`` is 0 by convention.

    Those rows may have been chosen for the tumour's mutations, so its alleles there are left out.
    """
    own = _counts(table, count="depthtumor", normal_count="depthnormal", reads="goodreads")
    zygosity = _bases(table["zygositynormal"])
    is_het = zygosity == "HET"
    if (unknown := ~is_het & (zygosity != "HOM") & (zygosity != "NA")).any():
        cells.refuse(table["zygositynormal"], unknown, "the normal's zygosity is 'het' or 'hom'")
    is_alt = _bases(table["abnormal"]) != _bases(table["baseref"])
    lesser = pl.select(pl.when(is_het).then(alleles.frequencies(table["bf"]))).to_series()
    reads = own.pop("reads")
    own["alt"] = (lesser * reads).round()
    own["ref"] = reads - own["alt"]
    own["normal_baf"] = pl.select(pl.when(is_het).then(0.5).otherwise(is_alt)).to_series()
    if table.has("gcpercent"):
        own["gc"] = cells.numbers(table["gcpercent"]) / 100
    return Measured({"": own})


def _amber(table: Table) -> Measured:
    """Without a normal, its columns are 0. The "modified" frequencies are folded, and not used."""
    own = alleles.of_samples(table.frame)[0]
    if not (table.has("normaldepth") and cells.numbers(table["normaldepth"]).sum()):
        own = [column for column in own if not column.name.startswith("normal_")]
    return Measured({"": {column.name: column for column in own}})


def plain(table: Table) -> Measured:
    """Any table with allele columns, or a matrix of frequencies such as ASCAT's."""
    frame = table.frame
    names = [] if alleles.find(frame) else alleles.samples_in(frame)
    found = alleles.of_samples(frame, names)
    if found[0]:
        return Measured(
            {name: {c.name: c for c in own} for name, own in zip(names or [""], found, strict=True)}
        )
    if matrix := _frequency_matrix(table):
        return Measured({name: {"baf": column} for name, column in matrix.items()})
    raise InputError(
        f"has no alleles among the columns {listed(frame.columns)}. They need 'baf', or 'ref' and "
        "'alt' with counts of reads, or a column of frequencies for each sample."
    )


def _frequency_matrix(table: Table) -> Columns:
    """The samples of a wide table, if their values lie from 0 to 1 as log ratios do not."""
    try:
        roles, names = find_columns(table.frame, {})
    except InputError:
        return {}
    names = names or {"": roles["log2"]}
    if any(map(columns.says_log2, names.values())):
        return {}
    matrix = {sample: cells.numbers(table.frame[name]) for sample, name in names.items()}
    some = [column.to_numpy()[:: 1 + len(column) // 1000] for column in matrix.values()]
    values = np.concatenate([[0.5], *some])
    low, middle, high = np.nanquantile(values, [0.05, 0.7, 0.95])
    return matrix if low > -0.05 and middle > 0.25 and high < 1.05 else {}


def is_plain(table: Table) -> bool:
    """Whether a table of no known format has alleles, and nothing that could be ratios."""
    if any(map(columns.says_log2, table.frame.columns)):
        return False
    if not (alleles.find(table.frame) or alleles.samples_in(table.frame)):
        return "baf" in table.file.lower() and bool(_frequency_matrix(table))
    try:
        find_columns(table.frame, {})
    except InputError as error:
        return isinstance(error, alleles.NoRatiosError)
    return False


#: By title: the columns that mark each, and its reader. docs/alleles.md describes them.
_FORMATS: dict[str, tuple[tuple[str, ...], Callable[[Table], Measured]]] = {
    "snp-pileup": (("file1r", "file1a"), _pileup),
    "GATK allelic counts": (("refcount", "altcount", "altnucleotide"), _gatk),
    "alleleCounter": (("counta", "countc", "countg", "countt"), _allele_counter),
    "TITAN counts": (("refcount", "nref", "nrefcount"), _titan),
    "Sequenza seqz": (("depthtumor", "zygositynormal"), _seqz),
    "AMBER": (("tumorbaf", "tumormodifiedbaf"), _amber),
}


def recognise(table: Table) -> tuple[str, Callable[[Table], Measured]] | None:
    """The title and the reader of a table in one of these formats."""
    for title, (marks, reader) in _FORMATS.items():
        if table.has(*marks):
            return title, reader
    return None
