"""What the default model must call, and must not, on profiles whose truth is known."""

import numpy as np
import polars as pl
import pytest

import rjacgh

CHROM = np.repeat(np.arange(1, 21), 100)


def noise(seed, sd=0.15, n=2000):
    return np.random.default_rng(seed).normal(0, sd, n)


def calls(y, chrom=CHROM, **options):
    return rjacgh.fit(y, chrom=chrom, **options).probes()["call"].to_numpy()


def test_pure_noise_is_not_called():
    worst = [
        1 - rjacgh.fit(noise(seed), chrom=CHROM, seed=seed).probes()["p_normal"].to_numpy()
        for seed in range(60)
    ]
    assert np.mean(np.concatenate(worst) > 0.5) < 0.001
    assert np.mean([p.max() > 0.5 for p in worst]) <= 0.05


@pytest.mark.parametrize("extremes", [False, True])
def test_three_probes_at_minus_one_are_called_under_every_seed(extremes):
    y = noise(1)
    y[1040:1043] -= 1
    if extremes:
        y[[100, 555, 1700]] = [1e6, -20, 8]
        y[300:310] += 4
    for seed in range(20):
        assert set(calls(y, seed=seed)[1040:1043]) == {"loss"}


def test_correlated_noise_around_amplicons_is_not_called():
    for seed in range(5):
        y = noise(seed, 0.15 * (1 - 0.4**2) ** 0.5)
        for t in range(1, len(y)):
            y[t] += 0.4 * y[t - 1]
        amplified = np.isin(np.arange(2000) % 200, range(50, 56))
        found = calls(y + 2 * amplified, seed=seed)
        assert set(found[amplified]) == {"gain"}
        assert np.mean(found[~amplified] != "normal") < 0.001


def test_an_offset_changes_no_call():
    tumour = rjacgh.simulate_tumour(3000)
    moved = tumour.with_columns(pl.col("log2") + 0.35)
    assert rjacgh.fit(tumour).probes()["call"].equals(rjacgh.fit(moved).probes()["call"])


def test_a_noisy_deep_deletion_takes_one_state():
    y = noise(2)
    y[420:480] = noise(3, 1.2, 60) - 3.5
    states = rjacgh.fit(y, chrom=CHROM).states().filter(pl.col("share") > 0.002)
    assert states["call"].to_list() == ["loss", "normal"]
    assert states["sd"][0] > 4 * states["sd"][1]


def test_correlation_falls_with_distance():
    """Exons of five close bins share their noise, which must not pass for events."""
    rng = np.random.default_rng(4)
    pos = (np.arange(1000)[:, None] * 100_000 + np.arange(5) * 100).ravel() + 1
    exons = rng.normal(0, 0.2, (1000, 5))
    for i in range(1, 5):
        exons[:, i] = 0.8 * exons[:, i - 1] + 0.6 * exons[:, i]
    y = exons.ravel()
    y[2000:2100] += 0.5
    fit = rjacgh.fit(y, pos=pos)
    found = fit.probes()["call"].to_numpy()
    assert fit.draws.trace("correlation").mean() == pytest.approx(0.8, abs=0.05)
    assert np.mean(found[2000:2100] == "gain") > 0.85
    assert np.mean(np.delete(found, range(1990, 2110)) != "normal") < 0.001


def test_a_lone_extreme_is_an_outlier_with_a_direction():
    y = noise(5)
    y[[250, 1250]] = [3, -3]
    probes = rjacgh.fit(y, chrom=CHROM).probes()[[250, 1250]]
    assert probes["call"].to_list() == ["normal", "normal"]
    assert probes["p_outlier"].min() > 0.5
    assert probes["outlier_sign"].to_list() == [1, -1]


def test_the_threshold_drops_for_an_impure_tumour_but_not_for_waves():
    shift = 0.11 * np.isin(CHROM, [2, 9]) - 0.12 * (CHROM == 15)
    impure = rjacgh.fit(shift + noise(6, 0.12), chrom=CHROM)
    assert impure.interpretation.min_shift < 0.1
    assert np.mean(impure.probes()["call"].to_numpy()[shift > 0] == "gain") > 0.9
    assert impure.relabel(min_shift=0.15).interpretation.min_shift == 0.15

    waves = np.convolve(noise(7, 0.02, 2009), np.ones(10), "valid")
    assert rjacgh.fit(shift + waves + noise(6, 0.12), chrom=CHROM).interpretation.min_shift == 0.15


def test_probabilities_are_calibrated():
    stated, happened = [], []
    for seed in range(40):
        tumour = rjacgh.simulate_tumour(1500, purity=0.4, noise=0.2, seed=seed)
        probes, copies = rjacgh.fit(tumour).probes(), tumour["copies"].to_numpy()
        p, truth = probes.select("p_loss", "p_gain").to_numpy(), np.c_[copies < 2, copies > 2]
        # Among doubtful probes, how many of the likelier alternatives came true.
        doubtful = (p > 0.05) & (p < 0.95)
        stated.append(np.maximum(p, 1 - p)[doubtful].sum())
        happened.append(((p > 0.5) == truth)[doubtful].sum())
    excess = np.subtract(happened, stated)
    assert abs(excess.mean()) < 3 * excess.std() / len(excess) ** 0.5


def test_the_normal_cell_line_is_not_called(shared):
    probes = rjacgh.read(shared / "data/real/acnr_hcc1143.tsv.gz")
    fit = rjacgh.fit(probes, sample="HCC1143_t000")
    assert (fit.probes()["call"] != "normal").mean() < 0.001


def test_two_seeds_agree_on_a_dense_tumour(shared):
    probes = rjacgh.read(shared / "data/real/swgs_30kb.tsv.gz")
    fits = [rjacgh.fit(probes, seed=seed) for seed in (1, 2)]
    first, second = (fit.probes() for fit in fits)
    assert all(fit.draws.converged for fit in fits)
    assert (first["call"] == second["call"]).mean() >= 0.995
    assert sum((first[p] - second[p]).abs() for p in ("p_loss", "p_gain")).mean() <= 0.006
