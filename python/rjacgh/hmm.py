"""The hidden Markov models at given parameters, in double precision. States count from 0."""

import math
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from rjacgh import _core
from rjacgh._util.arrays import Floats, Ints
from rjacgh._util.checks import seed_of
from rjacgh.errors import InputError
from rjacgh.fitting.result import Fit
from rjacgh.models.base import Observations

__all__ = ["PaperModel", "RobustModel", "state_probabilities"]

#: Limits under which squares and their sums stay finite.
_HUGE, _TINY = 1e50, 1e-50
_MAX_PROBES = 2**32 - 2
#: The scale of the Cauchy density of outliers.
_OUTLIER_SCALE = 0.5


class PaperModel:
    """The model of ``model="paper"`` and ``"cran"``. Its distances are scaled, from 0 to 1.

    Parameters
    ----------
    means, variances
        One for each state; a single variance is shared.
    beta
        k × k, with a zero diagonal. Q_ij(x) is proportional to exp(−β_ij (1 − x)).
    initial
        The distribution of each chromosome's first state; uniform by default.
    """

    def __init__(
        self,
        *,
        means: ArrayLike,
        variances: ArrayLike,
        beta: ArrayLike,
        initial: ArrayLike | None = None,
    ) -> None:
        self.means = _means(means)
        k = len(self.means)
        self.variances = _numbers("variances", variances, _TINY, _HUGE, (k,))
        self.beta = _numbers("beta", beta, 0, _HUGE, (k, k))
        if self.beta.diagonal().any():
            raise InputError(f"beta has the diagonal {self.beta.diagonal()}; it must be 0.")
        self.initial = _distribution("initial", initial, k)

    def transition_matrix(self, distance: ArrayLike) -> Floats:
        """Q[from, to] over a distance. An array of distances adds its axes in front."""
        x = _numbers("distance", distance, 0, 1)
        return _core.paper_transitions(self._params, x.ravel()).reshape(x.shape + self.beta.shape)

    def log_likelihood(
        self,
        y: ArrayLike,
        distances: ArrayLike | None = None,
        *,
        chrom: ArrayLike | None = None,
        weight: ArrayLike | None = None,
    ) -> float:
        """ln p(y), with the states summed out.

        Parameters
        ----------
        y
            NaN where missing.
        distances
            From each probe to the next; 0 by default. As in R, −1 ends a chromosome.
        chrom
            A name for each probe. A new name starts a chromosome.
        weight
            Each probe's variance is divided by its weight.
        """
        probes = _probes(y, distances, chrom, weight, 0, 1)
        return _core.paper_log_likelihood(probes, self._params, self.initial)

    def viterbi(
        self,
        y: ArrayLike,
        distances: ArrayLike | None = None,
        *,
        chrom: ArrayLike | None = None,
        weight: ArrayLike | None = None,
    ) -> Ints:
        """The likeliest path, as a state for each probe. Arguments are as in `log_likelihood`."""
        probes = _probes(y, distances, chrom, weight, 0, 1)
        return _core.paper_viterbi(probes, self._params, self.initial).astype(np.int64)

    def simulate(
        self, n: int, distances: ArrayLike | None = None, *, first: int | None = None, seed: int = 1
    ) -> pl.DataFrame:
        """``state`` and ``log2`` for ``n`` probes of one chromosome, from state ``first``."""
        rng, first = _start(n, first, self.initial, seed)
        x = _numbers("distances", 0 if distances is None else distances, 0, 1, (n - 1,))
        states, y = _core.paper_simulate(self._params, first, x, int(rng.integers(2**63)))
        return pl.DataFrame({"state": states.astype(np.int64), "log2": y})

    @property
    def _params(self) -> tuple[Floats, Floats, Floats]:
        return self.means, self.variances, self.beta.ravel()


