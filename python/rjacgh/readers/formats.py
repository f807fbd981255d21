"""The formats of probe files: how each is recognised, and what its columns and numbers mean."""

import logging
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from rjacgh.data import cells, columns
from rjacgh.data.genome import chromosome_key
from rjacgh.data.probes import EMPTY_BELOW, EMPTY_BIN, distinct
from rjacgh.errors import InputError
from rjacgh.readers import coverage, placing, wig
from rjacgh.readers.alleles import bins
from rjacgh.readers.alleles.formats import READ_GROUP
from rjacgh.readers.table import Table

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Format:
    """What sets a format apart from a plain table, which is 1-based with the usual column names."""

    title: str
    matches: Callable[[Table], object]
    #: Roles whose columns have unusual names: the plain names to look for, best first.
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    #: A key of `scales.SCALES`, "ask", or how to judge the values: "igv", "track", "table" or None.
    scale: str | None = None
    zero_based: Callable[[Table], object] = lambda table: False
    #: Drops controls, marks missing values and the like.
    prepare: Callable[[Table], Table] = lambda table: table
    #: Finds the sample's name in the lines above the header.
    sample: str = r"(?!)"


_IGV_COLUMNS = re.compile(r"(?m)^#columns\s.*")


def _always(table: Table) -> bool:
    return True


def _starts_with(table: Table, *names: str) -> bool:
    return tuple(map(columns.plain, table.frame.columns[: len(names)])) == names


def _igv_zero_based(table: Table) -> bool:
    return not re.search(r"(?m)^#.*\bcoords=1\b", table.preamble)


def _bed_zero_based(table: Table) -> bool:
    """Some programs, such as WisecondorX, call a table ``.bed`` whose bins count from 1."""
    roles = columns.find_roles(table.frame.columns)
    if not table.ends(".bed", ".bedgraph") or not {"start", "end"} <= roles.keys():
        return table.ends(".bed", ".bedgraph")
    start, end = (cells.positions(table.frame[roles[e]].head(1000)) for e in ("start", "end"))
    return 2 * (start - end.shift() == 1).sum() < len(start)


def _bed_columns(table: Table, width: int) -> bool:
    """Whether a table without a header is chromosome, start, end and more, up to a number."""
    if table.has_header or table.frame.width < width:
        return False
    top = table.frame.head(100)
    numeric = all(cells.is_numeric(top.to_series(i)) for i in (1, 2, width - 1))
    return numeric and 2 * top.n_unique(top.columns[:2]) > top.height


def _flagged(table: Table, *flags: str) -> Table:
    """Give weight 0 to the rows that the scanner flagged."""
    bad = np.zeros(table.frame.height, bool)
    for flag in filter(table.has, flags):
        bad |= cells.numbers(table[flag]).to_numpy() == 1
    if not bad.any():
        return table
    log.warning("%s: gave weight 0 to %d flagged spots", table.source, bad.sum())
    return table.with_columns(pl.Series("weight", 1.0 - bad))


def _agilent(table: Table) -> Table:
    if table.has("controltype"):
        real = (cells.numbers(table["controltype"]) == 0).fill_null(False)
        log.warning("%s: dropped %d control spots", table.source, len(real) - real.sum())
        table = table.filter(real)
    flags = (f"{dye}is{flag}" for dye in "gr" for flag in ("saturated", "featnonunifol"))
    return _flagged(table, *flags, "ismanualflag")


def _cnvkit(table: Table) -> Table:
    """A bin without reads is empty, even where normalisation has moved it far from -20."""
    if not table.has("depth"):
        return table
    log2 = cells.numbers(table["log2"])
    moved = ((cells.numbers(table["depth"]) == 0) & (log2 >= EMPTY_BELOW)).fill_null(False)
    if not moved.any():
        return table
    log.warning("%s: marked %d bins of depth 0 as empty", table.source, moved.sum())
    return table.with_columns(log2.set(moved, EMPTY_BIN))


