"""The published model, with the priors and labels of the paper or of the R package."""

import warnings

import numpy as np
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Floats, Ints
from rjacgh.errors import RjacghWarning
from rjacgh.models.base import Model, Observations, Progress, limits
from rjacgh.models.distances import distance_scales, scaled_gaps
from rjacgh.models.draws import Draws

#: The default of the R package.
K_MAX = 6
#: These models have no outliers, so a probe counts as one this many sds from its level.
_OUTLIER_SDS = 4.0


class Paper(Model):
    """Its transition parameters are β: k × k, by rows."""

    TRANSITION_POWER = 2
    R_PRIORS = False

    def sample(self, threads: int | None = None, progress: Progress | None = None) -> Draws:
        signal, settings, x = self.signal, self.settings, scaled_gaps(self)
        steps = np.delete(x, signal.offsets[:-1])
        if settings.max_distance is not None and 2 * (steps > 0.9).sum() > steps.size:
            warnings.warn(
                f"max_distance is {settings.max_distance:g}, so most neighbours count as "
                "independent and each probe is called alone. Give a distance well above the "
                "usual gap.",
                RjacghWarning,
                stacklevel=4,
            )
        bounds = limits(signal.values)
        values = signal.values.clip(*bounds)
        data = Observations(values, signal.weights, x, signal.offsets, signal.autosomal)
        job = (self, data, threads, progress)
        k = settings.priors.k or (1.0,) * (settings.k_max or K_MAX)
        return Draws(**_core.sample_paper(job, self.R_PRIORS, k, bounds))

    def outliers(self, draws: Draws) -> Floats:
        residuals = np.abs(self.signal.values - draws.average(draws.levels))
        return np.asarray(residuals > _OUTLIER_SDS * draws.average(draws.sds), np.float64)

    def unprobed(self, chromosome: Ints, bases: Floats) -> Floats:
        """An interval counts as one more probe, at its middle."""
        scales = distance_scales(self)
        from_middle, scaled = bases[::2] + bases[1] / 2, np.zeros_like(bases)
        for part, scale in enumerate(scales):
            rows = (chromosome == part) | (len(scales) == 1)
            scaled[::2, rows] = scale(from_middle[:, rows])
        return scaled

    def staying(self, draws: Draws, part: int, chosen: NDArray[np.intp]) -> tuple[Floats, Floats]:
        x, scale = np.linspace(0, 1, 50), distance_scales(self)[part]
        beta = self.beta(draws, part, chosen, np.arange(draws.k[chosen[0], part])[None])
        chances = 1 / np.exp(-beta[..., None] * (1 - x)).sum(axis=2)
        return scale.offset + x * scale.span, chances.mean(axis=0)

    def beta(self, draws: Draws, part: int, chosen: NDArray[np.intp], states: Ints) -> Floats:
        first, k = (a[chosen, part, None, None] for a in (self.transition_starts(draws), draws.k))
        return np.asarray(draws.transition[first + k * states[:, :, None] + states[:, None, :]])


class Cran(Paper):
    R_PRIORS = True

    @property
    def band(self) -> tuple[float, float, bool, tuple[float, float]]:
        given = self.settings
        return given.normal_reference, given.window, given.single_state, limits(self.signal.values)
