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


def test_a_noisy_deep_deletion_is_one_segment():
    y = noise(2)
    # A value near 0 might well be a return to normal.
    y[420:480] = np.minimum(noise(3, 1.2, 60) - 3.5, -1)
    (lost,) = rjacgh.fit(y, chrom=CHROM).segments().filter(call="loss").iter_rows(named=True)
    assert lost["n_probes"] in (59, 60)
    assert lost["mean_low"] < -3.5 < lost["mean_high"]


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
    assert rjacgh.fit(shift + waves + noise(6, 0.12), chrom=CHROM).interpretation.min_shift > 0.14


def smooth(seed, n, width):
    kernel = np.exp(-0.5 * (np.arange(-4 * width, 4 * width + 1) / width) ** 2)
    curve = np.convolve(noise(seed, 1, n + 8 * width), kernel, "valid")
    return curve / curve.std()


@pytest.mark.parametrize("width", [4, 20, 60])
def test_waves_are_fitted_and_events_among_them_are_called(width):
    chrom, wave = np.arange(10_000) // 1000 + 1, 0.1 * smooth(width, 10_000, width)
    truth = np.select([np.arange(10_000) % 2500 // 100 == at for at in (3, 14)], [0.5, -0.7])
    fit = rjacgh.fit(truth + wave + noise(8, 0.15, 10_000), chrom=chrom)
    probes = fit.probes()
    called = (probes["p_gain"] - probes["p_loss"]).round().to_numpy()
    assert np.mean(called != np.sign(truth)) < 0.003
    assert fit.summary()["waviness"] == pytest.approx(0.1, rel=0.4)
    assert np.corrcoef(probes["wave"], wave)[0, 1] > (0.5 if width == 4 else 0.8)


@pytest.mark.parametrize("length", [1200, 1300, 1400])
def test_short_events_stand_out_of_smooth_waves_at_any_length_of_chromosome(length):
    n = 20 * length
    lost = np.isin(np.arange(n) % length, range(500, 520))
    y = -0.6 * lost + 0.12 * smooth(1, n, 12) + noise(2, 0.2, n)
    found = calls(y, chrom=np.arange(n) // length + 1) == "loss"
    assert found[lost].mean() > 0.7
    assert found[~lost].mean() < 0.002


def test_short_waves_do_not_hide_faint_chromosomes():
    chrom = np.arange(20_000) // 1000 + 1
    truth = 0.19 * np.isin(chrom, [2, 9, 12]) - 0.19 * np.isin(chrom, [5, 15])
    probes = rjacgh.fit(
        truth + 0.08 * smooth(3, 20_000, 4) + noise(5, 0.15, 20_000), chrom=chrom
    ).probes()
    assert (
        np.mean((probes["p_gain"] - probes["p_loss"]).round().to_numpy() != np.sign(truth)) < 0.01
    )


@pytest.mark.parametrize("length", [25, 50])
def test_frequent_steps_are_not_taken_for_waves(length):
    """Steps at round numbers fall on the edges of blocks, where waves fit them exactly."""
    for seed in range(6):
        levels = np.resize([0, -0.5, 0, 0.4], 2000 // length)
        truth = np.repeat(np.random.default_rng(seed).permutation(levels), length)
        assert np.mean((calls(truth + noise(seed)) == "normal") != (truth == 0)) < 0.01


def test_strong_waves_make_a_sample_poor_and_no_breakpoint():
    fit = rjacgh.fit(0.15 * smooth(1, 2000, 10) + noise(2), chrom=CHROM)
    assert "waviness" in fit.summary()["quality_reason"]
    assert fit.breakpoints(min_probability=0.9).is_empty()


def test_a_shared_wave_is_no_recurrent_region():
    wave = 0.08 * smooth(1, 2000, 10)
    fits = (rjacgh.fit(wave + noise(seed), chrom=CHROM, sample=f"s{seed}") for seed in range(24))
    assert rjacgh.Cohort(fits).recurrent().is_empty()


def test_noisy_patches_are_not_called():
    y = noise(3, 0.15, 10_000) * np.exp(0.5 * smooth(4, 10_000, 30))
    assert set(calls(y, chrom=np.arange(10_000) // 1000 + 1)) == {"normal"}


@pytest.mark.parametrize("share", [1, 3, 6])
def test_a_faint_gain_is_found_whatever_its_share_of_the_genome(share):
    chrom = np.arange(10_000) // 500 + 1
    assert (
        np.mean(calls(noise(1, 0.12, 10_000) + 0.12 * (chrom <= share), chrom)[:500] == "gain")
        > 0.95
    )


def test_ten_bins_inside_a_lost_arm_are_found_under_every_seed():
    chrom = np.arange(10_000) // 500 + 1
    y = noise(9, 0.14, 10_000) - 0.3 * (chrom == 3)
    y[1200:1210] -= 0.4
    for seed in range(10):
        assert rjacgh.fit(y, chrom=chrom, seed=seed).probes()["mean"][1201:1209].max() < -0.55


def test_one_copy_beside_none_keeps_its_own_level():
    y = noise(10, 0.12)
    y[450:454] -= 1
    y[454:458] = noise(11, 0.7, 4) - 4
    (gene,) = rjacgh.fit(y, chrom=CHROM, pos=np.arange(2000) + 1).regions("5:451-454").to_dicts()
    assert (gene["mean"], gene["event"]) == (pytest.approx(-1, abs=0.2), None)


def test_an_interval_rests_on_the_probes_of_its_own_segment():
    held = []
    for seed in range(15):
        levels = np.random.default_rng([1, seed]).uniform(0.25, 0.9, 8)
        y = noise(seed, 0.2) + np.r_[levels, np.zeros(12)][CHROM - 1] * (np.arange(2000) % 100 < 40)
        fit = rjacgh.fit(y, chrom=CHROM, pos=np.arange(2000) % 100 + 1)
        rows = fit.regions([f"{name}:5-35" for name in range(1, 9)])
        held += list(
            (rows["mean_low"].to_numpy() < levels) & (levels < rows["mean_high"].to_numpy())
        )
    assert np.mean(held) > 0.95 - 3 * (0.95 * 0.05 / len(held)) ** 0.5


def test_one_bad_locus_is_an_outlier_however_often_it_is_printed():
    copies = np.where(np.arange(2000) % 25 == 0, 5, 1)
    shared = noise(12, 0.1)
    shared[[250, 1250]] = [0.9, -0.9]
    y = shared.repeat(copies) + noise(13, 0.1, copies.sum())
    probes = rjacgh.fit(
        y, chrom=CHROM.repeat(copies), pos=np.arange(1, 2001).repeat(copies)
    ).probes()
    assert set(probes["call"]) == {"normal"}
    assert probes.filter(pl.col("start").is_in([251, 1251]))["p_outlier"].min() > 0.5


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


def test_the_normal_cell_line_has_only_the_shift_of_its_second_block(shared):
    """That block of the array does lie 0.1 under the others."""
    probes = rjacgh.read(shared / "data/real/acnr_hcc1143.tsv.gz")
    altered = rjacgh.fit(probes, sample="HCC1143_t000").probes().filter(pl.col("call") != "normal")
    assert altered["start"].is_between(22_900, 29_800).all()
    assert altered["mean"].abs().median() < 0.15


def test_two_seeds_agree_on_a_dense_tumour(shared):
    """Its X has two readings that chains seldom pass between; see docs/benchmarks.md."""
    probes = rjacgh.read(shared / "data/real/swgs_30kb.tsv.gz").filter(pl.col("chrom") != "X")
    fits = [rjacgh.fit(probes, seed=seed) for seed in (1, 2)]
    first, second = (fit.probes() for fit in fits)
    assert all(fit.draws.converged for fit in fits)
    assert (first["call"] == second["call"]).mean() >= 0.995
    assert sum((first[p] - second[p]).abs() for p in ("p_loss", "p_gain")).mean() <= 0.02


@pytest.mark.filterwarnings("ignore::rjacgh.errors.ConvergenceWarning")
def test_no_segment_of_a_real_cohort_has_a_mean_against_its_call(shared):
    for fit in rjacgh.fit_cohort(shared / "data/real/horlings_breast.tsv.gz").values():
        segments = fit.segments().drop_nulls("call")
        side = segments["call"].replace_strict({"loss": -1, "normal": 0, "gain": 1})
        assert (side * (segments["mean"] - fit.interpretation.baseline) >= 0).all()
