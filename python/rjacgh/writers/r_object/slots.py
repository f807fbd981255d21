"""Draws, regrouped as R keeps them: by number of states, with one label for each state.

We label every draw, so the third state may be normal in one draw and a gain in the next. R has one
label for the third of k states, here called a slot. Each state is therefore filed under a slot
with its own label, which keeps the probability of every probe and region as it is.
"""

from dataclasses import dataclass

import numpy as np

from rjacgh._util.arrays import Floats, Ints
from rjacgh.posterior import Posterior


@dataclass(frozen=True, eq=False)
class Slots:
    """The draws of one part that are filed under one number of states."""

    draws: Ints
    #: By draw and state: its row in the state table. A draw with fewer states repeats its last.
    rows: Ints
    #: By draw and state: its slot.
    slot: Ints
    #: By draw and slot: the state of the draw that is nearest to it.
    nearest: Ints
    #: By draw and slot.
    levels: Floats
    #: By slot: the weights of loss, normal and gain.
    labels: Floats


def regroup(fit: Posterior, part: int, held: Floats) -> dict[int, Slots]:
    """The slots of each number of states. ``held`` counts the probes of each state."""
    draws, loss, gain = fit.draws, fit.interpretation.loss, fit.interpretation.gain
    labels = np.column_stack([loss, (1 - loss - gain).clip(0, 1), gain])
    first = draws.state_offsets[:-1].reshape(draws.n_draws, -1)[:, part].astype(np.intp)
    own = draws.k[:, part]

    def rows_of(chosen: Ints, k: int) -> Ints:
        return np.asarray(first[chosen, None] + np.minimum(np.arange(k), own[chosen, None] - 1))

    # One or two slots cannot carry three labels: draws that use a rarer one go with three states.
    filed = own.copy()
    for k in (1, 2):
        chosen = np.flatnonzero(own == k)
        rows = rows_of(chosen, k)
        if (labels[rows] != labels[rows[:1]]).any():
            calls = labels[rows].argmax(axis=2)
            rare = np.argsort(np.bincount(calls.ravel(), held[rows].ravel(), 3))[:-k]
            filed[chosen[(np.isin(calls, rare) & (held[rows] > 0)).any(axis=1)]] = 3
    found = {}
    for k in np.unique(filed).tolist():
        chosen = np.flatnonzero(filed == k)
        rows = rows_of(chosen, k)
        if (own[chosen] == k).all() and (labels[rows] == labels[rows[0]]).all():
            same = np.broadcast_to(np.arange(k), rows.shape)
            found[k] = Slots(chosen, rows, same, same, draws.levels[rows], labels[rows[0]])
        else:
            found[k] = _aligned(chosen, rows, draws.levels[rows], labels[rows], held[rows])
    return found


def _aligned(chosen: Ints, rows: Ints, levels: Floats, labels: Floats, held: Floats) -> Slots:
    """File each state under the nearest slot that has its label."""
    calls, k = labels.argmax(axis=2), rows.shape[1]
    examples = _examples(calls, held)
    examples = examples[np.argsort(levels.flat[examples])]
    apart = np.abs(levels[:, :, None] - levels.flat[examples])
    foreign = calls[:, :, None] != calls.flat[examples]
    slot = (apart + foreign * (apart.max() + 1)).argmin(axis=2)
    # A slot's level is that of the probes in it; in draws where it has none, its usual level.
    weights = held[:, :, None] * (slot[:, :, None] == np.arange(k))
    sums, totals = (weights * levels[:, :, None]).sum(axis=1), weights.sum(axis=1)
    usual = levels.flat[examples]
    np.divide(sums.sum(axis=0), totals.sum(axis=0), out=usual, where=totals.any(axis=0))
    own = np.divide(sums, totals, out=np.tile(usual, (len(rows), 1)), where=totals > 0)
    return Slots(chosen, rows, slot, apart.argmin(axis=1), own, np.eye(3)[calls.flat[examples]])


def _examples(calls: Ints, held: Floats) -> Ints:
    """The states, as flat indices, that found the slots: those of the draw that uses most.

    A label that only other draws use displaces the state with the fewest probes that can be spared.
    """
    k = calls.shape[1]
    pivot = int((held > 0).sum(axis=1).argmax())
    own = pivot * k + np.argsort(-held[pivot])
    needed = []
    for call in np.unique(calls[held > 0]):
        mine = own[(calls.flat[own] == call) & (held.flat[own] > 0)]
        needed.append(mine[0] if mine.size else np.where(calls == call, held, 0).argmax())
    return np.concatenate([needed, own[~np.isin(own, needed)]])[:k]
