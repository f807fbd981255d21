import logging

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rjacgh
from rjacgh import InputError

#: Half of chromosome 2 is lost in the relapse alone.
PRIVATE = "2:1-52000000"


@pytest.fixture(scope="module")
def table(sample):
    relapse = sample("relapse", 0.5, changes={2: [(1, 0), (1, 1)]})
    faint = [sample("primary", 0.7), relapse, sample("faint", 0.05), sample("clear", 0.0)]
    return pl.concat(faint).with_columns(patient=pl.lit("P1"))


@pytest.fixture(scope="module")
def patient(table):
    return rjacgh.fit_patient(table)


def test_a_faint_tumour_is_found_and_measured(patient, table):
    rows = patient.summary()
    assert rows["lead"].to_list() == [None, "primary", "primary", "primary"]
    assert rows["purity"].to_list() == pytest.approx([0.7, 0.5, 0.05, 0], abs=0.02)
    faint, clear = rows.rows(named=True)[2:]
    assert faint["p_tumour"] > 0.999
    assert 0.03 < faint["purity_low"] < faint["purity"] < faint["purity_high"] < 0.07
    assert clear["p_tumour"] < 0.9
    assert clear["purity_high"] < 0.015
    assert rjacgh.fit(table, sample="faint").summary()["p_tumour"] < 0.99
    assert "tumour fraction of up to" in repr(patient["clear"])
    assert "Patient 'P1'" in repr(patient)


def test_it_has_the_patients_copies_and_a_normal_sample_has_none(patient, states):
    found = patient["faint"].probes().select("major", "minor").to_numpy()
    assert (found != states).any(axis=1).mean() < 0.02
    assert set(patient["clear"].probes()["call"]) == {"normal"}


def test_a_private_event_is_kept_and_not_copied(patient):
    assert patient.regions(PRIVATE)["call"].to_list() == ["normal", "loss", "normal", "normal"]
    pairs = patient.differences({"private": PRIVATE, "shared": "11:1-99000000", "no": "X:1-9"})
    assert pairs.height == 6 * 3
    private, shared, absent = pairs.filter(sample="primary", other="relapse")["p_differ"]
    assert private > 0.99
    assert shared < 0.05
    assert absent is None


def test_events_are_shared_or_private(patient):
    events = patient.events()
    (private,) = events.filter(status="private").rows(named=True)
    assert (private["chrom"], private["change"], private["samples"]) == ("2", "loss", ["relapse"])
    assert private["end"] == pytest.approx(52e6, abs=2e6)
    assert private["p_differ"] > 0.99
    shared = events.filter(status="shared")
    assert shared["chrom"].to_list() == ["1", "3", "5", "6", "8", "9", "11", "13", "13"]
    assert shared.filter(chrom="8")["change"].item() == "loh"
    assert set(map(tuple, shared["samples"])) == {("primary", "relapse", "faint")}


def test_a_private_event_of_the_lead_is_not_copied_either(sample):
    lead = sample("lead", 0.8, changes={2: [(2, 1), (1, 1)]})
    patient = rjacgh.fit_patient([lead, sample("second", 0.5), sample("faint", 0.04)])
    assert patient.regions(PRIVATE)["call"].to_list() == ["gain", "normal", "normal"]
    assert patient["faint"].regions("5:1-99000000")["call"].item() == "gain"


def test_many_private_events_do_not_lower_the_purity(sample):
    changes = {1: (1, 1), 2: (2, 1), 4: (1, 0), 5: (1, 1), 7: (1, 0), 11: (1, 1)}
    patient = rjacgh.fit_patient([sample("a", 0.9), sample("b", 0.6, changes=changes)])
    assert patient.summary()["purity"].to_list() == pytest.approx([0.9, 0.6], abs=0.03)


def test_the_order_of_samples_does_not_matter(patient, table):
    again = rjacgh.fit_patient(table.partition_by("sample")[::-1])
    assert_frame_equal(again["faint"].probes(), patient["faint"].probes())


def test_one_sample_gives_what_fit_gives(sample):
    table = sample("only", 0.5)
    one, alone = rjacgh.fit_patient(table)["only"], rjacgh.fit(table)
    assert one.summary() == alone.summary()
    assert_frame_equal(one.probes(), alone.probes())


@pytest.mark.parametrize("name", ["faint", "clear"])
def test_a_saved_fit_loads_whole(patient, tmp_path, name):
    patient[name].save(path := tmp_path / "fit.rjacgh")
    loaded = rjacgh.load(path)
    assert (loaded.patient, loaded.member.samples[0]) == ("P1", "primary")
    assert loaded.summary() == patient[name].summary()
    assert_frame_equal(loaded.segments(), patient[name].segments())


