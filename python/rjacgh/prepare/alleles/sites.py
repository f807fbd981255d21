"""A table's sites as arrays, and where they lie among the probes."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh._util.arrays import Floats, Indices, Ints, Mask
from rjacgh.data.alleles import MAX_FREQUENCY
from rjacgh.data.genome import matching_keys
from rjacgh.data.probes import Runs
from rjacgh.prepare.chromosomes import Genome
from rjacgh.prepare.exclude import excluded
from rjacgh.prepare.signal import Signal
from rjacgh.settings import Settings

#: A site belongs to a probe this near, in bases, or as near as the probes are to each other.
_NEAR = 100_000
#: No site has this many reads, and smaller numbers fit the record.
_MAX_DEPTH = 1e12


class Reads(NamedTuple):
    """What one sample shows at each site. ``share`` is NaN where it shows nothing."""

    share: Floats
    #: None for frequencies alone.
    depth: Floats | None

    @classmethod
    def of(cls, table: pl.DataFrame, whose: str) -> "Reads | None":
        """From the columns whose names start with ``whose``, if they have any value."""
        if _given(table, whose + "alt"):
            alt = table[whose + "alt"].to_numpy()
            depth = alt + table[whose + "ref"].to_numpy()
            with np.errstate(invalid="ignore", divide="ignore"):
                return cls(_possible(alt / np.where(depth < _MAX_DEPTH, depth, np.nan)), depth)
        if _given(table, whose + "baf"):
            return cls(_possible(table[whose + "baf"].to_numpy()), None)
        return None

    def at(self, sites: NDArray[np.intp]) -> "Reads":
        return Reads(self.share[sites], None if self.depth is None else self.depth[sites])

    @property
    def lesser(self) -> Floats:
        """The share of the lesser allele."""
        return np.minimum(self.share, 1 - self.share)


class Sites(NamedTuple):
    """The rows that say anything of alleles, in the order of the probes."""

    pos: Ints
    #: The nearest probe, and whether it is near enough.
    probe: Indices
    near: Mask
    autosomal: Mask
    excluded: Mask
    tumour: Reads
    normal: Reads | None
    n_snps: Floats | None

    @classmethod
    def of(cls, genome: Genome, signal: Signal, settings: Settings, own: bool) -> "Sites":
        """From a table, which may have the signal's ``own`` rows."""
        table, left_out = genome.table, excluded(genome, settings)
        pos = (table["start"].to_numpy() + table["end"].to_numpy()) // 2
        if own and len(pos) == len(signal.values):
            probe, near = np.arange(len(pos), dtype=np.uint32), np.ones(len(pos), np.bool_)
        else:
            probe, near = _locate(genome.runs, pos, signal, settings.build)
        tumour, normal = Reads.of(table, ""), Reads.of(table, "normal_")
        n_snps = None
        if _given(table, "n_snps"):
            n_snps = np.nan_to_num(table["n_snps"].to_numpy(), nan=1).clip(1, _MAX_DEPTH)
        autosomal = np.repeat(signal.autosomal, np.diff(signal.offsets))[probe]
        left_out = np.zeros_like(near) if left_out is None else left_out
        sites = cls(
            pos,
            probe,
            near,
            autosomal,
            left_out,
            tumour or Reads(pos * np.nan, None),
            normal,
            n_snps,
        )
        listed = np.zeros(len(pos), np.bool_)
        for name in ("baf", "alt", "normal_baf", "normal_alt") if tumour else ():
            listed |= ~np.isnan(table[name].to_numpy()) if name in table else False
        if (np.diff(probe[near].astype(np.int64)) < 0).any():  # As 23, 24, 25 are 25, X, Y.
            order = np.argsort(probe, kind="stable")
            return sites.at(order[listed[order]])
        return sites if listed.all() else sites.at(listed)

    def at(self, chosen: Mask | NDArray[np.intp]) -> "Sites":
        rows = (
            np.flatnonzero(chosen)
            if chosen.dtype == np.bool_
            else chosen.astype(np.intp, copy=False)
        )
        return Sites(
            self.pos[rows],
            self.probe[rows],
            self.near[rows],
            self.autosomal[rows],
            self.excluded[rows],
            self.tumour.at(rows),
            None if self.normal is None else self.normal.at(rows),
            None if self.n_snps is None else self.n_snps[rows],
        )

    @property
    def repeated(self) -> Mask:
        """Whether each site has the position and the share of the one before."""
        share = self.tumour.share
        return np.append(False, (self.pos[1:] == self.pos[:-1]) & (share[1:] == share[:-1]))


def _given(table: pl.DataFrame, name: str) -> bool:
    return name in table and table[name].count() > 0


def _possible(share: Floats) -> Floats:
    """Some programs write -1 for a missing frequency."""
    wild = abs(share - 0.5) > MAX_FREQUENCY - 0.5
    return np.where(wild, np.nan, share) if wild.any() else share


def _locate(runs: Runs, pos: Ints, signal: Signal, build: str | None) -> tuple[Indices, Mask]:
    probe, near = np.zeros(len(pos), np.uint32), np.zeros(len(pos), np.bool_)
    offsets, names = runs
    theirs = matching_keys(names, build)
    ours = {key: i for i, key in enumerate(matching_keys(signal.chroms, build).values())}
    limit = max(_NEAR, float(np.median(signal.gaps[:: 1 + len(signal.gaps) // 1000])))
    for name, first, after in zip(names, offsets, offsets[1:], strict=False):
        if (chrom := ours.get(theirs[name])) is None:
            continue
        low, high = map(int, signal.offsets[chrom : chrom + 2])
        start, at = signal.start[low:high], pos[first:after]
        reach = np.maximum.accumulate(signal.end[low:high])
        right = np.searchsorted(start, at, side="right")
        left, right = np.maximum(right - 1, 0), np.minimum(right, high - low - 1)
        to_left, to_right = np.maximum(start[left] - at, at - reach[left]), abs(start[right] - at)
        probe[first:after] = low + np.where(to_right < to_left, right, left)
        near[first:after] = np.minimum(to_left, to_right) <= limit
    return probe, near
