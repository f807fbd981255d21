"""What the report holds of one sample."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh.fitting.result import Fit
from rjacgh.plots.axis import GenomeAxis
from rjacgh.plots.curves import as_shown, value_limits
from rjacgh.posterior.findings import Finding
from rjacgh.posterior.interpretation import CALLS
from rjacgh.report.packing import pack, plain

#: When probes are thinned, each segment still keeps this many, so short events stay in sight.
_KEPT_PER_SEGMENT = 8
#: What a segment takes of the room, in probes: those it keeps, and its row of the table.
_SEGMENT_COST = _KEPT_PER_SEGMENT + 5
_SEGMENT_COLUMNS = "^(chrom|start|end|n_probes|call|mean|mean_low|mean_high|copy_number|event)$"
#: Numbers travel as thousandths, and this one stands for a missing value.
_MISSING = -32_000


def packed_sample(fit: Fit, segments: pl.DataFrame, said: list[Finding], room: int) -> str:
    """The findings, every segment, and the probes, thinned to take the room of ``room`` in all."""
    signal, found, axis = fit.signal, as_shown(fit), GenomeAxis.of_signal(fit.signal)
    x, segments = axis.probe_places(signal), axis.place(segments)
    room = max(room - _SEGMENT_COST * segments.height, 0)
    probability = pl.coalesce(pl.when(call=call).then(f"p_{call}") for call in CALLS)
    kept = _thinned(np.searchsorted(x, segments["left"].to_numpy()), len(x), room)
    document: dict[str, Any] = {
        "name": fit.sample,
        "findings": said,
        "axis": axis_document(axis),
        "baseline": fit.interpretation.baseline,
        "limits": value_limits(signal.values, found.level, fit.interpretation.baseline),
        "n_probes": len(x),
        "missing": _MISSING,
        "segments": plain(segments.select(_SEGMENT_COLUMNS, probability=probability)),
    }
    curves = {
        "value": signal.values, "level": found.level, "gain": found.p_gain, "loss": found.p_loss,
    }  # fmt: skip
    columns = {
        name: np.nan_to_num((1000 * curve[kept]).round().clip(_MISSING + 1, 1e9), nan=_MISSING)
        for name, curve in curves.items()
    }
    return pack(document, {"step": np.diff(x[kept], prepend=0), "call": found.call[kept]} | columns)


def axis_document(axis: GenomeAxis) -> dict[str, Any]:
    return {"chroms": axis.chroms, "labels": axis.labels, "borders": axis.borders.tolist()}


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
