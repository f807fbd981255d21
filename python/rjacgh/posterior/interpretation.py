"""What the draws mean. Calls, events and copy numbers all rest on this one interpretation."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Codes, Floats, Record, stored
from rjacgh.models import Draws, Model

LOSS, NORMAL, GAIN = range(3)
CALLS = pl.Series("call", ["loss", "normal", "gain"])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Interpretation(Record):
    """Every state of every draw is labelled before any averaging, as in the stopping rule."""

    #: The level that counts as normal. Unless it was set, the median of those of the draws.
    baseline: float
    #: Whether another level has as good a claim to be the baseline.
    ambiguous: bool
    min_shift: float
    #: The level of the normal copy number. It is the baseline, unless ``"cran"`` has a ploidy.
    diploid: float
    #: The stated purity, or a lower one that the levels call for.
    purity: float | None
    #: For each row of the draws, 1 if it is lost and otherwise 0. ``"cran"`` has values in between.
    loss: Floats = stored(np.float64, "draws_row")
    gain: Floats = stored(np.float64, "draws_row")


def interpret(model: Model, draws: Draws) -> Interpretation:
    return Interpretation(**_core.interpret(draws, model))


def likeliest(p_loss: Floats, p_gain: Floats) -> Codes:
    """`LOSS`, `NORMAL` or `GAIN`. Normal wins a tie, and then loss."""
    return _core.likeliest(p_loss, p_gain)


def call_names(codes: NDArray[np.integer]) -> pl.Series:
    return CALLS[codes]
