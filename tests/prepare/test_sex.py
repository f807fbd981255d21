import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

import rjacgh
from rjacgh.cli import main
from rjacgh.data.probes import to_probes
from rjacgh.errors import InputError
from rjacgh.prepare.chromosomes import arrange
from rjacgh.prepare.mask import mask
from rjacgh.prepare.sex import adjust
from rjacgh.prepare.sex_model import Copies
from rjacgh.settings import Settings
from rjacgh.store.checks import _check_notes

MALE = {"sex": "male", "reference_sex": "female"}
FEMALES = {"sex": "female", "reference_sex": "female"}
MALES = {"sex": "male", "reference_sex": "male"}


def notes(probes, against=None, **options):
    settings = Settings(**options)
    genome = arrange(to_probes(probes), settings)
    reasons = mask(genome.table, genome.runs[0])
    return adjust(genome.table["log2"].to_numpy(), reasons, genome, settings, against).notes


@pytest.mark.parametrize(
    ("x", "y", "bins", "options", "on_x", "on_y", "sex"),
    [
        (-1, 2, False, {}, "normal", "normal", "male"),
        (-1, 5, True, {}, "normal", "normal", "male"),
        (1, -20, True, {}, "normal", None, "female"),
        (0, -20, False, {}, "normal", None, "female"),
        (0, 0, False, {}, "normal", "normal", None),
        (0.6, -0.6, False, {}, None, None, None),  # Or a man who gained X and lost Y.
        (-1, -5, True, {}, None, None, None),  # A man who lost Y, or a woman who lost X.
        (-1, -1, True, {}, "normal", None, "male"),  # Y may be compared with two copies.
        (-0.5, 0, False, {}, None, "normal", None),
        (0, -0.8, False, {}, "normal", None, None),
        (0, -0.8, False, {"sex": "male"}, "normal", "loss", "male"),
        (0.6, -0.6, False, MALES, "gain", "loss", "male"),
        (0, -4, False, MALES, "normal", "loss", "male"),
        (-1, -5, True, MALE, "normal", "loss", "male"),
        (-0.4, 0.7, False, MALE, "normal", "normal", "male"),  # An array compresses.
        (-0.6, None, False, MALE, "normal", None, "male"),
        (0, None, False, MALE, "gain", None, "male"),
        (-0.5, 0, False, {"sex": "male"}, "normal", "normal", "male"),
        (-1, None, False, FEMALES, "loss", None, "female"),
        (-1, None, False, {"sex": "female"}, "loss", None, "female"),
        (0.25, None, False, {"sex": "female", "reference_sex": "mixed"}, "normal", None, "female"),
        (-0.5, None, False, {"sex": "female", "reference_sex": "mixed"}, "loss", None, "female"),
        (-0.25, None, False, {"sex": "male", "reference_sex": "mixed"}, "normal", None, "male"),
    ],
)
def test_sex_is_told_from_alteration(genome, calls, x, y, bins, options, on_x, on_y, sex):
    fit = rjacgh.fit(genome(x, y, bins=bins, chr2=0.5), **options)
    assert calls(fit, "chrX") == {on_x}
    assert calls(fit, "chrY") == (set() if y is None else {on_y})
    assert calls(fit, "chr2") == {"gain"}
    assert fit.summary()["sex"] == sex


def test_a_run_says_once_that_sex_is_in_doubt(genome, tmp_path, capsys):
    samples = [genome(0.6, -0.6, seed=i).with_columns(sample=pl.lit(f"s{i}")) for i in range(3)]
    pl.concat([*samples, genome(0, 0).with_columns(sample=pl.lit("plain"))]).write_csv(
        path := tmp_path / "in.csv"
    )
    assert main(["call", str(path), "-o", str(tmp_path / "out")]) == 0
    (line,) = (line for line in capsys.readouterr().err.splitlines() if "undetermined" in line)
    assert "warning: undetermined in 3 samples" in line and "plain" not in line


def test_a_few_noisy_probes_on_y_do_not_make_a_man(genome):
    rng = np.random.default_rng(3)
    for seed in range(30):
        y = np.append(rng.normal(rng.normal(0.2, 0.3), 0.6, 8), np.full(92, np.nan))
        found = notes(genome(-0.3, y, seed=seed))
        assert found["sex"] != "male" and found["x_status"] != "adjusted"
        assert found["y_status"] in ("absent", "undetermined")


@pytest.mark.parametrize(("x", "y", "reference"), [(-1, 4, "female"), (-0.35, -0.35, "mixed")])
def test_an_erratic_y_without_a_man_to_compare_with_has_no_events(genome, calls, x, y, reference):
    offsets = np.repeat([0.6, -0.2], [25, 75]) + np.random.default_rng(5).normal(0, 0.5, 100)
    fit = rjacgh.fit(genome(x, y + offsets), sex="male", reference_sex=reference)
    assert calls(fit, "chrX") == {"normal"}
    assert calls(fit, "chrY") <= {"normal", None}


def test_weights_of_one_change_nothing(genome):
    man = genome(-0.45, 0.6).with_columns(end=pl.col("start") + 150_000)
    for options in ({}, MALE):
        assert notes(man, **options) == notes(man.with_columns(weight=1.0), **options)


