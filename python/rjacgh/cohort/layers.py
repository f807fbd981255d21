"""Each sample's probabilities and scores along the grid, small enough to hold for a cohort."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Floats, Indices, Ints
from rjacgh.cohort.frequency import ALTERATIONS, cover
from rjacgh.data.grid import Grid
from rjacgh.fitting.result import Fit

#: Tracks count in these parts of 1.
SCALE = 200
#: A larger shift in log2 scores no more, so that one amplification does not outweigh a cohort.
MAX_AMPLITUDE = 1.0


@dataclass(frozen=True, eq=False)
class Track:
    """A step function over the loci on which a sample has evidence."""

    #: Where each step ends, counting those loci only.
    ends: Indices
    values: NDArray[np.uint8]
    #: The start and the end of each block of those loci in turn.
    blocks: Indices

    @cached_property
    def _skipped(self) -> Ints:
        """The loci without evidence before each block, and a spare for those after the last."""
        return np.append(np.diff(self.blocks, prepend=0)[::2].cumsum(), 0)

    def at(self, loci: Ints) -> Floats:
        """The values at some loci; NaN where there is no evidence."""
        if not len(self.ends):
            return np.full(len(loci), np.nan)
        edge = self.blocks.searchsorted(loci, side="right")
        step = self.ends.searchsorted(loci - self._skipped[edge // 2], side="right")
        return np.where(edge % 2, self.values.take(step, mode="clip"), np.nan)


@dataclass(eq=False)
class Layer:
    """One quantity in all samples."""

    #: The sum of the tracks, and of their means, at each locus.
    total: Ints
    mean: Floats
    tracks: list[Track] = field(default_factory=list)

    def add(self, values: Floats, loci: Ints | slice, blocks: Indices) -> None:
        whole = (values * SCALE + 0.5).astype(np.uint8)
        ends = np.flatnonzero(np.append(whole[1:] != whole[:-1], len(whole) > 0)) + 1
        self.tracks.append(Track(ends.astype(np.uint32), whole[ends - 1], blocks))
        self.total[loci] += whole
        self.mean[loci] += whole.sum(dtype=np.int64) / max(len(whole), 1)

    @property
    def expected(self) -> NDArray[np.int32]:
        """The total that chance gives."""
        return self.mean.round().astype(np.int32)

    @property
    def excess(self) -> NDArray[np.int32]:
        return (self.total - self.expected).astype(np.int32)

    def at(self, locus: int) -> Floats:
        """Each sample's value, on the scale of 1."""
        return np.concatenate([track.at(np.array([locus])) for track in self.tracks]) / SCALE


def layers_of(grid: Grid, fits: Iterable[Fit], focal: float) -> dict[tuple[str, str], Layer]:
    """By alteration: the "probability", the "broad" score of all events, and the "focal" score."""
    layers = {
        (alteration, kind): Layer(np.zeros(len(grid), np.int64), np.zeros(len(grid)))
        for alteration in ALTERATIONS
        for kind in ("probability", "broad", "focal")
    }
    for fit in fits:
        draws, meaning, signal = fit.draws, fit.interpretation, fit.signal
        loci, probes = cover(grid, fit)
        covered = np.zeros(len(grid) + 2, bool)
        covered[loci + 1] = True
        blocks = np.flatnonzero(covered[1:] != covered[:-1]).astype(np.uint32)
        where = slice(*blocks) if len(blocks) == 2 else loci
        amplitude = np.minimum(abs(draws.row_levels - meaning.baseline) / MAX_AMPLITUDE, 1)
        for alteration in ALTERATIONS:
            altered = getattr(meaning, alteration)
            score = altered * amplitude
            found = {
                "probability": draws.average(altered),
                "broad": draws.average(score),
                "focal": _core.focal_average(
                    draws, score, signal.offsets, signal.start, signal.end, focal
                ),
            }
            for kind, values in found.items():
                layers[alteration, kind].add(values[probes], where, blocks)
    return layers
