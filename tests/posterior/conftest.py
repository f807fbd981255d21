"""Fits whose draws are written out, so that every answer is known."""

import numpy as np
import pytest

from rjacgh.compat.running import as_measured
from rjacgh.data.probes import to_probes
from rjacgh.fitting.result import Fit
from rjacgh.models import model_of
from rjacgh.models.draws import Draws
from rjacgh.posterior.interpretation import interpret
from rjacgh.settings import Settings


def _fit_of(paths, levels, *, chrom=None, pos=None, transition=None, rate=1e-3, **options):
    """``paths`` is draws × probes, of indices into ``levels``."""
    paths, k = np.asarray(paths), len(levels)
    n_draws, n = paths.shape
    chrom = np.ones(n, int) if chrom is None else np.asarray(chrom)
    pos = 100 * np.arange(1, n + 1) if pos is None else pos
    closes = np.ones(paths.shape, bool)
    closes[:, :-1] = (np.diff(paths) != 0) | (np.diff(chrom) != 0)
    draw, probe = np.nonzero(closes)
    draws = Draws(
        run_offsets=np.append(0, closes.sum(axis=1).cumsum()).astype(np.uint64),
        run_ends=(probe + 1).astype(np.uint32),
        run_states=(draw * k + paths[closes]).astype(np.uint32),
        state_offsets=k * np.arange(n_draws + 1, dtype=np.uint32),
        levels=np.tile(np.asarray(levels, float), n_draws),
        sds=np.full(k * n_draws, 0.2),
        transition=np.tile(np.full(k, 1 / k) if transition is None else transition, n_draws),
        scalars=np.tile([0.0, rate], n_draws),
        outliers=np.zeros(n, np.float32),
        scalar_names=["log_likelihood", "rate"],
        n_chains=1,
        sweeps=[n_draws],
        converged=True,
        priors=[],
    )
    table = to_probes(np.take(levels, paths[0]).astype(float), chrom=chrom, pos=pos)
    settings = Settings(baseline=0, **options)
    signal = as_measured(table, settings)
    return Fit(signal, settings, draws, interpret(model_of(signal, settings), draws), {})


@pytest.fixture(scope="session")
def fit_of():
    return _fit_of
