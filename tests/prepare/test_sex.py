import numpy as np
import polars as pl
import pytest

import rjacgh

MALE = {"sex": "male", "reference_sex": "female"}
FEMALES = {"sex": "female", "reference_sex": "female"}


@pytest.mark.parametrize(
    ("x", "y", "options", "on_x", "on_y", "sexes"),
    [
        (-1, 2, {}, "normal", "normal", ("male", "female")),
        (-0.4, 0.7, {}, "normal", "normal", ("male", "female")),  # An array compresses.
        (1, -20, {}, "normal", None, ("female", "male")),
        (0.5, -1, {}, "normal", None, ("female", "male")),
        (0, -20, {}, "normal", None, ("female", None)),
        (-0.6, -20, {}, "loss", None, ("female", None)),  # A female tumour that lost X.
        (-1, 0, {}, "loss", "normal", (None, None)),
        (0, -0.8, {}, "normal", "loss", (None, None)),  # A male tumour that lost Y.
        (0, 0.8, {}, "normal", "gain", (None, None)),
        (-0.6, None, MALE, "normal", None, ("male", "female")),
        (0, None, MALE, "gain", None, ("male", "female")),
        (-0.3, 0, {"sex": "male"}, "normal", "normal", ("male", "female")),
        (-1, None, FEMALES, "loss", None, ("female", "female")),
        (-1, None, {"sex": "female"}, "loss", None, ("female", None)),
        (0, -4, {"sex": "male", "reference_sex": "male"}, "normal", "loss", ("male", "male")),
    ],
)
def test_sex_is_told_from_alteration(genome, calls, x, y, options, on_x, on_y, sexes):
    fit = rjacgh.fit(genome(x, y, chr2=0.5), **options)
    summary = fit.summary()
    assert calls(fit, "chrX") == {on_x}
    assert calls(fit, "chrY") == (set() if y is None else {on_y})
    assert calls(fit, "chr2") == {"gain"}
    assert (summary["sex"], summary["reference_sex"]) == sexes
    assert summary["sex_evidence"] == "given" or "Y at" in summary["sex_evidence"]


def test_a_covered_y_in_sequencing_bins_is_male(genome, calls):
    fit = rjacgh.fit(genome(-1, 0, bins=True))
    assert calls(fit, "chrX") == calls(fit, "chrY") == {"normal"}
    # Bins are not compressed, so half of the shift is an extra X.
    assert calls(rjacgh.fit(genome(-0.45, 0, bins=True), **MALE), "chrX") == {"gain"}


def test_events_on_x_survive_the_adjustment(genome):
    x = np.repeat([-0.8, -0.3, -0.8], [30, 40, 30])
    found = rjacgh.fit(genome(x, 1.5)).segments().filter(chrom="chrX")
    assert found["call"].to_list() == ["normal", "gain", "normal"]


def test_without_y_a_shifted_x_is_undetermined(genome, caplog, tmp_path):
    fit = rjacgh.fit(genome(np.repeat([-0.7, 2, -0.7], [60, 10, 30])), purity=0.8)
    segments = fit.segments().filter(chrom="chrX")
    assert segments.select("call", "undetermined").rows() == [
        (None, True),
        ("gain", False),
        (None, True),
    ]
    assert segments["mean"][0] == pytest.approx(-0.7, abs=0.05)
    assert segments["copy_number"].is_null().all()
    assert fit.probes()["undetermined"].sum() == fit.calls()["call"].null_count() == 90
    genes = fit.regions(["X:5M-9M", "X:5.2M-5.3M", "X:62M-65M", "1:5M-9M"])
    assert genes["call"].to_list() == [None, None, "gain", "normal"]
    assert fit.summary()["x_status"] == "undetermined"
    assert "give sex and reference_sex" in caplog.text
    fit.write(tmp_path / "calls.vcf")
    assert "\t<DEL>" not in (tmp_path / "calls.vcf").read_text()


def test_without_y_a_part_of_x_is_called(genome, calls):
    fit = rjacgh.fit(genome(np.repeat([-0.7, 0], [60, 40])))
    assert calls(fit, "chrX") == {"loss", "normal"}


@pytest.mark.parametrize("build", ["hg19", "hg38", None])
def test_pseudoautosomal_probes_keep_their_ratio(genome, calls, build):
    probes = genome(np.repeat([0, -1], [25, 75]), 2).with_columns(start=pl.col.start // 10 + 90_000)
    probes = probes.drop("end").filter((pl.col.chrom != "chrY") | (pl.col.start > 3e6))
    probes = probes.filter((pl.col.chrom != "chrX") | ~pl.col.start.is_between(2.55e6, 2.8e6))
    assert calls(rjacgh.fit(probes, build=build), "chrX") == {"normal"}


def test_23_is_an_autosome_in_other_species(genome, calls):
    fit = rjacgh.fit(genome(chr23=-0.7, chr25=0))
    assert calls(fit, "chr23") == {"loss"}
    assert calls(rjacgh.fit(genome(chr23=-0.7)), "chr23") == {None}


def test_x_and_y_never_set_the_baseline(genome, calls):
    probes = genome(0.12, 0.12).filter((pl.col.chrom >= "chrX") | (pl.col.start < 12e6))
    assert rjacgh.fit(probes).interpretation.baseline < 0.06


def test_a_gained_chromosome_fitted_alone_is_still_a_gain(genome, calls):
    fit = rjacgh.fit(genome(-1, 2, chr3=0.5), scope="chromosome")
    assert [calls(fit, name) for name in ("chr3", "chr4", "chrX")] == [
        {"gain"},
        {"normal"},
        {"normal"},
    ]


def test_a_saved_fit_keeps_its_adjustments(genome, tmp_path):
    fit = rjacgh.fit(genome(1, -20))
    fit.save(tmp_path / "a.rjacgh")
    again = rjacgh.load(tmp_path / "a.rjacgh")
    assert again.summary() == fit.summary()
    assert again.probes().equals(fit.probes())


@pytest.mark.parametrize("kept", [["chrX"], ["chrY"], ["chrX", "chrY"]])
@pytest.mark.parametrize("size", [1, 2, 100])
def test_sex_chromosomes_alone_can_be_fitted(genome, kept, size):
    probes = genome(0, 0).filter(pl.col.chrom.is_in(kept)).head(size)
    assert rjacgh.fit(probes, draws=20).summary()["n_probes"] == size


def test_a_real_y_without_coverage_is_absent(shared, calls):
    probes = rjacgh.read(shared / "data/formats/cnvkit_p2-9_2.cnr")
    fit = rjacgh.fit(probes, chains=2, burn_in=60, draws=40)
    assert calls(fit, "chrY") == {None}
    assert (fit.probes().filter(chrom="chrX")["call"] == "normal").mean() > 0.9
    assert (fit.notes["sex"], fit.notes["y_status"]) == ("female", "absent")


def test_on_a_dense_array_a_y_near_0_leaves_a_low_x_undetermined(genome, calls):
    probes = pl.concat([genome(-0.3, 0, seed=seed) for seed in range(50)]).sort("start")
    fit = rjacgh.fit(probes, chains=1, burn_in=20, draws=8)
    assert (calls(fit, "chrX"), calls(fit, "chrY")) == ({None}, {"normal"})
