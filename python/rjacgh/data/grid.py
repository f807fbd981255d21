"""The loci that a cohort shares, and which of a sample's probes speaks for each."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh._util.arrays import Indices, Ints
from rjacgh.data.genome import chromosome_order, matching_keys
from rjacgh.data.probes import chromosome_runs, same_places
from rjacgh.errors import InputError

#: A *site* is a start shifted left by this many bits, plus the probe's rank among its ties.
_TIE_BITS = 12
#: A chromosome has at most this many times the loci of its densest sample.
_MAX_GROWTH = 4
#: A probe speaks for loci up to this many median gaps away; a longer gap is a hole in its platform.
_RADIUS_GAPS = 10
#: Or up to this many bases, if that is more, since the probes of exomes come in tight clusters.
_RADIUS_BASES = 1_000_000


@dataclass(frozen=True, eq=False)
class Chromosome:
    """One sample's rows on one chromosome, with or without evidence."""

    name: str
    rows: slice
    start: Ints
    end: Ints

    @cached_property
    def sites(self) -> Ints:
        """Rising numbers that tell apart the probes that share a start."""
        sites = self.start << _TIE_BITS
        if (self.start[1:] == self.start[:-1]).any():
            rank = np.arange(len(sites)) - np.searchsorted(self.start, self.start)
            sites += np.minimum(rank, 2**_TIE_BITS - 1)
        return sites

    def territories(self) -> tuple[Ints, Ints]:
        """For each probe, the first site that it speaks for and the first that it does not."""
        gaps = np.diff(self.start)
        gap = np.median(gaps[gaps > 0]) if gaps.any() else 0
        radius = int(np.clip(_RADIUS_GAPS * gap, _RADIUS_BASES, 10**14))
        low, high = (self.start - radius) << _TIE_BITS, (self.end + radius + 1) << _TIE_BITS
        halfway = ((self.end[:-1] + self.start[1:]) // 2 + 1) << _TIE_BITS
        border = np.minimum(halfway, self.sites[1:])
        low[1:], high[:-1] = np.maximum(low[1:], border), np.minimum(high[:-1], border)
        return low, high

    def probe_at(self, positions: Ints) -> Ints:
        """The probe that speaks for each position, or -1."""
        (low, high), sites = self.territories(), positions << _TIE_BITS
        probe = np.searchsorted(low, sites, side="right") - 1
        return np.where(sites < high[probe], probe, -1)


def chromosomes(probes: pl.DataFrame, build: str | None) -> dict[str, Chromosome]:
    """One sample's chromosomes, under keys that do not depend on their spelling."""
    offsets, names = chromosome_runs(probes["chrom"])
    keys = matching_keys(names, build)
    if len(set(keys.values())) < len(names):
        raise InputError(f"Sample {probes['sample'][0]!r} has one chromosome under two names.")
    start, end = probes["start"].to_numpy(), probes["end"].to_numpy()
    spans = [slice(*pair) for pair in pairwise(offsets)]
    return {
        keys[name]: Chromosome(name, rows, start[rows], end[rows])
        for name, rows in zip(names, spans, strict=True)
    }


def key_in(keys: Container[str], key: str) -> str:
    """Which of a genome's keys an annotation means: 23 is X, unless the genome has a 23."""
    return key if key in keys else matching_keys([key], "hg38")[key]


@dataclass(frozen=True, eq=False, repr=False)
class Grid:
    """The probes of all samples in genome order, thinned evenly if they are too many."""

    #: Each chromosome's key, and its name in the first sample that has it.
    names: dict[str, str]
    #: The first locus of each chromosome, then the number of loci.
    offsets: Indices
    sites: Ints
    end: Ints
    #: The last table that was placed and its bounds, since most cohorts are of one platform.
    _placed: list[tuple[pl.DataFrame, Ints]] = field(default_factory=list)

    @classmethod
    def of(cls, samples: Iterable[tuple[pl.DataFrame, str | None]]) -> "Grid":
        """The grid of some samples' probes, each given with its build."""
        names: dict[str, str] = {}
        loci: dict[str, tuple[Ints, Ints]] = {}
        densest: dict[str, int] = {}
        before = None
        for probes, build in samples:
            if before is not None and same_places(before, probes):
                continue
            before = probes
            for key, found in chromosomes(probes, build).items():
                names.setdefault(key, found.name)
                densest[key] = max(densest.get(key, 0), len(found.start))
                own = found.sites, found.end
                loci[key] = _union(loci.get(key, own), own, _MAX_GROWTH * densest[key])
        if not loci:
            raise InputError("The cohort has no fits.")
        keys = chromosome_order(names)
        offsets = np.cumsum([0, *(len(loci[key][0]) for key in keys)]).astype(np.uint32)
        sites, end = (np.concatenate([loci[key][side] for key in keys]) for side in (0, 1))
        return cls({key: names[key] for key in keys}, offsets, sites, end)

    def __len__(self) -> int:
        return len(self.sites)

    @cached_property
    def start(self) -> Ints:
        return self.sites >> _TIE_BITS

    @cached_property
    def spans(self) -> dict[str, slice]:
        """The loci of each chromosome, by key."""
        pairs = pairwise(self.offsets.tolist())
        return {key: slice(*pair) for key, pair in zip(self.names, pairs, strict=True)}

    def chromosome_of(self, loci: NDArray[np.integer]) -> NDArray[np.intp]:
        return np.searchsorted(self.offsets, loci, side="right") - 1

    def table(self, first: NDArray[np.integer], after: NDArray[np.integer]) -> pl.DataFrame:
        """``chrom start end`` of the runs of loci from ``first`` up to ``after``."""
        chrom = pl.Series("chrom", list(self.names.values())).gather(self.chromosome_of(first))
        return pl.DataFrame(chrom).with_columns(
            start=pl.Series(self.start[first]), end=pl.Series(self.end[after - 1])
        )

    def bounds(self, probes: pl.DataFrame, build: str | None) -> Ints:
        """Two rows: for each of a sample's probes, its first locus and the one after its last."""
        for table, bounds in self._placed:
            if same_places(table, probes):
                return bounds
        bounds = np.empty((2, probes.height), np.int64)
        for key, found in chromosomes(probes, build).items():
            loci = self.spans[key]
            if np.array_equal(self.sites[loci], found.sites):
                own = np.arange(loci.start, loci.stop)
                bounds[:, found.rows] = own, own + 1
            else:
                within = np.searchsorted(self.sites[loci], found.territories())
                bounds[:, found.rows] = loci.start + within
        self._placed[:] = [(probes, bounds)]
        return bounds

    def bins(self, n: int) -> pl.DataFrame:
        """About ``n`` windows with equally many loci, as ``name chrom start end``."""
        firsts = []
        for loci in self.spans.values():
            start = self.start[loci]
            count = int(np.clip(round(n * len(start) / len(self)), 1, len(start)))
            even = np.arange(count) * len(start) // count
            firsts.append(loci.start + np.unique(np.searchsorted(start, start[even])))
        first = np.concatenate(firsts)
        table = self.table(first, np.append(first[1:], len(self)))
        return table.select(pl.format("{}:{}-{}", "chrom", "start", "end").alias("name"), pl.all())


def _union(old: tuple[Ints, Ints], new: tuple[Ints, Ints], most: int) -> tuple[Ints, Ints]:
    if np.array_equal(old[0], new[0]):
        return old
    sites, kept = np.unique(np.concatenate([old[0], new[0]]), return_index=True)
    even = np.linspace(0, len(sites) - 1, min(most, len(sites))).round().astype(np.int64)
    return sites[even], np.concatenate([old[1], new[1]])[kept[even]]
