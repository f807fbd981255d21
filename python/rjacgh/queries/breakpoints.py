"""Breakpoints, each with the uncertainty of its existence, position and size."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh.queries.posterior import Posterior

if TYPE_CHECKING:
    from rjacgh.result import Fit


def breakpoint_table(
    fit: "Fit", min_probability: float, credibility: float, min_step: float | None
) -> pl.DataFrame:
    """See `Fit.breakpoints`."""
    draws, layout = fit.draws, fit.layout
    variances = draws.sds**2
    if "correlation" in draws.scalar_names:
        correlation = draws.trace("correlation").mean()
        variances *= (1 + correlation) / (1 - correlation)
    posterior = Posterior.of(fit, min_step)
    found = _core.find_breakpoints(posterior, variances, min_probability, credibility)
    likeliest, first, last = (found[key].astype(np.int64) for key in ("likeliest", "first", "last"))
    # A probe that a breakpoint cuts takes the side on which its middle lies.
    low, high = ((layout.start[probe] + layout.end[probe]) // 2 for probe in (first - 1, last))
    latest = np.maximum(layout.start[likeliest] - 1, layout.start[likeliest - 1])
    pos = np.minimum((layout.end[likeliest - 1] + layout.start[likeliest]) // 2, latest)
    return pl.DataFrame(
        {
            "sample": pl.Series([fit.sample] * len(pos), dtype=pl.String),
            "chrom": pl.Series(layout.chroms).gather(pl.Series(layout.chromosome_of(likeliest))),
            "pos": pos,
            "start": np.minimum(low, pos),
            "end": np.maximum(high, pos),
            **{name: found[name] for name in ("probability", "step", "step_low", "step_high")},
        }
    )
