"""Files to tables: `read` for probes, and `read_table` for sample sheets and the like.

Readers convert units and normalise nothing. The name of the column of values says what was
measured: ``log2`` holds ratios, and ``count`` read counts or depths.
"""

import logging
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from rjacgh._util.checks import choice
from rjacgh.data import cells, depths, probes
from rjacgh.data import columns as names
from rjacgh.data.alleles import without_alleles
from rjacgh.data.samples import find_columns, in_parts, is_derived
from rjacgh.data.sentinels import without_codes
from rjacgh.errors import InputError, listed
from rjacgh.readers import coverage, files, placing, scales, text
from rjacgh.readers.alleles import sites
from rjacgh.readers.files import Source
from rjacgh.readers.formats import FORMATS, Format, recognise
from rjacgh.readers.scales import SCALES
from rjacgh.readers.table import Table

__all__ = ["FORMATS", "SCALES", "read", "read_table"]

log = logging.getLogger(__name__)

#: What programs add to a sample's name to make a file's.
_SUFFIXES = re.compile(
    r"(?i)(\.denoisedCR|\.standardizedCR|\.correctedDepth|\.cna|(\.bam)?_ratio|_segMNT"
    r"|\.cobalt\.ratio|\.regions|[._-](anti)?target(coverage)?(?=\.cnn$))?"
    r"\.[a-z]\w{0,7}$"
)


@dataclass(frozen=True)
class _Options:
    format: str | None
    scale: str | None
    unit: str | None
    positions: Table | None
    columns: Mapping[str, str]
    covariates: Sequence[str]
    alleles: bool
    #: Is given all but the last samples of a large wide table, a few at a time.
    spill: Callable[[pl.DataFrame], None] | None


def read(
    path: Source,
    *,
    format: str | None = None,
    scale: str | None = None,
    unit: str | None = None,
    normal: Source | None = None,
    positions: Source | None = None,
    columns: Mapping[str, str] | None = None,
    sample: str | None = None,
    covariates: Sequence[str] = (),
    alleles: bool = True,
    table: str | None = None,
    encoding: str | None = None,
    _spill: Callable[[pl.DataFrame], None] | None = None,
) -> pl.DataFrame:
    """Read a file of probes, bins or SNPs. What is dropped or rescaled is logged as a warning.

    Parameters
    ----------
    path
        Text (plain, gzip, bzip2 or xz), xlsx, Parquet or an R file.
    format
        One of `FORMATS`. By default it is recognised from the content.
    scale
        "log2", "log10", "ln", "linear", "copies", "counts" or "log2_counts", where the format does
        not settle it.
    unit
        Of the positions: "bp", "kb" or "Mb".
    normal
        For read counts: the sample of this file, or the file, whose counts to divide by.
    positions
        A map from probe names to positions, such as a PFB file or a GEO platform table.
    columns
        Columns with unusual names, by role: ``{"chrom": "LG", "log2": "M"}``. The roles are
        sample, chrom, pos, start, end, log2, weight, gc and probe.
    sample
        The sample to keep among several, or the name for the only one.
    covariates
        Further numeric columns to keep.
    alleles
        False leaves out allele counts and frequencies.
    table
        The sheet or R object to read. By default, all that hold probes.
    encoding
        Of text that is not UTF-8.

    Returns
    -------
    polars.DataFrame
        ``sample chrom start end log2``, then any of ``probe weight gc`` and the covariates,
        then any alleles. A file of one sample's SNPs has no ``log2``, and serves as ``alleles=``.
        Coordinates are 1-based and closed, and rows are in the file's order.
        Counts and depths are in ``count``. They have ``log2`` too only if there is a normal, and
        not from `rjacgh.readers.read`.
    """
    given = {choice("A key of columns", r, names.NAMES): c for r, c in (columns or {}).items()}
    format = None if format is None else choice("format", format, FORMATS)
    scale = None if scale is None else choice("scale", scale, SCALES)
    if normal is not None and scale not in (None, "counts", "log2_counts"):
        raise InputError(f"normal= divides read counts, so it cannot go with scale={scale!r}.")
    if not isinstance(alleles, bool):
        raise InputError("read takes alleles=True or False. Give a file of alleles to fit.")
    options = _Options(
        format,
        scale if normal is None else scale or "counts",
        unit,
        None if positions is None else files.largest(files.open_tables(positions, header=True)),
        given,
        [covariates] if isinstance(covariates, str) else covariates,
        alleles,
        _spill,
    )
    labels = [given[role] for role in names.LABEL_ROLES if role in given]

    def opened(path: Source, table: str | None, vcf: bool = False) -> list[Table]:
        header = bool(given or positions)
        return files.open_tables(
            path, table=table, labels=labels, header=header, encoding=encoding, vcf=vcf
        )

    def whole(path: Source, tables: list[Table]) -> pl.DataFrame:
        result = _read_all(tables, options)
        if antitarget := coverage.antitarget_of(path):
            return pl.concat([result, _read_all(opened(antitarget, None), options)], how="diagonal")
        return result

    found = opened(path, table, vcf=True)
    first = files.largest(found)
    if first.vcf or (not (format or given or positions) and sites.lists_sites(first)):
        result = sites.of_table(first, normal, encoding).as_probes()
        if (unit or "bp").lower() != "bp" or not set(options.covariates) <= set(result.columns):
            raise InputError(
                f"{first.source}: a file of SNPs is in base pairs, and has no "
                f"covariates. Leave out unit= and covariates=."
            )
        result, normal = result if alleles else without_alleles(result), None
    else:
        result, first = whole(path, found), found[0]
    if normal is not None:
        is_normal = result["sample"] == os.fspath(normal)
        if is_normal.any() and not is_normal.all():
            result, reference = result.filter(~is_normal), result.filter(is_normal)
        else:
            reference = whole(normal, opened(normal, None))
    with replace(first, lines=None).locating_errors():
        if normal is not None:
            result = scales.with_normal(result, reference)
        return result if sample is None else probes.pick_sample(result, sample)


