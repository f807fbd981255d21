"""From a dilution of the lead to a purity, under each of the lead's solutions."""

from typing import NamedTuple

import numpy as np

from rjacgh._util.arrays import Floats, Ints
from rjacgh.patient.profile import Profile
from rjacgh.patient.ratios import Regression, diluted
from rjacgh.posterior.lattice import INTERVAL, Solutions

#: The number of points that stand for a posterior.
POINTS = 512
#: Any first few of these cover the unit interval evenly, in no order.
SHUFFLED = (np.arange(POINTS) * np.sqrt(2) + 0.5) % 1
#: The sd of the difference in ploidy between samples, and the prior odds that it is anything else.
_PLOIDY_CHANGE, _RESCALED = 0.25, 0.02
#: No sample alone knows its purity better than to this share of it.
_LEAST_DOUBT = 0.05
#: A purity of 0 would mean no tumour.
_LEAST_PURITY = 1e-4


class Scale(NamedTuple):
    """What holds if the sample has the lead's tumour."""

    solutions: Solutions
    #: The dilution of the events that they share.
    dilution: float
    #: The chance that its ploidy is nevertheless not the lead's, as after a later doubling.
    p_apart: float


def scale_of(sample: Profile, lead: Profile, fitted: Regression, dilutions: Floats) -> Scale:
    """Each of the `POINTS` ``dilutions`` is paired with one of the lead's points.

    Private events make a dilution too small. So as far as the sample shows any, its purity is that
    of its own points with the lead's ploidy, as far as those agree with each other.
    """
    found, own = lead.solutions, sample.solutions
    weights = found.weights(lead.fit.settings.solution) * (found.purity > 0) + 1e-300
    # A ploidy that is stated of the sample chooses among the lead's points, or sets it apart.
    stated, p_other = sample.fit.settings.ploidy, 0.0
    if stated:
        weights *= _likeness(found.ploidy - stated) / weights.sum()
        p_other = 1 / (1 + weights.sum() / _RESCALED)
    points = _resample(weights, POINTS)
    # Two copies in the lead's tumour cells give the ratio of its baseline, times its purity.
    ratios, purest = np.exp2(found.baseline[points] - fitted.lead_centre), found.purity[points]
    purity = (dilutions * ratios * purest / diluted(ratios, dilutions)).clip(_LEAST_PURITY, 1)
    ploidy, baseline = found.ploidy[points], fitted.level_of(found.baseline[points], dilutions)
    shared = (np.median(dilutions) * fitted.lead_spread) ** 2
    private = max(fitted.spread**2 - shared, 0) / (fitted.spread**2 + sample.false_spread**2)
    p_apart = 0.0
    for number in np.unique(found.solution[points]):
        these = np.flatnonzero(found.solution[points] == number)
        change = own.ploidy - found.means["ploidy"][number]
        alike = own.weight * (own.purity > 0) * _likeness(change)
        doubt = np.log(own.purity[_resample(alike, POINTS)] + 1e-3).var() + _LEAST_DOUBT**2
        evolved = own.p_tumour**2 * private**4 / (private**4 + doubt**2)
        p_apart += len(these) / POINTS * evolved / (1 + alike.sum() / _RESCALED)
        these = these[SHUFFLED[: len(these)] < evolved]
        taken = _resample(alike, len(these))
        purity[these], ploidy[these] = own.purity[taken].clip(_LEAST_PURITY), own.ploidy[taken]
        baseline[these] = own.baseline[taken]
    solutions = Solutions.of(
        found.solution[points],
        purity=purity,
        ploidy=ploidy,
        baseline=baseline,
        doubled=found.doubled[points],
        weight=np.ones(POINTS),
        limit=float(np.quantile(purity, INTERVAL[1])),
    )
    dilutions = purity / np.maximum(purest * ratios + purity * (1 - ratios), 1e-3)
    return Scale(solutions, float(np.median(dilutions)), max(p_apart, p_other))


def _likeness(change: Floats) -> Floats:
    """How well a difference in ploidy suits two samples of one tumour, from 0 to 1."""
    return np.asarray((1 + (change / _PLOIDY_CHANGE) ** 2 / 8) ** -6)


def _resample(weights: Floats, count: int) -> Ints:
    below = (weights + 1e-300).cumsum()
    return np.asarray(below.searchsorted((np.arange(count) + 0.5) / max(count, 1) * below[-1]))
