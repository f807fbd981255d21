"""The lines that open a sample's report: its altered genes and arms."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from rjacgh.data.intervals import short_name
from rjacgh.errors import counted
from rjacgh.fitting.result import Fit
from rjacgh.plots.axis import GenomeAxis
from rjacgh.report.annotation import Annotation
from rjacgh.report.genes import EVENTS, event_loci

#: A line has this many items with their figures, or this many bare names, and counts the rest.
_MOST_ITEMS, _MOST_NAMES = 10, 24
#: Draws never show certainty, so a probability is given only as over this.
_SURE = 0.99
#: An event of no more probes than this may be a common variant or an artefact, so it says how many.
_FEW_PROBES = 5
#: An event without a known gene goes by this many of its genes.
_GENES_OF_LOCUS = 3


class Item(NamedTuple):
    """A gene or place, to which a click leads."""

    label: str
    note: str
    chrom: str
    start: int
    end: int
    #: Whether it is a gene whose finding comes from the probes beside it.
    unprobed: bool = False


class Line(NamedTuple):
    topic: str
    change: str
    items: list[Item]
    #: What follows the items, or stands in their place.
    rest: str = ""


def lead(
    fit: Fit, segments: pl.DataFrame, genes: pl.DataFrame | None, annotation: Annotation
) -> list[Line]:
    """``genes`` are the sample's `gene_findings`."""
    loci = event_loci(segments).with_row_index("locus")
    loci = loci.with_columns(annotation.places(loci))
    lines = [
        _events("Amplified", "gain", "amplification", loci, genes),
        _events("Deep deletion", "loss", "deep_deletion", loci, genes),
    ]
    if genes is not None:
        finding = pl.col("finding")
        lines += [
            _genes("Genes gained", "gain", genes.filter(finding.is_in(["gain", "partly gained"]))),
            _genes("Genes lost", "loss", genes.filter(finding.is_in(["loss", "partly lost"]))),
            _outliers(genes.filter("target", finding.is_in(["high outlier", "low outlier"]))),
        ]
    return [line for line in (*lines, *_arms(fit, annotation)) if line.items or line.rest]


def _events(
    topic: str, change: str, event: str, loci: pl.DataFrame, genes: pl.DataFrame | None
) -> Line:
    """The known genes that have the event, and then the loci that have no known gene."""
    loci = loci.filter(event=event).sort("mean", descending=change == "gain")
    items, named, n_genes = [], set(), 0
    if genes is not None:
        genes = genes.filter(pl.col("finding").is_in(EVENTS[event]))
        # A gene between probes may have the event outside any segment that has.
        shown = genes.filter("target") if loci.height else genes
        rows = shown.head(_MOST_ITEMS).iter_rows(named=True)
        items = [_gene(row, _size(row), _chance(row["probability"])) for row in rows]
        named, n_genes = set(shown["locus"]), genes.height - len(items)
    others = [row for row in loci.iter_rows(named=True) if row["locus"] not in named]
    room = _MOST_ITEMS - len(items)
    for row in others[:room]:
        names = []
        if genes is not None:
            inside = genes.filter(locus=row["locus"]).sort(-pl.col("n_probes"), "row")
            names = inside["name"].head(_GENES_OF_LOCUS).to_list()
        n_genes -= len(names)
        few = counted(row["n_probes"], "probe") * (row["n_probes"] <= _FEW_PROBES)
        figures = (row["place"] * bool(names), _size(row), few, _chance(row["probability"]))
        items.append(_item(", ".join(names) or row["place"], row, *figures))
    counts = {"other gene": n_genes, "other place": len(others[room:])}
    rest = " and ".join(counted(count, what) for what, count in counts.items() if count)
    return Line(topic, change, items, f"and {rest}" if rest else "" if items else "None found")


def _genes(topic: str, change: str, genes: pl.DataFrame) -> Line:
    """The known genes among these, or all if they are few."""
    shown = (genes if genes.height <= _MOST_ITEMS else genes.filter("target")).head(_MOST_NAMES)
    items = [_gene(row, "", _doubt(row["probability"])) for row in shown.iter_rows(named=True)]
    count = genes.height - shown.height
    rest = f"and {counted(count, 'other')}" if items else f"{counted(count, 'gene')}; see the table"
    return Line(topic, change, items, rest if count else "")


def _outliers(genes: pl.DataFrame) -> Line:
    items = [
        _item(row["name"], row, f"log2 {row['observed']:+.1f}")
        for row in genes.head(_MOST_ITEMS).iter_rows(named=True)
    ]
    rest = "Lone probes: a tiny event, or an artefact" if items else ""
    return Line("To confirm", "normal", items, rest)


def _arms(fit: Fit, annotation: Annotation) -> Iterator[Line]:
    """Without bands, whole chromosomes."""
    bands, what = annotation.bands, "Arms"
    if bands is None:
        axis = GenomeAxis.of_signal(fit.signal)
        ends = axis.borders[1:] - axis.borders[:-1]
        bands = pl.DataFrame({"chrom": axis.chroms, "start": 1, "end": ends, "band": "q"})
        what = "Chromosomes"
    arms = fit.arms(bands)
    if annotation.bands is None:
        arms = arms.with_columns(arm=short_name(pl.col("chrom")))
    for call, word in (("gain", "gained"), ("loss", "lost")):
        items = [
            _item(row["arm"], row, _doubt(row[f"p_{call}"]))
            for row in arms.filter(call=call).iter_rows(named=True)
        ]
        yield Line(f"{what} {word}", call, items, "" if items else "None found")


def _gene(row: dict[str, Any], size: str, chance: str) -> Item:
    size = "in part" if row["finding"].startswith("partly") else size
    return _item(row["name"], row, size, chance)._replace(unprobed=row["n_probes"] == 0)


def _item(label: str, row: dict[str, Any], *figures: str) -> Item:
    return Item(label, ", ".join(filter(None, figures)), row["chrom"], row["start"], row["end"])


def _size(row: dict[str, Any]) -> str:
    if row["copies"] is None:
        return f"log2 {row['mean']:+.1f}"
    return f"{row['copies']} {'copy' if row['copies'] == 1 else 'copies'}"


def _chance(probability: float) -> str:
    return _doubt(probability) or f"P > {_SURE}"


def _doubt(probability: float) -> str:
    return f"P = {probability:.2f}" * (probability <= _SURE)
