import numpy as np
import polars as pl
import pytest

import rjacgh

TRUTH = np.repeat([0, 0.4, 0, -0.5, 0], [500, 300, 600, 100, 500])


def fitted(bias, **covariates):
    values = TRUTH + bias + np.random.default_rng(1).normal(0, 0.1, len(TRUTH))
    table = pl.DataFrame({"log2": values, "chrom": np.arange(2000) // 250, **covariates})
    named = [name for name in covariates if name != "gc"]
    return rjacgh.fit(table, covariates=named, burn_in=100, draws=80)


def errors(fit):
    call = fit.probes()["call"].replace_strict({"loss": -1, "normal": 0, "gain": 1})
    return (call.to_numpy() != np.sign(TRUTH)).mean()


@pytest.mark.parametrize("jitter", [0, 0.03])
@pytest.mark.parametrize("unit", [1, 100])
def test_waves_of_gc_are_removed(jitter, unit):
    gc = (
        0.45 + 0.1 * np.sin(np.arange(2000) / 25) + np.random.default_rng(2).normal(0, jitter, 2000)
    )
    bias = 3 * (gc - 0.45) - 10 * (gc - 0.45) ** 2
    assert errors(fitted(bias)) > 0.1
    fit = fitted(bias, gc=unit * gc)
    assert errors(fit) < 0.01
    assert fit.summary()["covariate_sd"] == pytest.approx(bias.std(), rel=0.15)


@pytest.mark.parametrize("slope", [0, 2])
def test_an_event_that_is_rich_in_gc_keeps_its_height(slope):
    gc = 0.4 + 0.3 * TRUTH + np.random.default_rng(3).normal(0, 0.03, 2000)
    level = fitted(slope * (gc - 0.4), gc=gc).probes()["mean"].to_numpy()
    assert level[520:780].mean() - level[:480].mean() == pytest.approx(0.4, abs=0.04)


def test_named_covariates_with_gaps_and_empty_bins():
    rng = np.random.default_rng(4)
    length, batch = rng.lognormal(0, 0.3, 2000), rng.integers(2, size=2000)
    bias = 0.5 * np.log(length) + 0.3 * (batch - 0.5)
    bias[[10, 900]], length[::97] = -20, np.nan
    fit = fitted(bias, length=length, batch=batch, flat=np.ones(2000), gc=np.full(2000, np.nan))
    assert fit.summary()["noise"] == pytest.approx(0.1, abs=0.01)
    assert fit.summary()["covariates"] == "gc,length,batch,flat"
    assert errors(fit) < 0.01


def test_a_covariate_without_effect_changes_nothing():
    fit = fitted(0, gc=np.random.default_rng(5).uniform(0.3, 0.6, 2000))
    assert "adjusted" not in fit.probes().columns
