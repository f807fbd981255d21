"""What the karyotypes say of segments, regions and the genome; germline and mosaic samples."""

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh.posterior.alleles import major_and_minor

ONE = (1, 1)
CLONAL = [(1, 0), (2, 1), (2, 0), (1, 0), (3, 1), (2, 1)]


def genome(*chromosomes):
    return [*chromosomes, *[ONE] * (22 - len(chromosomes))]


def altered(fit):
    return fit.segments().filter((pl.col("major") != 1) | (pl.col("minor") != 1))


@pytest.fixture(scope="module")
def faint(tumour):
    """So faint that the draws differ, with every draw's state at every probe."""
    fit = rjacgh.fit(tumour([[(1, 0), ONE, (2, 1)], *CLONAL, ONE], 0.15, size=90))
    draws, states = fit.draws, fit.interpretation.karyotypes.states
    paths = [slice(*draws.run_offsets[i : i + 2]) for i in range(draws.n_draws)]
    return fit, np.array([np.repeat(states[p], np.diff([0, *draws.run_ends[p]])) for p in paths])


def test_probes_and_segments_count_the_draws(faint):
    fit, states = faint
    (major, minor), probes = major_and_minor(states), fit.probes()
    same = (major == probes["major"].to_numpy()) & (minor == probes["minor"].to_numpy())
    assert 0.3 < probes["p_state"].mean() < 0.95
    np.testing.assert_allclose(probes["p_state"], same.mean(axis=0))
    np.testing.assert_allclose(probes["p_loh"], (minor == 0).mean(axis=0), atol=1e-9)
    np.testing.assert_allclose(probes["p_gain"], (major + minor > 2).mean(axis=0), atol=1e-9)
    segments = fit.segments()
    sizes = segments["n_probes"].to_numpy()
    for name, truth in (("p_state", same), ("p_loh", minor == 0), ("p_cn3", major + minor == 3)):
        means = np.add.reduceat(truth.mean(axis=0), sizes.cumsum() - sizes) / sizes
        np.testing.assert_allclose(segments[name], means, atol=1e-9)


def test_a_region_asks_about_most_of_it_in_each_draw(faint):
    fit, states = faint
    (major, minor), probes = major_and_minor(states), fit.probes()
    spans = [(0, 45), (20, 80), (50, 51), (100, 170)]
    asked = [(probes["chrom"][a], probes["start"][a], probes["start"][b - 1]) for a, b in spans]
    for (a, b), row in zip(spans, fit.regions(asked).iter_rows(named=True), strict=True):
        same = (major[:, a:b] == row["major"]) & (minor[:, a:b] == row["minor"])
        assert row["p_state"] == pytest.approx((same.mean(axis=1) > 0.5).mean())
        assert row["p_loh"] == pytest.approx(((minor[:, a:b] == 0).mean(axis=1) > 0.5).mean())


def test_arms_and_events(tumour):
    fit = rjacgh.fit(tumour([[(2, 0), (2, 1)], [*[ONE] * 29, (12, 1)], *CLONAL, ONE, ONE], 0.6))
    bands = {"chrom": ["1", "1"], "start": [1, 60_000_000], "end": [59_999_999, 120_000_000]}
    arms = fit.arms(pl.DataFrame(bands | {"band": ["p1", "q1"], "stain": ["gneg"] * 2}))
    assert arms.select("major", "minor", pl.col("p_loh").round()).rows() == [(2, 0, 1), (2, 1, 0)]
    gene = fit.regions("2:117M-118M").row(0, named=True)
    assert gene["event"] == "amplification"
    assert gene["major"] + gene["minor"] == pytest.approx(13, abs=1)


def test_a_subclone_has_its_cell_fraction(tumour):
    fit = rjacgh.fit(tumour(genome((1, 0, 0.7), (2, 1, 0.3), *CLONAL), 0.7))
    assert fit.summary()["purity"] == pytest.approx(0.7, abs=0.02)
    segments = fit.segments()
    assert (segments["p_subclonal"] > 0.5).to_list() == [True] * 2 + [False] * 20
    pairs = segments.select("major", "minor", "other_major", "other_minor").head(3).rows()
    assert pairs == [(1, 0, 1, 1), (1, 1, 2, 1), (1, 0, None, None)]
    np.testing.assert_allclose(segments["cell_fraction"][:3], [0.7, 0.7, 1], atol=0.05)


def test_scars_follow_their_definitions(tumour):
    """Each part is 12 Mb. Chromosomes 4 to 8 have their centromeres from 43 to 64 Mb."""
    chromosomes = {
        2: [(1, 0)] * 10,  # A whole chromosome is no scar.
        3: [(2, 1)] * 2 + [ONE] * 8,  # A telomeric imbalance and a transition.
        4: [ONE] * 6 + [(1, 0), (2, 0), ONE, ONE],  # One LOH of 24 Mb, and three transitions.
        5: [ONE] * 7 + [(1, 0), ONE, ONE],  # Too short for LOH; two transitions.
        6: [(2, 0)] * 8 + [ONE] * 2,  # LOH and a transition. The imbalance crosses the centromere.
    }
    table = tumour([chromosomes.get(i + 1, ONE) for i in range(22)], 0.8)
    summary = rjacgh.fit(table, build="hg19").summary()
    names = ("hrd_loh", "hrd_tai", "hrd_lst", "hrd_sum")
    assert [summary[name] for name in names] == [2, 1, 7, 10]
    assert all(summary[f"{n}_low"] <= summary[n] <= summary[f"{n}_high"] for n in names)
    assert summary["fraction_loh"] == pytest.approx(21 / 220, abs=0.002)
    assert rjacgh.fit(table.head(3000), build="hg19").summary()["hrd_sum"] is None


