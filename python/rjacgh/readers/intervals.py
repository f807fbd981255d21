"""Genes, regions and cytobands, from annotation files, frames and text like ``chr17:37.8M-38M``."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from rjacgh._util.fork import require_threads
from rjacgh.data import cells, columns
from rjacgh.data.probes import as_frame
from rjacgh.errors import InputError, listed
from rjacgh.readers import files, placing
from rjacgh.readers.table import Table

_SCHEMA = {"name": pl.String, "chrom": pl.String, "start": pl.Int64, "end": pl.Int64}
_BOUND = r"(\d{1,15}(?:\.\d{1,9})?)([kmg]?)(?:bp?)?"
_REGION = re.compile(rf"(.+):{_BOUND}(?:(?:-|–|\.\.){_BOUND})?", re.I)
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_NAME_COLUMNS = (
    *("genename", "genesymbol", "hgncsymbol", "hugosymbol", "symbol", "gene", "name2", "name"),
    *("label", "region", "geneid", "genestableid", "id", "rownames"),
)


def read_intervals(source: Any) -> pl.DataFrame:
    """Genes or regions as ``name chrom start end``, 1-based and closed, in the source's order.

    ``source`` is a file (BED, GTF, GFF3, genePred, an interval list or a table), a frame, a
    region like ``"chr17:37.8M-37.9M"``, a list of regions or of (chrom, start, end), or a mapping
    from names to regions. A gene's transcripts give one row for each locus that they cover.
    """
    require_threads()
    if isinstance(source, str) and _is_region(source):
        source = [source]
    if isinstance(source, Mapping) and all(isinstance(each, str) for each in source.values()):
        return _regions(source.items())
    if isinstance(source, list | tuple | pl.Series):
        texts = [each if isinstance(each, str) else _spelled(each) for each in source]
        return _regions(zip(texts, texts, strict=True))
    table = _table(source)
    with table.locating_errors():
        if table.frame.width == 1:
            return read_intervals(cells.text(table.frame.to_series()).drop_nulls())
        if table.has_header:
            return _from_header(table)
        if table.frame.width == 9 and _is_strand(table, 6):
            return _by_locus(_gff(table))
        for strand, wide in ((3, 12), (2, 11)):  # With and without a first column of bins.
            if _is_strand(table, strand):
                has_bins = strand == 3 and cells.is_numeric(table.frame.to_series(0))
                name = wide if table.frame.width > wide + 1 else int(has_bins)
                picked = _pick(table, name, strand - 1, strand + 1, strand + 2)
                return _by_locus(_intervals(*picked, zero_based=True))
        if table.frame.width < 3:
            raise InputError("needs at least a chromosome, a start and an end in each row.")
        # Picard's interval lists count from 1, and have the strand before the name.
        is_picard = table.ends(".interval_list") or bool(re.search(r"(?m)^@SQ\b", table.preamble))
        names = (c for c in table.frame.get_columns()[3:5] if not _are_strands(c))
        return _intervals(next(names, None), *_pick(table, 0, 1, 2), zero_based=not is_picard)


def read_cytobands(source: Any) -> pl.DataFrame:
    """Bands as ``chrom start end band stain``, 1-based and closed, from UCSC's cytoBand or a frame.

    Contigs without bands are left out.
    """
    table = _table(source)
    if not table.has_header:
        names = ("chrom", "chromStart", "chromEnd", "band", "stain")
        table = replace(table, frame=pl.DataFrame(dict(zip(names, table.frame, strict=False))))
    with table.locating_errors():
        band = next(filter(table.has, ("band", "cytoband", "name")), None)
        if (
            band is None
            or not cells.text(table[band]).str.contains(r"^\s*\w*[pq](\d|[A-H]|$)").any()
        ):
            raise InputError(
                "has no bands like p36.33. A cytoband file has the columns chromosome, start, end, "
                "band and stain, as UCSC's cytoBand.txt does."
            )
        table = table.filter(cells.trimmed(table[band]).is_not_null())
    with table.locating_errors():
        bands = _from_header(table, band)
    stain = next(filter(table.has, ("stain", "giestain")), None)
    stains = cells.trimmed(table[stain]) if stain else pl.lit(None, pl.String)
    return bands.select("chrom", "start", "end", band="name", stain=stains)


def _table(source: Any) -> Table:
    if isinstance(source, str | os.PathLike):
        return files.largest(files.open_tables(source))
    require_threads()
    frame = as_frame(source)
    if frame is None:
        raise InputError(f"Expected a file, a frame or regions, not {type(source).__name__}.")
    return Table(frame, "", "intervals")


def _is_region(source: str) -> bool:
    """Whether text is meant as a region, even a mistyped one, and not as a path."""
    return bool(re.match(r"\s*[\w.]+:[^/\\]*$", source)) and not Path(source[:255]).exists()


def _spelled(region: Any) -> str:
    if not isinstance(region, list | tuple) or len(region) != 3:
        raise InputError(f"{region!r} is not a region like 'chr17:1-500' or ('chr17', 1, 500).")
    return "{}:{}-{}".format(*region)


def _regions(named: Iterable[tuple[str, str]]) -> pl.DataFrame:
    rows = []
    for name, region in named:
        found = _REGION.fullmatch(re.sub(r"\s|(?<=\d)[,_](?=\d{3}(?![\dkKmMgG]))", "", region))
        if not found:
            raise InputError(f"{region!r} is not a region. Write it like 'chr17:37.8M-37.9M'.")
        chrom, first, first_unit, last, last_unit = found.groups()
        if last is None:
            last, last_unit = first, first_unit
        if not first_unit and float(first) <= float(last) and ("." in first or float(first) > 1):
            first_unit = last_unit  # As in 37.8-37.9M.
        start, end = (
            float(number) * _UNITS[unit.lower()]
            for number, unit in ((first, first_unit), (last, last_unit))
        )
        if not start <= end <= cells.MAX_POSITION or (end % 1 and not last_unit):
            raise InputError(f"The region {region!r} must run upwards, in bp, kb (k) or Mb (M).")
        rows.append((str(name).strip(), chrom, max(round(start), 1), max(round(end), 1)))
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def _pick(table: Table, *indices: int) -> list[pl.Series]:
    return [table.frame.to_series(i) for i in indices]


def _is_strand(table: Table, i: int) -> bool:
    """Whether a column holds strands, in a table that is not BED."""
    top = table.frame.head(100)
    if top.width < i + 3 or all(cells.is_numeric(top.to_series(j)) for j in (1, 2)):
        return False
    return _are_strands(top.to_series(i), "+-.?")


def _are_strands(column: pl.Series, signs: str = "+-") -> bool:
    return column.dtype == pl.String and column.str.strip_chars().is_in(list(signs)).all()


def _from_header(table: Table, name: str | None = None) -> pl.DataFrame:
    table = placing.with_loci(table, {})
    roles = columns.find_roles(table.frame.columns)
    start, end = (roles.get(role, roles.get("pos")) for role in ("start", "end"))
    if "chrom" not in roles or start is None or end is None:
        found = listed(table.frame.columns)
        raise InputError(f"needs the columns chrom, start and end, but has {found}.")
    name = name or next(filter(table.has, _NAME_COLUMNS), None)
    rows = _intervals(
        table[name] if name else None,
        table.frame[roles["chrom"]],
        table.frame[start],
        table.frame[end],
        zero_based=columns.plain(start) in ("chromstart", "txstart") or table.ends(".bed"),
    )
    return _by_locus(rows) if table.has("txstart") else rows


def _intervals(name: pl.Series | None, *place: pl.Series, zero_based: bool) -> pl.DataFrame:
    """Check the columns chromosome, start and end; a row without a name is called by its place."""
    chrom = cells.trimmed(place[0])
    start, end = (cells.positions(each, columns.unit_of(each.name) or 1) for each in place[1:])
    for column, converted in zip(place, (chrom, start, end), strict=True):
        if converted.has_nulls():
            cells.refuse(column, converted.is_null(), "it needs a chromosome, a start and an end")
    if (end < start).any():
        cells.refuse(place[2], end < start, "the end lies before the start")
    start += zero_based
    frame = pl.DataFrame({"chrom": chrom, "start": start, "end": end.zip_with(end > start, start)})
    label = pl.format("{}:{}-{}", "chrom", "start", "end")
    if name is not None:
        given = cells.text(name).str.strip_chars()
        label = pl.coalesce(pl.lit(given.set(given.is_in(["", "."]), None)), label)
    return frame.select(label.alias("name"), pl.all())


def _gff(table: Table) -> pl.DataFrame:
    """The genes of GTF or GFF3; without rows for genes, the spans of transcripts or features."""
    kind, notes = (cells.text(column) for column in _pick(table, 2, 8))
    is_gene = kind.str.contains(r"(?i)^(\w*_|pseudo)?gene$").fill_null(False)
    is_part = notes.str.contains(r"(^|;)\s*Parent=").fill_null(False)
    is_contig = kind.is_in(["region", "chromosome", "contig", "scaffold"]).fill_null(False)
    keep = next((k for k in (is_gene, ~is_part & ~is_contig) if k.any()), is_part | is_contig)
    table, notes = table.filter(keep), notes.filter(keep)

    def attribute(*keys: str) -> pl.Series:
        found = (notes.str.extract(rf'(?:^|;)\s*{key}[=\s]"*([^";]+)') for key in keys)
        return pl.select(pl.coalesce(found)).to_series()

    names = attribute("gene_name", "gene", "Name", "gene_id", "ID")
    names = names.str.replace_many(["%2C", "%3B", "%3D", "%26", "%20", "%25"], list(",;=& %"))
    found = _intervals(names, *_pick(table, 0, 3, 4), zero_based=False)
    if is_gene.any():
        return found
    whole = pl.lit(attribute("transcript_id", "gene_id")).fill_null(pl.row_index().cast(pl.String))
    parts = found.with_columns(whole=whole).group_by("name", "chrom", "whole", maintain_order=True)
    return parts.agg(pl.min("start"), pl.max("end")).drop("whole")


def _by_locus(transcripts: pl.DataFrame) -> pl.DataFrame:
    """Merge overlapping rows of one name."""
    furthest = pl.col("end").cum_max().shift().over("name", "chrom")
    locus = (pl.col("start") > furthest).fill_null(True).cum_sum().alias("locus")
    ordered = transcripts.with_row_index().sort("name", "chrom", "start").with_columns(locus)
    merged = ordered.group_by("locus").agg(
        pl.first("name", "chrom"), pl.min("start", "index"), pl.max("end")
    )
    return merged.sort("index").select(*_SCHEMA)
