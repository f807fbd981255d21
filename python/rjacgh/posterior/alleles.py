"""Major and minor copies, LOH and subclones, as columns of the tables."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Floats, Ints, Mask, Singles, States
from rjacgh._util.frames import blanked
from rjacgh.posterior import Posterior
from rjacgh.posterior.lattice import Karyotypes
from rjacgh.posterior.locate import Located

Keys = NDArray[np.integer] | Mask

_ONE_COPY = 256
#: The values that a segment's lesser share may have.
_SHARES = np.linspace(0.5, 0, 101).round(3)


def major_and_minor(states: States) -> tuple[Ints, Ints]:
    return np.divmod(states.astype(np.int64), _ONE_COPY)


def has_loh(found: Karyotypes) -> Mask:
    """For each run."""
    return np.asarray(found.states % _ONE_COPY == 0)


def probe_columns(fit: Posterior) -> list[pl.Series]:
    if (found := fit.interpretation.karyotypes) is None:
        return []
    p_loh = fit.draws.average(fit.draws.by_run(has_loh(found)))
    return _columns(fit, slice(None), *fit.likeliest_states, p_loh)


def region_columns(fit: Posterior, regions: "Intervals") -> list[pl.Series]:
    """The commonest state of each, and whether most of it has that."""
    if (found := fit.interpretation.karyotypes) is None:
        return []
    states = regions.commonest(found.states, fit.likeliest_states[0])
    chances = regions.most(found.states, states), regions.most(has_loh(found), True)
    return _columns(fit, (regions.first + regions.last) // 2, states, *chances)


def segment_columns(fit: Posterior, first: Ints, last: Ints) -> list[pl.Series]:
    """Probabilities are means over a segment's probes."""
    if (found := fit.interpretation.karyotypes) is None or (sites := fit.signal.alleles) is None:
        return []
    segments, middle = Regions.of_segments(fit, first, last), (first + last) // 2
    states = _commonest(fit.likeliest_states[0], first, last, segments.totals)
    p_state, is_mixed = segments.share(found.states, states), found.fractions < 1
    p_mixed = segments.share(found.states, states, is_mixed.astype(np.float32))
    is_clonal = 2 * p_mixed <= p_state

    def if_mixed(per_run: Singles | Ints) -> Floats:
        values = (per_run * is_mixed).astype(np.float32)
        return segments.share(found.states, states, values) / np.maximum(p_mixed, 1e-9)

    others = [np.rint(if_mixed(part)).astype(np.int64) for part in major_and_minor(found.others)]
    unclear = is_clonal | (others[0] * _ONE_COPY + others[1] == states)
    unknown = fit.unknown_copies[middle]
    borders = np.append(first, last[-1]).astype(np.uint32)
    shares = _SHARES[_core.allele_table(sites, borders, _SHARES).reshape(len(first), -1).argmax(1)]
    return [
        *_columns(fit, middle, states, p_state, segments.share(has_loh(found), True)),
        blanked(pl.Series("baf", shares), np.diff(sites.probe.searchsorted(borders)) == 0),
        blanked(pl.Series("p_subclonal", segments.share(is_mixed, True)), unknown),
        blanked(
            pl.Series("cell_fraction", np.where(is_clonal, 1, if_mixed(found.fractions))), unknown
        ),
        blanked(pl.Series("other_major", others[0]), unknown | unclear),
        blanked(pl.Series("other_minor", others[1]), unknown | unclear),
    ]


class Regions:
    """Stretches of probes, which count by the running ``totals`` of their sizes."""

    def __init__(self, fit: Posterior, first: Ints, last: Ints, totals: Floats, least: float):
        self.draws, self.ends, self.totals, self.least = fit.draws, (first, last), totals, least

    @classmethod
    def of_segments(cls, fit: Posterior, first: Ints, last: Ints) -> "Regions":
        return cls(fit, first, last, np.arange(len(fit.signal.values) + 1.0), 0.5)

    def share(self, per_run: Keys, wanted: Keys | int, values: Singles | None = None) -> Floats:
        """The expected share of each in runs that have what is ``wanted`` of it."""
        return self._ask(per_run, wanted, values)[0]

    def most(self, per_run: Keys, wanted: Keys | int) -> Floats:
        """The probability that this share is over the least one."""
        return self._ask(per_run, wanted, None)[1]

    def _ask(self, per_run: Keys, wanted: Keys | int, values: Singles | None) -> list[Floats]:
        regions = (*self.ends, np.full(len(self.ends[0]), wanted, np.uint16))
        keys = per_run.astype(np.uint16, copy=False)
        return _core.state_shares(self.draws, keys, values, regions, self.totals, self.least)


