"""Calls at a false discovery rate, single-clone candidates and the fraction of genome altered."""

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.arrays import Floats
from rjacgh._util.frames import blanked
from rjacgh.posterior import GAIN, LOSS, NORMAL, Posterior, call_names
from rjacgh.posterior.bases import autosomal_bases
from rjacgh.posterior.paths import least_step
from rjacgh.posterior.probes import probe_table


def call_table(fit: Posterior, fdr: float, min_probability: float) -> pl.DataFrame:
    """See `Fit.calls`."""
    probes = probe_table(fit)
    loss, gain = probes["p_loss"].to_numpy(), probes["p_gain"].to_numpy()
    best, tested = np.maximum(loss, gain), probes["call"].is_not_null().to_numpy()
    q_value = np.full(len(best), np.nan)
    q_value[tested] = q_values(1 - best[tested])
    called = (q_value <= fdr) & (best >= min_probability) & (best > 0)
    call = np.where(called, np.where(loss >= gain, LOSS, GAIN), NORMAL)
    probes = probes.with_columns(blanked(call_names(call), ~tested))
    after_call = probes.columns.index("call") + 1
    return probes.insert_column(after_call, pl.Series("q_value", q_value, nan_to_null=True))


def q_values(errors: Floats) -> Floats:
    """The mean chance of error among all calls that are at least as sure as each one."""
    values, inverse, counts = np.unique(errors.round(12), return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(values * counts) / counts.cumsum())[inverse])


def single_clone_table(fit: Posterior, min_probability: float) -> pl.DataFrame:
    """See `Fit.single_clones`."""
    signal, found = fit.signal, fit.marginals
    # A lone probe is an outlier in some draws, and has a state of its own in others.
    alone = _core.lone_probes(fit, least_step(fit))
    probability = (fit.model.outliers(fit.draws) + alone).clip(0, 1)
    probes = np.flatnonzero((probability >= min_probability) & ~np.isnan(signal.values))
    chromosome = signal.chromosome_of(probes)
    low, high = (signal.offsets[chromosome + side].astype(np.int64) for side in (0, 1))
    sides = (np.where(probes > low, -1, 1), np.where(probes + 1 < high, 1, -1))
    around = sum(found.level[(probes + side).clip(low, high - 1)] for side in sides) / 2
    shift = signal.values[probes] - np.where(high - low > 1, around, fit.interpretation.baseline)
    rows = fit.table[np.flatnonzero(signal.rows)[probes]]
    return rows[:, :5].with_columns(
        probe=rows["probe"] if "probe" in rows else pl.lit(None, pl.String),
        direction=call_names(np.where(shift < 0, LOSS, GAIN)),
        probability=pl.Series(probability[probes]),
        shift=pl.Series(shift),
    )


def fraction_table(fit: Posterior, credibility: float) -> pl.DataFrame:
    """See `Fit.fraction_altered`."""
    meaning, bases = fit.interpretation, autosomal_bases(fit.signal)
    loss, gain = (_core.totals(fit.draws, label, bases) for label in (meaning.loss, meaning.gain))
    fractions = (np.array([loss + gain, loss, gain]) / bases[-1]).clip(0, 1)
    # Solutions differ so much that their mean would be none of them.
    centre = np.median if meaning.solutions else np.mean
    low, high = np.quantile(fractions, [(1 - credibility) / 2, (1 + credibility) / 2], axis=1)
    return pl.DataFrame(
        {
            "sample": [fit.sample] * 3,
            "alteration": ["any", "loss", "gain"],
            "fraction": centre(fractions, axis=1),
            "low": low,
            "high": high,
        }
    )
