"""The probes that the model sees, as arrays. Draws number their probes as the layout does."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh.errors import InputError
from rjacgh.genome import sex_chromosomes
from rjacgh.probes import chromosome_runs
from rjacgh.settings import Settings

#: A longer run of probes without values is evidence of nothing, and gets no results.
MAX_MISSING_RUN = 50
#: How far from the median a value counts in any model, so that sentinels widen no prior.
VALUE_RANGE = (-5.0, 10.0)
#: Values below this stand for empty bins. Past this share they are bins that the assay did not
#: cover, not deletions, and count as missing.
_EMPTY_BELOW, _MAX_EMPTY = -15, 0.4
#: Zeros stand for missing values if they are this share of all, and this many times as common as
#: any other value. Only runs up to a length do: a long one may be a flat stretch.
_FILLER_SHARE, _FILLER_EXCESS, _FILLER_RUN = 0.1, 10, 12
#: Rounding cannot make this share of values equal the one before, among so many distinct ones.
_ECHO_SHARE, _ECHO_DISTINCT = 0.4, 50


@dataclass(frozen=True, eq=False, repr=False)
class Layout:
    """One sample's probes in genome order, less those about which there is no evidence."""

    #: Which rows of the fit's table are here.
    rows: NDArray[np.bool_]
    #: The chromosomes that have any, in the user's spelling.
    chroms: list[str]
    #: The first probe of each chromosome, then the number of probes.
    offsets: NDArray[np.uint32]
    #: Whether each chromosome may set the baseline.
    autosomal: NDArray[np.bool_]
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    #: The log2 ratios as fitted; NaN where missing.
    values: NDArray[np.float64]
    weights: NDArray[np.float64] | None
    #: How distances are measured; see `Settings`.
    distance: str

    @classmethod
    def of(cls, table: pl.DataFrame, settings: Settings) -> "Layout":
        """Lay out a table in genome order. Its column ``adjusted``, if any, replaces ``log2``."""
        values = table["adjusted" if "adjusted" in table.columns else "log2"].to_numpy()
        weights = table["weight"].to_numpy() if "weight" in table.columns else None
        if weights is not None:
            # A value without a weight counts as a typical one.
            positive = weights[weights > 0]
            typical = float(np.median(positive)) if positive.size else 1.0
            weights = np.nan_to_num(weights / typical, nan=1.0)
            values = np.where(weights > 0, values, np.nan)
        empty = values < _EMPTY_BELOW
        if _MAX_EMPTY * np.count_nonzero(~np.isnan(values)) < np.count_nonzero(empty):
            values = np.where(empty, np.nan, values)
        offsets, names = chromosome_runs(table["chrom"])
        rows = _with_evidence(np.isnan(values), offsets)
        if not rows.any():
            raise InputError(
                f"Sample {table['sample'][0]!r} has no usable value: in all {table.height:,} rows, "
                "log2 is missing or infinite, the bin is empty, or the weight is 0."
            )
        kept = slice(None) if rows.all() else rows
        counts = np.add.reduceat(rows, offsets[:-1], dtype=np.int64)
        chroms = [name for name, count in zip(names, counts, strict=True) if count]
        sex = sex_chromosomes(names, settings.build)
        start, end = table["start"].to_numpy(), table["end"].to_numpy()
        values = _without_echoes(_without_fillers(_without_copies(values, start, end, offsets)))
        return cls(
            rows=rows,
            chroms=chroms,
            offsets=np.concatenate([[0], counts[counts > 0].cumsum()]).astype(np.uint32),
            autosomal=np.array([name not in sex for name in chroms]),
            start=start[kept],
            end=end[kept],
            values=values[kept],
            weights=None if weights is None else weights[kept],
            distance=settings.distance,
        )

    @cached_property
    def gaps(self) -> NDArray[np.float64]:
        """Each probe's distance from the one before, in bases; 0 where a chromosome starts."""
        gaps = np.zeros(len(self.start))
        gaps[1:] = self.start[1:] - self.end[:-1]
        if self.distance == "midpoints":
            gaps[1:] += self.end[1:] - self.start[:-1]
            gaps /= 2
        gaps[self.offsets[:-1]] = 0
        return np.maximum(gaps, 0, out=gaps)

    def chromosome_of(self, probes: NDArray[np.integer]) -> NDArray[np.intp]:
        """The index in ``chroms`` of each of these probes."""
        return np.searchsorted(self.offsets, probes, side="right") - 1


def run_lengths(labels: NDArray[np.bool_] | NDArray[np.uint8]) -> NDArray[np.intp]:
    """For each item, the length of the run of equal items that it is in."""
    lengths = np.diff(np.flatnonzero(labels[1:] != labels[:-1]) + 1, prepend=0, append=len(labels))
    return np.repeat(lengths, lengths)


def _with_evidence(missing: NDArray[np.bool_], offsets: NDArray[np.int64]) -> NDArray[np.bool_]:
    """False on chromosomes without values, and in long runs of missing ones."""
    if not missing.any():
        return ~missing
    edges = np.union1d(offsets, np.flatnonzero(missing[1:] != missing[:-1]) + 1)
    lengths, at_border = np.diff(edges), np.isin(edges, offsets)
    void = missing[edges[:-1]] & ((lengths > MAX_MISSING_RUN) | at_border[:-1] & at_border[1:])
    return np.repeat(~void, lengths)


def _without_copies(
    values: NDArray[np.float64],
    start: NDArray[np.int64],
    end: NDArray[np.int64],
    offsets: NDArray[np.int64],
) -> NDArray[np.float64]:
    """A row that repeats the place and value of the one before is not a new measurement."""
    tied = np.flatnonzero(start[1:] == start[:-1]) + 1
    if not tied.size:
        return values
    copies = tied[(end[tied] == end[tied - 1]) & (values[tied] == values[tied - 1])]
    values = values.copy()
    values[np.setdiff1d(copies, offsets)] = np.nan
    return values


def _without_fillers(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Some programs write 0 for a missing value, which would pull every level towards normal."""
    zero = values == 0
    count = np.count_nonzero(zero)
    if count < _FILLER_SHARE * len(values):
        return values
    others = np.unique(values[~zero & ~np.isnan(values)], return_counts=True)[1]
    # With few distinct values, the data are rounded coarsely and their zeros are real.
    if len(others) < 2 * _FILLER_EXCESS or count < _FILLER_EXCESS * others.max():
        return values
    return _without_short_runs(values, zero)


def _without_echoes(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Bins that were split after measuring repeat each value, which is evidence only once."""
    echo = np.append(False, values[1:] == values[:-1])
    if echo.mean() < _ECHO_SHARE or len(np.unique(values)) < _ECHO_DISTINCT:
        return values
    return _without_short_runs(values, echo)


def _without_short_runs(
    values: NDArray[np.float64], marked: NDArray[np.bool_]
) -> NDArray[np.float64]:
    return np.where(marked & (run_lengths(marked) <= _FILLER_RUN), np.nan, values)
