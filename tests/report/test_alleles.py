"""Purity, alleles and LOH in the report."""

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh.data.example import example_tumour
from rjacgh.report.arms import judged_arms


@pytest.fixture(scope="module")
def fit():
    return rjacgh.fit(example_tumour())


def test_it_leads_with_purity_rivals_and_loh(show, fit):
    page = show(fit)
    lines = page.lines()
    assert list(lines)[:4] == ["Quality", "Tumour", "Rivals", "Amplified"]
    assert lines["Tumour"].startswith("Purity 0.6")
    assert f"purity {fit.solutions()['purity'][1]:.2f}" in lines["Rivals"]
    assert lines["Deep deletion"] == "CDKN2A (0 copies, P > 0.99) "
    assert "RB1 (1+0) TP53 (2+0)" in lines["Genes with LOH"]
    assert "CDKN2A" not in lines["Genes with LOH"]
    assert lines["Arms lost"].split() == ["3p", "9p", "13q", "16q"]
    assert lines["Arms with LOH"].split() == ["3p", "9p", "13q", "16q", "17p"]
    assert page.printed_pages() <= 2

    page.press("opening", "TP53")
    assert page.find("#genome select").get_property("value") == "chr17"
    assert {round(y) for y in page.trace("major")[1] if y is not None} == {2}
    assert {round(y) for y in page.trace("minor")[1] if y is not None} == {0}
    shares = [y for t in page.traces() if t.get("axis") == "y2" for y in t["y"]]
    assert abs(np.array(shares) - 0.5).mean() == pytest.approx(0.31, abs=0.05)


def test_in_a_doubled_genome_arms_count_from_its_ploidy(show, fit):
    lines = show(fit.relabel(purity=0.45, ploidy=4.0)).lines()
    assert lines["Arms over 4 copies"].split() == ["1q", "5p", "8q", "20q"]
    assert "EGFR" not in lines["Genes over 4 copies"] and "MYC (6+2" in lines["Genes over 4 copies"]


def test_a_panels_few_genes_do_not_speak_for_an_arm(fit):
    tumour = example_tumour().select("chrom", "start", "end", "gene", "log2")
    sparse = rjacgh.fit(tumour.filter(pl.col("gene").is_not_null() | (pl.col("chrom") != "chr13")))
    assert sparse.regions().filter(name="RB1")["call"].item() == "loss"
    assert sparse.signal.nearest_build(None) == "hg38"
    lost = judged_arms(sparse, None, None).table.filter(pl.col("p_loss") > 0.5)
    assert lost["arm"].to_list() == ["3p", "9p", "16q"]


def test_an_event_has_its_own_probability(fit):
    for each in (fit, rjacgh.fit(example_tumour(), alleles=False)):
        genes = each.regions()
        for event, call in (("amplification", "p_gain"), ("deep_deletion", "p_loss")):
            chance = genes[f"p_{event}"]
            assert (chance <= genes[call]).all()
            assert (chance > 0.5).equals(genes["event"].eq_missing(event))
        myc, erbb2 = (
            genes.row(by_predicate=pl.col("name") == n, named=True) for n in ("MYC", "ERBB2")
        )
        assert myc["p_amplification"] < 0.05 < 0.99 < min(myc["p_gain"], erbb2["p_amplification"])