class RobustModel:
    """The default model's states, transitions and outliers, without its waves and focal events.

    Its distances are in any unit, such as bases.

    Parameters
    ----------
    means, sds
        One for each state; a single sd is shared.
    rate
        λ: over a distance d the state is kept with probability exp(−λd), and otherwise redrawn.
    shares
        π, the distribution of a redrawn state; uniform by default.
    correlation, reach
        Neighbours' noise has the correlation ``correlation`` / (1 + d / ``reach``).
    outlier_rate
        The chance that a value comes from a Cauchy density instead of its state.
    """

    def __init__(
        self,
        *,
        means: ArrayLike,
        sds: ArrayLike,
        rate: float,
        shares: ArrayLike | None = None,
        correlation: float = 0.0,
        reach: float = math.inf,
        outlier_rate: float = 0.0,
    ) -> None:
        self.means = _means(means)
        self.sds = _numbers("sds", sds, _TINY, _HUGE, self.means.shape)
        self.rate = float(_numbers("rate", rate, 0, _HUGE, ()))
        self.shares = _distribution("shares", shares, len(self.means))
        self.correlation = float(_numbers("correlation", correlation, 0, 0.99, ()))
        self.reach = float(_numbers("reach", reach, _TINY, math.inf, ()))
        self.outlier_rate = float(_numbers("outlier_rate", outlier_rate, 0, 0.5, ()))

    def transition_matrix(self, distance: ArrayLike) -> Floats:
        """Q[from, to] over a distance. An array of distances adds its axes in front."""
        redraw = self._redraw(_numbers("distance", distance, 0, _HUGE))[..., None, None]
        return (1 - redraw) * np.eye(len(self.means)) + redraw * self.shares

    def log_likelihood(
        self,
        y: ArrayLike,
        distances: ArrayLike | None = None,
        *,
        chrom: ArrayLike | None = None,
        weight: ArrayLike | None = None,
    ) -> float:
        """ln p(y). Arguments are as in `PaperModel.log_likelihood`; distances are 1 by default."""
        return _core.robust_log_likelihood(_probes(y, distances, chrom, weight, 1, _HUGE), self)

    def viterbi(
        self,
        y: ArrayLike,
        distances: ArrayLike | None = None,
        *,
        chrom: ArrayLike | None = None,
        weight: ArrayLike | None = None,
    ) -> Ints:
        """Each probe's state on the likeliest course of states, redraws and outliers."""
        probes = _probes(y, distances, chrom, weight, 1, _HUGE)
        return _core.robust_viterbi(probes, self).astype(np.int64)

    def simulate(
        self, n: int, distances: ArrayLike | None = None, *, first: int | None = None, seed: int = 1
    ) -> pl.DataFrame:
        """``state``, ``log2`` and ``outlier`` for ``n`` probes of one chromosome.

        It starts in state ``first``. Distances are 1 by default.
        """
        rng, first = _start(n, first, self.shares, seed)
        gaps = _numbers("distances", 1 if distances is None else distances, 0, _HUGE, (n - 1,))
        redrawn = rng.random(n - 1) < self._redraw(gaps)
        picks = np.append(first, rng.choice(len(self.means), int(redrawn.sum()), p=self.shares))
        states = picks[np.append(0, redrawn.cumsum())]
        outlier = rng.random(n) < self.outlier_rate
        linked = ~redrawn & ~outlier[:-1]
        carry = np.append(0, linked * self.correlation / (1 + gaps / self.reach))
        noise = self.sds[states] * np.sqrt(1 - carry**2) * rng.standard_normal(n)
        # Solves noise[t] += carry[t] * noise[t - 1] by doubling the reach of each term.
        lag = 1
        while carry.max() > 1e-17:
            noise[lag:] += carry[lag:] * noise[:-lag]
            carry[lag:] *= carry[:-lag]
            lag *= 2
        y = self.means[states] + noise
        y[outlier] = np.median(y) + _OUTLIER_SCALE * rng.standard_cauchy(int(outlier.sum()))
        return pl.DataFrame({"state": states, "log2": y, "outlier": outlier})

    def _redraw(self, distances: Floats) -> Floats:
        return np.asarray(-np.expm1(-self.rate * distances))


