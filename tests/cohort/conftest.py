"""Fits with made-up draws, so that every expected value is known exactly."""

import numpy as np
import polars as pl
import pytest

from rjacgh import Cohort, Fit, Settings
from rjacgh.data.probes import chromosome_runs
from rjacgh.models import model_of
from rjacgh.models.draws import Draws
from rjacgh.posterior.interpretation import interpret
from rjacgh.prepare import Signal


def made_up(levels, *, chrom="1", pos=None, name="s", missing=None, **options):
    """A fit whose draws have these levels, by draw and probe. Each run has its own state."""
    levels = np.atleast_2d(np.asarray(levels, float))
    levels = np.tile(levels, (1 if len(levels) >= 4 else 4, 1))
    n_draws, n = levels.shape
    pos = np.arange(1, n + 1) * 1000 if pos is None else np.asarray(pos)
    chrom = np.broadcast_to(np.asarray(chrom).astype(str), n)
    log2 = levels.mean(axis=0) if missing is None else np.where(missing, np.nan, levels[0])
    table = pl.DataFrame(
        {"sample": [name] * n, "chrom": chrom.tolist(), "start": pos, "end": pos, "log2": log2},
        nan_to_null=True,
    )
    settings = Settings(baseline=0.0, **options)
    signal = Signal.of(
        table, chromosome_runs(table["chrom"]), np.isnan(log2).astype(np.uint8), settings, {}
    )
    levels = levels[:, signal.rows]
    last = np.diff(levels, append=np.nan) != 0
    last[:, signal.offsets[1:] - 1] = True
    offsets = np.append(0, last.sum(axis=1).cumsum())
    draws = Draws(
        run_offsets=offsets.astype(np.uint64),
        run_ends=(np.nonzero(last)[1] + 1).astype(np.uint32),
        run_states=np.arange(offsets[-1], dtype=np.uint32),
        state_offsets=offsets.astype(np.uint32),
        levels=levels[last],
        sds=np.ones(offsets[-1]),
        transition=np.ones(offsets[-1]),
        scalars=np.zeros(n_draws),
        outliers=np.zeros(levels.shape[1], np.float32),
        scalar_names=["log_likelihood"],
        n_chains=1,
        sweeps=[n_draws],
        converged=True,
        priors=[],
    )
    return Fit(signal, settings, draws, interpret(model_of(signal, settings), draws), {})


@pytest.fixture(scope="session")
def make_fit():
    return made_up


@pytest.fixture(scope="session")
def make_cohort():
    return lambda samples, **options: Cohort(
        made_up(levels, name=f"s{i}", **options) for i, levels in enumerate(samples)
    )