def test_relabel_gives_what_fit_gives(genome):
    probes = genome(-0.5, **{f"chr{i}": 0.5 for i in range(1, 6)})
    later = rjacgh.fit(probes, **MALE).relabel(baseline=0).probes()
    at_once = rjacgh.fit(probes, baseline=0, **MALE).probes()
    assert later["adjusted"].equals(at_once["adjusted"])
    assert (later["call"] == at_once["call"]).mean() > 0.99


@pytest.mark.parametrize("options", [{}, MALE, {"reference_sex": "mixed"}])
@pytest.mark.parametrize("bins", [False, True])
def test_a_small_change_of_x_makes_a_small_change_of_the_verdict(genome, options, bins):
    """The shift never jumps from one adjustment to another without a doubt in between."""
    found = [notes(genome(x, 0.5, bins=bins), **options) for x in np.arange(-1.2, 1.2, 0.02)]
    assert np.abs(np.diff([each["p_female"] for each in found])).max() < 0.2
    shifts = [np.nan if "x_rivals" in each else each.get("x_shift", 0) for each in found]
    assert np.nanmax(np.abs(np.diff(shifts))) < 0.15


@pytest.mark.parametrize(
    ("x", "y", "against", "sex", "shift", "y_status"),
    [
        (-1, 0, Copies(2, 1), "male", -1, "as_given"),
        (-0.5, -0.7, Copies(2, 1), "male", -1, "as_given"),  # He gained X and lost Y.
        (0, -6, Copies(2, 1), "female", 0, "absent"),
        (-0.4, -6, Copies(2, 1), "female", 0, "absent"),
        (1, -6, Copies(1, 1), "female", 1, "absent"),
        (-1, -1, Copies(2, 2), "male", -1, "adjusted"),
        (-1, 4, Copies(2, 0), "male", -1, "absent"),
    ],
)
def test_known_copies_need_no_sexes(genome, x, y, against, sex, shift, y_status):
    noise = np.random.default_rng(5).normal(0, abs(y) > 3, 100)
    found = notes(genome(x, y + noise, bins=True), against)
    assert (found["sex"], found["y_status"]) == (sex, y_status)
    assert found["x_status"] == ("adjusted" if shift else "as_given")
    assert found.get("x_shift", 0) == pytest.approx(shift, abs=0.06)
    with pytest.raises(InputError, match="reference_sex can have no effect"):
        notes(genome(x, y), against, reference_sex="male")


def test_a_covered_y_in_sequencing_bins_is_male(genome, calls):
    fit = rjacgh.fit(genome(-1, 0, bins=True))
    assert calls(fit, "chrX") == calls(fit, "chrY") == {"normal"}
    # Bins are not compressed, so half of the shift is an extra X.
    assert calls(rjacgh.fit(genome(-0.45, 0, bins=True), **MALE), "chrX") == {"gain"}


def test_events_on_x_survive_the_adjustment(genome):
    x = np.repeat([-0.8, -0.3, -0.8], [30, 40, 30])
    found = rjacgh.fit(genome(x, 3)).segments().filter(chrom="chrX")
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
    for program in ("gistic", "cbioportal"):
        fit.write(tmp_path / "calls.seg", format=program)
        table = pl.read_csv(tmp_path / "calls.seg", separator="\t", infer_schema=False)
        assert table[:, 1].is_in(["23", "X"]).sum() == 1


def test_a_woman_who_lost_a_part_of_x(genome, calls):
    probes = genome(np.repeat([-0.7, 0], [60, 40]))
    assert calls(rjacgh.fit(probes, sex="female"), "chrX") == {"loss", "normal"}
    assert calls(rjacgh.fit(probes), "chrX") == {None}  # Or a man who gained the other part.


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


def test_a_real_trio_against_a_mixed_reference(shared):
    trio = rjacgh.read(shared / "data/real/penncnv_trio.tsv.gz")
    for name, sex, shift in (("mother", "female", 0.24), ("father", "male", -0.24)):
        probes = trio.filter(sample=name)
        assert notes(probes)["x_status"] == "undetermined"
        found = notes(probes, sex=sex, reference_sex="mixed")
        assert found["x_status"] == "adjusted"
        assert found["x_shift"] == pytest.approx(shift, abs=0.03)


LEVELS = st.sampled_from([0.0, -20.0, -1022.0, 8.0, np.nan]) | st.floats(-3, 3)


@settings(max_examples=100)
@given(
    st.lists(st.tuples(st.sampled_from(["1", "X", "Y", "XY"]), LEVELS, st.integers(1, 60))),
    st.sampled_from([0.01, 0.2, 5]),
    st.sampled_from([None, "female", "male"]),
    st.sampled_from([None, "female", "male", "mixed"]),
    st.sampled_from([None, "hg19"]),
)
@pytest.mark.filterwarnings("error")
def test_any_levels_give_a_verdict_that_can_be_saved(runs, sd, sex, reference, build):
    chrom, levels, sizes = zip(("X", -0.1, 1), *runs, strict=True)
    log2 = np.repeat(levels, sizes) + np.random.default_rng(1).normal(0, sd, sum(sizes))
    probes = {"chrom": np.repeat(chrom, sizes), "pos": np.arange(len(log2)) * 10**5, "log2": log2}
    try:
        found = notes(probes, sex=sex, reference_sex=reference, build=build)
    except InputError:
        reject()
    assert json.loads(json.dumps(found, allow_nan=False)) == found
    _check_notes(found)
