"""VCF: a record for each loss, gain and copy-neutral LOH, and a column for each sample.

The header says 4.2, the latest version that htsjdk and vcftools take. The records also have what
4.4 asks of them, and sections cited here are those of 4.4.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from rjacgh.data.genome import CHROMOSOME_LENGTHS, chromosome_order
from rjacgh.posterior.flags import FLAGS
from rjacgh.writers import common, germline
from rjacgh.writers.common import Answers, Export, rounded

#: Section 1.4.7 bars these from the names of contigs; the colon would spoil region queries.
_NOT_IN_CONTIG = r"[^0-9A-Za-z!#$%&+./;?@^_|~*=-]|^[*]"
_MAX_QUAL = 99
_DECLARATIONS = """\
##ALT=<ID=DEL,Description="Loss: fewer copies than the sample's baseline">
##ALT=<ID=DUP,Description="Gain: more copies than the sample's baseline">
##ALT=<ID=CNV,Description="Loss or gain whose CN is not on that side of the normal copy number">
##FILTER=<ID=PASS,Description="All filters passed">
##INFO=<ID=IMPRECISE,Number=0,Type=Flag,Description="Imprecise structural variation">
##INFO=<ID=END,Number=1,Type=Integer,Description="Last base of the event">
##INFO=<ID=SVTYPE,Number=1,Type=String,Description="Type of structural variant">
##INFO=<ID=SVLEN,Number=A,Type=Integer,Description="Length of the event">
##INFO=<ID=SVCLAIM,Number=A,Type=String,Description="Claim made by the call: D for abundance">
##INFO=<ID=CIPOS,Number=2,Type=Integer,Description="Credible interval around POS">
##INFO=<ID=CIEND,Number=2,Type=Integer,Description="Credible interval around END">
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=CN,Number=1,Type=Integer,Description="Likeliest copy number">
##FORMAT=<ID=CNQ,Number=1,Type=Float,Description="Phred-scaled chance that CN is wrong">
##FORMAT=<ID=LOG2,Number=1,Type=Float,Description="Mean log2 ratio">
##FORMAT=<ID=NPROBES,Number=1,Type=Integer,Description="Number of probes">
##FORMAT=<ID=PLOSS,Number=1,Type=Float,Description="Posterior probability of loss">
##FORMAT=<ID=PNORMAL,Number=1,Type=Float,Description="Posterior probability of no change">
##FORMAT=<ID=PGAIN,Number=1,Type=Float,Description="Posterior probability of gain">
"""
_FORMAT = {
    "LOG2": rounded("mean"),
    "NPROBES": pl.col("n_probes"),
    "PLOSS": rounded("p_loss"),
    "PNORMAL": rounded("p_normal"),
    "PGAIN": rounded("p_gain"),
}
_ALLELE_DECLARATIONS = """\
##INFO=<ID=LOH,Number=0,Type=Flag,Description="Loss of heterozygosity; CNV if copy-neutral">
##FORMAT=<ID=MCN,Number=1,Type=Integer,Description="Likeliest copies of the minor allele">
##FORMAT=<ID=PSTATE,Number=1,Type=Float,Description="Posterior probability of CN and MCN">
##FORMAT=<ID=PLOH,Number=1,Type=Float,Description="Posterior probability of LOH">
##FORMAT=<ID=CF,Number=1,Type=Float,Description="Share of the tumour cells with CN and MCN">
"""
_ALLELE_FORMAT = {
    "MCN": pl.col("minor"),
    "PSTATE": rounded("p_state"),
    "PLOH": rounded("p_loh"),
    "CF": rounded("cell_fraction"),
}
_HAS_LOH = pl.col("p_loh") > 0.5


def write_vcf(fits: Iterable[Answers], export: Export) -> list[Path]:
    """Each record is one sample's call, and is missing (``.``) in the other samples."""
    chromosomes = common.Chromosomes(_NOT_IN_CONTIG)
    samples: list[str] = []
    parts, furthest, declarations = [], dict[str, int](), _DECLARATIONS
    for fit, name, rows in common.named_segments(fits):
        if "copy_number" in rows:
            rows = rows.with_columns(normal_copies=germline.copies(fit, rows))
        rows = _with_edges(rows, fit.breakpoints())
        rows = rows.with_columns(chromosomes.respell(rows["chrom"]))
        for chrom, end in zip(rows["chrom"], rows["end"], strict=True):
            furthest[chrom] = max(furthest.get(chrom, 0), end)
        calls = common.altered(rows)
        if "major" in rows:
            declarations = _DECLARATIONS + _ALLELE_DECLARATIONS
            neutral = rows.filter(_HAS_LOH, call="normal").cast({"call": pl.String})
            calls = pl.concat([calls, neutral.with_columns(p_call="p_loh")])
        parts.append(_records(calls, fit).with_columns(column=pl.lit(len(samples))))
        samples.append(name)
    order = chromosome_order(furthest)
    known = CHROMOSOME_LENGTHS.get(export.build or "", {})
    lengths = {name: known.get(key, 0) for key, name in chromosomes.by_key.items()}

    def chunks() -> Iterator[bytes]:
        yield b"##fileformat=VCFv4.2\n##source=rjacgh\n"
        for name in order:
            length = f",length={lengths[name]}" if lengths[name] >= furthest[name] else ""
            yield f"##contig=<ID={name}{length}>\n".encode()
        for flag, meaning in FLAGS.items():
            yield f'##FILTER=<ID={flag},Description="{meaning}">\n'.encode()
        fixed = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT"
        yield "\t".join([declarations + fixed, *samples]).encode() + b"\n"
        records = common.in_order(pl.concat(parts), order)
        for site, values, column in records.select("site", "values", "column").iter_rows():
            before, after = "\t." * column, "\t." * (len(samples) - column - 1)
            yield f"{site}{before}\t{values}{after}\n".encode()

    return [export.save(chunks())]


