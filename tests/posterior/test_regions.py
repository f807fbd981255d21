import numpy as np
import polars as pl
import pytest

import rjacgh

LEVELS = np.array([-0.5, 0.0, 0.05, 0.4, 2.0])
JOINT = ["p_all_loss", "p_any_loss", "p_all_gain", "p_any_gain"]


def statements(levels):
    """For each row of levels, whether each statement of `JOINT` holds."""
    loss, gain = levels < -0.15, levels > 0.15
    return np.array([loss.all(axis=1), loss.any(axis=1), gain.all(axis=1), gain.any(axis=1)])


def test_every_interval_agrees_with_the_expanded_paths(fit_of):
    rng = np.random.default_rng(1)
    paths = np.take_along_axis(
        rng.integers(5, size=(80, 12)), rng.integers(2, size=(80, 12)).cumsum(1) % 12, 1
    )
    chrom = np.repeat([1, 2], [7, 5])
    spans = [(a, b) for a in range(12) for b in range(a, 12) if chrom[a] == chrom[b]]
    spans = [spans[i] for i in rng.permutation(len(spans))]
    regions = [(f"chr{chrom[a]}", 100 * a + 100, 100 * b + 100) for a, b in spans]
    found = fit_of(paths, LEVELS, chrom=chrom).regions(regions)
    for (a, b), row in zip(spans, found.iter_rows(named=True), strict=True):
        levels = LEVELS[paths[:, a : b + 1]]
        means = np.sort(levels.mean(axis=1))
        expected = dict(zip(JOINT, statements(levels).mean(axis=1), strict=True)) | {
            "p_breakpoint": (np.abs(np.diff(levels)) > 0.1).any(axis=1).mean(),
            "p_gain": ((levels > 0.15).mean(axis=1) > 0.5).mean(),
            "n_probes": b - a + 1,
            "mean": means.mean(),
            "mean_low": means[2],
            "mean_high": means[-3],
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_a_real_fit_agrees_with_its_paths_laid_out_in_full():
    values = np.array([0.0, -0.1, 0.25, 0.5, 0.3, -0.35])
    priors = {"noise_sd": 0.15, "redraws": 2, "level_sd": 0.4}
    fit = rjacgh.fit(values, pos=100 * np.arange(1, 7), priors=priors, baseline=0, min_shift=0.15)
    draws, spans = fit.draws, [(0, 1), (2, 4), (3, 3), (1, 5)]
    lengths = (np.diff(draws.run_ends.astype(int), prepend=0) - 1) % 6 + 1
    paths = np.repeat(draws.run_levels, lengths).reshape(draws.n_draws, 6)
    exact = np.array([statements(paths[:, a : b + 1]).mean(axis=1) for a, b in spans])
    found = fit.regions([("1", 100 * a + 100, 100 * b + 100) for a, b in spans])
    assert ((exact > 0.1) & (exact < 0.9)).sum() >= 6
    assert found.select(JOINT).to_numpy() == pytest.approx(exact)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (1, 3), (0, 4), (3, 3), (None, 3), (0, None)])
@pytest.mark.parametrize("rate", [1e-6, 1e-4, 2e-3])
def test_a_gene_between_probes_follows_the_redraw_process(fit_of, a, b, rate):
    pi, path = np.array([0.1, 0.4, 0.2, 0.25, 0.05]), [s for s in (a, b) if s is not None]
    pos = [place for place, s in ((1000, a), (2000, b)) if s is not None]
    fit = fit_of([path] * 4, LEVELS, pos=pos, transition=pi, rate=rate)
    row = fit.regions("1:1200-1500").row(0, named=True)

    def q(distance):
        return np.exp(-rate * distance) * np.eye(5) - np.expm1(-rate * distance) * pi

    left, right = pi if a is None else q(200)[a], np.ones(5) if b is None else q(500)[:, b]
    total = left @ q(300) @ right

    def stays(inside):
        steps = np.linalg.matrix_power(q(300 / 2**16) * inside, 2**16)
        return (left * inside) @ steps @ right / total

    loss, gain = LEVELS < -0.15, LEVELS > 0.15
    expected = [stays(loss), 1 - stays(~loss), stays(gain), 1 - stays(~gain)]
    assert [row[name] for name in JOINT] == pytest.approx(expected, abs=1e-5)
    assert row["mean"] == pytest.approx((left @ q(150) * LEVELS) @ q(150) @ right / total, abs=1e-5)
    assert row["p_breakpoint"] == pytest.approx(0.3 if len(set(path)) == 2 else 0)
    assert (row["evidence"], row["n_probes"]) == ("no_probe", 0)


def test_a_gene_between_probes_is_one_more_probe_in_the_papers_model(fit_of):
    beta = np.random.default_rng(2).uniform(1, 5, (5, 5)) * (1 - np.eye(5))
    options = {"model": "paper", "max_distance": 4000, "transition": beta.ravel()}
    row = fit_of([[1, 3]] * 4, LEVELS, pos=[1000, 2000], **options).regions("1:1200-1400")

    def q(bases):
        odds = np.exp(-beta * (1 - (bases - 1) / 4000))
        return odds / odds.sum(axis=1, keepdims=True)

    weights = q(300)[1] * q(700)[:, 3]
    assert row["p_all_gain"][0] == pytest.approx(weights[3:].sum() / weights.sum())