def _affymetrix(table: Table) -> Table:
    """Affymetrix has no chromosome 23, and numbers for what is not an autosome."""
    chrom = cells.text(table["chromosome"])
    keys = {name: chromosome_key(name) for name in distinct(chrom)}
    codes = {"255": "0"}
    if "23" not in keys.values():
        codes |= {"26": "MT"} | ({} if "X" in keys.values() else {"24": "X", "25": "Y"})
    renames = {name: codes[key] for name, key in keys.items() if key in codes}
    if not renames:
        return table
    said = ", ".join(f"{code} is {name}" for code, name in renames.items())
    log.warning("%s: in Affymetrix's codes for chromosomes, %s", table.source, said)
    return table.with_columns(chrom.replace(renames))


def _nimblegen(table: Table) -> Table:
    """``SEQ_ID`` may name the tiled region, as in ``chr1:1-247249719``."""
    if table.has("chromosome") or not table.has("seqid"):
        return table
    return table.with_columns(cells.text(table["seqid"]).str.replace(":.*", ""))


def _freec(table: Table) -> Table:
    """-1 is missing. Bins have no end: exomes give it in ``Gene``, and genomes have one width."""
    ratio, start = cells.numbers(table["ratio"]), cells.positions(table["start"])
    if (missing := (ratio == -1).fill_null(False)).any():
        log.warning("%s: %d ratios of -1 are missing values", table.source, missing.sum())
    steps = start.head(10_000).diff().drop_nulls()
    window = int(np.median(steps.to_numpy())) if len(steps) else 1
    end = start + (window - 1 if window > 0 and 2 * (steps == window).sum() > len(steps) else 0)
    if table.has("gene"):
        end = cells.positions(placing.split_loci(table["gene"])["end"]).fill_null(end)
    # Its BAF is the window's fitted one, which is no measurement.
    table = replace(table, frame=table.frame.drop(table.names.get("baf", [])))
    return table.with_columns(ratio.set(missing, None), end.alias("end"))


def _one_track(table: Table) -> Table:
    if re.search(r'description="(calls|segments)"', table.preamble):
        raise InputError(f"{_SEGMENTS} In QDNAseq, export type='copynumber'.")
    if table.frame.to_series(1).has_nulls() and any(
        name.startswith("track") for name in distinct(cells.text(table.frame.to_series(0)))
    ):
        raise InputError(wig.SEVERAL_TRACKS)
    return table


def _named(*names: str) -> Callable[[Table], Table]:
    """Name the first columns of a table without a header, and drop the others."""

    def prepare(table: Table) -> Table:
        if table.frame.width < len(names):
            raise InputError(f"this format has the columns {', '.join(names)}; some are missing.")
        first = _one_track(table).frame.get_columns()
        return replace(table, frame=pl.DataFrame(dict(zip(names, first, strict=False))))

    return prepare


def _mosdepth(table: Table) -> Table:
    """The regions have names only if those of its BED file had."""
    label = ["probe"] if table.frame.width > 4 else []
    return _named("chrom", "start", "end", *label, "depth")(table)


def _igv_columns(table: Table, line: str) -> Table:
    """``#columns chr=7 start=8 data=4-5`` counts from 1. ``data=4`` runs to the last column."""
    found = {key: (int(a), b) for key, a, b in re.findall(r"(\w+)=(\d{1,9})-?(\d{0,9})", line)}
    roles = {"chr": "chrom", "start": "start", "end": "end", "probe": "probe"}
    frame, at = table.frame, {role: found[key][0] for key, role in roles.items() if key in found}
    first, last = found.get("data", (0, ""))
    data = range(first, int(last or frame.width) + 1)
    numbers = [*at.values(), first, data.stop - 1]
    if not {"chrom", "start"} <= at.keys() or not 1 <= min(numbers) <= max(numbers) <= frame.width:
        raise InputError(f"{line.strip()!r} needs chr, start and data, from 1 to {frame.width}.")
    values = {frame.columns[i - 1]: i for i in data if i not in at.values()}
    picked = {name: frame.to_series(i - 1) for name, i in (values | at).items()}
    return replace(table, frame=pl.DataFrame(picked))


