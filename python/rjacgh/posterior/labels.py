"""Which states are lost or gained. Each draw is labelled before any averaging."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from rjacgh import _core
from rjacgh.draws import Draws, Floats
from rjacgh.layout import Layout
from rjacgh.settings import Settings


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """The meaning of each row of the state table."""

    #: The level that counts as normal. Probabilities are conditional on it.
    baseline: float
    min_shift: float
    #: Whether another level has as good a claim to be the baseline.
    ambiguous: bool
    #: The levels that hold at least 5% of the autosomal probes, each with its share.
    peaks: list[tuple[float, float]]
    #: For each state, 1 if it is lost and otherwise 0. ``"cran"`` has values in between.
    loss: Floats
    gain: Floats


def label(draws: Draws, layout: Layout, settings: Settings) -> Labels:
    """Find the baseline, and compare every state with it."""
    baseline, min_shift, ambiguous, peaks = _core.labelling(
        draws, draws.levels, layout, settings, False
    )
    if settings.model == "cran":
        from rjacgh import paper

        loss, gain = paper.tail_labels(draws, layout, settings)
        return Labels(settings.normal_reference, min_shift, False, peaks, loss, gain)
    if settings.baseline is None and settings.ploidy is not None:
        from rjacgh.biology.copies import diploid_level

        baseline, ambiguous = diploid_level(peaks, layout, settings), False
    shift = draws.levels - (
        _own_baselines(draws, layout, settings) if settings.relative else baseline
    )
    loss, gain = (shift < -min_shift).astype(np.float64), (shift > min_shift).astype(np.float64)
    return Labels(baseline, min_shift, ambiguous, peaks, loss, gain)


def _own_baselines(draws: Draws, layout: Layout, settings: Settings) -> Floats:
    """For each state, the baseline of its chromosome taken alone."""
    rule, parts = dataclasses.replace(settings, baseline=None), np.arange(draws.n_parts)
    alone = (dataclasses.replace(layout, autosomal=parts == part) for part in parts)
    own = [_core.labelling(draws, draws.levels, one, rule, True)[0] for one in alone]
    return np.repeat(np.tile(own, draws.n_draws), draws.k.ravel())