def test_a_breakpoint_beside_the_outer_probe_counts_by_the_share_of_its_gap(fit_of):
    found = fit_of([[1, 3, 3, 1]] * 4, LEVELS).regions(["1:175-300", "1:200-350", "1:150-350"])
    assert found["p_breakpoint"].to_list() == pytest.approx([0.25, 0.5, 0.75])
    assert found["p_all_gain"].to_list() == [1, 1, 1]


@pytest.fixture(scope="module")
def probes():
    values = np.random.default_rng(3).normal(0, 0.1, 900)
    values[320:380] += 0.6
    values[340:350] += 1.5
    values[100] = 4
    values[700:800] = np.nan
    chrom = np.repeat(["chr1", "chr17", "chr18"], 300)
    return pl.DataFrame(
        {"chrom": chrom, "pos": np.tile(np.arange(1, 301), 3) * 1000, "log2": values}
    )


@pytest.mark.parametrize("model", ["robust", "paper", "cran"])
@pytest.mark.parametrize("scope", ["genome", "chromosome"])
def test_every_model_answers_and_marks_its_evidence(probes, model, scope):
    fit = rjacgh.fit(probes, model=model, scope=scope, chains=2, burn_in=200, draws=100)
    genes = {
        "amplified": "17:43k-47k",
        "between": "17:45,200-45,300",
        "lone": "1:100,900-101,100",
        "normal": "1:200k-210k",
        "void": "18:150k-151k",
        "absent": "5:1-1000",
    }
    found = fit.regions(genes)
    assert found["name"].to_list() == list(genes)
    assert found["evidence"].to_list()[3:] == ["probes", "none", "none"]
    assert found["evidence"].to_list()[:2] == ["probes", "no_probe"]
    assert found["call"].to_list()[:2] + found["call"].to_list()[3:] == [
        "gain",
        "gain",
        "normal",
        None,
        None,
    ]
    assert found["call"][2] != "normal"
    assert found["event"][0] == "amplification"
    assert found["mean"].is_null().to_list() == [False] * 4 + [True] * 2
    assert 101_000 in fit.single_clones()["start"]
    assert {20_500, 80_500} <= set(fit.breakpoints().filter(chrom="chr17")["pos"])


def test_a_gene_whose_only_probe_is_an_outlier_is_not_normal(probes):
    lone, wider = rjacgh.fit(probes).regions(["1:101k", "1:95k-105k"]).iter_rows(named=True)
    assert (lone["evidence"], lone["outlier_sign"]) == ("outlier", 1)
    assert lone["call"] != "normal"
    assert (wider["evidence"], wider["call"]) == ("probes", "normal")
    assert wider["p_outlier"] > 0.5


def test_a_long_probe_reaches_a_gene_over_shorter_ones():
    start, end = [1, 100, 200, 5000, 6000], [3000, 110, 210, 5010, 6010]
    fit = rjacgh.fit([0, 0.1, 0, -0.1, 0], start=start, end=end, draws=20)
    assert fit.regions(["1:2000-2100", "1:4000-4100"])["n_probes"].to_list() == [1, 0]


def test_human_23_is_x_and_foreign_chromosomes_are_reported(fit_of, caplog):
    fit = fit_of([[1] * 22 + [3]] * 4, LEVELS, chrom=np.arange(1, 24))
    assert fit.regions(["chrX:2300", "23:2300"])["call"].to_list() == ["gain", "gain"]
    assert fit.regions([]).columns == fit.regions("2L:1-5").columns
    assert "2L" in caplog.text


def test_arms_and_band_names(fit_of):
    bands = pl.DataFrame(
        [("chr1", 1, 200, "p12"), ("chr1", 201, 550, "p11"), ("chr1", 551, 2000, "q11")],
        schema=["chrom", "start", "end", "band"],
        orient="row",
    )
    whole, part = [0] * 5 + [3] * 10, [0] * 5 + [3] * 6 + [1] * 4
    fit = fit_of([whole, whole, whole, part], LEVELS)
    arms = fit.arms(bands)
    assert arms.select("arm", "call", "n_probes").rows() == [("1p", "loss", 5), ("1q", "gain", 10)]
    assert arms["p_gain"].to_list() == [0, 0.75]
    assert arms["fraction_gain"][1] == pytest.approx(0.9)
    assert fit.arms(bands, min_fraction=0.5)["p_gain"][1] == 1
    assert fit.arms(bands.with_columns(chrom=pl.lit("chr9"))).columns == arms.columns
    named = fit.regions(["1:200", "1:150-600", "1:2500", "2:5", "1:1900-9000"], cytobands=bands)
    assert named["band"].to_list() == ["1p12", "1p12-q11", None, None, "1q11"]


def test_real_annotation_files(shared):
    folder, fit = shared / "data/formats", rjacgh.fit(rjacgh.simulate_tumour(2000))
    genes = fit.regions(
        folder / "gencode_chr22.genes.gtf.gz", cytobands=folder / "cytoBand_hg38.txt"
    )
    assert genes["band"].str.contains("^22[pq]").all()
    assert set(genes["evidence"]) >= {"probes", "no_probe"}
    assert fit.arms(folder / "cytoBand_hg38.txt")["n_probes"].sum() == 2000
