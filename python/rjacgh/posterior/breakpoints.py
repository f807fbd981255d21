"""Breakpoints, each with the uncertainty of its existence, position and size."""

import numpy as np
import polars as pl

from rjacgh import _core
from rjacgh._util.arrays import Floats
from rjacgh.posterior import Posterior
from rjacgh.posterior.paths import least_step

#: Neighbours on the grid of shares are closer than this.
_LEAST_SHARE_STEP = 0.025
_STEP = ("step", "step_low", "step_high")


def find_steps(
    fit: Posterior, min_probability: float, credibility: float, min_step: float | None = None
) -> dict[str, Floats]:
    """The breakpoints, with positions as the number of the probe after them."""
    variances = fit.draws.by_row(fit.draws.sds**2 * fit.draws.variance_inflation)
    step = least_step(fit) if min_step is None else min_step
    levels = fit.draws.row_levels
    return _core.find_breakpoints(fit, levels, step, variances, min_probability, credibility)


def find_allele_steps(
    fit: Posterior, min_probability: float, credibility: float, known: dict[str, Floats]
) -> dict[str, Floats]:
    """The breakpoints of the lesser allele's share that are none of the ``known`` ones."""
    draws, alleles = fit.draws, fit.signal.alleles
    if draws.shares is None or alleles is None:
        return {name: column[:0] for name, column in known.items()}
    shares = draws.by_row(draws.shares)
    variances = np.full(len(shares), len(fit.signal.values) / (4 * float(alleles.precision.sum())))
    found = _core.find_breakpoints(
        fit, shares, _LEAST_SHARE_STEP, variances, min_probability, credibility
    )
    sure = known["probability"] >= 0.5
    begun = np.searchsorted(np.sort(known["first"][sure]), found["last"], side="right")
    new = begun == np.searchsorted(np.sort(known["last"][sure]), found["first"])
    return {name: column[new] for name, column in found.items()}


def breakpoint_table(
    fit: Posterior, min_probability: float, credibility: float, min_step: float | None
) -> pl.DataFrame:
    """See `Fit.breakpoints`."""
    signal, found = fit.signal, find_steps(fit, min_probability, credibility, min_step)
    if fit.draws.shares is not None:
        more = find_allele_steps(fit, min_probability, credibility, found)
        more |= {name: np.full(len(more[name]), np.nan) for name in _STEP}
        order = np.argsort(np.append(found["likeliest"], more["likeliest"]), kind="stable")
        found = {name: np.append(column, more[name])[order] for name, column in found.items()}
    likeliest, first, last = (found[key].astype(np.int64) for key in ("likeliest", "first", "last"))
    # A probe that a breakpoint cuts takes the side on which its middle lies.
    low, high = ((signal.start[probe] + signal.end[probe]) // 2 for probe in (first - 1, last))
    latest = np.maximum(signal.start[likeliest] - 1, signal.start[likeliest - 1])
    pos = np.minimum((signal.end[likeliest - 1] + signal.start[likeliest]) // 2, latest)
    return pl.DataFrame(
        {
            "sample": pl.Series([fit.sample] * len(pos), dtype=pl.String),
            "chrom": pl.Series(signal.chroms)[signal.chromosome_of(likeliest)],
            "pos": pos,
            "start": np.minimum(low, pos),
            "end": np.maximum(high, pos),
            **{name: found[name] for name in ("probability", *_STEP)},
        },
        nan_to_null=True,
    )
