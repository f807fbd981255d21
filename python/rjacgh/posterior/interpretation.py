"""What the draws mean. Calls, events and copy numbers all rest on this one interpretation."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rjacgh import _core
from rjacgh._util.arrays import Codes, Floats, Record, stored
from rjacgh.errors import InputError
from rjacgh.models import Draws, Model
from rjacgh.posterior.lattice import Karyotypes, Solutions, fitted_alleles, solve

LOSS, NORMAL, GAIN = range(3)
CALLS = pl.Series("call", ["loss", "normal", "gain"])
#: The baseline is ambiguous if solutions with another one have this much of the probability.
_RIVAL = 0.25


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
    #: Both are there if the alleles were fitted, and neither if not.
    solutions: Solutions | None = None
    karyotypes: Karyotypes | None = None


def interpret(
    model: Model, draws: Draws, solved: tuple[Solutions, Karyotypes | None] | None = None
) -> Interpretation:
    """By the lattice if there are alleles to fit, and otherwise by the baseline and a threshold."""
    settings, sample = model.settings, model.signal.table["sample"][0]
    if not fitted_alleles(model, draws):
        if settings.solution is not None:
            raise InputError(
                f"Sample {sample!r} has no fitted alleles, so it takes no solution. Give the "
                "purity and ploidy of one instead."
            )
        return Interpretation(**_core.interpret(draws, model))
    solutions, karyotypes = solved or solve(model, draws)
    if karyotypes is None:
        raise InputError(
            f"solution is {settings.solution}, but those of sample {sample!r} run from 0 to "
            f"{solutions.solution.max()}."
        )
    chosen = solutions.chosen(settings.solution)
    purity, baseline = chosen["purity"], chosen["baseline"]
    if settings.baseline is not None:
        baseline = settings.baseline
    rule = replace(settings, baseline=baseline, purity=max(purity, 0.01) if purity else None)
    found = _core.interpret(draws, replace(model, settings=rule))
    if settings.min_shift is None:
        for name, call in (("loss", LOSS), ("gain", GAIN)):
            found[name][len(draws.levels) :] = karyotypes.calls == call
    elsewhere = abs(solutions.baseline - baseline) > found["min_shift"] / 2
    found["ambiguous"] = bool(solutions.weights(settings.solution) @ elsewhere > _RIVAL)
    found["purity"] = settings.purity
    return Interpretation(**found, solutions=solutions, karyotypes=karyotypes)


def likeliest(p_loss: Floats, p_gain: Floats) -> Codes:
    """`LOSS`, `NORMAL` or `GAIN`. Normal wins a tie, and then loss."""
    return _core.likeliest(p_loss, p_gain)


def call_names(codes: NDArray[np.integer]) -> pl.Series:
    return CALLS[codes]