def test_relabelling_keeps_the_fraction(patient):
    fit = patient["faint"]
    assert fit.relabel(min_shift=0.2).summary()["purity"] == fit.summary()["purity"]
    assert set(fit.relabel(min_shift=0.2).probes()["call"]) == {"normal"}
    assert fit.relabel(solution=0).summary()["purity"] == fit.summary()["purity"]
    with pytest.raises(InputError, match="solution is 200"):
        fit.relabel(solution=200)


def test_ratios_alone_on_other_bins(sample, ratios, tmp_path):
    plasma = ratios("plasma", 0.1, step=2).with_columns(chrom="chr" + pl.col("chrom"))
    patient = rjacgh.fit_patient([sample("tumour", 0.7), plasma.filter(pl.col.chrom != "chr3")])
    row = patient["plasma"].summary()
    assert row["p_tumour"] > 0.99
    assert row["purity"] == pytest.approx(0.1, abs=0.025)
    found = patient["plasma"].regions(["5:1-99000000", "7:1-99000000", "11:1-99000000"])
    assert found["call"].to_list() == ["gain", "normal", "loss"]
    assert patient.events().filter(chrom="3")["status"].to_list() == [None]
    patient["plasma"].save(path := tmp_path / "fit.rjacgh")
    assert rjacgh.load(path).summary() == row


@pytest.mark.parametrize("person", [1, 2, 3])
def test_shared_errors_do_not_pass_for_tumour(sample, person):
    shared = {"person": person, "common": 0.12, "lean": 0.05}
    patient = rjacgh.fit_patient([sample("t", 0.3, **shared), sample("n", 0.0, **shared)])
    assert patient["n"].summary()["p_tumour"] < 0.9


def test_another_person_is_flagged_and_leads_nobody(sample, caplog):
    tables = [sample("swapped", 0.9, person=2), sample("tumour", 0.6), sample("faint", 0.05)]
    with caplog.at_level(logging.WARNING):
        patient = rjacgh.fit_patient(tables)
    assert [fit.flags for fit in patient.values()] == [["other_person"], [], []]
    assert patient.summary()["lead"].to_list() == [None, None, "tumour"]
    assert "other_person in 1 sample: 'swapped'" in caplog.text


def test_genotypes_tell_without_a_normal_too(sample):
    tables = (
        sample(name, 0.5, person=person) for name, person in zip("abc", (1, 1, 2), strict=True)
    )
    patient = rjacgh.fit_patient([table.drop("normal_ref", "normal_alt") for table in tables])
    assert ["other_person" in fit.flags for fit in patient.values()] == [False, False, True]


def test_a_real_child_is_not_its_parent(shared):
    path = shared / "data/alleles/penncnv_trio_baf.tsv.gz"
    patient = rjacgh.fit_patient(
        rjacgh.read(path).filter(pl.col("start") % 4 == 0), sample=["father", "offspring"]
    )
    assert ["other_person" in fit.flags for fit in patient.values()] == [False, True]


def test_the_others_follow_what_is_stated_of_the_lead(sample, ratios):
    sheet = pl.DataFrame({"sample": ["a", "b"], "purity": [0.9, None]})
    tables = [ratios("a", 0.25), ratios("b", 0.05)]
    assert rjacgh.fit_patient(tables)["b"].summary()["purity"] == pytest.approx(0.05, abs=0.02)
    assert rjacgh.fit_patient(tables, sample_sheet=sheet)["b"].summary()["purity"] > 0.1
    tables = [sample("a", 0.6), sample("b", 0.1)]
    doubled = rjacgh.fit(tables[0]).solutions().filter("doubled")["solution"][0]
    sheet = pl.DataFrame({"sample": ["a", "b"], "solution": [doubled, None]})
    ploidies = rjacgh.fit_patient(tables, sample_sheet=sheet).summary()["ploidy"]
    assert ploidies[0] > 2.5
    assert ploidies[1] == pytest.approx(ploidies[0], abs=0.1)


@pytest.mark.parametrize("stated", [[2.0, 2.01], [None, 2.0]])
def test_a_sample_with_a_stated_ploidy_follows_the_lead(ratios, stated):
    sheet = pl.DataFrame({"sample": ["a", "b"], "ploidy": stated})
    patient = rjacgh.fit_patient([ratios("a", 0.7), ratios("b", 0.05)], sample_sheet=sheet)
    row = patient["b"].summary()
    assert row["lead"] == "a"
    assert row["p_tumour"] > 0.99
    assert row["purity"] == pytest.approx(0.05, abs=0.015)


