"""How far the Monte Carlo figures can be trusted."""

from itertools import pairwise

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh.draws import Draws, Floats
from rjacgh.posterior.labels import Labels


def trace_rows(draws: Draws, part: int, names: list[str]) -> list[dict[str, str | float]]:
    """Mean, sd, Monte Carlo error, rank-normalised R̂ and bulk ESS of each named quantity."""
    rows: list[dict[str, str | float]] = []
    for name in names:
        trace = np.ascontiguousarray(draws.trace(name)[:, part])
        rhat, ess = _core.rhat_and_ess(trace, draws.n_chains)
        mean, sd = float(trace.mean()), float(trace.std())
        rows.append(
            {
                "quantity": name,
                "mean": mean,
                "sd": sd,
                "mcse": sd / ess**0.5,
                "rhat": rhat,
                "ess": ess,
            }
        )
    return rows


def probability_errors(draws: Draws, labels: Labels) -> Floats:
    """Each probe's Monte Carlo standard error of P(loss) or P(gain), whichever is larger.

    It comes from the spread among half-chains, so it includes their disagreement.
    """
    edges = np.linspace(0, draws.n_draws, 2 * draws.n_chains + 1).astype(int)
    variances = []
    for label in (labels.loss, labels.gain):
        mean = _core.average(draws, label, 0, draws.n_draws)
        squares = np.zeros_like(mean)
        for first, last in pairwise(edges):
            deviation = _core.average(draws, label, first, last)
            deviation -= mean
            squares += np.square(deviation, out=deviation)
        variances.append(squares / ((len(edges) - 1) * (len(edges) - 2)))
    return np.asarray(np.sqrt(np.maximum(*variances)))


def diagnostic_tables(draws: Draws, labels: Labels, offsets: list[int]) -> list[pl.DataFrame]:
    """For each part, which starts at its offset: a row per parameter, and two for probabilities."""
    errors, tables = probability_errors(draws, labels), []
    for part, (first, last) in enumerate(pairwise(offsets)):
        rows = trace_rows(draws, part, [*draws.scalar_names, "k"])
        rows.append({"quantity": "probability_mean", "mcse": float(errors[first:last].mean())})
        rows.append({"quantity": "probability_worst", "mcse": float(errors[first:last].max())})
        tables.append(pl.DataFrame(rows))
    return tables
