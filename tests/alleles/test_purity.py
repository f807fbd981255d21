"""Purity, ploidy and the copies of each allele."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import InputError
from rjacgh.posterior.lattice import Solutions, solve

BALANCED = [(1, 1)] * 6
DIPLOID = [(1, 0), (2, 1), (2, 0), (1, 0), (3, 1), (2, 1), *BALANCED]
DOUBLED = [(2, 0), (2, 1), (3, 2), (2, 0), (2, 1), (3, 1), (4, 2), (1, 1), *[(2, 2)] * 4]


def states(table):
    return table.select("major", "minor").rows()


@pytest.fixture(scope="module")
def fit(tumour):
    return rjacgh.fit(tumour(DIPLOID, 0.6))


@pytest.mark.parametrize("heterozygous", [1.0, 0.5])
@pytest.mark.parametrize("purity", [0.3, 0.85])
@pytest.mark.parametrize("karyotype", [DIPLOID, DOUBLED], ids=["diploid", "doubled"])
def test_the_karyotype_is_found(tumour, karyotype, purity, heterozygous):
    fit = rjacgh.fit(tumour(karyotype, purity, heterozygous=heterozygous))
    summary, probes = fit.summary(), fit.probes()
    assert summary["purity"] == pytest.approx(purity, abs=0.03)
    assert summary["ploidy"] == pytest.approx(np.sum(karyotype) / 12, abs=0.1)
    assert summary["p_tumour"] > 0.99
    assert (summary["p_doubled"] > 0.5) == (karyotype is DOUBLED)
    truth = np.repeat(karyotype, 300, axis=0)
    assert (probes.select("major", "minor").to_numpy() == truth).all(axis=1).mean() > 0.99
    assert ((probes["p_loh"] > 0.5) == (truth[:, 1] == 0)).mean() > 0.99
    calls = probes["call"].replace_strict({"loss": -1, "normal": 0, "gain": 1})
    assert (calls == np.sign(truth.sum(axis=1) - 2)).mean() > 0.99


def test_another_solution_can_be_taken(fit):
    solutions = fit.solutions()
    assert solutions["probability"].is_sorted(descending=True)
    assert solutions["probability"].sum() == pytest.approx(1)
    double = solutions.filter((pl.col("ploidy") - 2 * solutions["ploidy"][0]).abs() < 0.2)[0]
    other = fit.relabel(solution=double["solution"].item())
    assert states(other.segments()) == [(2 * a, 2 * b) for a, b in DIPLOID]
    assert other.summary()["purity"] == pytest.approx(0.6 / (2 - 0.6), abs=0.02)
    assert other.solutions().equals(solutions)
    assert other.relabel(solution=None).probes().equals(fit.probes())
    with pytest.raises(InputError, match="run from 0 to"):
        fit.relabel(solution=200)


def test_a_stated_purity_or_ploidy_chooses_among_the_solutions(fit):
    assert fit.relabel(ploidy=4.4).summary()["purity"] == pytest.approx(0.43, abs=0.02)
    stated = fit.relabel(purity=0.43).summary()
    assert (stated["purity"], stated["p_tumour"]) == (0.43, None)
    assert stated["ploidy"] == pytest.approx(4.33, abs=0.15)


def test_a_normal_has_no_tumour(tumour):
    fit = rjacgh.fit(tumour(BALANCED * 2, 0))
    summary = fit.summary()
    assert (summary["purity"], summary["ploidy"]) == (0, 2)
    assert summary["p_tumour"] < 0.3
    assert 0.01 < summary["purity_high"] < 0.15
    assert set(states(fit.probes())) == {(1, 1)}
    assert fit.relabel(ploidy=2).summary()["purity"] == 0
    assert set(states(fit.relabel(ploidy=4).probes())) == {(2, 2)}


def test_an_unseen_tumour_is_under_the_upper_limit(tumour):
    karyotype = [*[(1, 0)] * 6, *[(2, 1)] * 3, *[(1, 1)] * 13]
    rows = [rjacgh.fit(tumour(karyotype, 0.06, size=200, seed=i)).summary() for i in range(5)]
    assert not any(row["purity"] for row in rows)
    assert sum(0.06 < row["purity_high"] < 0.15 for row in rows) >= 4


@pytest.mark.parametrize(("none", "purity"), [(0.45, 0.1), (0.55, 0)])
def test_a_probable_tumour_has_a_purity_though_no_one_solution_leads(fit, none, purity):
    solutions = Solutions.of(
        np.arange(3),
        np.array([none, 0.6 * (1 - none), 0.4 * (1 - none)]),
        purity=np.array([0, 0.1, 0.05]),
        ploidy=np.array([2, 1.8, 3.6]),
        baseline=np.zeros(3),
        doubled=np.arange(3) == 2,
        limit=0.1,
    )
    row = replace(fit, interpretation=replace(fit.interpretation, solutions=solutions)).summary()
    assert (row["purity"], row["ploidy"]) == pytest.approx((purity, 1.8 if purity else 2))


@pytest.mark.parametrize("noise", [0, 0.15])
def test_one_flat_chromosome_is_no_tumour_under_any_seed(noise):
    values = np.random.default_rng(0).normal(0, noise, 1000)
    table = pl.DataFrame({"chrom": 1, "pos": 1 + 200_000 * np.arange(1000), "log2": values})
    chances = [rjacgh.fit(table, seed=seed).summary()["p_tumour"] for seed in range(20)]
    assert max(chances) < 0.5


def test_solutions_from_ratios_depend_little_on_the_seed(tumour):
    table = tumour([[state, (1, 1)] for state in DIPLOID * 2], 0.5, size=150)[:, :4]
    fit = rjacgh.fit(table)
    models = (replace(fit.model, settings=replace(fit.settings, seed=i)) for i in range(30))
    found = [solve(model, fit.draws)[0] for model in models]
    assert np.median([1 / (each.weight**2).sum() for each in found]) > 30
    assert np.std([each.weight @ (each.ploidy < 2.5) for each in found]) < 0.05


def test_without_alleles_nothing_is_inferred(tumour):
    fit = rjacgh.fit(tumour(DIPLOID, 0.6), alleles=False)
    assert "major" not in fit.probes().columns + fit.segments().columns
    assert fit.summary()["ploidy"] is None
    with pytest.raises(InputError, match="no fitted alleles"):
        fit.relabel(solution=0)


def test_the_answers_are_saved(fit, tmp_path):
    fit.save(tmp_path / "a.rjacgh")
    loaded = rjacgh.load(tmp_path / "a.rjacgh")
    assert loaded.summary() == fit.summary()
    for table in ("probes", "segments", "solutions"):
        assert getattr(loaded, table)().equals(getattr(fit, table)())
