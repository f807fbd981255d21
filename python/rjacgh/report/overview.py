"""What the report holds of a cohort as a whole."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from rjacgh.cohort import Cohort
from rjacgh.errors import counted
from rjacgh.plots.axis import GenomeAxis
from rjacgh.plots.curves import outline
from rjacgh.posterior.findings import Finding, failures, fraction
from rjacgh.report.annotation import Annotation
from rjacgh.report.cancer_genes import TARGETS
from rjacgh.report.packing import pack, plain, thousandths

_Q = 0.05
#: The frequencies keep their detail down to this share of the genome.
_FREQUENCY_BINS = 25_000
_NAMED_REGIONS = 6
#: Of one patient, this many samples open the report, each with its tumour fraction.
_NAMED_SAMPLES = 12
#: Of the genes of a region that are not known ones, it names those nearest to its peak.
_NAMED_GENES = 3


def packed_overview(cohort: Cohort, rows: list[dict[str, Any]], annotation: Annotation) -> str:
    """The findings, the quality table of these ``rows``, frequencies and recurrent regions."""
    quality = pl.DataFrame(rows, infer_schema_length=None)
    said = [_size(quality), _trust(quality), *failures(cohort.failed)]
    document: dict[str, Any] = {"findings": said, "quality": plain(quality)}
    people = {row.get("patient") or number for number, row in enumerate(rows)}
    if len(people) < 2:
        said[:1] = (Finding(row["sample"], fraction(row)) for row in rows[:_NAMED_SAMPLES])
        purities = quality["purity"].cast(pl.Float64).fill_null(0)
        return pack(document | {"first": purities.arg_max()}, {})
    frequency = cohort.frequency().drop_nulls(["gain", "loss"])
    axis = GenomeAxis.of_table(frequency)
    x = axis.place(frequency)["left"].to_numpy()
    curves = {call: thousandths(frequency[call].to_numpy()) for call in ("gain", "loss")}
    kept = outline(x, list(curves.values()), _FREQUENCY_BINS)
    regions = _named(cohort.recurrent(q=_Q, genes=annotation.genes), annotation)
    said[1:1] = _recurrence(regions)
    document |= {"axis": annotation.axis_document(axis), "recurrent": plain(axis.place(regions))}
    columns = {call: curve[kept] for call, curve in curves.items()}
    return pack(document, {"x": x[kept]} | columns)


def _named(regions: pl.DataFrame, annotation: Annotation) -> pl.DataFrame:
    """With each region's ``place``, its ``known`` genes and a few of its ``others``, as text."""
    known, others = [], []
    for row in regions.iter_rows(named=True):
        names = row.get("genes", [])
        first = [name for name in names if name.upper() in TARGETS[row["alteration"]]]
        rest = [name for name in names if name not in first]
        if len(rest) > _NAMED_GENES and annotation.genes is not None:
            nearest = annotation.genes.filter(pl.col("name").is_in(rest)).sort(
                ((pl.col("start") + pl.col("end")) / 2 - row["peak"]).abs()
            )
            rest = [*nearest["name"][:_NAMED_GENES], f"and {len(rest) - _NAMED_GENES:,} more"]
        known.append(", ".join(first))
        others.append(", ".join(rest))
    return regions.select(pl.exclude(pl.List(pl.String))).with_columns(
        annotation.places(regions),
        known=pl.Series(known, dtype=pl.String),
        others=pl.Series(others, dtype=pl.String),
    )


def _size(quality: pl.DataFrame) -> Finding:
    text = f"{counted(quality.height, 'sample')}."
    if len(altered := quality["fraction_altered"].drop_nulls()):
        low, middle, high = np.quantile(altered.to_numpy(), [0, 0.5, 1])
        text += f" In the median one, {middle:.0%} of the autosomal genome is altered"
        text += f" (range {low:.0%} to {high:.0%})."
    return Finding("Found", text)


def _trust(quality: pl.DataFrame) -> Finding:
    doubts = [cautions.split(", ") for cautions in quality["cautions"] if cautions]
    if not doubts:
        return Finding("Trust", "No sample has a doubt over baseline, noise or convergence.")
    counts = Counter(topic for topics in doubts for topic in topics).most_common()
    reasons = ", ".join(f"{topic} in {count:,}" for topic, count in counts)
    return Finding("Trust", f"{counted(len(doubts), 'sample')} to look at: {reasons}.", True)


def _recurrence(regions: pl.DataFrame) -> Iterator[Finding]:
    if regions.is_empty():
        yield Finding("Recurrent", f"Nothing recurs more often than chance allows (q < {_Q}).")
    for kind in ("focal", "broad"):
        own = regions.filter(kind=kind).sort(-pl.col("frequency"), maintain_order=True)
        examples = [
            f"{row['alteration']} of {row['place']} in {row['frequency']:.0%}"
            + f" ({row['known']})" * bool(row["known"])
            for row in own.head(_NAMED_REGIONS).iter_rows(named=True)
        ]
        more = f"; and {own.height - len(examples):,} more" * (own.height > len(examples))
        if text := "; ".join(examples):
            yield Finding(f"Recurrent, {kind}", f"{text[0].upper()}{text[1:]}{more}.")
