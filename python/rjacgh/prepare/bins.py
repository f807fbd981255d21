"""Bins as the corrections of depth see them: their kinds and covariates, pooled where sparse."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.arrays import Floats, Ints, Mask, Singles
from rjacgh.data.depths import SHARES, as_shares
from rjacgh.data.genome import matching_keys
from rjacgh.data.probes import chromosome_runs, widths_of
from rjacgh.prepare import differences
from rjacgh.prepare.empty import off_target

#: With fewer reads, the logs of counts are far from Gaussian, and states lock on to the integers.
LEAST_READS = 10.0
#: Fewer bins than this say too little about their level and noise to be a kind of their own.
_LEAST_KIND = 30


def kinds_of(table: pl.DataFrame) -> list[Mask]:
    """The rows of each kind of bin: on and off target, or else all."""
    off = off_target(table)
    is_mixed = _LEAST_KIND <= np.count_nonzero(off) <= len(off) - _LEAST_KIND
    return [~off, off] if is_mixed else [np.ones_like(off)]


def centre_kinds(values: Floats, kinds: list[Mask]) -> None:
    """Move the median of each kind of bin to 0, in place."""
    for kind in kinds:
        if len(own := values[kind & ~np.isnan(values)]):
            values[kind] -= np.median(own)


class Pools:
    """Groups of neighbouring rows of one kind that have enough reads, in genome order.

    Most have one row. ``rows`` has the row in the middle of each, which carries its value.
    """

    def __init__(self, reads: Floats, usable: Mask, chromosome: Ints, kinds: list[Mask]) -> None:
        members = np.concatenate([np.flatnonzero(usable & kind) for kind in kinds])
        groups = (chromosome * 2 + kinds[0])[members].astype(np.uint32)
        numbers = _core.pools(reads[members], groups, LEAST_READS).astype(np.int64)
        sums = np.cumsum(reads[members].clip(1e-6, 10 * LEAST_READS))
        ends = sums[np.flatnonzero(np.diff(numbers, append=-1))]
        middles = members[np.searchsorted(sums, (ends + np.append(0, ends[:-1])) / 2)]
        self.rows: Ints = np.sort(middles)
        self.members = members
        #: The pool of each member.
        self.numbers = np.searchsorted(self.rows, middles)[numbers]

    def sum(self, values: Floats) -> Floats:
        if len(self.rows) == len(self.members):
            return values[self.rows]
        return np.bincount(self.numbers, values[self.members]).astype(float, copy=False)

    def mean(self, values: Floats, weights: Floats) -> Floats:
        """Of the values that are not missing."""
        if len(self.rows) == len(self.members):
            return values[self.rows]
        with np.errstate(invalid="ignore"):
            return self.sum(np.nan_to_num(values) * weights) / self.sum(~np.isnan(values) * weights)

    def spread(self, values: Floats, n_rows: int) -> Floats:
        """Each row's pool's value; NaN for a row without a pool."""
        result = np.full(n_rows, np.nan)
        result[self.members] = values[self.numbers]
        return result


@dataclass(frozen=True)
class Bins:
    """What is known of each pool before its depth is."""

    chromosome: Ints
    kinds: list[Mask]
    #: The mean width of its rows.
    width: Floats
    covariates: dict[str, Floats]

    @classmethod
    def of(
        cls,
        table: pl.DataFrame,
        chromosome: Ints,
        kinds: list[Mask],
        pools: Pools,
        weights: Floats,
        named: Sequence[str] = (),
    ) -> "Bins":
        columns = {name: table[name].to_numpy() for name in named if name in table}
        columns |= {name: as_shares(table[name].to_numpy()) for name in SHARES if name in table}
        return cls(
            chromosome[pools.rows],
            [kind[pools.rows] for kind in kinds if kind[pools.rows].any()],
            pools.mean(widths_of(table).astype(float), weights),
            {name: pools.mean(column, weights) for name, column in columns.items()},
        )

    @cached_property
    def offsets(self) -> Ints:
        return np.flatnonzero(np.diff(self.chromosome, prepend=-1, append=-1))

    def splines(self, *more: Floats) -> Singles:
        covariates = [*self.covariates.values(), np.log2(self.width), *more]
        return differences.splines(covariates, self.kinds)

    def noise_terms(self, expected: Floats) -> list[Floats]:
        """What a bin's variance may be proportional to, given its count or depth."""
        terms = [1 / expected, 1 / (expected * self.width)]
        if "map" in self.covariates:
            terms.append(np.nan_to_num(1 - self.covariates["map"]) ** 2)
        return [term / (term.mean() or 1) for term in terms]


def find_rows(table: pl.DataFrame, among: pl.DataFrame) -> Ints:
    """For each row, the row of ``among`` with the same place, or -1. Repeats pair up in order."""
    runs = [chromosome_runs(each["chrom"]) for each in (among, table)]
    keys = [[*map(matching_keys(names).get, names)] for _, names in runs]
    known = {key: i for i, key in enumerate(dict.fromkeys(keys[0] + keys[1]))}
    chrom = np.concatenate(
        [np.repeat([*map(known.get, k)], np.diff(o)) for k, (o, _) in zip(keys, runs, strict=True)]
    )
    places = [
        chrom,
        *(np.append(among[n].to_numpy(), table[n].to_numpy()) for n in ("start", "end")),
    ]
    if all(np.array_equal(place[: among.height], place[among.height :]) for place in places):
        return np.arange(table.height)
    # The sort is stable, so at each place the rows of `among` come first.
    order = np.lexsort(places[::-1])
    is_new = np.any([np.diff(place[order], prepend=-1) for place in places], axis=0)
    place, is_own = np.cumsum(is_new) - 1, order >= among.height
    first, size = np.flatnonzero(is_new)[place], np.bincount(place, ~is_own).astype(int)[place]
    partner = np.minimum(np.arange(len(order)) - size, first + size - 1)
    found = np.empty(table.height, np.int64)
    found[order[is_own] - among.height] = np.where(size, order[partner], -1)[is_own]
    return found
