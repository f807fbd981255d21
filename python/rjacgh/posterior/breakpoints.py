"""Breakpoints, each with the uncertainty of its existence, position and size."""

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.arrays import Floats
from rjacgh.posterior import Posterior
from rjacgh.posterior.paths import least_step


def find_steps(
    fit: Posterior, min_probability: float, credibility: float, min_step: float | None = None
) -> dict[str, Floats]:
    """The breakpoints, with positions as the number of the probe after them."""
    variances = fit.draws.by_row(fit.draws.sds**2 * fit.draws.variance_inflation)
    step = least_step(fit) if min_step is None else min_step
    return _core.find_breakpoints(fit, step, variances, min_probability, credibility)


def breakpoint_table(
    fit: Posterior, min_probability: float, credibility: float, min_step: float | None
) -> pl.DataFrame:
    """See `Fit.breakpoints`."""
    signal, found = fit.signal, find_steps(fit, min_probability, credibility, min_step)
    likeliest, first, last = (found[key].astype(np.int64) for key in ("likeliest", "first", "last"))
    # A probe that a breakpoint cuts takes the side on which its middle lies.
    low, high = ((signal.start[probe] + signal.end[probe]) // 2 for probe in (first - 1, last))
    latest = np.maximum(signal.start[likeliest] - 1, signal.start[likeliest - 1])
    pos = np.minimum((signal.end[likeliest - 1] + signal.start[likeliest]) // 2, latest)
    return pl.DataFrame(
        {
            "sample": pl.Series([fit.sample] * len(pos), dtype=pl.String),
            "chrom": pl.Series(signal.chroms).gather(pl.Series(signal.chromosome_of(likeliest))),
            "pos": pos,
            "start": np.minimum(low, pos),
            "end": np.maximum(high, pos),
            **{name: found[name] for name in ("probability", "step", "step_low", "step_high")},
        }
    )
