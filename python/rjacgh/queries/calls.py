"""Calls at a false discovery rate, single-clone candidates and the fraction of genome altered."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh.biology.annotate import blanked
from rjacgh.draws import Floats
from rjacgh.posterior.probes import CALLS, GAIN, LOSS, NORMAL
from rjacgh.queries.posterior import Posterior, covered_bases, outlier_probabilities, running_total

if TYPE_CHECKING:
    from rjacgh.result import Fit


def call_table(fit: "Fit", fdr: float, min_probability: float) -> pl.DataFrame:
    """See `Fit.calls`."""
    probes = fit.probes()
    loss, gain = probes["p_loss"].to_numpy(), probes["p_gain"].to_numpy()
    best, tested = np.maximum(loss, gain), probes["call"].is_not_null().to_numpy()
    q_value = np.full(len(best), np.nan)
    q_value[tested] = q_values(1 - best[tested])
    called = (q_value <= fdr) & (best >= min_probability) & (best > 0)
    call = np.where(called, np.where(loss >= gain, LOSS, GAIN), NORMAL)
    probes = probes.with_columns(blanked(CALLS.gather(pl.Series(call)), ~tested))
    after_call = probes.columns.index("call") + 1
    return probes.insert_column(after_call, pl.Series("q_value", q_value, nan_to_null=True))


def q_values(errors: Floats) -> Floats:
    """The mean chance of error among all calls that are at least as sure as each one."""
    values, inverse, counts = np.unique(errors.round(12), return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(values * counts) / counts.cumsum())[inverse])


def single_clone_table(fit: "Fit", min_probability: float) -> pl.DataFrame:
    """See `Fit.single_clones`."""
    layout, found = fit.layout, fit.marginals
    # A lone probe is an outlier in some draws, and has a state of its own in others.
    probability = (outlier_probabilities(fit) + _core.lone_probes(Posterior.of(fit))).clip(0, 1)
    probes = np.flatnonzero((probability >= min_probability) & ~np.isnan(layout.values))
    chromosome = layout.chromosome_of(probes)
    low, high = (layout.offsets[chromosome + side].astype(np.int64) for side in (0, 1))
    sides = (np.where(probes > low, -1, 1), np.where(probes + 1 < high, 1, -1))
    around = sum(found.level[(probes + side).clip(low, high - 1)] for side in sides) / 2
    shift = layout.values[probes] - np.where(high - low > 1, around, fit.labels.baseline)
    rows = pl.Series(np.flatnonzero(layout.rows)[probes])
    names = fit.table.get_column("probe", default=pl.Series("probe", dtype=pl.String))
    return pl.DataFrame(
        [
            *(column.gather(rows) for column in fit.table.get_columns()[:5]),
            names.gather(rows) if len(names) else names.clear(len(rows)),
            CALLS.gather(pl.Series(np.where(shift < 0, LOSS, GAIN))).alias("direction"),
            pl.Series("probability", probability[probes]),
            pl.Series("shift", shift),
        ]
    )


def fraction_table(fit: "Fit", credibility: float) -> pl.DataFrame:
    """See `Fit.fraction_altered`."""
    layout, labels = fit.layout, fit.labels
    counted = np.repeat(layout.autosomal | ~layout.autosomal.any(), np.diff(layout.offsets))
    reach = running_total(covered_bases(layout) * counted)
    loss, gain = (_core.totals(fit.draws, label, reach) for label in (labels.loss, labels.gain))
    fractions = (np.array([loss + gain, loss, gain]) / reach[-1]).clip(0, 1)
    low, high = np.quantile(fractions, [(1 - credibility) / 2, (1 + credibility) / 2], axis=1)
    return pl.DataFrame(
        {
            "sample": [fit.sample] * 3,
            "alteration": ["any", "loss", "gain"],
            "fraction": fractions.mean(axis=1),
            "low": low,
            "high": high,
        }
    )