def _with_edges(rows: pl.DataFrame, breakpoints: pl.DataFrame) -> pl.DataFrame:
    """Add the bases between which each end of a segment lies: ``start_low`` ... ``end_high``.

    A change lies at least somewhere in the gap between two segments' probes. The credible
    interval of the breakpoint there widens that.
    """
    chrom, start, end = pl.col("chrom"), pl.col("start"), pl.col("end")
    gap_end = pl.when(chrom == chrom.shift(-1)).then(start.shift(-1) - 1)
    borders = rows.with_row_index().select("index", "chrom", low=end, high=gap_end).drop_nulls()
    low, high = pl.col("low"), pl.col("high")
    nearest = (
        borders.with_columns(pos=(low + high) // 2)
        .sort("pos")
        .join_asof(
            breakpoints.select("chrom", "pos", first="start", last=end - 1).sort("pos"),
            on="pos",
            by="chrom",
            strategy="nearest",
            check_sortedness=False,
        )
    )
    meets = (pl.col("first") <= high) & (pl.col("last") >= low)
    widened = nearest.select(
        "index",
        low=pl.min_horizontal(low, pl.when(meets).then("first")),
        high=pl.max_horizontal(high, pl.when(meets).then("last")),
    )
    gaps = rows.with_row_index().join(widened, on="index", how="left", maintain_order="left")
    follows = chrom == chrom.shift()
    return gaps.with_columns(
        start_low=pl.when(follows).then(low.shift()).otherwise(start - 1),
        start_high=pl.when(follows).then(high.shift()).otherwise(start - 1),
        end_low=low.fill_null(end),
        end_high=high.fill_null(end),
    )


def _phred(probability: str) -> pl.Expr:
    return (-10 * (1 - pl.col(probability)).clip(0).log10()).clip(0, _MAX_QUAL).round(1) + 0.0


def _records(calls: pl.DataFrame, fit: Answers) -> pl.DataFrame:
    """POS is the base before the event (section 3). Base 1 has none, and is given up for it."""
    calls = calls.with_columns(start=(pl.col("start") - 1).clip(1), end=pl.col("end").clip(2))
    pos, end = pl.col("start"), pl.col("end")

    def around(point: pl.Expr, edge: str, least: pl.Expr | int, most: pl.Expr | None) -> pl.Expr:
        low, high = (pl.col(f"{edge}_{s}").clip(least, most) - point for s in ("low", "high"))
        return pl.format("{},{}", low.clip(upper_bound=0), high.clip(0))

    kinds = {"loss": "DEL", "normal": "CNV", "gain": "DUP"}
    kind, loh = pl.col("call").replace_strict(kinds, return_dtype=pl.String), pl.lit("")
    filters = pl.lit(";".join(fit.flags) or "PASS")
    fields = {"GT": pl.lit("./" * (fit.settings.normal_ploidy - 1) + "1")} | _FORMAT
    if "copy_number" in calls.columns:
        fields |= {"CN": pl.col("copy_number"), "CNQ": _phred("p_copy_number")}
        # Readers take DEL and DUP against normal cells, whatever the sample's baseline is.
        change = pl.col("copy_number") - pl.col("normal_copies")
        agrees = pl.when(kind == "DEL").then(change < 0).otherwise(change > 0)
        kind = pl.when(agrees.fill_null(True)).then(kind).otherwise(pl.lit("CNV"))
    if "major" in calls.columns:
        fields |= _ALLELE_FORMAT
        loh = pl.when(_HAS_LOH).then(pl.lit(";LOH")).otherwise(loh)
    site = pl.format(
        "{}\t{}\t.\tN\t<{}>\t{}\t{}\tIMPRECISE;END={};SVTYPE={};SVLEN={};SVCLAIM=D;CIPOS={};"
        "CIEND={}{}\t" + ":".join(fields),
        *("chrom", pos, kind, _phred("p_call"), filters, end, kind, end - pos),
        *(around(pos, "start", 1, end - 1), around(end, "end", pos + 1, None), loh),
    )
    values = pl.concat_str(
        (f.cast(pl.String).fill_null(".") for f in fields.values()), separator=":"
    )
    return calls.select("chrom", "start", "end", site=site, values=values)
