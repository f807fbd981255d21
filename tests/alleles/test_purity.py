"""Purity, ploidy and the copies of each allele."""

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import InputError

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