def _renamed(*names: str) -> Callable[[Table], Table]:
    """Name the first columns, which IGV knows by their place, unless ``#columns`` gives others."""

    def prepare(table: Table) -> Table:
        if stated := _IGV_COLUMNS.search(table.preamble):
            return _igv_columns(table, stated[0])
        if table.frame.width <= len(names) or set(names) & set(table.frame.columns[len(names) :]):
            raise InputError(f"this format has the columns {', '.join(names)}, then the samples.")
        renames = dict(zip(table.frame.columns, names, strict=False))
        return replace(table, frame=table.frame.rename(renames))

    return prepare


#: The first that matches is taken. docs/input.md describes each.
FORMATS = {
    "agilent": Format(
        "Agilent Feature Extraction",
        lambda t: t.has("logratio") and (t.has("systematicname") or t.has("logratioerror")),
        {"log2": ("logratio",), "probe": ("probename",)},
        "log10",
        prepare=_agilent,
    ),
    "cnn": Format(
        "CNVkit coverage",
        lambda t: t.ends(".cnn") and (t.has("depth") or t.has("log2")),
        {"log2": ("depth",), "probe": ("gene",)},
        "counts",
        _always,
        coverage.cnn,
    ),
    "mosdepth": Format(
        "mosdepth regions",
        lambda t: t.ends(".regions.bed") and not t.has_header,
        scale="counts",
        zero_based=_always,
        prepare=_mosdepth,
    ),
    "cnvkit": Format(
        "CNVkit bins",
        lambda t: t.has("chromosome", "start", "end", "log2") and (t.has("gene") or t.ends(".cnr")),
        {"probe": ("gene",)},
        zero_based=_always,
        prepare=_cnvkit,
    ),
    "gatk": Format(
        "GATK copy ratios or counts",
        lambda t: t.has("contig", "start", "end") and (t.has("log2copyratio") or t.has("count")),
        sample=READ_GROUP,
    ),
    "freec": Format(
        "Control-FREEC ratios",
        lambda t: t.has("chromosome", "start", "ratio", "medianratio"),
        {"log2": ("ratio",)},
        "linear",
        prepare=_freec,
    ),
    "hatchet": Format(
        "HATCHet bins",
        lambda t: t.has("rd", "snps", "alpha", "beta"),
        {"log2": ("rd",)},
        "linear",
        _always,
        bins.hatchet,
    ),
    "cobalt": Format(
        "COBALT ratios", lambda t: t.has("tumorgcratio"), scale="linear", prepare=bins.cobalt
    ),
    "ichorcna": Format(
        "ichorCNA corrected depth", lambda t: t.has("log2tnratiocorrected") or t.ends(".cna.seg")
    ),
    "illumina": Format(
        "Illumina FinalReport or PennCNV signal",
        lambda t: any(name.endswith("logrratio") for name in t.names),
        {"probe": ("snpname", "name")},
    ),
    "affymetrix": Format(
        "Affymetrix export",
        lambda t: t.has("probesetname", "chromosome"),
        prepare=_affymetrix,
    ),
    "nimblegen": Format(
        "NimbleGen ratios",
        lambda t: (
            t.has("seqid", "probeid", "ratio")
            or (t.has("ratiocorrected") and t.names.keys() & {"seqid", "probeid", "chrposition"})
        ),
        {"log2": ("ratiocorrected", "ratio")},
        "log2",
        prepare=_nimblegen,
    ),
    "sproc": Format(
        "UCSF SPROC", lambda t: t.has("log2rat", "badp"), prepare=lambda t: _flagged(t, "badp")
    ),
    "glad": Format(
        "GLAD profile", lambda t: t.has("posorder", "posbase"), prepare=placing.settle_kilobases
    ),
    "geo": Format("GEO series matrix", lambda t: t.has("idref"), {"probe": ("idref",)}, "ask"),
    "cn": Format(
        "IGV copy number",
        lambda t: t.ends(".cn") or _starts_with(t, "snp", "chromosome", "physicalposition"),
        scale="igv",
        zero_based=_igv_zero_based,
        prepare=_renamed("probe", "chrom", "pos"),
    ),
    "igv": Format(
        "IGV table",
        lambda t: (
            t.ends(".igv")
            or _starts_with(t, "chromosome", "start", "end", "feature")
            or _IGV_COLUMNS.search(t.preamble)
        ),
        scale="igv",
        zero_based=_igv_zero_based,
        prepare=_renamed("chrom", "start", "end", "probe"),
    ),
    "qdnaseq": Format(
        "QDNAseq export", lambda t: _starts_with(t, "feature", "chromosome", "start", "end")
    ),
    "wig": Format("WIG", lambda t: t.preamble.startswith(wig.DECLARATIONS), scale="track"),
    "bedgraph": Format(
        "bedGraph",
        lambda t: t.frame.width == 4 and _bed_columns(t, 4),
        scale="track",
        zero_based=_always,
        prepare=_named("chrom", "start", "end", "value"),
    ),
    "bed": Format(
        "BED with values as scores",
        lambda t: _bed_columns(t, 5) and not cells.is_numeric(t.frame.to_series(3).head(100)),
        scale="track",
        zero_based=_always,
        prepare=_named("chrom", "start", "end", "probe", "value"),
        sample=r'(?m)^track name="([^"]+)" description="copynumber"',
    ),
    "table": Format(
        "table",
        _always,
        scale="table",
        zero_based=lambda t: t.has("chromstart") or _bed_zero_based(t),
    ),
}

