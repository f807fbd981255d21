"""Whether a sample holds the lead's tumour, another one or none; and how much of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rjacgh._util.arrays import Floats, logistic
from rjacgh.patient import alleles
from rjacgh.patient.alleles import Phased
from rjacgh.patient.profile import Profile
from rjacgh.patient.ratios import Regression, regress
from rjacgh.patient.scale import POINTS, SHUFFLED, Scale, scale_of
from rjacgh.posterior.lattice import Solutions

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
#: The chance that a profile which is no tumour's comes again at another size, as a mosaic may.
#: Germline variants and artefacts keep their size to within the second, as often as tumours recur.
_ECHO, _SAME_SIZE = 0.03, 0.3
#: Under about this purity, calls need more than a probable tumour, as they do in a sample alone.
_FAINT = 0.05
#: The multiples of this, modulo 1, cover the unit interval evenly.
GOLDEN = 0.6180339887498949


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
    def of(cls, sample: Profile, lead: Profile) -> "Dilution | None":
        """None if the two have too few probes in common, or the lead has no change there."""
        if (found := regress(sample, lead)) is None:
            return None
        phased = alleles.phase(sample, lead)
        error = np.hypot(found.error, _RELATIVE_ERROR * found.estimate)
        logs = (
            -(_FREEDOM + 1) / 2 * np.log1p(((_DILUTIONS - found.estimate) / error) ** 2 / _FREEDOM)
        )
        if phased:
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
        shares = (np.arange(POINTS) * GOLDEN + 0.5 / POINTS) % 1
        scatter = np.sqrt(12) * _RELATIVE_ERROR * (SHUFFLED - 0.5)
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
        shown = found.spread**2 / (found.spread**2 + self.sample.false_spread**2)
        shown *= self.sample.solutions.p_tumour
        factors = -np.logaddexp([-self.log_factor, -self._log_own_factor], -np.log(_DECISIVE))
        # Where likeness can tell, how well the lead's profile fits adds nothing.
        logit = shown * (np.log(related + _LIKENESS_FLOOR) - by_chance) - np.log(_UNRELATED)
        return float(logistic(logit + (1 - shown) * (factors[0] - factors[1])))

    @cached_property
    def _p_lead(self) -> float:
        """That the lead has a tumour. A diluted copy of its profile is further evidence of that."""
        p, same = self.lead.solutions.p_tumour, np.mean(abs(self._quantiles - 1) < _SAME_SIZE)
        echo = _ECHO + (0.5 - _ECHO) * same
        repeated = float(logistic(self.log_factor))
        factor = max(0.5 / (echo * repeated + (1 - echo) * (1 - repeated)), 1)
        return float(p * factor / (p * factor + 1 - p))

    @cached_property
    def chances(self) -> tuple[float, float, float]:
        """Of no tumour, of the lead's, and of one that the sample alone must describe."""
        lead, own = self._p_lead, self.sample.solutions.p_tumour
        either = np.logaddexp(self.log_factor, self._log_own_factor + np.log(_UNRELATED))
        tumour = (
            1.0
            if self.sample.fit.settings.purity
            else float(logistic(either - np.log1p(_UNRELATED)))
        )
        led = lead * tumour * self.p_related * (1 - self._scale.p_apart)
        if self.sample.sites and not self.lead.sites:  # Its alleles say more than the lead can.
            led *= 1 - own
        apart = lead * tumour + (1 - lead) * own - led
        return max(1 - led - apart, 0), led, apart

    @cached_property
    def _scale(self) -> Scale:
        return scale_of(self.sample, self.lead, self.regression, self._quantiles)

    @property
    def led(self) -> Solutions:
        """The solutions, given that it holds the lead's tumour."""
        return self._scale.solutions

    @property
    def baseline(self) -> float:
        """The level of the lead's baseline."""
        baseline = self.lead.fit.interpretation.baseline
        return float(self.regression.level_of(baseline, self.dilution))

    @property
    def dilution(self) -> float:
        return self._scale.dilution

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
        lead = self._p_lead
        joined = {name: np.concatenate(parts) for name, parts in columns.items()}
        return Solutions.of(numbers, limit=lead * self.led.limit + (1 - lead) * own.limit, **joined)

    @cached_property
    def p_led(self) -> float:
        """The share of the draws that lean on the lead's."""
        if self.sample.sites and not self.lead.sites:  # The lead has no copies to give.
            return 0.0
        none, led, apart = self.chances
        led *= _faintness(self.led)
        return float(led / (led + none + apart * _faintness(self.sample.solutions) + 1e-300))


def _faintness(found: Solutions) -> float:
    purities = found.purity[found.purity > 0]
    weights = found.weight[found.purity > 0] + 1e-300
    return float(np.average(1 / (1 + (_FAINT / purities) ** 4), weights=weights))
