"""Bins without reads: a homozygous deletion, or bins that the assay left out.

A run of them is a deletion if the sample's other empty bins of the same kind do not explain it.
"""

import numpy as np
import polars as pl

from rjacgh._util.arrays import Floats, Ints, Mask, run_numbers
from rjacgh.data.genes import OFF_TARGET
from rjacgh.data.genome import chromosome_key
from rjacgh.data.probes import EMPTY_BELOW, widths_of

#: A bin this far below the median has only stray reads, and is part of a run as an empty one is.
_STRAY_READS = 3
#: A run is a deletion if fewer than this many runs as long are expected of the assay.
_BY_CHANCE = 0.01
#: The bases of which a living cell may have no copy. Tumours seldom lack a third as many.
_SURVIVABLE = 30e6
#: The empty bins that are fitted for each bin with reads, and at least.
_MOST_EMPTY, _LEAST_EMPTY = 1 / 3, 3
#: A whole chromosome of these is absent in one sex, which says nothing about the assay.
_OF_ONE_SEX = ("Y", "W", "24")
#: Off-target bins are hundreds of times as wide as targets, which differ less than this.
_WIDER = 20


def uncovered(values: Floats, table: pl.DataFrame, offsets: Ints) -> Mask | None:
    """The empty bins that are no evidence of a deletion."""
    empty = values < EMPTY_BELOW
    if not empty.any():
        return None
    start, width = table["start"].to_numpy(), widths_of(table)
    chrom = run_numbers(offsets)
    names = map(table["chrom"].item, offsets[:-1].tolist())
    is_vital = np.array([chromosome_key(name) not in _OF_ONE_SEX for name in names])
    off = off_target(table)
    for kind in (off, ~off):
        rows = np.flatnonzero(kind & ~np.isnan(values))
        if not empty[rows].any() or empty[rows].all():
            continue
        own = values[rows]
        low = own < np.median(own[~empty[rows]]) - _STRAY_READS
        size = np.maximum(width[rows], np.median(np.diff(start[rows])))
        empty[rows] &= _by_chance(low | empty[rows], chrom[rows], size, is_vital[chrom[rows]])
    # However many off-target bins are empty, the targets between them show that the DNA is there.
    covered = np.pad(~off & (values >= EMPTY_BELOW), 1)
    return empty | off & (values < EMPTY_BELOW) & covered[:-2] & covered[2:]


def surplus(values: Floats, offsets: Ints) -> Mask | None:
    """Bins inside empty runs, evenly chosen, where there are too many to fit.

    They have no noise, so they would shrink its estimate, and as a majority be the baseline. They
    only repeat their neighbours, which keep the deletion.
    """
    empty = values < EMPTY_BELOW
    if not empty.any():
        return None
    kept = max(int(_MOST_EMPTY * np.count_nonzero(values >= EMPTY_BELOW)), _LEAST_EMPTY)
    excess = np.count_nonzero(empty) - kept
    inner = empty & np.roll(empty, 1) & np.roll(empty, -1)
    inner[offsets[:-1]] = inner[offsets[1:] - 1] = False
    rows = np.flatnonzero(inner)
    spared = int(np.clip(len(rows) - excess, 0, len(rows)))
    inner[rows[(2 * np.arange(spared) + 1) * len(rows) // max(2 * spared, 1)]] = False
    return inner


def off_target(table: pl.DataFrame) -> Mask:
    """The bins between the targets of a panel, by a column, their names or their widths."""
    if "target" in table:
        return np.asarray(table["target"].to_numpy() == 0)
    if "probe" in table:
        named: Mask = np.isin(table["probe"].to_numpy(), OFF_TARGET)
        if named.any():
            return named
    width = widths_of(table)
    return np.asarray(width > _WIDER * np.quantile(width, 0.05))


def _by_chance(empty: Mask, chrom: Ints, size: Floats, is_vital: Mask) -> Mask:
    """The empty bins in runs that dropping out explains.

    The lengths of such runs are geometric. A run goes on at least as often as one starts, and
    more often if more bases are empty than deletions can account for. Each run is judged by the
    others, and a lone bin as two, since it can be no more than an outlier.
    """
    is_first = empty & np.append(True, ~empty[:-1] | (chrom[1:] != chrom[:-1]))
    run = np.cumsum(is_first)[empty] - 1
    runs, lost = np.count_nonzero(is_first & is_vital), empty & is_vital
    others = runs - is_vital[is_first]
    excess = np.count_nonzero(lost) * max(0, 1 - _SURVIVABLE / max(size[lost].sum(), 1))
    starts = others / (np.count_nonzero(~empty) + 1)
    goes_on = np.clip(starts, max(0, 1 - runs / excess) if excess else 0, 1)
    expected = np.maximum(others, 1) * goes_on ** np.maximum(np.bincount(run) - 1, 1)
    explained = np.zeros_like(empty)
    explained[empty] = (expected >= _BY_CHANCE)[run]
    return explained
