"""Whether two samples are of one person, by their genotypes."""

from typing import NamedTuple

import numpy as np

from rjacgh._util.arrays import Indices, Ints, Mask
from rjacgh.patient.alleles import common_sites
from rjacgh.prepare import Signal

#: Nearer to 0 or 1 than this, a share is that of one allele alone; further than the next, of both.
_ONE_ALLELE, _BOTH_ALLELES = 0.1, 0.3
#: A lesser share over this, within so many sites, shows that both alleles are there.
_BALANCED, _NEAR = 0.42, 4
#: The chance of a conflict at a site that could show one: in one person, and between two.
_SAME, _OTHER = 0.03, 0.3
#: The chance that a chromosome misleads: two pure tumours may each lose another copy of it.
_MISLEADING = 0.05
_PRIOR_ODDS = 0.01


class Genotypes(NamedTuple):
    signal: Signal
    probe: Indices
    pos: Ints
    #: The copies of the alt allele that each site seems to have.
    alts: Ints
    #: Whether it is homozygous in the germline, and cannot just have lost an allele.
    sure: Mask

    @classmethod
    def of(cls, signal: Signal) -> "Genotypes | None":
        """From the normal if there is one, and otherwise from the sample's own alleles."""
        if (sites := signal.alleles) is None or sites.folded or sites.contaminated:
            return None
        if sites.alt_probe is not None and sites.alt_pos is not None:
            probe, pos = (
                np.append(sites.probe, sites.alt_probe),
                np.append(sites.pos, sites.alt_pos),
            )
            sure = np.arange(len(pos)) >= len(sites.pos)
            return cls(signal, probe, pos, 1 + sure.astype(np.int64), sure)
        lesser = 0.5 - abs(sites.share - 0.5)
        single = (lesser < _ONE_ALLELE) & (not sites.genotyped)
        kept = single | (lesser > _BOTH_ALLELES) | sites.genotyped
        alts = np.where(single, 2 * (sites.share > 0.5), 1)[kept]
        # An allele is lost along a run of sites, so between balanced ones it was never there.
        before = np.append(0, (lesser > _BALANCED).cumsum())
        index = np.flatnonzero(kept)
        low, high = (before.take(index + step, mode="clip") for step in (-_NEAR, _NEAR + 1))
        sure = single[kept] & (low < before[index]) & (before[index] < high)
        return cls(signal, sites.probe[kept], sites.pos[kept], alts, sure)


def log_odds_of_other(one: Genotypes | None, other: Genotypes | None) -> float:
    """ln of the odds that two samples are of two people."""
    if one is None or other is None:
        return float(np.log(_PRIOR_ODDS))
    here, there = common_sites(*one[:3], *other[:3])
    a, b, sure = one.alts[here], other.alts[there], one.sure[here] | other.sure[there]
    # At most sites of a pileup, nobody has the alt allele.
    telling = (sure | (a != 1) & (b != 1)) & (a + b > 0)
    chromosome = one.signal.chromosome_of(one.probe[here])[telling]
    conflicts, sites = np.bincount(chromosome, (a != b)[telling]), np.bincount(chromosome)
    odds = conflicts * np.log(_OTHER / _SAME) + (sites - conflicts) * np.log(
        (1 - _OTHER) / (1 - _SAME)
    )
    right, wrong = np.log([1 - _MISLEADING, _MISLEADING])
    each = np.logaddexp(right + odds, wrong) - np.logaddexp(right, wrong + odds)
    return float(np.log(_PRIOR_ODDS) + each.sum())
