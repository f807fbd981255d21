"""How far the Monte Carlo figures can be trusted."""

from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.arrays import Floats
from rjacgh.errors import require
from rjacgh.models import Draws
from rjacgh.posterior import Posterior
from rjacgh.posterior.states import by_part


def trace_rows(draws: Draws, part: int, names: list[str]) -> list[dict[str, str | float]]:
    """Mean, sd, Monte Carlo error, rank-normalised R̂ and bulk ESS of each named quantity."""
    rows: list[dict[str, str | float]] = []
    for name in names:
        trace = np.ascontiguousarray(draws.trace(name)[:, part])
        rhat, ess = _core.rhat_and_ess(trace, draws.n_chains)
        mean, sd = float(trace.mean()), float(trace.std())
        figures = {"mean": mean, "sd": sd, "mcse": sd / ess**0.5, "rhat": rhat, "ess": ess}
        rows.append({"quantity": name, **figures})
    return rows


def probability_errors(fit: Posterior) -> Floats:
    """Each probe's Monte Carlo standard error of P(loss) or P(gain), whichever is larger.

    It comes from the spread among half-chains, so it includes their disagreement.
    """
    draws, meaning = fit.draws, fit.interpretation
    edges = np.linspace(0, draws.n_draws, 2 * draws.n_chains + 1).astype(int)
    variances = []
    for label in (meaning.loss, meaning.gain):
        mean = draws.average(label)
        squares = np.zeros_like(mean)
        for first, last in pairwise(edges):
            deviation = draws.average(label, first, last)
            deviation -= mean
            squares += np.square(deviation, out=deviation)
        variances.append(squares / ((len(edges) - 1) * (len(edges) - 2)))
    return np.asarray(np.sqrt(np.maximum(*variances)))


def diagnostic_table(fit: Posterior) -> pl.DataFrame:
    """For each part: a row per parameter, and two for probabilities."""
    errors, tables = probability_errors(fit), []
    for part, probes in enumerate(fit.model.parts):
        rows = trace_rows(fit.draws, part, [*fit.draws.scalar_names, "k"])
        rows.append({"quantity": "probability_mean", "mcse": float(errors[probes].mean())})
        rows.append({"quantity": "probability_worst", "mcse": float(errors[probes].max())})
        tables.append(pl.DataFrame(rows))
    return by_part(tables, fit.model.part_names)


def convergence(fit: Posterior) -> dict[str, Any]:
    """The summary's columns on convergence."""
    draws, meaning = fit.draws, fit.interpretation
    watched = draws.scalar_names[:2]
    rows = [row for part in range(draws.n_parts) for row in trace_rows(draws, part, watched)]
    return {
        "converged": draws.converged,
        "sweeps": max(draws.sweeps),
        "rhat": max(row["rhat"] for row in rows),
        "ess": min(row["ess"] for row in rows),
        "mcse": float(probability_errors(fit).mean()),
        "chain_disagreement": _core.disagreement(draws, meaning.loss, meaning.gain),
    }


def to_arviz(fit: Posterior) -> Any:
    """The scalar parameters and ``k`` by chain and draw, as ArviZ's posterior group.

    The log-likelihood is named ``total_log_likelihood``, since ArviZ keeps the plain name for
    pointwise values. With ``scope="chromosome"`` there is a third dimension, ``chrom``.
    """
    arviz, draws = require("arviz", "arviz"), fit.draws
    chroms = fit.model.part_names
    shape = (draws.n_chains, -1, draws.n_parts) if chroms else (draws.n_chains, -1)
    traces: dict[str, Any] = {name: draws.trace(name).reshape(shape) for name in draws.scalar_names}
    traces["total_log_likelihood"] = traces.pop("log_likelihood")
    traces["k"] = draws.k.reshape(shape)
    labels = {"coords": {"chrom": chroms}, "dims": {n: ["chrom"] for n in traces}} if chroms else {}
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(posterior=traces, **labels)
    return arviz.from_dict({"posterior": traces}, **labels)
