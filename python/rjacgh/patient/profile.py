"""One sample's fit, as the comparisons with the patient's other samples read it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.arrays import Floats, Indices, Ints, Mask, or_all
from rjacgh.data.grid import Chromosome
from rjacgh.data.intervals import chromosome_numbers
from rjacgh.posterior import Posterior
from rjacgh.posterior.bases import bases_before
from rjacgh.posterior.lattice import Expected, Solutions, solve
from rjacgh.posterior.segments import segment_starts
from rjacgh.prepare import Signal
from rjacgh.prepare.alleles.record import Alleles

#: Stands for the nearest probe on a chromosome that the other sample lacks.
ABSENT = np.iinfo(np.uint32).max
#: Germline variants and artefacts, which any two samples of a person share, are mostly shorter
#: than this many bases, or in a small genome than this share of all its bases.
_SHORT, _SHORT_SHARE = 3e6, 0.004
#: Levels count as at most this far from the middle, since amplifications vary between samples.
_FURTHEST = 1.5
#: A copy moves the level about this many times as far as it moves the alleles.
_PER_SHARE = 2.5
#: Alleles settle purity and ploidy, so a sample that has them leads one this many times as clear.
_WITH_ALLELES = 6.0
_DEVIATIONS = np.linspace(0, 0.5, 101)
#: In folded input, balance shows as this quantile of the deviations along the genome.
_BALANCED = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    fit: Posterior

    @property
    def signal(self) -> Signal:
        return self.fit.signal

    @cached_property
    def solutions(self) -> Solutions:
        if (purity := self.fit.settings.purity) and not self.sites:
            return solve(self.fit.model, self.fit.draws, Expected(purity=purity))[0]
        assert self.fit.lattice
        return self.fit.lattice

    @property
    def sites(self) -> Alleles | None:
        """The alleles, if copies rest on them."""
        return self.signal.alleles if self.fit.interpretation.karyotypes else None

    @cached_property
    def autosomal(self) -> Mask:
        """The probes that count: those of the autosomes, or else all."""
        return np.repeat(or_all(self.signal.autosomal), np.diff(self.signal.offsets))

    @cached_property
    def level(self) -> Floats:
        level = self.fit.marginals.level
        middle = np.median(level[:: 1 + len(level) // 2000])
        return np.asarray(level.clip(middle - _FURTHEST, middle + _FURTHEST))

    @cached_property
    def values(self) -> Floats:
        """The log2 ratios, with the level in place of outliers and of those that are missing."""
        level = self.fit.marginals.level
        residuals = np.nan_to_num(self.signal.values - level).clip(-2, 2)
        return np.asarray(level + residuals * (1 - self.fit.draws.outliers))

    @cached_property
    def precisions(self) -> Floats:
        weights = 1 if self.signal.weights is None else self.signal.weights.clip(0, 100)
        draws = self.fit.draws
        variance = draws.trace("sigma").mean() ** 2
        counted = ~np.isnan(self.signal.values) * (1 - draws.outliers.astype(np.float64))
        return np.asarray(weights * counted / (variance * draws.variance_inflation))

    @cached_property
    def breadth(self) -> Floats:
        """For each probe, from 0 in a short event or on a sex chromosome to 1 in a long stretch."""
        draws, totals = self.fit.draws, bases_before(self.signal)
        lengths = totals[draws.run_ends] - totals[draws.run_starts]
        lengths /= min(_SHORT, _SHORT_SHARE * totals[-1])
        return np.asarray(draws.average(draws.by_run(1 - 1 / (1 + lengths**4))) * self.autosomal)

    @cached_property
    def clarity(self) -> float:
        """How well the sample would show the others where to look."""
        spread = self.variance(self.level)
        if self.sites and (shares := self.fit.draws.shares) is not None:
            shown = self.fit.draws.average(self.fit.draws.by_row(shares))
            spread = _WITH_ALLELES * (spread + _PER_SHARE**2 * self.variance(shown))
        return spread * self.solutions.p_tumour / self.resolution

    @cached_property
    def waviness(self) -> float:
        return float(self.fit.draws.trace("waviness").mean())

    @cached_property
    def resolution(self) -> float:
        """The least shift that the sample alone can call."""
        assert self.fit.draws.thresholds is not None
        return float(self.fit.draws.thresholds.mean())

    @property
    def false_spread(self) -> float:
        """The sd that waves alone may give its fitted ratios."""
        return self.resolution / 3

    def variance(self, per_probe: Floats) -> float:
        """Along the long stretches of the genome."""
        weights = self.breadth + 1e-9
        mean = np.average(per_probe, weights=weights)
        return float(np.average((per_probe - mean) ** 2, weights=weights))

    @cached_property
    def segments(self) -> tuple[Indices, Floats]:
        """With `sites`: the borders of the segments, and how far from ½ each one's alleles are."""
        borders = np.append(segment_starts(self.fit), len(self.level)).astype(np.uint32)
        table = _core.allele_table(self.sites, borders, 0.5 - _DEVIATIONS)
        return borders, _DEVIATIONS[table.reshape(len(borders) - 1, -1).argmax(axis=1)]

    @cached_property
    def balance(self) -> float:
        """The deviation that balanced alleles appear to have."""
        if not (self.sites and self.sites.folded):
            return 0.0
        return float(np.quantile(self.deviations_at(self.sites.probe), _BALANCED))

    def deviations_at(self, probes: Indices) -> Floats:
        """With `sites`: the deviation of each probe's segment."""
        borders, deviations = self.segments
        return deviations[borders.searchsorted(probes, "right") - 1]

    def unfolded(self, deviations: Floats) -> Floats:
        """The true deviations behind those that appear. Cubes follow a folded Gaussian's mean."""
        return np.asarray(np.cbrt((deviations**3 - self.balance**3).clip(0)))

    def folded(self, deviations: Floats) -> Floats:
        return np.asarray(np.cbrt(deviations**3 + self.balance**3)) if self.balance else deviations


def chromosomes_in(signal: Signal, other: Signal) -> Ints:
    """The number that the other sample has for each chromosome, or -1."""
    return chromosome_numbers(pl.Series(signal.chroms), other.chroms, None)


def nearest_probes(signal: Signal, other: Signal) -> tuple[Indices, Mask]:
    """For each probe, the nearest of the other sample, and whether that is near enough to tell."""
    count = len(signal.start)
    if signal.chroms == other.chroms and np.array_equal(signal.start, other.start):
        return np.arange(count, dtype=np.uint32), np.ones(count, np.bool_)
    nearest, near = np.full(count, ABSENT, np.uint32), np.zeros(count, np.bool_)
    for own, number in enumerate(chromosomes_in(signal, other)):
        if number >= 0:
            here, there = (
                slice(*s.offsets[i : i + 2]) for s, i in ((signal, own), (other, number))
            )
            middles = np.maximum.accumulate((signal.start[here] + signal.end[here]) // 2)
            probes = Chromosome("", there, other.start[there], other.end[there])
            halfway = np.maximum.accumulate(probes.end[:-1] + probes.start[1:]) // 2
            nearest[here] = there.start + halfway.searchsorted(middles)
            near[here] = probes.probe_at(middles) >= 0
    return nearest, near
