"""Where intervals lie among a sample's probes."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh.columns import listed
from rjacgh.draws import Floats
from rjacgh.genome import chromosome_key, matching_keys
from rjacgh.probes import distinct

if TYPE_CHECKING:
    from rjacgh.result import Fit

log = logging.getLogger(__name__)
Integers = NDArray[np.int64]


@dataclass(frozen=True, eq=False, repr=False)
class Places:
    """The intervals about which there is evidence, in the layout's numbering."""

    #: Which of the intervals are here.
    rows: NDArray[np.bool_]
    chromosome: Integers
    #: The interval's probes are ``first:last``. If there are none, both are the probe after it.
    first: Integers
    last: Integers
    #: The share that the interval covers of the gap before its probes, and of that after them.
    flank_before: Floats
    flank_after: Floats
    #: Without probes: the distances to the two neighbours, infinite if there is none, and the
    #: length between. Their unit is that of the transition model.
    before: Floats
    length: Floats
    after: Floats


def chromosome_numbers(chrom: pl.Series, names: list[str], build: str | None) -> Integers:
    """For each row, the index among ``names`` of its chromosome in any spelling, or -1."""
    if chrom.is_empty():
        return np.zeros(0, np.int64)
    own = {key: i for i, key in enumerate(matching_keys(names, build).values())}
    # A few intervals do not tell whether their 23 is X, so the name as it stands comes first.
    own |= {chromosome_key(name): i for i, name in enumerate(names)}
    keys = matching_keys(distinct(chrom), build)
    number = {name: own.get(chromosome_key(name), own.get(key, -1)) for name, key in keys.items()}
    return np.array([number[name] for name in chrom.to_list()], np.int64)


def locate(fit: "Fit", intervals: pl.DataFrame) -> Places:
    """Find each interval's probes, or else its neighbours."""
    layout = fit.layout
    chromosome = chromosome_numbers(intervals["chrom"], layout.chroms, fit.settings.build)
    start, end = intervals["start"].to_numpy(), intervals["end"].to_numpy()
    if len(start) and (chromosome < 0).all():
        log.warning(
            "sample %r has values on %s, and none on the intervals' chromosomes (%s)",
            fit.sample, listed(layout.chroms), listed(distinct(intervals["chrom"])),
        )  # fmt: skip
    first, last = np.zeros((2, len(start)), np.int64)
    for number in np.unique(chromosome[chromosome >= 0]):
        rows, (low, high) = chromosome == number, layout.offsets[number : number + 2].tolist()
        found = _overlaps(layout.start[low:high], layout.end[low:high], start[rows], end[rows])
        first[rows], last[rows] = low + found[0], low + found[1]

    opens, closes = first == layout.offsets[chromosome], last == layout.offsets[chromosome + 1]
    left, right = np.maximum(first - 1, 0), np.minimum(last, len(layout.start) - 1)
    in_void = ~opens & _void_beside(fit, left, 1) | ~closes & _void_beside(fit, right, -1)
    rows = (chromosome >= 0) & ~((first == last) & in_void)

    def share(gap: Integers) -> Floats:
        """Of the gap that ends at each of these probes."""
        low, high = layout.end[gap - 1], layout.start[gap]
        inside = np.minimum(end, high) - np.maximum(start, low)
        return np.asarray((inside / np.maximum(high - low, 1)).clip(0, 1))

    halves = (layout.end[[left, right]] - layout.start[[left, right]]) / 2
    halves *= layout.distance == "midpoints"
    before = np.where(opens, np.inf, (start - layout.end[left] + halves[0]).clip(0))
    after = np.where(closes, np.inf, (layout.start[right] - end + halves[1]).clip(0))
    distances = np.array([before, end - start, after])
    if fit.settings.model != "robust":
        distances = _scaled(fit, chromosome, distances)
    return Places(
        rows,
        *(column[rows] for column in (chromosome, first, last)),
        *(share(gap)[rows] for gap in (np.minimum(first, right), right)),
        *(distance[rows] for distance in distances),
    )


def _overlaps(
    starts: Integers, ends: Integers, start: Integers, end: Integers
) -> tuple[Integers, Integers]:
    """The run of probes that each interval overlaps, on one chromosome."""
    last = np.searchsorted(starts, end, side="right")
    first = np.searchsorted(np.minimum.accumulate(ends[::-1])[::-1], start)
    # A long probe may reach the interval over shorter ones that start later and end before it.
    longest = np.searchsorted(np.maximum.accumulate(ends), start)
    nested = (first >= last) & (longest < last)
    return np.where(nested, longest, np.minimum(first, last)), np.where(nested, longest + 1, last)


def _void_beside(fit: "Fit", probes: Integers, side: int) -> NDArray[np.bool_]:
    """Whether the next row on that side of each probe is on its chromosome, without evidence."""
    kept = fit.layout.rows
    if kept.all():
        return np.zeros(len(probes), np.bool_)
    row = np.flatnonzero(kept)[probes]
    beside, chrom = (row + side).clip(0, len(kept) - 1), fit.table["chrom"]
    return np.asarray(~kept[beside] & (chrom[row] == chrom[beside]).to_numpy())


def _scaled(fit: "Fit", chromosome: Integers, distances: Floats) -> Floats:
    """Turn rows of bases before, in and after intervals into the paper's x from their middles."""
    from rjacgh.paper import distance_scales

    scales = distance_scales(fit.layout, fit.settings)
    bases, scaled = distances[::2] + distances[1] / 2, np.zeros_like(distances)
    for part, scale in enumerate(scales):
        rows = (chromosome == part) | (len(scales) == 1)
        scaled[::2, rows] = scale(bases[:, rows])
    return scaled