def read_table(
    path: Source, *, table: str | None = None, encoding: str | None = None
) -> pl.DataFrame:
    """Read any table with a header, as tolerantly as `read`, but with no meaning for its columns.

    Cells lose their padding, and missing ones are null. Columns of numbers become Int64 or
    Float64; those that name samples, probes or chromosomes stay text, so that ``007`` is kept,
    as does the first if none names samples. Of several sheets or R objects, the largest is read.
    """
    opened = files.open_tables(path, table=table, labels=[0], header=True, encoding=encoding)
    found = files.largest(opened)
    with found.locating_errors():
        unnamed = "sample" not in names.find_roles(found.frame.columns)
        typed = [
            _typed(column, is_label=i == 0 and unnamed) for i, column in enumerate(found.frame)
        ]
        labels = [c for i, c in enumerate(typed) if i == 0 or names.role(c.name) == "sample"]
        text.check_decoded([*found.frame.columns, *(str(cell) for c in labels for cell in c)])
    # Spreadsheets leave empty columns without a name.
    return pl.DataFrame(
        [c for c in typed if c.null_count() < len(c) or not re.fullmatch(r"column\d+", c.name)]
    )


def _typed(column: pl.Series, is_label: bool) -> pl.Series:
    is_label |= names.plain(column.name) in names.PATIENT
    if is_label or names.role(column.name) in names.LABEL_ROLES:
        labels = cells.text(column).str.strip_chars()
        return labels.set(labels == "", None)
    if column.dtype != pl.String and not column.dtype.is_float():
        return column
    try:
        values = cells.numbers(column).fill_nan(None)
    except InputError:
        return cells.labels(column)
    whole = values.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(values).all() and whole.count() else values


def _read_all(tables: list[Table], options: _Options) -> pl.DataFrame:
    """The probes of each sheet or R object that has positions, or else of the only table."""
    placed = [t for t in tables if "chrom" in names.find_roles(t.frame.columns)]
    chosen = placed or [files.largest(tables)]
    if skipped := [t.name for t in tables if not any(t is each for each in chosen)]:
        log.warning("%s: skipped the tables %s", chosen[0].source, listed(skipped))
    parts = [
        _read_one(t, t.name if len(chosen) > 1 else _SUFFIXES.sub("", t.file), options)
        for t in chosen
    ]
    if len(parts) == 1:
        return parts[0]
    if len({part.columns[4] for part in parts}) > 1:
        raise InputError(f"{chosen[0].source}: has counts and ratios. Choose a table with table=.")
    samples = [name for part in parts for name in probes.distinct(part["sample"])]
    if len(set(samples)) < len(samples):
        raise InputError(
            f"{chosen[0].source}: the tables {listed(t.name for t in chosen)} share sample "
            "names. Choose one with table=."
        )
    return pl.concat(parts, how="diagonal")


