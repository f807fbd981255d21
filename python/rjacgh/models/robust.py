"""The default model; see docs/model.md."""

import numpy as np
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Floats, Ints
from rjacgh.models.base import Model, Progress
from rjacgh.models.distances import distance_scales
from rjacgh.models.draws import Draws

#: R takes the exponential of β, which overflows a little above this.
_LARGEST_BETA = 700.0


class Robust(Model):
    """Its transition parameters are π, the distribution of a redrawn state."""

    SCALARS = (*Model.SCALARS, "rate", "correlation", "outlier_rate")
    TRANSITION_POWER = 1

    def sample(self, threads: int | None = None, progress: Progress | None = None) -> Draws:
        return Draws(**_core.sample_robust((self, self.signal, threads, progress)))

    def rates(self, draws: Draws) -> Floats:
        return draws.trace("rate").flatten()

    def staying(self, draws: Draws, part: int, chosen: NDArray[np.intp]) -> tuple[Floats, Floats]:
        shares = self._shares(draws, part, chosen, np.arange(draws.k[chosen[0], part]))
        rates = draws.trace("rate")[chosen, part, None, None]
        distances = np.linspace(0, min(self.signal.end.max(), 5 / rates.mean()), 100)
        kept = np.exp(-rates * distances)
        return distances, (kept + (1 - kept) * shares[:, :, None]).mean(axis=0)

    def beta(self, draws: Draws, part: int, chosen: NDArray[np.intp], states: Ints) -> Floats:
        """The β that gives the same transitions over the median gap."""
        shares = self._shares(draws, part, chosen, states)
        gap = max(float(np.median(self.signal.gaps)), 1)
        redraw = -np.expm1(-gap * draws.trace("rate")[chosen, part, None, None])
        stay = 1 - redraw + redraw * shares[:, :, None]
        with np.errstate(divide="ignore"):
            odds = np.log(stay / (redraw * shares[:, None, :]))
        x = distance_scales(self)[part](np.array(gap))
        beta = (odds / np.maximum(1 - x, 1e-3)).clip(0, _LARGEST_BETA)
        return np.asarray(beta * (1 - np.eye(beta.shape[1])))

    def _shares(self, draws: Draws, part: int, chosen: NDArray[np.intp], states: Ints) -> Floats:
        return draws.transition.take(self.transition_starts(draws)[chosen, part, None] + states)
