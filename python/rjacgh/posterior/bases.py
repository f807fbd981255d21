"""The bases that a probe stands for."""

import numpy as np

from rjacgh._util.arrays import Floats, Mask, or_all
from rjacgh.prepare import Signal

#: A probe stands for at most this many bases on either side, unless all gaps are that wide.
_MAX_RADIUS = 1.5e6


def typical_gap(signal: Signal) -> float:
    """The median distance between neighbours that are not at one place."""
    gaps = signal.gaps[:: 1 + len(signal.gaps) // 10_000]
    return float(np.median(gaps[gaps > 0])) if gaps.any() else 1.0


def bases_before(signal: Signal, counted: Mask | bool = True) -> Floats:
    """The running total of the bases of the counted probes; each has half of the gaps beside it."""
    typical = typical_gap(signal)
    halves = np.append(signal.gaps / 2, 0).clip(0.5, max(_MAX_RADIUS, 2 * typical))
    halves[signal.offsets] = max(typical / 2, 0.5)
    totals = np.zeros(len(halves))
    np.cumsum((halves[:-1] + halves[1:]) * counted, out=totals[1:])
    return totals


def autosomal_bases(signal: Signal) -> Floats:
    """`bases_before`, counting the autosomes alone if there are any."""
    counted = np.repeat(or_all(signal.autosomal), np.diff(signal.offsets))
    return bases_before(signal, counted)