def _read_one(table: Table, name: str, options: _Options) -> pl.DataFrame:
    """One table's probes."""
    with table.locating_errors():
        if table.frame.is_empty():
            raise InputError("there are no probes: the table has no rows.")
        form = FORMATS[options.format] if options.format else recognise(table)
        zero_based = form.zero_based(table)
        if found := re.search(form.sample, table.preamble):
            name = found[1].strip(" ,;")
        table = form.prepare(table)
    with table.locating_errors():
        table, roles, samples = _arrange(table, form, options)
        values = list(samples.values()) or [roles["log2"]]
        unparsed = (c for c in map(table.frame.get_column, values) if c.dtype != pl.Float64)
        table = table.with_columns(*map(cells.numbers, unparsed))
        scale = options.scale or scales.settle(table, values, form.scale)
        for column in values if options.scale else ():
            scales.check_stated(table.frame[column], scale)
        for column in values if scale == "counts" else ():
            cells.check_ungrouped(table.frame[column])

    def stacked(samples: dict[str, str]) -> pl.DataFrame:
        with table.locating_errors():
            result = probes.assemble(
                table.frame,
                roles,
                samples,
                options.covariates,
                name or table.file,
                table.source,
                options.alleles,
            )
            text.check_decoded(probes.distinct(result["sample"]) if "sample" in roles else samples)
            if options.unit is None and placing.look_like_kilobases(result["chrom"], result["end"]):
                raise InputError(
                    "its positions end where human chromosomes do in kb, not in base pairs. State "
                    "the unit with unit='kb' or unit='bp' (--unit)."
                )
            if zero_based:
                start, end = result["start"] + 1, result["end"]
                result = result.with_columns(start, end.zip_with(end >= start, start))
            if options.format != "table":
                result = placing.nuclear(result, table.source, is_plain=form is FORMATS["table"])
            if scale != "counts":
                result = without_codes(result, table.source)
            shifted = ", with 0-based starts" if zero_based else ""
            log.info(
                "%s: %d values, read as %s%s", table.source, result.height, form.title, shifted
            )
            return scales.convert(result, scale, table.source)

    if options.spill:
        *early, samples = in_parts(samples, table.frame.height)
        for part in early:
            options.spill(stacked(part))
    return stacked(samples)


def _arrange(
    table: Table, form: Format, options: _Options
) -> tuple[Table, dict[str, str], dict[str, str]]:
    """The table with its positions in columns, the column for each role, and for each sample."""
    given = {
        role: table.names[found]
        for role, choices in form.columns.items()
        if (found := next(filter(table.has, choices), None))
    } | dict(options.columns)
    if not table.has_header and table.frame.width == 1:
        table = replace(table, frame=table.frame.to_series().alias("value").to_frame())
    if options.positions is None:
        table = placing.with_loci(table, given)
    else:
        probe = names.find_roles(table.frame.columns, given).get("probe")
        table = placing.with_positions(table, probe, options.positions)
    roles, samples = find_columns(table.frame, given, options.covariates)
    used = {*roles.values(), *samples.values(), *options.covariates}
    used |= set(depths.descriptions(table.frame).values())
    unused = [name for name in table.frame.columns if name not in used]
    if form is FORMATS["table"] and "sample" not in roles and "log2" not in given:
        _report_unused(table, unused)
    if misnamed := [name for name in samples if names.role(name) and name != "sample"]:
        log.info("%s: took %s for samples, by their values", table.source, listed(misnamed))
    if "sample" in roles and names.role(roles["sample"]) != "sample" and "sample" not in given:
        log.info("%s: column '%s' names the samples", table.source, roles["sample"])
    _check_placed(table, roles, unused, stated="log2" in options.columns)
    if options.unit is not None:
        table, roles = placing.in_base_pairs(table, roles, options.unit)
    for role, column in roles.items():
        if role in names.PLACE_ROLES and (names.unit_of(column) or 1) > 1:
            log.warning("%s: converted '%s' to base pairs", table.source, column)
    return table, roles, samples


def _report_unused(table: Table, unused: list[str]) -> None:
    """Warn of columns that may be samples, but whose names say otherwise."""
    numeric = [table.frame[name] for name in unused if table.frame[name].dtype.is_numeric()]
    if signed := [c.name for c in numeric if not is_derived(c.name) and (c < 0).any()]:
        log.warning(
            "%s: ignored the columns %s. If they are samples, name all samples alike.",
            *(table.source, listed(signed)),
        )
    if others := [column.name for column in numeric if column.name not in signed]:
        log.info("%s: the columns %s are not samples, by their names", table.source, listed(others))


def _check_placed(table: Table, roles: Mapping[str, str], unused: list[str], stated: bool) -> None:
    """Go without chromosomes or positions only where no column or map could hold them."""
    lacks = {"chromosomes": "chrom" not in roles, "positions": not roles.keys() & {"pos", "start"}}
    lacking = " or ".join(what for what, absent in lacks.items() if absent)
    if not lacking:
        return
    if not stated and (unused or "probe" in roles):
        raise InputError(
            f"found no {lacking} among the columns {listed(table.frame.columns)}. Give a "
            "map of the probes' positions with positions= (--positions), such as a PFB file or a "
            "GEO platform table, or name the columns with columns= (--column)."
            + scales.geo_notes(table)
        )
    log.warning("%s: has no %s, so its rows are taken as one run of probes", table.source, lacking)
