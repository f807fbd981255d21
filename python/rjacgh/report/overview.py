"""What the report holds of a cohort as a whole."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from rjacgh.cohort import Cohort
from rjacgh.errors import counted
from rjacgh.plots.axis import GenomeAxis
from rjacgh.plots.curves import outline
from rjacgh.posterior.findings import Finding, failures
from rjacgh.report.packing import pack, plain
from rjacgh.report.sample import axis_document

_Q = 0.05
#: The frequencies keep their detail down to this share of the genome.
_FREQUENCY_BINS = 25_000
_NAMED_REGIONS = 5


def packed_overview(cohort: Cohort, rows: list[dict[str, Any]]) -> str:
    """The findings, the quality table of these ``rows``, frequencies and recurrent regions."""
    quality = pl.DataFrame(rows, infer_schema_length=None)
    said = [_size(quality), _trust(quality), *failures(cohort.failed)]
    document: dict[str, Any] = {"findings": said, "quality": plain(quality)}
    if len(cohort) < 2:
        return pack(document, {})
    frequency = cohort.frequency().drop_nulls(["gain", "loss"])
    axis = GenomeAxis.of_table(frequency)
    x = axis.place(frequency)["left"].to_numpy()
    curves = {call: (1000 * frequency[call].to_numpy()).round() for call in ("gain", "loss")}
    kept = outline(x, list(curves.values()), _FREQUENCY_BINS)
    regions = cohort.recurrent(q=_Q).select(pl.exclude(pl.List(pl.String)))
    said.insert(1, _recurrence(regions))
    document |= {"axis": axis_document(axis), "recurrent": plain(axis.place(regions))}
    columns = {call: curve[kept] for call, curve in curves.items()}
    return pack(document, {"step": np.diff(x[kept], prepend=0)} | columns)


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


def _recurrence(regions: pl.DataFrame) -> Finding:
    if regions.is_empty():
        return Finding("Recurrent", f"Nothing recurs more often than chance allows (q < {_Q}).")
    commonest = regions.sort("frequency", descending=True, maintain_order=True)
    named = commonest.unique(["chrom", "alteration"], keep="first", maintain_order=True)
    examples = ", ".join(
        f"{row['alteration']} on chromosome {row['chrom'].removeprefix('chr')} "
        f"({row['frequency']:.0%})"
        for row in named.head(_NAMED_REGIONS).iter_rows(named=True)
    )
    text = f"{counted(regions.height, 'region')} altered more often than chance allows (q < {_Q})"
    return Finding("Recurrent", f"{text}. Most often: {examples}.")
