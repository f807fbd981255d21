import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import plots

NAMES = [f"s{i}" for i in range(12)]


@pytest.fixture(scope="module")
def cohort():
    """Even samples gain 20 probes of chr2, and odd ones lose 30 of chr5."""
    values = np.random.default_rng(1).normal(0, 0.1, (12, 600))
    values[::2, 120:140] += 0.7
    values[1::2, 450:480] -= 0.7
    places = {"chrom": np.repeat(np.arange(1, 7), 100), "pos": np.tile(np.arange(1, 101), 6) * 1000}
    return rjacgh.fit_cohort(pl.DataFrame(places | dict(zip(NAMES, values, strict=True))))


def test_gains_go_up_and_losses_down(cohort):
    shapes = {each.get_label(): each for each in plots.frequency(cohort).axes[0].collections}
    for call, height, place in (("Gain", 0.5, 130_000), ("Loss", -0.5, 465_000)):
        x, y = np.concatenate([path.vertices for path in shapes[call].get_paths()]).T
        assert x[np.abs(y - height) < 0.01].mean() == pytest.approx(place, abs=2000)


def test_recurrent_regions_carry_their_q_values(cohort):
    labels = [text.get_text() for text in plots.recurrent(cohort).axes[0].texts]
    assert sorted(labels) == sorted(f"q = {q:.1g}" for q in cohort.recurrent()["q_value"])
    assert len(labels) == 2
    assert not plots.recurrent(cohort, cohort.recurrent().clear()).axes[0].texts


def test_a_heat_maps_rows_names_and_phenotypes_stay_together(cohort):
    pytest.importorskip("scipy")
    phenotypes = pl.DataFrame({"sample": NAMES, "group": ["even", "odd"] * 6}).reverse()
    _, grid, bar, _ = plots.heatmap(cohort, phenotypes=phenotypes).axes
    odd = np.array([int(label.get_text()[1:]) % 2 == 1 for label in bar.get_yticklabels()])
    assert np.count_nonzero(np.diff(odd)) == 1
    assert ((grid.images[0].get_array().min(axis=1) < -0.5) == odd).all()
    key = bar.figure.legends[0]
    assert [text.get_text() for text in key.texts] == ["group: even", "group: odd"]
    colours = np.array([patch.get_facecolor() for patch in key.get_patches()])
    assert np.allclose(bar.images[0].get_array()[:, 0], colours[odd.astype(int)])


def test_shared_probes_are_counted_once_where_regions_overlap(cohort):
    pytest.importorskip("scipy")
    regions = pl.DataFrame(
        [
            ("2", 1000, 10_000, "gain", 10, ["s0", "s1"]),
            ("2", 3000, 5000, "gain", 3, ["s0", "s1", "s2"]),
            ("2", 9000, 12_000, "gain", 4, ["s0", "s1"]),
        ],
        ["chrom", "start", "end", "alteration", "n_probes", "samples"],
        orient="row",
    )
    ax = plots.sharing(cohort, regions).axes[0]
    at = {label.get_text(): i for i, label in enumerate(ax.get_yticklabels())}
    grid = ax.images[0].get_array()
    assert [grid[at["s0"], at[other]] for other in ("s1", "s2", "s3")] == [12, 3, 0]


def test_nothing_shared_is_an_empty_map(cohort):
    grid = plots.sharing(cohort, cohort.prec_s("gain", min_samples=12)).axes[0].images[0]
    assert grid.get_array().max() == 0


def test_a_cohort_is_not_taken_for_a_fit_nor_the_reverse(cohort):
    for draw in (plots.profile, plots.models, plots.states, plots.staying, plots.traces):
        with pytest.raises(rjacgh.InputError, match="needs a Fit, not a Cohort"):
            draw(cohort)
    for draw in (plots.frequency, plots.recurrent, plots.heatmap):
        with pytest.raises(rjacgh.InputError, match="needs a Cohort, not a Fit"):
            draw(cohort["s0"])