_SEGMENTS = (
    "holds segments or calls, which have lost the noise that the model needs. Give the probes or "
    "bins that they were made from, such as CNVkit's .cnr or GATK's denoisedCR.tsv."
)
_PROBE_COUNTS = {"nummark", "numprobes", "nprobes", "probes", "nummarkers", "numpointscopyratio"}
_SEGMENT_MEANS = {"segmean", "segmentmean", "segmedianlogr", "cnlrmedian", "meanlog2copyratio"}


def _is_segments(table: Table) -> bool:
    if table.ends(".cna.seg"):
        return False
    if not table.has_header and "numsnp=" in str(table.frame.head(1).rows()):  # PennCNV's calls
        return True
    has_ratios = any(map(columns.says_log2, table.frame.columns))
    return (
        table.ends(".seg", ".cns", ".seg.txt")
        or ("end" in columns.find_roles(table.names) and bool(_PROBE_COUNTS & set(table.names)))
        or (not has_ratios and bool(_SEGMENT_MEANS & set(table.names)))
    )


_REFUSALS: list[tuple[Callable[[Table], object], str]] = [
    (_is_segments, _SEGMENTS),
    (
        lambda t: t.has("probeid", "pm") or (t.has("gprocessedsignal") and not t.has("logratio")),
        "holds the raw intensities of one channel, from which no ratio can be formed. Export "
        "normalised ratios, such as NimbleScan's segMNT file.",
    ),
    (
        lambda t: t.has("id") and (t.has("spotid") or t.has("chromosomallocation")),
        "is a GEO platform table, which has positions but no values. Read the series matrix, with "
        "this file as positions=.",
    ),
    (
        lambda t: t.has("snpname") and "[Data]" in t.preamble and not t.has("logrratio"),
        "is an Illumina report without ratios. Export it again with the column 'Log R Ratio'.",
    ),
]


def recognise(table: Table) -> Format:
    """The format of a table, or an error that says what it is if it holds no probes."""
    for matches, reason in _REFUSALS:
        if matches(table):
            raise InputError(reason)
    found = next(each for each in FORMATS.values() if each.matches(table))
    if found is FORMATS["table"] and not table.has_header and table.frame.width > 1:
        raise InputError(
            "has no header that names its columns, and is not bedGraph, BED with values or WIG. "
            "If it holds probes and not genes or bands, add a header such as 'chrom pos log2'."
        )
    return found