class Intervals:
    """`Regions` that may have no probe.

    The middle of such a one has the state of the probe before it, of that after it, or else of any
    place in the genome. What `regions.summarise` has ``found`` gives the chances of the three.
    """

    def __init__(
        self, fit: Posterior, at: Located, totals: Floats, least: float, found: dict[str, Floats]
    ):
        self.fit, self.totals, self.least = fit, totals, least
        self.first, self.last = at.with_neighbours(fit.signal.offsets)
        self.empty = at.first == at.last
        after, neither = found["from_after"][self.empty], found["from_neither"][self.empty]
        self.sides = np.array([self.first[self.empty], self.last[self.empty] - 1])
        self.carried, self.fresh = np.array([1 - after - neither, after]), neither

    def commonest(self, per_run: States, per_probe: States) -> States:
        found = _commonest(per_probe, self.first, self.last, self.totals)
        if self.empty.any():
            usual, sides = self._usual(per_run), per_probe[self.sides]
            rivals = np.vstack([sides, np.full(len(self.fresh), usual.argmax())])
            chances = ((rivals[:, None] == sides) * self.carried).sum(1) + self.fresh * usual[
                rivals
            ]
            found[self.empty] = chances.argmax(0).choose(rivals)
        return found

    def most(self, per_run: Keys, wanted: Keys | int) -> Floats:
        """See `Regions.most`."""
        each, empty = np.full(len(self.empty), wanted, np.uint16), self.empty

        def within(first: Ints, last: Ints, rows: Mask) -> Floats:
            return Regions(self.fit, first, last, self.totals, self.least).most(per_run, each[rows])

        found = np.empty(len(empty))
        found[~empty] = within(self.first[~empty], self.last[~empty], ~empty)
        if empty.any():
            sides = [within(probes, probes + 1, empty) for probes in self.sides]
            found[empty] = (self.carried * sides).sum(0)
            found[empty] += self.fresh * self._usual(per_run)[each[empty]]
        return found

    def _usual(self, per_run: Keys) -> Floats:
        """The expected share of the probes that has each value."""
        sizes = self.fit.draws.run_ends - self.fit.draws.run_starts
        return np.asarray(np.bincount(per_run, sizes, minlength=2) / sizes.sum())


def _commonest(states: States, first: Ints, last: Ints, totals: Floats) -> States:
    """The state with the greatest size among each region's probes."""
    starts = np.flatnonzero(np.append(True, states[1:] != states[:-1]))
    low, high = starts.searchsorted(first, "right") - 1, starts.searchsorted(last)
    found = states[first]
    for region in np.flatnonzero(high - low > 1):
        own = starts[low[region] : high[region]]
        sizes = np.diff(totals[np.append(own.clip(first[region]), last[region])])
        found[region] = np.bincount(states[own], sizes).argmax()
    return found


def _columns(
    fit: Posterior, probes: Ints | slice, states: States, p_state: Floats, p_loh: Floats
) -> list[pl.Series]:
    """Null where sex leaves the normal copies open. A single copy has no heterozygosity to lose."""
    unknown, (major, minor) = fit.unknown_copies[probes], major_and_minor(states)
    single = fit.signal.normal_copies(2)[probes] == 1
    return [
        blanked(pl.Series("major", major), unknown),
        blanked(pl.Series("minor", minor), unknown),
        blanked(pl.Series("p_state", p_state.clip(0, 1)), unknown),
        blanked(pl.Series("p_loh", p_loh.clip(0, 1)), unknown | single),
    ]
