"""Where intervals lie among a sample's probes."""

import logging
from dataclasses import dataclass

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats, Indices, Ints, Mask
from rjacgh.data.intervals import chromosome_numbers, overlaps
from rjacgh.data.probes import distinct
from rjacgh.errors import listed
from rjacgh.posterior import Posterior

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Located:
    """The intervals about which there is evidence, in the signal's numbering."""

    #: Which of the intervals are here.
    rows: Mask
    chromosome: Ints
    #: The interval's probes are ``first:last``. If there are none, both are the probe after it.
    first: Ints
    last: Ints
    #: The share that the interval covers of the gap before its probes, and of that after them.
    flank_before: Floats
    flank_after: Floats
    #: Without probes: the distances to the two neighbours, infinite if there is none, and the
    #: length between. Their unit is that of the transition model.
    before: Floats
    length: Floats
    after: Floats

    @classmethod
    def of_probes(cls, chromosome: Ints, first: Ints, last: Ints) -> "Located":
        """Stretches of whole probes."""
        return cls(
            np.ones(len(first), np.bool_), chromosome, first, last, *np.zeros((5, len(first)))
        )

    def with_neighbours(self, offsets: Indices) -> tuple[Ints, Ints]:
        """`first` and `last`, where an interval without probes has its two neighbours."""
        low, high = (offsets[self.chromosome + side] for side in (0, 1))
        empty = self.first == self.last
        return np.maximum(self.first - empty, low), np.minimum(self.last + empty, high)


def locate(fit: Posterior, intervals: pl.DataFrame) -> Located:
    """Find each interval's probes, or else its neighbours."""
    signal = fit.signal
    chromosome = chromosome_numbers(intervals["chrom"], signal.chroms, fit.settings.build)
    start, end = intervals["start"].to_numpy(), intervals["end"].to_numpy()
    if len(start) and (chromosome < 0).all():
        log.warning(
            "sample %r has values on %s, and none on the intervals' chromosomes (%s)",
            fit.sample, listed(signal.chroms), listed(distinct(intervals["chrom"])),
        )  # fmt: skip
    first, last = np.zeros((2, len(start)), np.int64)
    for number in np.unique(chromosome[chromosome >= 0]):
        rows, (low, high) = chromosome == number, signal.offsets[number : number + 2].tolist()
        found = overlaps(signal.start[low:high], signal.end[low:high], start[rows], end[rows])
        first[rows], last[rows] = low + found[0], low + found[1]

    opens, closes = first == signal.offsets[chromosome], last == signal.offsets[chromosome + 1]
    left, right = np.maximum(first - 1, 0), np.minimum(last, len(signal.start) - 1)
    in_void = ~opens & _void_beside(fit, left, 1) | ~closes & _void_beside(fit, right, -1)
    rows = (chromosome >= 0) & ~((first == last) & in_void)

    def share(gap: Ints) -> Floats:
        """Of the gap that ends at each of these probes."""
        low, high = signal.end[gap - 1], signal.start[gap]
        inside = np.minimum(end, high) - np.maximum(start, low)
        return np.asarray((inside / np.maximum(high - low, 1)).clip(0, 1))

    halves = (signal.end[[left, right]] - signal.start[[left, right]]) / 2
    halves *= signal.distance == "midpoints"
    before = np.where(opens, np.inf, (start - signal.end[left] + halves[0]).clip(0))
    after = np.where(closes, np.inf, (signal.start[right] - end + halves[1]).clip(0))
    distances = fit.model.unprobed(chromosome, np.array([before, end - start, after]))
    return Located(
        rows,
        *(column[rows] for column in (chromosome, first, last)),
        *(share(gap)[rows] for gap in (np.minimum(first, right), right)),
        *(distance[rows] for distance in distances),
    )


def _void_beside(fit: Posterior, probes: Ints, side: int) -> Mask:
    """Whether the next row on that side of each probe is on its chromosome, without evidence."""
    kept = fit.signal.rows
    if kept.all():
        return np.zeros(len(probes), np.bool_)
    row = np.flatnonzero(kept)[probes]
    beside, chrom = (row + side).clip(0, len(kept) - 1), fit.table["chrom"]
    return np.asarray(~kept[beside] & (chrom[row] == chrom[beside]).to_numpy())
