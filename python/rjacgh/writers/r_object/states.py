"""R's object knows only states, each with one label in a draw."""

import dataclasses

import numpy as np

from rjacgh.posterior import Posterior


def by_states(fit: Posterior) -> Posterior:
    """The fit without levels of single runs: a state whose runs differ in label is split."""
    draws, meaning = fit.draws, fit.interpretation
    if draws.run_levels is None:
        return fit
    n_states = len(draws.levels)
    parent = np.append(np.arange(n_states), draws.run_states).astype(np.int64)
    label = (meaning.gain - meaning.loss).astype(np.int64) + 1
    kinds, example, state = np.unique(3 * parent + label, return_index=True, return_inverse=True)
    parent = kinds // 3
    split = dataclasses.replace(
        draws,
        run_states=state[n_states:].astype(np.uint32),
        run_levels=None,
        run_means=None,
        run_errors=None,
        state_offsets=np.searchsorted(parent, draws.state_offsets).astype(np.uint32),
        levels=draws.row_levels[example],
        sds=draws.sds[parent],
        transition=(draws.transition / np.bincount(parent))[parent],
    )
    labels = dataclasses.replace(meaning, loss=meaning.loss[example], gain=meaning.gain[example])
    return dataclasses.replace(fit, draws=split, interpretation=labels)
