"""Major and minor copies, LOH and subclones, as columns of the tables."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Floats, Ints, Mask, Singles, States
from rjacgh._util.frames import blanked
from rjacgh.posterior import Posterior
from rjacgh.posterior.lattice import Karyotypes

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


def region_columns(
    fit: Posterior, first: Ints, last: Ints, totals: Floats, least: float
) -> list[pl.Series]:
    """For the probes ``first:last``: their commonest state, and whether over ``least`` has it."""
    if (found := fit.interpretation.karyotypes) is None:
        return []
    regions = Regions(fit, first, last, totals, least)
    states = _commonest(fit.likeliest_states[0], first, last, totals)
    chances = regions.most(found.states, states), regions.most(has_loh(found), True)
    return _columns(fit, (first + last) // 2, states, *chances)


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
