import dataclasses
import logging

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import InputError, store
from rjacgh.prepare.alleles.record import are_equal

NORMAL = ("normal_ref", "normal_alt")
COUNTS = ("ref", "alt", *NORMAL)
c = pl.col


def as_frequencies(table):
    return table.with_columns(
        baf=c("alt") / (c("ref") + c("alt")),
        normal_baf=c("normal_alt") / (c("normal_ref") + c("normal_alt")),
    ).drop(COUNTS)


@pytest.mark.parametrize("form", [lambda table: table, as_frequencies])
def test_the_normal_tells_the_heterozygous_sites_even_under_loh(pair, prepared, form):
    table = pair()
    found, truth = prepared(form(table)).alleles, table["genotype"].to_numpy()
    assert found.genotyped and not found.folded
    assert (truth[found.probe] == 1).all()
    for chrom in range(4):
        kept = np.count_nonzero(found.probe // 1000 == chrom)
        assert kept > 0.97 * np.count_nonzero(truth.reshape(4, -1)[chrom] == 1)
    assert np.array_equal(found.pos, table["pos"].to_numpy()[found.probe])
    assert not found.homozygous[truth == 1].any() and found.homozygous[truth != 1].mean() > 0.99
    assert (truth[found.alt_probe] == 2).all()


def test_the_same_share_means_more_with_more_reads(pair, prepared):
    """4 of 15 reads are a heterozygous site, and 80 of 300 may be a paralogue."""
    table = pair()
    for row, counts in enumerate([(11, 4), (220, 80), (2, 0)]):
        table[row, "normal_ref"], table[row, "normal_alt"] = counts
    found = prepared(table).alleles
    assert found.probe[0] == 0 and found.probe[1] > 2
    assert not found.homozygous[:3].any()


def test_without_a_normal_no_site_goes_for_its_share(pair, prepared):
    table = pair()
    mixed = prepared(table.drop(NORMAL)).alleles
    assert not mixed.genotyped and len(mixed.pos) == table.height and mixed.homozygous is None
    assert not prepared(table.filter(c("genotype") > 0).drop(NORMAL)).alleles.genotyped
    assert prepared(table.filter(genotype=1).drop(NORMAL)).alleles.genotyped


@pytest.mark.parametrize("fold", [pl.min_horizontal, pl.max_horizontal])
def test_folding_is_seen_and_brought_under_a_half(pair, prepared, fold):
    table = as_frequencies(pair().filter(genotype=1)).drop("normal_baf")
    found = prepared(table.with_columns(baf=fold(c("baf"), 1 - c("baf")))).alleles
    assert found.folded and found.bias == 1
    assert found.share == pytest.approx(np.minimum(table["baf"], 1 - table["baf"]), abs=1e-6)


@pytest.mark.parametrize("dropped", [(), NORMAL])
def test_reference_bias(pair, prepared, dropped):
    """Its standard error is 0.004 with the normal, and 0.008 without."""
    table = pair(bias=0.92, size=3000).drop(dropped)
    assert prepared(table).alleles.bias == pytest.approx(0.92, abs=0.025)


@pytest.mark.parametrize(("shared_sd", "most"), [(0.05, 0.04), (0, 0.0315)])
def test_the_errors_that_probes_have_in_the_normal_too_are_taken_out(prepared, shared_sd, most):
    rng = np.random.default_rng(1)
    both = 0.5 + rng.normal(0, shared_sd, 3000) + rng.normal(0, [[0.03], [0.02]], (2, 3000))
    table = {"log2": rng.normal(0, 0.1, 3000), "baf": both[0], "normal_baf": both[1]}
    assert prepared(table).alleles.share.std() < most


def test_sites_go_to_the_probe_that_holds_them_or_is_nearest(prepared):
    bins = {"chrom": ["1", "1", "2"], "start": [1, 2001, 1], "end": [1000, 9000, 1000]}
    sites = {
        "chrom": ["chr2", "chr1", "chr1", "chr1", "chr1", "chr1", "chr3"],
        "pos": [5, 8000, 1600, 1400, 900, 5_000_000, 5],
        "log2": [0] * 7,
        "baf": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7],
    }
    signal = prepared(bins | {"log2": [0.1, 0, -0.1]}, sites)
    assert signal.alleles.probe.tolist() == [0, 0, 1, 1, 2]
    assert signal.alleles.share == pytest.approx([0.5, 0.4, 0.3, 0.2, 0.1])
    assert signal.notes["sites_set_aside"] == {"no_probe": 2}
    with pytest.raises(InputError, match=r"none of its 7 sites .* is near a probe"):
        prepared({"chrom": ["4"], "pos": [1], "log2": [0.1]}, sites)