def test_a_stated_ploidy_is_not_overruled_by_the_leads(sample):
    sheet = pl.DataFrame({"sample": ["a", "b"], "ploidy": [2.0, 4.0]})
    patient = rjacgh.fit_patient([sample("a", 0.7), sample("b", 0.1)], sample_sheet=sheet)
    assert patient.summary()["ploidy"].to_list() == pytest.approx([2, 4], abs=0.5)


def test_samples_without_common_probes_stand_alone(ratios):
    early = pl.col("chrom").cast(int) < 8
    rows = rjacgh.fit_patient([ratios("a", 0.7).filter(early), ratios("b", 0.5).filter(~early)])
    assert rows.summary()["lead"].to_list() == [None, None]


def test_an_unrelated_tumour_keeps_its_own_calls_and_leads_its_own_samples(sample, caplog):
    other = [(1, 1), (1, 0), (1, 1), [(1, 1), (2, 1)], (1, 1), (1, 1), (2, 1), *[(1, 1)] * 7]
    tables = [sample("a", 0.9), sample("b", 0.5, trunk=other), sample("c", 0.06, trunk=other)]
    with caplog.at_level(logging.WARNING):
        patient = rjacgh.fit_patient(tables)
    assert patient["b"].summary()["p_related"] < 0.1
    assert patient["b"].probes()["call"].equals(rjacgh.fit(tables[1]).probes()["call"])
    assert patient["c"].summary()["lead"] == "b"
    assert "unrelated in 1 sample: 'b'" in caplog.text


def test_a_fifth_of_a_real_plasma_sample_is_found(shared):
    tracks = shared / "data/tracks/track_hg19_1000kb.tsv.gz"
    whole = rjacgh.read(shared / "data/formats/MBC_315.ctDNA.reads.wig", sample="whole")
    probes = rjacgh.fit(whole, tracks=tracks).probes()
    counts, rng = probes["count"].fill_null(0).to_numpy(), np.random.default_rng(1)
    normal = counts / np.exp2((probes["log2"] - probes["wave"]).fill_null(0).to_numpy())
    thinned = rng.binomial(counts.astype(int), 0.2) + rng.poisson(0.8 * normal)
    faint = probes[whole.columns].with_columns(sample=pl.lit("faint"), count=thinned.astype(float))
    lead, row = rjacgh.fit_patient([whole, faint], tracks=tracks).summary().rows(named=True)
    assert row["p_tumour"] > 0.99
    assert row["purity"] / lead["purity"] == pytest.approx(0.2, rel=0.25)


def test_a_patient_without_tumour(ratios):
    rows = rjacgh.fit_patient([ratios("a", 0.0), ratios("b", 0.0)]).summary()
    assert rows["p_tumour"].max() < 0.5
    assert rows["fraction_altered"].max() < 0.01


@pytest.mark.parametrize("size", [1, 7, 120])
@pytest.mark.parametrize("options", [{}, {"model": "paper", "draws": 20, "burn_in": 20}])
@pytest.mark.filterwarnings("ignore::rjacgh.ConvergenceWarning")
def test_tiny_samples(size, options):
    values = np.random.default_rng(1).normal(np.arange(size)[:, None] > 60, 0.1, (size, 3))
    patient = rjacgh.fit_patient(values, **options)
    assert patient.summary()["patient"].to_list() == ["unnamed"] * 3
    assert patient.events().height == (size > 60)


def test_several_patients_are_refused(ratios):
    tables = [ratios(name, 0.5).with_columns(patient=pl.lit(name)) for name in "ab"]
    with pytest.raises(InputError, match=r"2 patients \('a', 'b'\)"):
        rjacgh.fit_patient(tables)
    with pytest.raises(InputError, match="rows of the patients 'b', 'a'"):
        rjacgh.fit(pl.concat(tables).with_columns(sample=pl.lit("s")).sort("chrom", "pos")[1::3])


def test_a_lone_sample_with_ratios_has_a_fraction_or_a_bound(ratios):
    tumour, normal = (rjacgh.fit(ratios("s", purity)) for purity in (0.4, 0.0))
    assert tumour.summary()["purity"] == pytest.approx(0.4, abs=0.04)
    assert "copy_number" not in tumour.segments()
    row = normal.summary()
    assert (row["purity"], row["purity_low"]) == (0, 0)
    assert 0.005 < row["purity_high"] < 0.15
    assert (
        f"No gain or loss in 2,100 probes. A tumour fraction of up to {row['purity_high']:.1%}"
        in repr(normal)
    )
