"""`fit`: its inputs, options, reproducibility and interruption."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import rjacgh
from rjacgh import _core

RESULTS = ["p_loss", "p_normal", "p_gain", "p_outlier", "call", "mean"]
TUMOUR = rjacgh.simulate_tumour(1200)
quietly = pytest.mark.filterwarnings("ignore::rjacgh.ConvergenceWarning")


def results(*arguments, **options):
    return rjacgh.fit(*arguments, **options).probes().select(RESULTS)


def test_the_seed_alone_decides_the_result():
    first = results(TUMOUR, threads=1)
    assert_frame_equal(first, results(TUMOUR, threads=3), check_exact=True)
    assert not first.equals(results(TUMOUR, seed=2))


def test_frames_arrays_and_lists_give_one_result():
    expected, columns = results(TUMOUR), TUMOUR.to_dict(as_series=False)
    place = {"chrom": columns["chrom"], "pos": columns["start"]}
    for found in (
        results(pd.DataFrame(columns)),
        results(columns["log2"], **place),
        results(np.array(columns["log2"]), **place),
    ):
        assert_frame_equal(found, expected, check_exact=True)


@given(st.integers(0, 1000), st.sampled_from(["", "chr", "Chr"]))
def test_row_order_and_chromosome_spelling_change_nothing(seed, prefix):
    changed = TUMOUR.sample(fraction=1, shuffle=True, seed=seed)
    changed = changed.with_columns(pl.col("chrom").str.replace("chr", prefix))
    assert_frame_equal(results(changed), results(TUMOUR), check_exact=True)


@pytest.mark.parametrize("seed", range(4))
def test_mirroring_swaps_gain_and_loss(seed):
    tumour = rjacgh.simulate_tumour(1000, seed=seed)
    means = []
    for sign, column in ((1, "p_gain"), (-1, "p_loss")):
        mirrored = tumour.with_columns(pl.col("log2") * sign)
        means.append([results(mirrored, seed=run)[column].mean() for run in range(8)])
    error = np.sqrt(np.var(means, axis=1, ddof=1).sum() / 8)
    assert abs(np.mean(means[0]) - np.mean(means[1])) < 4 * error


@quietly
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["1", "2", "contig"]),
            st.integers(1, 10**9) | st.integers(1, 5),
            st.floats(-1, 1) | st.floats() | st.just(0.0),
            st.sampled_from([0, 1e-12, 1, 1, 1, 1e9]),
        ),
        max_size=80,
    ),
    st.sampled_from(["genome", "chromosome"]),
)
def test_any_values_give_probabilities(rows, scope):
    anchors = [("1", position, 0.0, 1) for position in range(10, 110)]
    chrom, pos, y, weight = zip(*anchors, *rows, strict=True)
    fit = rjacgh.fit(y, chrom=chrom, pos=pos, weight=weight, scope=scope, burn_in=20, draws=20)
    p = fit.probes().select("p_loss", "p_normal", "p_gain").drop_nulls().to_numpy()
    assert p.min() >= 0
    np.testing.assert_allclose(p.sum(axis=1), 1, atol=1e-9)
    segments = fit.segments()
    assert segments["n_probes"].sum() == len(p)
    assert np.isfinite(segments.select("mean", "mean_low", "mean_high").to_numpy()).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "y",
    [
        [0.0] * 300,
        [0.02],
        np.random.default_rng(1).normal(0, 0.03, 500).round(1),
        np.random.default_rng(1).normal(0, 0.15, 500).round(1),
        [*np.random.default_rng(1).normal(0, 0.15, 300), 1e6, np.inf, np.nan, 0, 0, 0],
    ],
    ids=["constant", "one probe", "mostly ties", "rounded", "absurd values"],
)
def test_awkward_flat_data_are_normal(y):
    assert set(results(y)["call"]) == {"normal"}


def test_a_step_without_noise_is_called():
    found = results([0.0] * 200 + [0.6] * 40 + [0.0] * 200)["call"].to_list()
    assert found == ["normal"] * 200 + ["gain"] * 40 + ["normal"] * 200


def test_copied_rows_are_not_new_evidence():
    once, twice = (rjacgh.fit(pl.concat([TUMOUR] * n)).probes()["call"] for n in (1, 2))
    assert (once == twice.gather_every(2)).mean() > 0.99


def test_split_bins_are_not_new_evidence():
    split = pl.concat([TUMOUR, TUMOUR.with_columns(pl.col("start", "end") + 1)])
    assert (results(TUMOUR)["call"] == results(split)["call"].gather_every(2)).mean() > 0.99


def test_uncovered_bins_do_not_set_the_baseline():
    covered = np.arange(TUMOUR.height) % 5 < 2
    probes = TUMOUR.with_columns(log2=pl.Series(np.where(covered, TUMOUR["log2"], -20)))
    found = rjacgh.fit(probes).probes()["call"].to_numpy()
    assert np.mean((found == "normal") == (TUMOUR["copies"].to_numpy() == 2)) > 0.9


@pytest.mark.parametrize("share", [0.3, 0.6])
def test_zeros_that_stand_for_missing_values_hide_nothing(share):
    filled = np.random.default_rng(0).random(TUMOUR.height) < share
    zeros, blanks = (
        results(TUMOUR.with_columns(log2=pl.Series(np.where(filled, value, TUMOUR["log2"]))))
        for value in (0, np.nan)
    )
    assert (zeros["call"] == blanks["call"]).mean() > 0.98


def test_no_evidence_gives_no_result():
    y = np.random.default_rng(0).normal(0, 0.1, 600)
    y[20:70] = y[100:151] = y[300:310] = np.nan
    fit = rjacgh.fit(y, chrom=np.repeat([1, 2, 3], [300, 10, 290]))
    blank = np.flatnonzero(fit.probes()["call"].is_null())
    assert blank.tolist() == [*range(100, 151), *range(300, 310)]
    assert fit.probes()[blank].select(RESULTS).null_count().row(0) == (61,) * 6
    assert set(fit.segments()["chrom"]) == {"1", "3"}


def test_a_fixed_run_keeps_what_was_asked():
    fit = rjacgh.fit(TUMOUR, chains=3, burn_in=100, draws=300, k_max=7)
    assert (fit.draws.n_draws, fit.draws.sweeps) == (900, [400])
    assert fit.models()["k"].max() <= 7
    assert fit.models()["probability"].sum() == pytest.approx(1)


@quietly
@pytest.mark.parametrize("k", [1, 3, 32])
def test_the_prior_can_fix_k(k):
    fit = rjacgh.fit(TUMOUR, priors={"k": [0] * (k - 1) + [1]}, burn_in=20, draws=20)
    assert fit.models().rows() == [(k, 1.0)]


def test_a_run_that_is_too_short_says_so():
    with pytest.warns(rjacgh.ConvergenceWarning, match="did not agree"):
        fit = rjacgh.fit(TUMOUR, burn_in=0, draws=4)
    assert fit.summary()["converged"] is False


@pytest.mark.parametrize("level", _core.simd_levels())
def test_every_instruction_set_gives_the_same_posterior(level, monkeypatch):
    expected = results(TUMOUR)["call"]
    monkeypatch.setenv("RJACGH_SIMD", level)
    fit = rjacgh.fit(TUMOUR)
    assert fit.versions["simd"] == level
    assert (fit.probes()["call"] == expected).mean() > 0.99


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([np.nan, np.inf], {}, "no usable value"),
        ([0.1, "high", 0.2], {}, "high"),
        ([0.1, 0.2], {"pos": [1, 2, 3]}, "'pos' has 3 values"),
        (TUMOUR, {"minshift": 0.1}, "Did you mean 'min_shift'"),
        (TUMOUR, {"model": "best"}, "robust, paper, cran"),
        (TUMOUR, {"k_max": 33}, "from 1 to 32"),
        (TUMOUR, {"seed": -1}, "seed"),
        (TUMOUR, {"threads": 0}, "threads"),
        (TUMOUR, {"priors": {"k": [1, 0, 1]}}, "next to each other"),
        (TUMOUR, {"priors": 3}, "priors"),
        (pl.concat([TUMOUR, TUMOUR.with_columns(sample=pl.lit("b"))]), {}, "fit_cohort"),
    ],
)
def test_what_cannot_be_fitted_is_named(data, options, message):
    with pytest.raises(rjacgh.InputError, match=message):
        rjacgh.fit(data, **options)


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_stops_a_long_run_that_shows_a_bar():
    code = "import rjacgh as r; r.fit(r.simulate_tumour(), burn_in=10**7, progress=True)"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as child:
        try:
            shown = b""
            while b"sweep" not in shown and child.poll() is None:
                shown += child.stderr.read1()
                time.sleep(0.01)
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=60)[1]
        finally:
            child.kill()
