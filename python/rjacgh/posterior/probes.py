"""Model averaging: what all the draws together say of each probe."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh.draws import Draws, Floats
from rjacgh.layout import Layout
from rjacgh.posterior.labels import Labels

LOSS, NORMAL, GAIN = range(3)
CALLS = pl.Series("call", ["loss", "normal", "gain"])


@dataclass(frozen=True, eq=False, repr=False)
class Marginals:
    """Posterior means, for each probe of the layout."""

    p_loss: Floats
    p_normal: Floats
    p_gain: Floats
    level: Floats
    #: `LOSS`, `NORMAL` or `GAIN`.
    call: NDArray[np.uint8]


def average(draws: Draws, per_state: Floats) -> Floats:
    """For each probe, the posterior mean of a quantity that is given for each state."""
    return _core.average(draws, per_state, 0, draws.n_draws)


def marginals(draws: Draws, labels: Labels) -> Marginals:
    loss, gain = average(draws, labels.loss), average(draws, labels.gain)
    normal = 1 - loss - gain
    for p in (loss, normal, gain):
        p.clip(0, 1, out=p)
    call = np.full(len(loss), NORMAL, np.uint8)
    call[(loss > normal) & (loss >= gain)] = LOSS
    call[(gain > normal) & (gain > loss)] = GAIN
    return Marginals(loss, normal, gain, average(draws, draws.levels), call)


def probe_table(
    table: pl.DataFrame, layout: Layout, draws: Draws, found: Marginals
) -> pl.DataFrame:
    """The input's rows with their results; null where there is no evidence."""
    outliers = draws.outliers.astype(np.float64)
    side = (layout.values > found.level).astype(np.int8) - (layout.values < found.level)
    results = [
        pl.Series("p_loss", found.p_loss),
        pl.Series("p_normal", found.p_normal),
        pl.Series("p_gain", found.p_gain),
        pl.Series("p_outlier", outliers),
        CALLS.gather(pl.Series(found.call)),
        pl.Series("mean", found.level),
        pl.Series("outlier_sign", side * (outliers > 0.5)),
    ]
    if len(found.call) < table.height:
        source = pl.Series(layout.rows.cumsum(dtype=np.uint32) - layout.rows)
        source = source.scatter(np.flatnonzero(~layout.rows), None)
        results = [column.gather(source) for column in results]
    given = table.get_columns()
    return pl.DataFrame([*given[:5], *results, *given[5:]])
