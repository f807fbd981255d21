"""Regions that are altered in more samples, or more strongly, than chance allows.

Gains and losses are each scored twice: over events of any length, and over focal events alone,
which stand out even on top of a broad one. The same rule finds peaks in the cohort and in copies
of it whose samples are each turned round the genome by a random amount.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Floats, Mask
from rjacgh.cohort.frequency import ALTERATIONS
from rjacgh.cohort.layers import SCALE, Layer, layers_of
from rjacgh.cohort.statistics import q_values
from rjacgh.data.grid import Grid, key_in
from rjacgh.errors import InputError, listed
from rjacgh.fitting.result import Fit

Profile = NDArray[np.int32]

#: Sparse arrays see few events much shorter than this, so these should still count as focal.
_FOCAL_PROBES = 15
#: Focal peaks with a q-value this low are taken out before broad ones are sought.
_PEELED = 0.05
#: A peak's bounds hold the loci within this share of its height, since its top is seldom flat.
_PLATEAU = 0.15
#: They also hold those within this many standard errors, which a few samples could put on top.
_STANDARD_ERRORS = 1.5
#: Slight doubts can add up over many samples; a region needs this many that probably have it.
_MIN_MEMBERS = 2
#: The focal score from which a sample counts as having a focal event.
_FOCAL_MEMBER = 0.1
#: Loci × shifts between two chances for Ctrl-C.
_BATCH = 20_000_000
_DETAILS = pl.Schema(
    {
        "alteration": pl.String(),
        "frequency": pl.Float64(),
        "q_value": pl.Float64(),
        "kind": pl.String(),
        "score": pl.Float64(),
        "peak": pl.Int64(),
        "wide_start": pl.Int64(),
        "wide_end": pl.Int64(),
        "n_probes": pl.Int64(),
        "n_samples": pl.Int64(),
        "samples": pl.List(pl.String),
        "focal_samples": pl.List(pl.String),
    }
)


@dataclass(frozen=True, eq=False)
class _Peak:
    alteration: str
    kind: str
    profile: Profile
    summit: int
    chromosome: range
    #: How many peaks of its alteration and kind are as high by chance.
    by_chance: float

    @property
    def height(self) -> int:
        return int(self.profile[self.summit])

    def above(self, share: float) -> range:
        """The run of loci round the summit that are above this share of its height."""
        values = self.profile[self.chromosome.start : self.chromosome.stop]
        return _run_around(values > share * self.height, self.chromosome, self.summit)


def recurrent(
    grid: Grid,
    fits: Mapping[str, Fit],
    *,
    q: float,
    genes: pl.DataFrame | None,
    focal: float | None,
    shifts: int,
    seed: int,
) -> pl.DataFrame:
    if genes is not None:
        keys = {key: key_in(grid.names, key) for key in genes["key"].unique()}
        if grid.names.keys().isdisjoint(keys.values()):
            raise InputError(f"No gene is on the chromosomes {listed(grid.names.values())}.")
        genes = genes.with_columns(pl.col("key").replace_strict(keys))
    focal = focal or _focal_length(grid)
    layers = layers_of(grid, fits.values(), focal)

    def find(alteration: str, kind: str, profile: Profile) -> list[_Peak]:
        layer, summits = layers[alteration, kind], _core.peak_summits(profile, grid.offsets)
        heights = profile[summits]
        if kind == "focal":
            surplus = layer.total[summits] * (1 - 1 / _interior_excess(grid, layer, focal))
            heights = np.maximum(heights - surplus.astype(np.int32), 0)
        chance = _by_chance(grid, layer, heights, shifts, seed)
        spans = [range(loci.start, loci.stop) for loci in grid.spans.values()]
        rows = zip(summits.tolist(), grid.chromosome_of(summits), chance, strict=True)
        return [_Peak(alteration, kind, profile, at, spans[i], count) for at, i, count in rows]

    peaks = [p for a in ALTERATIONS for p in find(a, "focal", layers[a, "focal"].excess)]
    rest = {alteration: layers[alteration, "broad"].excess for alteration in ALTERATIONS}
    peeled = {alteration: np.zeros(len(grid), bool) for alteration in ALTERATIONS}
    for peak, value in zip(peaks, _q_values(peaks), strict=True):
        if value <= _PEELED:
            foot = peak.above(0)
            peeled[peak.alteration][foot.start : foot.stop] = True
    for alteration, profile in rest.items():
        profile -= layers[alteration, "focal"].excess * peeled[alteration]
        peaks += find(alteration, "broad", profile)

    found = [
        (_bounds(peak, layers[peak.alteration, peak.kind]), peak, value)
        for peak, value in zip(peaks, _q_values(peaks), strict=True)
        if value <= q
    ]
    found = sorted(_without_repeats(found), key=lambda row: (row[0].start, row[1].alteration))
    first = np.array([row[0].start for row in found], np.int64)
    after = np.array([row[0].stop for row in found], np.int64)
    names = np.array(list(fits), dtype=object)
    details = [_details(grid, layers, names, *row) for row in found]
    table = grid.table(first, after).hstack(pl.DataFrame(details, _DETAILS, orient="row"))
    if genes is not None:
        inside = [_genes_within(grid, genes, bounds, peak.chromosome) for bounds, peak, _ in found]
        table = table.with_columns(pl.Series("genes", inside, pl.List(pl.String)))
    return table.filter(pl.col("n_samples") >= _MIN_MEMBERS)


def _focal_length(grid: Grid) -> float:
    """A quarter of a typical chromosome, or up to half if a quarter holds too few probes."""
    lengths = grid.end[grid.offsets[1:] - 1] - grid.start[grid.offsets[:-1]] + 1
    typical = np.median(np.repeat(lengths, np.diff(grid.offsets)))
    return float(np.clip(_FOCAL_PROBES * lengths.sum() / len(grid), typical / 4, typical / 2))


def _interior_excess(grid: Grid, layer: Layer, focal: float) -> float:
    """How much commoner focal events are deep in a chromosome than a shift makes them.

    Few fit in near a chromosome's end, but shifts spread them evenly. The ratio is measured, up to
    what it would be if every event had the greatest length.
    """
    counts = np.diff(grid.offsets)
    first, last = (
        np.repeat(grid.start[at], counts) for at in (grid.offsets[:-1], grid.offsets[1:] - 1)
    )
    room = np.minimum(np.minimum(grid.start - first, last - grid.start) / focal, 1)
    if not (by_shifts := layer.mean[room == 1].sum()):
        return 1.0
    return float(np.clip(layer.total[room == 1].sum() / by_shifts, 1, 1 / room.mean()))


def _by_chance(grid: Grid, layer: Layer, heights: Profile, shifts: int, seed: int) -> Floats:
    """The mean number of peaks at least this high in a shifted cohort, the real one included."""
    expected, step = layer.expected, max(_BATCH // len(grid), 16)
    counts = np.zeros(heights.max(initial=0) + 1)
    for first in range(0, shifts if len(heights) else 0, step):
        last = min(first + step, shifts)
        null = _core.null_heights(layer.tracks, expected, grid.offsets, first, last, seed)
        counts += np.bincount(np.minimum(null, len(counts) - 1), minlength=len(counts))
    as_high: Floats = counts[::-1].cumsum()[::-1][heights]
    return (1 + as_high) / (1 + shifts)


def _q_values(peaks: list[_Peak]) -> Floats:
    """Over all four tests: at any cut-off, each brings as many false peaks as the others."""
    return q_values(2 * len(ALTERATIONS) * np.array([peak.by_chance for peak in peaks]))


def _run_around(inside: Mask, loci: range, locus: int) -> range:
    """The run of true values that holds ``locus``, for values given at ``loci``."""
    outside = np.concatenate([[-1], np.flatnonzero(~inside), [len(loci)]]) + loci.start
    after = np.searchsorted(outside, locus)
    return range(outside[after - 1] + 1, outside[after])


def _bounds(peak: _Peak, layer: Layer) -> range:
    """The loci that the samples, compared in pairs, do not place clearly below the summit."""
    wide = peak.above(0.5)
    loci = np.arange(wide.start, wide.stop)
    squares = np.zeros(len(loci))
    for track in layer.tracks:
        values = track.at(loci)
        squares += np.fmax((values - values[peak.summit - wide.start]) ** 2, 0)
    allowed = np.maximum(_PLATEAU * peak.height, _STANDARD_ERRORS * np.sqrt(squares))
    return _run_around(peak.height - peak.profile[loci] <= allowed, wide, peak.summit)


def _without_repeats(found: list[tuple[range, _Peak, float]]) -> list[tuple[range, _Peak, float]]:
    """Drop the peaks of the broad score that are no wider than a focal one at the same place."""
    focal = [(peak.alteration, peak.above(0.5)) for _, peak, _ in found if peak.kind == "focal"]
    return [
        (bounds, peak, value)
        for bounds, peak, value in found
        if peak.kind == "focal"
        or not any(
            alteration == peak.alteration and bounds[0] in wide and bounds[-1] in wide
            for alteration, wide in focal
        )
    ]


def _details(
    grid: Grid,
    layers: dict[tuple[str, str], Layer],
    names: NDArray[np.object_],
    bounds: range,
    peak: _Peak,
    q_value: float,
) -> tuple[object, ...]:
    top, wide = peak.above(1 - 1e-9), peak.above(0.5)
    middle = top[len(top) // 2]
    probability = layers[peak.alteration, "probability"].at(middle)
    members = probability >= 0.5
    focal = members & (layers[peak.alteration, "focal"].at(middle) >= _FOCAL_MEMBER)
    return (
        peak.alteration,
        np.nanmean(probability),
        q_value,
        peak.kind,
        peak.height / SCALE / np.isfinite(probability).sum(),
        (grid.start[middle] + grid.end[middle]) // 2,
        grid.start[wide[0]],
        grid.end[wide[-1]],
        len(bounds),
        members.sum(),
        names[members].tolist(),
        names[focal].tolist(),
    )


def _genes_within(grid: Grid, genes: pl.DataFrame, bounds: range, chromosome: range) -> list[str]:
    """The genes up to the flanking probes, since an event may end anywhere short of those."""
    low, high = grid.start[bounds[0]], grid.end[bounds[-1]]
    if bounds.start > chromosome.start:
        low = min(low, grid.end[bounds.start - 1] + 1)
    if bounds.stop < chromosome.stop:
        high = max(high, grid.start[bounds.stop] - 1)
    key = list(grid.names)[grid.chromosome_of(np.array(bounds.start))]
    inside = genes.filter(pl.col("key") == key, pl.col("start") <= high, pl.col("end") >= low)
    return inside.sort("start", maintain_order=True)["name"].unique(maintain_order=True).to_list()
