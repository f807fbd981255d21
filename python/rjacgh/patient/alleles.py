"""The lead tells which allele of each site is the lesser one.

Alone, a faint sample's imbalance only widens the scatter of its sites. Phased, it moves their mean.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rjacgh import _core
from rjacgh._util.arrays import Floats, Indices, Ints, Singles, logistic
from rjacgh.patient.profile import Profile, chromosomes_in, nearest_probes
from rjacgh.patient.ratios import diluted
from rjacgh.prepare import Signal
from rjacgh.prepare.alleles.record import Alleles

#: The sd of a balanced stretch's deviation from ½, however many sites it has; and in folded input.
_SCATTER, _FOLDED_SCATTER = 0.003, 0.018
#: Subclones add this share of the deviation itself.
_SUBCLONES = 0.08
#: No segment counts against a dilution by more than this factor.
_STRAY = 1e-4
#: The chance that a segment of the lead has other copies in the sample. Its deviation is then
#: anything up to this many times that of a single lost copy.
_PRIVATE, _PRIVATE_RANGE = 0.15, 2.0
#: A site whose lesser share is under this may be homozygous, and tells nothing of shared errors.
_INNER = 0.1


class Phased(NamedTuple):
    """What the extension reads."""

    sites: Alleles
    #: The chance that each site's alt allele is the lesser one.
    phases: Singles
    #: By probe, the running total of the sites' precisions.
    precision_before: Floats
    scatter: float


def common_sites(
    signal: Signal, probes: Indices, pos: Ints, other: Signal, its_probes: Indices, its_pos: Ints
) -> tuple[Ints, Ints]:
    """The numbers, in each of two samples, of the sites that both have."""
    own = chromosomes_in(signal, other)[signal.chromosome_of(probes)] << 40 | pos
    theirs = other.chromosome_of(its_probes).astype(np.int64) << 40 | its_pos
    return np.intersect1d(own, theirs, return_indices=True)[1:]


def phase(sample: Profile, lead: Profile) -> Phased | None:
    """The sample's sites, less the errors that they have in the lead too. Folded ones have none."""
    if not (sites := sample.sites) or not (known := lead.sites):
        return None
    phases, shares = np.full(len(sites.pos), 0.5, np.float32), sites.share.copy()
    if not (sites.folded or known.folded):
        here, there = common_sites(
            sample.signal, sites.probe, sites.pos, lead.signal, known.probe, known.pos
        )
        deviation = lead.deviations_at(known.probe[there]).clip(0, 0.49)
        low, high = (_shown(0.5 + sign * deviation, known.bias) for sign in (-1, 1))
        seen = known.share[there]
        logit = seen * np.log(low / high) + (1 - seen) * np.log((1 - low) / (1 - high))
        phases[here] = chance = logistic(known.precision[there] * logit)
        expected = chance * low + (1 - chance) * high
        shares[here] -= _shared_error(shares[here], expected, seen - expected)
    totals = np.bincount(sites.probe + 1, sites.precision, len(sample.level) + 1).cumsum()
    scatter = _FOLDED_SCATTER if sites.folded or known.folded else _SCATTER
    return Phased(replace(sites, share=shares.clip(0, 1)), phases, totals, scatter)


def _shown(share: Floats, bias: float) -> Floats:
    return bias * share / (bias * share + 1 - share)


def _shared_error(shares: Singles, expected: Floats, errors: Floats) -> Floats:
    """A site that always leans to one allele would pass for a faint imbalance in phase."""
    inner = abs(shares - 0.5) < 0.5 - _INNER
    design = np.array([np.ones(len(shares)), expected - 0.5, errors])[:, inner]
    slope = np.linalg.solve(design @ design.T + 0.1 * np.eye(3), design @ (shares[inner] - 0.5))[2]
    return np.asarray(np.clip(slope, 0, 1) * errors * 4 * shares * (1 - shares))


def deviations_in(ratios: Floats, deviations: Floats, dilution: Floats | float) -> Floats:
    """The sample's deviations from ½, given the lead's ratios and deviations."""
    return np.minimum(dilution * ratios * deviations / diluted(ratios, dilution), 0.5)


def log_likelihood(
    phased: Phased, sample: Profile, lead: Profile, centre: float, dilutions: Floats
) -> Floats:
    """Of each dilution, the first of which is 0. ``centre`` is the lead's mean level."""
    there, near = nearest_probes(sample.signal, lead.signal)
    borders, deviations = lead.segments
    segment = borders.searchsorted(there, "right") - 1
    first = np.union1d(np.flatnonzero(np.diff(segment)) + 1, sample.signal.offsets[:-1])
    own = np.append(first, len(there)).astype(np.uint32)

    def mean(per_probe: Floats) -> Floats:
        return np.asarray(np.add.reduceat(per_probe, first) / np.diff(own))[:, None]

    ratios = np.exp2(mean(lead.level.take(there, mode="clip")) - centre)
    deviation = lead.unfolded(deviations).take(segment[first], mode="clip")[:, None]
    expected = deviations_in(ratios, deviation, dilutions)
    shown = sample.folded(expected)
    table = _core.phased_table(phased, sample.signal.offsets, own, shown).reshape(shown.shape)
    table -= table[:, :1]
    # The sites count for less where they are more precise than the scatter. With phase, that is
    # only the scatter of subclones, which grows with the dilution.
    precision = np.diff(phased.precision_before[own])[:, None]
    best = np.take_along_axis(expected, table.argmax(axis=1)[:, None], 1)
    scatter = _SUBCLONES * best + (phased.scatter - _SCATTER)
    table /= 1 + 4 * precision * scatter**2
    # A private state has the deviation of some other dilution, from none to a larger one.
    peak = table.max(axis=1, keepdims=True)
    chances = np.exp(table - peak)
    widths = np.gradient(dilutions)
    reach = dilutions.searchsorted(_PRIVATE_RANGE * dilutions).clip(0, len(dilutions) - 1)
    other = (chances * widths).cumsum(axis=1)[:, reach] / widths.cumsum()[reach]
    mixed = (1 - _PRIVATE) * chances + _PRIVATE * (other + chances[:, :1]) / 2
    weights = mean(sample.breadth * lead.breadth.take(there, mode="clip") * near)
    return np.asarray((weights * np.log(mixed + _STRAY)).sum(axis=0))
