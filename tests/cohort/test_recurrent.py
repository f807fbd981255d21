import numpy as np
import polars as pl
import pytest

from rjacgh import Cohort

N, SIZE = 1000, 100
GENOME = {"chrom": np.arange(N) // SIZE + 1, "pos": (np.arange(N) % SIZE + 1) * 1_000_000}


def background(rng, samples):
    """Profiles with about 40 segments, and no preferred place."""
    starts = (rng.random((samples, N)) < 0.03) | (np.arange(N) % SIZE == 0)
    levels = rng.choice([-0.5, 0, 0.4, 0.9], starts.sum(), p=[0.14, 0.7, 0.12, 0.04])
    return levels[starts.cumsum() - 1].reshape(samples, N)


def places(table):
    return table.select("chrom", pl.col("start", "end") // 1_000_000, "alteration", "kind").rows()


def test_null_cohorts_seldom_report_anything(make_cohort):
    rng, cohorts, q = np.random.default_rng(1), 60, 0.2
    found = [
        make_cohort(background(rng, 12), **GENOME).recurrent(q=q, shifts=200)
        for _ in range(cohorts)
    ]
    rate = np.mean([not table.is_empty() for table in found])
    assert 0 < rate <= q + 2 * np.sqrt(q * (1 - q) / cohorts)


def test_the_middle_of_chromosomes_is_not_recurrent(make_cohort):
    """Focal events cannot overhang an end, which leaves the middle with more than the mean."""
    levels = np.zeros((1200, 200))
    for i, row in enumerate(levels):
        start = 1 + i % 75
        row.reshape(2, 100)[:, start : start + 24] = 0.5
    cohort = make_cohort(levels, chrom=GENOME["chrom"][:200], pos=GENOME["pos"][:200])
    assert cohort.recurrent(shifts=200).filter(kind="focal").is_empty()


@pytest.mark.parametrize(("step", "alteration"), [(0.4, "gain"), (-0.5, "loss")])
def test_a_planted_region_is_found(make_cohort, step, alteration):
    levels = background(np.random.default_rng(2), 100)
    levels[:20, 340:350] = step
    genes = {"left": "chr4:30M-39M", "flank": "chr4:40.2M-40.3M", "in": "chr4:45M-46M"}
    found = make_cohort(levels, **GENOME).recurrent(genes=genes | {"other": "chr5:45M-46M"})
    assert found.columns[:6] == ["chrom", "start", "end", "alteration", "frequency", "q_value"]
    assert places(found) == [("4", 41, 50, alteration, "focal")]
    row = found.row(0, named=True)
    carriers = np.flatnonzero(levels[:, 300 + row["peak"] // 1_000_000 - 1] * step > 0)
    assert row["samples"] == [f"s{i}" for i in carriers]
    assert row["frequency"] == len(carriers) / 100
    assert row["genes"] == ["flank", "in"]


def test_a_focal_peak_on_a_broad_gain(make_cohort):
    levels = background(np.random.default_rng(3), 60)
    levels[:40, 240:300] = 0.4
    levels[:10, 260:265] = 1.5
    found = make_cohort(levels, **GENOME).recurrent()
    broad, focal = places(found)
    assert focal == ("3", 61, 65, "gain", "focal")
    assert broad[0] == "3" and broad[2] - broad[1] > 40 and broad[4] == "broad"
    assert found["focal_samples"][1][:10].to_list() == [f"s{i}" for i in range(10)]


def test_probability_and_amplitude_both_count(make_cohort):
    draws = np.zeros((10, 4, N))
    draws[:, :, 140:150], draws[:, :, 340:350], draws[:, :2, 540:550] = 0.8, 0.4, 0.4
    scores = make_cohort(draws, **GENOME).recurrent(q=1)["score"].to_numpy()
    assert scores == pytest.approx(np.array([0.8, 0.4, 0.2]) - 0.014, abs=1e-3)


def test_a_chromosome_that_more_samples_cover_is_not_recurrent(make_fit):
    rng, first = np.random.default_rng(4), {key: value[:SIZE] for key, value in GENOME.items()}
    fits = [make_fit(row, **GENOME) for row in background(rng, 10)]
    fits += [make_fit(row[:SIZE], **first) for row in background(rng, 80)]
    assert Cohort({str(i): fit for i, fit in enumerate(fits)}).recurrent().is_empty()


def test_one_sample_cannot_recur(make_cohort):
    levels = np.zeros((20, N))
    levels[0, 50:55] = 3
    assert make_cohort(levels, **GENOME).recurrent(q=1).is_empty()
    assert make_cohort(levels[:1], **GENOME).recurrent().is_empty()


def test_a_seed_gives_one_result(make_cohort):
    cohort = make_cohort(background(np.random.default_rng(5), 20), **GENOME)
    first, again, other = (cohort.recurrent(q=1, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)
