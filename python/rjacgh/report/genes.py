"""What a report says of each gene of one sample."""

import numpy as np
import polars as pl

from rjacgh.data.intervals import chromosome_numbers, overlaps
from rjacgh.fitting.result import Fit
from rjacgh.plots.axis import GenomeAxis
from rjacgh.posterior.copies import chosen_solution
from rjacgh.report.cancer_genes import is_target

#: Each finding with the way that it points, the weightiest first. A gene has the first that holds.
FINDINGS = {
    "amplified": "gain",
    "deep deletion": "loss",
    "partly amplified": "gain",
    "partly deleted": "loss",
    "loss": "loss",
    "gain": "gain",
    "LOH": "loss",
    "partly gained": "gain",
    "partly lost": "loss",
    "high outlier": "gain",
    "low outlier": "loss",
    "undetermined": "undetermined",
    "no data": "normal",
    "normal": "normal",
}
#: The findings that an ``event`` makes of a whole gene, and of a part.
EVENTS = {
    "amplification": ("amplified", "partly amplified"),
    "deep_deletion": ("deep deletion", "partly deleted"),
}


def usual_copies(fit: Fit) -> int | None:
    """The rounded ploidy if alleles show it to be over two. Nearly all then counts as gained."""
    ploidy = round(found["ploidy"]) if (found := chosen_solution(fit)) else 2
    return ploidy if ploidy > 2 else None


def event_loci(fit: Fit, segments: pl.DataFrame) -> pl.DataFrame:
    """Runs of placed segments that share an event, each with the figures of its most extreme."""
    runs = segments.with_columns(run=pl.struct("chrom", "event").rle_id()).drop_nulls("event")
    height = pl.when(call="gain").then("mean").otherwise(-pl.col("mean"))
    figures = pl.exclude("start", "left", "end", "right", "n_probes").get(height.arg_max())
    loci = runs.group_by("run", maintain_order=True).agg(
        figures,
        pl.col("start", "end").get(height.arg_max()).name.prefix("peak_"),
        pl.min("start", "left"),
        pl.max("end", "right"),
        pl.sum("n_probes"),
    )
    if loci.height:
        peaks = fit.regions(loci.select("chrom", start="peak_start", end="peak_end"))
        chance = peaks.select(pl.max_horizontal(f"p_{event}" for event in EVENTS)).to_series()
        loci = loci.with_columns(probability=chance)
    return loci.with_row_index("locus")


def gene_findings(
    fit: Fit, genes: pl.DataFrame, segments: pl.DataFrame, loci: pl.DataFrame, room: int
) -> pl.DataFrame:
    """`Fit.regions` with a ``finding`` and its ``probability``, the weightiest first.

    Of over ``room`` genes, only those that are known or in an event are asked about. ``locus`` is
    the row of the `event_loci` that a gene overlaps, and ``target`` whether it is known for its
    change.
    """
    axis = GenomeAxis.of_signal(fit.signal)
    number = chromosome_numbers(genes["chrom"], axis.chroms, fit.settings.build)
    low, high = axis.borders[number], axis.borders[number + 1]
    left, right = (np.minimum(low + genes[side].to_numpy(), high) for side in ("start", "end"))
    first, last = overlaps(loci["left"].to_numpy(), loci["right"].to_numpy(), left, right)
    locus = pl.Series(first).set(pl.Series((first >= last) | (left == high)), None)
    holder = np.searchsorted(segments["left"].to_numpy(), (left + right) // 2, "right") - 1
    near, p_near = (loci[name].gather(locus) for name in ("event", "probability"))
    genes = genes.with_columns(locus=locus, near=near, p_near=p_near, holder=holder.clip(0))
    if genes.height > room:
        genes = genes.filter(pl.col("known") | pl.col("locus").is_not_null())
    found = fit.regions(genes.select("name", "chrom", "start", "end"))
    table = genes.hstack(found.select(pl.exclude(genes.columns)))
    if "minor" in table:
        table = table.with_columns(
            pl.col("p_loh").fill_null(0),
            copies=pl.sum_horizontal("major", "minor", ignore_nulls=False),
        )
    else:
        own = segments[table["holder"]]
        copies = pl.when(pl.col("call") == own["call"]).then(own["copies"])
        table = table.with_columns(
            p_loh=0.0, p_state=1.0, minor=pl.lit(None, pl.Int64), copies=copies
        )
    cases = _cases()
    first_case = pl.coalesce(pl.when(cases[name][0]).then(pl.lit(name)) for name in FINDINGS)
    finding = pl.col("finding")
    chance = pl.coalesce(pl.when(finding == name).then(p) for name, (_, p) in cases.items())
    table = table.with_columns(finding=first_case.cast(pl.Enum(list(FINDINGS)))).with_columns(
        probability=chance.round(3),
        p_loh=pl.col("p_loh").round(3),
        change=finding.replace_strict(FINDINGS),
    )
    name, change = pl.col("name"), pl.col("change")
    is_gained = (change == "gain") & (pl.col("copies") > (usual_copies(fit) or 0)).fill_null(True)
    is_lost = (change == "loss") | (pl.col("p_loh") > 0.5)
    target = is_gained & is_target(name, "gain") | is_lost & is_target(name, "loss")
    shift = (pl.col("mean") - fit.interpretation.baseline).abs()
    return table.with_columns(target=target).sort(
        ~pl.col("target"), "finding", -shift.round(1), "row", nulls_last=True
    )


def _cases() -> dict[str, tuple[pl.Expr, pl.Expr]]:
    """For each finding, when it holds and its probability."""
    col, none = pl.col, pl.lit(None, pl.Float64)
    cases = {
        "undetermined": (col("undetermined"), none),
        "no data": (col("evidence") == "none", none),
        "LOH": (col("p_loh") > 0.5, col("p_loh")),
        "normal": (pl.lit(True), 1 - col("p_gain") - col("p_loss")),
    }
    for event, call, partly, outlier, sign in (
        ("amplification", "gain", "partly gained", "high outlier", 1),
        ("deep_deletion", "loss", "partly lost", "low outlier", -1),
    ):
        (whole, part), most, some = EVENTS[event], col(f"p_{call}"), col(f"p_any_{call}")
        has_part = (some > 0.5) & (col("n_probes") > 0) & ~col("undetermined")
        is_outlier = (col("evidence") == "outlier") & (col("outlier_sign") == sign)
        cases |= {
            whole: (col("event") == event, col(f"p_{event}")),
            part: (has_part & (col("near") == event), pl.min_horizontal(some, "p_near")),
            call: (col("call") == call, most),
            partly: (has_part, some),
            outlier: (is_outlier, none),
        }
    return cases