def test_excluded_regions_lose_their_sites(pair):
    table = pair(size=100)
    fit = rjacgh.fit(table.drop(COUNTS), alleles=table, exclude="chr1:1-1000000")
    assert fit.summary()["n_sites_excluded"] == 20 and fit.signal.alleles.pos[0] > 1_000_000


def test_sites_on_the_same_reads_count_once(pair, prepared):
    table = pair().filter(genotype=1)
    twins = table.with_columns(c("pos") + 10, c("ref") + 1)
    found = prepared(pl.concat([table, twins])).alleles
    assert (found.pos % 50_000 == 10).all()
    assert len(found.pos) == len(prepared(table).alleles.pos)


def test_close_sites_stay_if_their_depths_are_independent(pair, prepared):
    table = pair().filter(genotype=1)
    others = pair(seed=2).filter(genotype=1).with_columns(c("pos") + 10)
    assert "shared_reads" not in prepared(pl.concat([table, others])).notes["sites_set_aside"]


@pytest.mark.parametrize("dropped", [(), NORMAL])
def test_a_single_x_is_no_evidence_outside_the_pseudoautosomal_region(pair, prepared, dropped):
    female = pair(lesser=[0.5] * 3, names=["1", "2", "X"])
    own = (c("chrom") == "X") & (c("pos") > 2_700_000)
    male = female.filter(~own | (c("genotype") != 1))

    def last_on_x(table, **options):
        return prepared(table.drop(dropped), build="hg19", **options).alleles.pos[-1]

    assert last_on_x(female) > 40_000_000
    assert 2_000_000 < last_on_x(male) < 2_700_000
    assert last_on_x(female, sex="male") < 2_700_000


@pytest.mark.parametrize("listed", [c("genotype") >= 0, c("genotype") == 1])
def test_a_normal_of_another_person_is_refused(pair, prepared, listed):
    with pytest.raises(InputError, match="different people"):
        prepared(pair(foreign=1).filter(listed))
    assert prepared(pair(lesser=[0, 0, 0.03, 0.5], depth=25).filter(listed)).alleles


def test_every_site_is_counted_and_the_ratios_are_fitted_as_before(pair, caplog, tmp_path):
    table = pair(size=100)
    first = table["genotype"].to_list().index(1)
    table[first, "ref"] = table[first, "alt"] = 0
    with caplog.at_level(logging.INFO):
        fit = rjacgh.fit(table)
    summary, plain = fit.summary(), rjacgh.fit(table.drop(COUNTS))
    assert summary["n_sites"] + summary["n_sites_set_aside"] == table.height
    assert summary["n_sites_no_value"] == 1 and "no_value: 1" in caplog.text
    assert plain.signal.alleles is None and "n_sites" not in plain.summary()
    assert np.array_equal(fit.signal.values, plain.signal.values)

    fit.save(tmp_path / "a.rjacgh")
    loaded = rjacgh.load(tmp_path / "a.rjacgh")
    assert are_equal(loaded.signal.alleles, fit.signal.alleles) and loaded.summary() == summary
    assert loaded.signal.alleles.probe.dtype == np.uint32

    wrong = dataclasses.replace(fit.signal.alleles, probe=fit.signal.alleles.probe + 400)
    signal = dataclasses.replace(fit.signal, alleles=wrong)
    store.save(dataclasses.replace(fit, signal=signal), tmp_path / "b.rjacgh")
    with pytest.raises(InputError, match="its alleles are wrong"):
        rjacgh.load(tmp_path / "b.rjacgh")


def test_without_a_usable_site_there_is_a_warning_and_no_record(pair, prepared, caplog):
    assert prepared(pair().filter(genotype=0)).alleles is None
    assert [record.levelname for record in caplog.records] == ["WARNING"]