def state_probabilities(
    fit: Fit, k: int | None = None, *, chrom: str | None = None
) -> pl.DataFrame:
    """For each probe, the share of the draws with ``k`` states that put it in each of them.

    The columns ``state_1`` … follow the rows of ``fit.states(k)``. By default ``k`` is the
    likeliest number. A fit with ``scope="chromosome"`` needs ``chrom``. Probes about which there
    is no evidence are left out.
    """
    signal, draws = fit.signal, fit.draws
    if (chrom is not None or draws.n_parts > 1) and str(chrom) not in signal.chroms:
        raise InputError(f"chrom is {chrom!r}; choose one of {', '.join(signal.chroms)}.")
    index = 0 if chrom is None else signal.chroms.index(str(chrom))
    probes = slice(None) if chrom is None else slice(*signal.offsets[index : index + 2].tolist())
    rows, columns = draws.with_k(index if draws.n_parts > 1 else 0, k)[1], {}
    for state, own in enumerate(rows.T, 1):
        chosen = np.zeros(len(draws.levels))
        chosen[own] = 1
        visits = draws.average(draws.by_row(chosen))[probes] * draws.n_draws
        columns[f"state_{state}"] = visits.round() / len(rows)
    places = fit.table.select("chrom", "start", "end").filter(pl.Series(signal.rows))
    return places[probes].with_columns(**columns)


def _floats(name: str, given: Any) -> Floats:
    try:
        return np.array(given, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers ({error}).") from error


def _numbers(
    name: str, given: Any, low: float, high: float, shape: tuple[int, ...] | None = None
) -> Floats:
    """``given``, checked. One number stands for a whole vector."""
    values = _floats(name, given)
    if shape is not None and values.shape != shape:
        if values.size != 1 or len(shape) != 1:
            raise InputError(f"{name} has the shape {values.shape}, but must have {shape}.")
        values = np.full(shape, values.item())
    wrong = values[~((values >= low) & (values <= high))]
    if wrong.size:
        raise InputError(f"{name} holds {wrong[0]:g}; use numbers from {low:g} to {high:g}.")
    return values


def _means(given: ArrayLike) -> Floats:
    means = np.atleast_1d(_numbers("means", given, -_HUGE, _HUGE))
    if means.ndim != 1 or not means.size:
        raise InputError(f"means has the shape {means.shape}; give one number for each state.")
    return means


def _distribution(name: str, given: ArrayLike | None, k: int) -> Floats:
    shares = _numbers(name, 1 / k if given is None else given, 0, 1, (k,))
    if abs(shares.sum() - 1) > 1e-3:
        raise InputError(f"{name} adds up to {shares.sum():g}; it must add up to 1.")
    return np.asarray(shares / shares.sum())


def _start(n: int, first: int | None, shares: Floats, seed: int) -> tuple[np.random.Generator, int]:
    """The random stream of a simulation, and its first state."""
    if not (isinstance(n, int | np.integer) and 1 <= n <= _MAX_PROBES):
        raise InputError(f"n is {n!r}; use a whole number from 1 to {_MAX_PROBES:,}.")
    if first is not None and first not in range(len(shares)):
        raise InputError(f"first is {first!r}; the states are 0 to {len(shares) - 1}.")
    rng = np.random.default_rng(seed_of(seed))
    return rng, int(rng.choice(len(shares), p=shares) if first is None else first)


def _probes(
    y: Any, distances: Any, chrom: Any, weight: Any, usual: float, furthest: float
) -> Observations:
    values = _floats("y", y)
    if values.ndim != 1 or not 1 <= values.size <= _MAX_PROBES:
        raise InputError(f"y has the shape {values.shape}; give one value for each probe.")
    _numbers("y", values[np.isfinite(values)], -_HUGE, _HUGE)
    n = len(values)
    steps = _numbers("distances", usual if distances is None else distances, -1, _HUGE, (n - 1,))
    ends = steps == -1
    if chrom is not None:
        names = np.asarray(chrom)
        if names.shape != (n,):
            raise InputError(f"chrom has the shape {names.shape}, but y has {n:,} values.")
        ends |= names[1:] != names[:-1]
    gaps = _numbers("distances", np.append(0, np.where(ends, 0, steps)), 0, furthest)
    offsets = np.concatenate([[0], np.flatnonzero(ends) + 1, [n]]).astype(np.uint32)
    weights = None if weight is None else _numbers("weight", weight, 0, _HUGE, (n,))
    return Observations(values, weights, gaps, offsets, np.ones(len(offsets) - 1, np.bool_))