def test_small_events_make_no_scars_and_hide_none(tumour):
    """Each part is 1.2 Mb. Neither amplicon has a site."""
    lost, gain = (1, 0), (4, 1)
    chromosomes = [
        [*[lost] * 50, (5, 0), *[lost] * 49],
        [*[lost] * 50, (14, 0), *[lost] * 49],
        [*[ONE] * 30, *[lost] * 20, (0, 0), *[lost] * 20, *[ONE] * 29],
        [*[ONE] * 75, gain, ONE, ONE, gain, *[(2, 1)] * 21],
    ]
    table = tumour(genome(*chromosomes, *CLONAL), 0.7, size=600).with_columns(
        pl.col("pos") // 2 + 1
    )
    amplified = pl.col("chrom").is_in(["1", "2"]) & pl.col("pos").is_between(60e6, 61.1e6)
    table = table.with_columns(pl.when(~amplified).then(pl.col("ref", "alt")))
    fit = rjacgh.fit(table, build="hg19")
    assert [fit.summary()[name] for name in ("hrd_loh", "hrd_lst")] == [1, 2]
    amplicons = fit.regions(["1:60.3M-60.9M", "2:60.3M-60.9M"])
    assert amplicons["minor"].to_list() == [0, 0]
    assert amplicons["p_loh"].min() > 0.5


def test_a_gene_without_probes_is_less_sure_the_further_they_are(tumour):
    fit = rjacgh.fit(tumour(genome((1, 0), [(1, 0), (2, 1)], *CLONAL), 0.8))
    places = ["1:50.1M-50.2M", "1:125M-126M", "1:160M-161M", "1:9000M-9001M", "2:59.63M-59.65M"]
    found = fit.regions(places)
    assert set(found["evidence"]) == {"no_probe"}
    assert found["p_loh"][0] > 0.99
    assert (found["p_loh"][:4].diff()[1:] < -0.002).all()
    assert found["p_loh"][3] == pytest.approx(4.5 / 22, abs=0.07)
    assert found.select("major", "minor").rows()[3:] == [ONE, (1, 0)]
    np.testing.assert_allclose(found["p_state"][[0, 1, 4]], found["p_loss"][[0, 1, 4]], atol=0.03)


@pytest.mark.parametrize(
    ("events", "fraction"),
    [([(1, 0, 0.3)], 0.3), ([[ONE, (2, 0, 0.4)]], 0.4), ([(2, 1)], 1), ([[ONE, (2, 0)]] * 8, 1)],
    ids=["mosaic loss", "mosaic LOH", "trisomy", "runs of homozygosity"],
)
def test_germline_and_mosaic_events_are_no_tumour(tumour, events, fraction):
    fit = rjacgh.fit(tumour(genome(*events), 1, heterozygous=0.5))
    assert fit.summary()["purity"] == 0
    assert fit.summary()["p_tumour"] < 0.5
    found = altered(fit)
    assert found.select("major", "minor").rows() == [
        (event[-1] if isinstance(event, list) else event)[:2] for event in events
    ]
    np.testing.assert_allclose(found["cell_fraction"], fraction, atol=0.06)


def test_a_contaminated_sample_has_no_fit(pair):
    fit = rjacgh.fit(pair(lesser=[0.5, 0.3] * 4, foreign=0.3))
    assert "contaminated" in fit.flags
    assert fit.summary()["p_solution"] is None
    assert "major" not in fit.segments()


@pytest.mark.parametrize(("sex", "state"), [("male", (1, 0)), (None, (1, 1))])
def test_x_has_one_copy_in_a_man_and_two_where_it_is_heterozygous(tumour, sex, state):
    table = tumour([*CLONAL, *[ONE] * 6], 0.6).with_columns(pl.col("chrom").replace("12", "X"))
    x = rjacgh.fit(table, sex=sex, reference_sex=sex).segments().row(-1, named=True)
    assert (x["major"], x["minor"], x["call"]) == (*state, "normal")
    assert (x["p_loh"] is None) == (sex == "male")


def test_a_short_germline_deletion_is_in_all_cells_though_an_array_shrinks_it(tumour):
    table = tumour(genome([*[ONE] * 14, (1, 0), *[ONE] * 15]), 1, heterozygous=0.4)
    table = table.select(
        "chrom", pl.col("pos") // 40 + 1, 0.6 * pl.col("log2"), baf=pl.col("alt") / 80
    )
    ends = (pl.int_range(pl.len()) % 300 >= 290) * 100_000_000
    (found,) = altered(rjacgh.fit(table.with_columns(pl.col("pos") + ends))).iter_rows(named=True)
    assert (found["major"], found["minor"], found["cell_fraction"]) == (1, 0, 1)
    assert found["p_loss"] > 0.9
