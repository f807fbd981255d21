"""Whether a sample holds the lead's tumour, another one or none; and how much of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rjacgh._util.arrays import Floats, Ints
from rjacgh.patient import alleles
from rjacgh.patient.alleles import Phased
from rjacgh.patient.profile import Profile
from rjacgh.patient.ratios import Regression, regress
from rjacgh.posterior.lattice import INTERVAL, Solutions

#: The prior of a dilution a is 1/(a + this): even on a log scale, down to what no assay can see.
_UNSEEN = 0.01
#: Steps of equal prior, from 0 to 4.
_DILUTIONS = _UNSEEN * np.expm1(np.linspace(0, np.log1p(4 / _UNSEEN), 400))
#: The degrees of freedom of the regression's error, since waves are not Gaussian.
_FREEDOM = 15
#: Subclones and the platform's response leave any dilution this uncertain, as a share of it.
_RELATIVE_ERROR = 0.02
#: The prior odds that a patient's second tumour is unrelated to the first.
_UNRELATED = 0.05
#: Bayes factors for a tumour count as no more than this in the choice of which tumour it is.
_DECISIVE = 100.0
#: The mean and the sd of the likeness of unrelated tumours. That of related ones has a density
#: that grows with this power, above a floor.
_CHANCE_LIKENESS, _LIKENESS_POWER, _LIKENESS_FLOOR = (0.14, 0.13), 4, 0.002
#: Under about this purity, calls need more than a probable tumour, as they do in a sample alone.
_FAINT = 0.05
#: The sd of the difference in ploidy between samples, and the prior odds that it is anything else.
_PLOIDY_CHANGE, _RESCALED = 0.25, 0.002
#: No sample alone knows its purity better than to this share of it.
_LEAST_DOUBT = 0.05
_POINTS = 512
#: The multiples of this, modulo 1, cover the unit interval evenly.
GOLDEN = 0.6180339887498949
_SHUFFLED = (np.arange(_POINTS) * np.sqrt(2) + 0.5) % 1


class _Scaled(NamedTuple):
    solutions: Solutions
    dilution: float
    #: The chance that the sample's ploidy is not the lead's, as after a later doubling.
    p_apart: float


@dataclass(frozen=True, eq=False, repr=False)
class Dilution:
    """The posterior of a sample, given a clearer one of the same person."""

    sample: Profile
    lead: Profile
    regression: Regression
    phased: Phased | None
    #: ln of the likelihood of each of `_DILUTIONS`, less that of 0.
    logs: Floats

    @classmethod
    def of(cls, sample: Profile, lead: Profile) -> "Dilution":
        found, phased = regress(sample, lead), alleles.phase(sample, lead)
        error = np.hypot(found.error, _RELATIVE_ERROR * found.estimate)
        logs = (
            -(_FREEDOM + 1) / 2 * np.log1p(((_DILUTIONS - found.estimate) / error) ** 2 / _FREEDOM)
        )
        if phased and found.lead_spread:
            logs += alleles.log_likelihood(phased, sample, lead, found.lead_centre, _DILUTIONS)
        return cls(sample, lead, found, phased, logs - logs[0])

    @cached_property
    def log_factor(self) -> float:
        """ln of the Bayes factor for the lead's tumour against none."""
        return float(np.logaddexp.reduce(self.logs[1:]) - np.log(len(self.logs) - 1))

    @cached_property
    def _quantiles(self) -> Floats:
        """Evenly spread quantiles of the dilution, given that tumour, in no order."""
        chances = np.exp(self.logs - self.logs.max())
        below = np.append(0, (chances[1:] + chances[:-1]).cumsum())
        shares = (np.arange(_POINTS) * GOLDEN + 0.5 / _POINTS) % 1
        scatter = np.sqrt(12) * _RELATIVE_ERROR * (_SHUFFLED - 0.5)
        return np.asarray(np.interp(shares * below[-1], below, _DILUTIONS) * (1 + scatter))

    @cached_property
    def _log_own_factor(self) -> float:
        """ln of the Bayes factor for a tumour, from the sample alone."""
        p = np.clip(self.sample.solutions.p_tumour, 1e-9, 1 - 1e-9)
        return float(np.log(p / (1 - p)))

    @cached_property
    def p_related(self) -> float:
        """Given any tumour. The clearer its own profile is, the more their likeness counts."""
        found, (mean, sd) = self.regression, _CHANCE_LIKENESS
        related = (_LIKENESS_POWER + 1) * max(found.likeness, 0) ** _LIKENESS_POWER
        by_chance = -0.5 * (max(found.likeness - mean, 0) / sd) ** 2 - np.log(2.5 * sd)
        shown = found.spread**2 / (found.spread**2 + self._noise**2)
        shown *= self.sample.solutions.p_tumour
        factors = -np.logaddexp([-self.log_factor, -self._log_own_factor], -np.log(_DECISIVE))
        # Where likeness can tell, how well the lead's profile fits adds nothing.
        logit = shown * (np.log(related + _LIKENESS_FLOOR) - by_chance) - np.log(_UNRELATED)
        return _logistic(logit + (1 - shown) * (factors[0] - factors[1]))

    @cached_property
    def chances(self) -> tuple[float, float, float]:
        """Of no tumour, of the lead's, and of one that the sample alone must describe."""
        lead, own = self.lead.solutions.p_tumour, self.sample.solutions.p_tumour
        either = np.logaddexp(self.log_factor, self._log_own_factor + np.log(_UNRELATED))
        tumour = (
            1.0 if self.sample.fit.settings.purity else _logistic(either - np.log1p(_UNRELATED))
        )
        led = lead * tumour * self.p_related * (1 - self._scaled.p_apart)
        if self.sample.sites and not self.lead.sites:  # Its alleles say more than the lead can.
            led *= 1 - own
        apart = lead * tumour + (1 - lead) * own - led
        return max(1 - led - apart, 0), led, apart

    def level_of(self, lead_level: Floats | float, dilution: Floats | float) -> Floats:
        """The sample's level where the lead has this one."""
        ratios = np.exp2(lead_level - self.regression.lead_centre)
        return self.regression.centre + np.log2(alleles.diluted(ratios, ratios, dilution)[0])

    @cached_property
    def _scaled(self) -> "_Scaled":
        """Each of the lead's solutions, with the sample's purity under it.

        Private events make the dilution too small. So as far as the sample shows any, its purity is
        that of its own points with the lead's ploidy, as far as those agree with each other.
        """
        found, own, fitted = self.lead.solutions, self.sample.solutions, self.regression
        points = _resample(found.weights(self.lead.fit.settings.solution) * (found.purity > 0))
        # Two copies in the lead's tumour cells give the ratio of its baseline, times its purity.
        ratios, purest = np.exp2(found.baseline[points] - fitted.lead_centre), found.purity[points]
        purity = 2 * alleles.diluted(ratios, purest / 2, self._quantiles)[1].clip(5e-5)
        ploidy, baseline = (
            found.ploidy[points],
            self.level_of(found.baseline[points], self._quantiles),
        )
        shared = (np.median(self._quantiles) * fitted.lead_spread) ** 2
        private = max(fitted.spread**2 - shared, 0) / (fitted.spread**2 + self._noise**2)
        p_apart, is_tumour = 0.0, own.purity > 0
        for number in np.unique(found.solution[points]):
            these = np.flatnonzero(found.solution[points] == number)
            misfit = (own.ploidy - found.means["ploidy"][number]) / _PLOIDY_CHANGE
            weights = own.weight * is_tumour / (1 + misfit**2 / 8) ** 6
            alike = _resample(weights)
            doubt = np.log(own.purity[alike] + 1e-3).var() + _LEAST_DOUBT**2
            evolved = own.p_tumour**2 * private**4 / (private**4 + doubt**2)
            p_apart += len(these) / _POINTS * evolved / (1 + weights.sum() / _RESCALED)
            these = these[_SHUFFLED[: len(these)] < evolved]
            taken = alike[(np.arange(len(these)) * _POINTS + _POINTS // 2) // max(len(these), 1)]
            purity[these], ploidy[these] = own.purity[taken], own.ploidy[taken]
            baseline[these] = own.baseline[taken]
        solutions = Solutions.of(
            found.solution[points],
            purity=purity,
            ploidy=ploidy,
            baseline=baseline,
            doubled=found.doubled[points],
            weight=np.ones(_POINTS),
            limit=float(np.quantile(purity, INTERVAL[1])),
        )
        dilutions = purity / np.maximum(purest * ratios + purity * (1 - ratios), 1e-3)
        return _Scaled(solutions, float(np.median(dilutions)), p_apart)

    @property
    def _noise(self) -> float:
        """The spread that waves alone may give its fitted ratios."""
        return self.sample.resolution / 3

    @property
    def led(self) -> Solutions:
        """The solutions, given that it holds the lead's tumour."""
        return self._scaled.solutions

    @property
    def baseline(self) -> float:
        """The level of the lead's baseline."""
        return float(self.level_of(self.lead.fit.interpretation.baseline, self.dilution))

    @property
    def dilution(self) -> float:
        return self._scaled.dilution

    @cached_property
    def solutions(self) -> Solutions:
        (none, led, apart), own = self.chances, self.sample.solutions
        tumours = own.weight * (own.purity > 0)
        columns = {
            "purity": [[0], self.led.purity, own.purity],
            "ploidy": [[2], self.led.ploidy, own.ploidy],
            "baseline": [[self.regression.centre], self.led.baseline, own.baseline],
            "doubled": [[False], self.led.doubled, own.doubled],
            "weight": [[none], led * self.led.weight, apart * tumours / (tumours.sum() + 1e-300)],
        }
        numbers = np.concatenate([[-1], self.led.solution, own.solution.astype(np.int64) + 256])
        limit = self.led.limit if np.isfinite(self.regression.error) else own.limit
        lead = self.lead.solutions.p_tumour
        joined = {name: np.concatenate(parts) for name, parts in columns.items()}
        return Solutions.of(numbers, limit=lead * limit + (1 - lead) * own.limit, **joined)

    @cached_property
    def p_led(self) -> float:
        """The share of the draws that lean on the lead's."""
        none, led, apart = self.chances
        led *= _faintness(self.led)
        return float(led / (led + none + apart * _faintness(self.sample.solutions) + 1e-300))


def _resample(weights: Floats) -> Ints:
    below = (weights + 1e-300).cumsum()
    return np.asarray(below.searchsorted((np.arange(_POINTS) + 0.5) / _POINTS * below[-1]))


def _faintness(found: Solutions) -> float:
    purities = found.purity[found.purity > 0]
    weights = found.weight[found.purity > 0] + 1e-300
    return float(np.average(1 / (1 + (_FAINT / purities) ** 4), weights=weights))


def _logistic(x: float) -> float:
    return float((1 + np.tanh(x / 2)) / 2)
