"""Segments, states, diagnostics and relabelling."""

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh.posterior.diagnostics import probability_errors

CHROM = np.repeat(np.arange(1, 11), 300)


def profile(seed=0, sd=0.15):
    y = np.random.default_rng(seed).normal(0, sd, 3000)
    y[350:450] += 0.4
    y[450:520] += 0.8
    y[1300:1400] -= 0.6
    return y


@pytest.fixture(scope="module")
def fit():
    return rjacgh.fit(profile(), chrom=CHROM)


def test_a_stepped_gain_stays_two_segments(fit):
    second = fit.segments().filter(chrom="2")
    assert second["call"].to_list() == ["normal", "gain", "gain", "normal"]
    np.testing.assert_allclose(second["start"], [301, 351, 451, 521], atol=3)
    assert fit.segments().height == 15


def test_waves_split_nothing():
    y = profile(sd=0.08) + 0.06 * np.sin(np.arange(3000) / 8)
    assert rjacgh.fit(y, chrom=CHROM).segments().height == 15


def test_a_segment_says_what_regions_says_and_follows_its_probes(fit):
    y, segments = profile(), fit.segments()
    regions = fit.regions(segments.select("chrom", "start", "end"))
    same = ["call", "event", "mean", "mean_low", "mean_high", "n_probes"]
    assert regions.select(same).equals(segments.select(same))
    for segment in segments.iter_rows(named=True):
        own = y[segment["start"] - 1 : segment["end"]]
        assert segment["mean_low"] - 0.01 < own.mean() < segment["mean_high"] + 0.01


def test_an_amplicon_within_a_gain_is_a_segment():
    y = np.random.default_rng(0).normal(0, 0.1, 3000) + 0.4 * (CHROM[0] == CHROM)
    y[100:102] += 2.9
    rows = rjacgh.fit(y, chrom=CHROM).segments().filter(call="gain")
    assert rows["n_probes"].to_list()[:2] == [100, 2]
    assert rows["event"].to_list() == [None, "amplification", None]
    assert rows["mean"][1] > 2.8


@pytest.mark.parametrize("rows_kept", [True, False])
def test_a_segment_stops_at_a_long_stretch_without_evidence(rows_kept):
    start = np.arange(600) * 100_000 + 1
    y = np.random.default_rng(0).normal(-0.5, 0.1, 600)
    y[200:400] = np.nan
    kept = ~np.isnan(y) | rows_kept
    segments = rjacgh.fit(y[kept], start=start[kept], end=start[kept] + 99_999).segments()
    assert segments.select("start", "end").rows() == [(1, 20_000_000), (40_000_001, 60_000_000)]


@pytest.mark.parametrize("purity", [0.2, 0.5, 1])
def test_call_and_copy_number_agree(purity):
    shifts = np.repeat([0, 0.1, 0, 0.15, 0, -0.2, 0.3, 0, -0.45, 0, 0.6, 0, 0, 0, 0], 200)
    y = shifts + np.random.default_rng(0).normal(0, 0.1, 3000)
    rows = rjacgh.fit(y, chrom=np.arange(3000) // 200 + 1, purity=purity).segments()
    signs = rows["call"].replace_strict({"loss": -1, "normal": 0, "gain": 1})
    assert (rows["copy_number"] - 2).sign().to_list() == signs.to_list()
    assert set(signs) == {-1, 0, 1}


def test_credible_intervals_cover_the_true_level():
    covered = []
    for seed in range(30):
        flat = rjacgh.fit(profile(seed), chrom=CHROM).segments().filter(n_probes=300)
        covered += ((flat["mean_low"] < 0) & (flat["mean_high"] > 0)).to_list()
    assert abs(np.mean(covered) - 0.95) < 3 * (0.95 * 0.05 / len(covered)) ** 0.5


def test_segments_never_overlap_where_probes_do():
    start = np.arange(3000) // 4 * 10 + 1
    segments = rjacgh.fit(profile(), start=start, end=start + 25).segments()
    assert segments.height > 4
    assert segments["n_probes"].sum() == 3000
    assert (segments["start"][1:] > segments["end"][:-1]).all()
    assert (segments["start"] <= segments["end"]).all()


def test_states_recover_the_levels(fit):
    states = fit.states().filter(pl.col("share") > 0.01)
    np.testing.assert_allclose(states["mean"], [-0.6, 0, 0.4, 0.8], atol=4 * 0.15 / 70**0.5)
    assert states["call"].to_list() == ["loss", "normal", "gain", "gain"]
    with pytest.raises(rjacgh.InputError, match="No draw has 1 states"):
        fit.states(k=1)


def test_relabelling_changes_calls_but_not_draws(fit):
    strict = fit.relabel(min_shift=0.7)
    assert strict.draws is fit.draws
    assert strict.segments().filter(pl.col("call") != "normal")["n_probes"].to_list() == [70]
    assert fit.relabel(baseline=0.4).probes()["call"][[0, 400]].to_list() == ["loss", "normal"]
    with pytest.raises(rjacgh.InputError, match="needs a new fit"):
        fit.relabel(seed=3)


def test_competing_levels_make_the_baseline_ambiguous(fit):
    halves = np.random.default_rng(0).normal(0, 0.1, 3000) + 0.5 * (CHROM % 2)
    assert rjacgh.fit(halves, chrom=CHROM).summary()["baseline_ambiguous"]
    assert not fit.summary()["baseline_ambiguous"]


def test_levels_under_the_threshold_are_reported(fit):
    y = np.random.default_rng(0).normal(0, 0.1, 3000) + 0.11 * (CHROM > 8)
    assert rjacgh.fit(y, chrom=CHROM, min_shift=0.15).summary()["levels_under_threshold"]
    assert not fit.summary()["levels_under_threshold"]


def test_the_monte_carlo_error_matches_the_spread_among_seeds():
    fits = [rjacgh.fit(profile(sd=0.25), chrom=CHROM, seed=seed) for seed in range(20)]
    spread = np.maximum(*(np.std([f.probes()[p] for f in fits], 0) for p in ("p_loss", "p_gain")))
    stated = np.array([probability_errors(f) for f in fits])
    # Variances are unbiased. The mean of the errors is not, where most runs miss a rare event.
    assert 0.5 < np.sqrt(np.mean(stated**2) / np.mean(spread**2)) < 2
    table = fits[0].diagnostics().filter(quantity="probability_mean")
    assert table["mcse"][0] == pytest.approx(stated[0].mean())


def test_a_chromosome_fitted_alone_keeps_the_genomes_baseline():
    y = np.random.default_rng(0).normal(0, 0.1, 3000) + 0.4 * (CHROM == 3)
    alone = rjacgh.fit(y, chrom=CHROM, scope="chromosome")
    assert alone.segments().filter(call="gain")["chrom"].to_list() == ["3"]
    assert set(alone.relabel(relative=True).probes()["call"]) == {"normal"}
    assert alone.models()["chrom"].n_unique() == 10
