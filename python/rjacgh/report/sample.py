"""What the report holds of one sample."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh.fitting.result import Fit
from rjacgh.plots.axis import GenomeAxis
from rjacgh.plots.curves import as_shown, value_limits
from rjacgh.posterior.findings import Finding
from rjacgh.posterior.interpretation import CALLS
from rjacgh.report.annotation import Annotation
from rjacgh.report.genes import event_loci, gene_findings
from rjacgh.report.opening import opening, rivals
from rjacgh.report.packing import pack, plain, thousandths

#: When probes are thinned, each segment still keeps this many, so short events stay in sight.
_KEPT_PER_SEGMENT = 8
#: What a segment takes of the room, in probes: those it keeps, and its row of the table.
_SEGMENT_COST = _KEPT_PER_SEGMENT + 5
_SEGMENT_COLUMNS = (
    "^(chrom|start|end|n_probes|call|probability|mean|mean_low|mean_high|copies|event|minor|p_loh"
    "|p_state|cell_fraction)$"
)
#: Waves keep no finer detail than this many thousandths, which halves their size.
_WAVE_STEP = 4
#: Beside the room for probes, there is some for the sites of alleles.
_PROBES_PER_SITE = 4


class Room(NamedTuple):
    """A sample's share of the report."""

    probes: int
    genes: int


def packed_sample(
    fit: Fit, segments: pl.DataFrame, said: list[Finding], annotation: Annotation, room: Room
) -> tuple[str, dict[str, str]]:
    """The findings, genes, segments and probes; and its events in short, for a cohort's table."""
    signal, axis = fit.signal, GenomeAxis.of_signal(fit.signal)
    segments = axis.place(segments).with_columns(
        probability=pl.coalesce(pl.when(call=call).then(f"p_{call}") for call in CALLS),
        copies=segments.get_column("copy_number", default=pl.lit(None, pl.Int64)),
    )
    columns, genes = _probe_columns(fit, axis, segments, room.probes), None
    columns |= _site_columns(fit, axis, room.probes // _PROBES_PER_SITE)
    loci = event_loci(fit, segments)
    if annotation.genes is not None:
        genes = gene_findings(fit, annotation.genes, segments, loci, room.genes)
        columns |= _gene_columns(genes)
    lines = opening(fit, loci, genes, annotation)
    document: dict[str, Any] = {
        "name": fit.sample,
        "findings": said,
        "rivals": rivals(fit),
        "opening": lines,
        "axis": annotation.axis_document(axis, fit.settings.build),
        "baseline": fit.interpretation.baseline,
        "limits": value_limits(signal.values, fit.marginals.level, fit.interpretation.baseline),
        "folded": signal.alleles and signal.alleles.folded,
        "n_probes": len(signal.values),
        "all_genes": annotation.genes is None or annotation.genes.height <= room.genes,
        "segments": plain(segments.select(_SEGMENT_COLUMNS)),
    }
    events = {line.change: line.brief for line in lines[:2]}
    return pack(document, columns), events


def _probe_columns(
    fit: Fit, axis: GenomeAxis, segments: pl.DataFrame, room: int
) -> dict[str, NDArray[Any]]:
    """Thinned, so that they take the room of ``room`` probes together with the segments."""
    found, x = as_shown(fit), axis.probe_places(fit.signal)
    room = max(room - _SEGMENT_COST * segments.height, 0)
    kept = _thinned(np.searchsorted(x, segments["left"].to_numpy()), len(x), room)
    curves = {
        "value": fit.signal.values,
        "level": found.level,
        "gain": found.p_gain,
        "loss": found.p_loss,
    }
    columns = {name: thousandths(curve[kept]) for name, curve in curves.items()}
    if fit.draws.wave is not None:
        columns["wave"] = thousandths(fit.draws.wave[kept] / _WAVE_STEP) * _WAVE_STEP
    return columns | {"x": x[kept], "call": found.call[kept]}


def _site_columns(fit: Fit, axis: GenomeAxis, room: int) -> dict[str, NDArray[Any]]:
    """Up to ``room`` evenly spaced sites."""
    if (sites := fit.signal.alleles) is None:
        return {}
    kept = slice(None, None, -(-len(sites.pos) // max(room, 1)))
    number = fit.signal.chromosome_of(sites.probe[kept])
    x = np.minimum(axis.borders[number] + sites.pos[kept], axis.borders[number + 1] - 1)
    return {"sites.x": x, "sites.value": thousandths(sites.share[kept])}


def _gene_columns(genes: pl.DataFrame) -> dict[str, NDArray[Any]]:
    """In the order of the table."""
    counts = genes.select("row", pl.col("finding").to_physical(), "n_probes")
    numbers = genes.select(
        "probability", "observed", "mean", "copies", "minor", "p_loh", "p_state"
    ).cast(pl.Float64)
    return {f"genes.{column.name}": column.to_numpy().astype(np.int64) for column in counts} | {
        f"genes.{column.name}": thousandths(column.to_numpy()) for column in numbers
    }


def _thinned(firsts: NDArray[np.intp], n_probes: int, room: int) -> NDArray[np.intp] | slice:
    """Evenly spaced probes of each segment, its first and last among them."""
    if n_probes <= room:
        return slice(None)
    sizes = np.diff(firsts, append=n_probes)
    counts = np.minimum(sizes, np.maximum(sizes * room // n_probes, _KEPT_PER_SEGMENT))
    rank = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
    spacing = (sizes - 1) / np.maximum(counts - 1, 1)
    places = np.repeat(firsts, counts) + rank * np.repeat(spacing, counts)
    return np.asarray(places.round(), np.intp)
