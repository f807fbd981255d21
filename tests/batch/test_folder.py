"""The folder of a run: its tables, its names, and what a rerun does to it."""

import dataclasses

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rjacgh
from rjacgh import InputError, RjacghWarning, fit_cohort
from rjacgh.batch import workers
from rjacgh.batch.lock import locked
from rjacgh.cli import main


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def sampled(monkeypatch):
    """A function that gives the samples fitted since it was last called."""
    names, fit = [], workers.fit_signal
    monkeypatch.setattr(
        workers, "fit_signal", lambda s, *a: names.append(s.table[0, 0]) or fit(s, *a)
    )
    return lambda: sorted(names.pop() for _ in list(names))


def test_the_tables_hold_every_column_of_every_sample(tumours, out):
    named = tumours["s1"].with_columns(probe=pl.format('p\t"{}\n', "start"), weight=2.0)
    cohort = fit_cohort(
        [tumours["s0"], named, tumours["s2"]],
        sample_sheet={
            "sample": ["s0", "s1", "s2"],
            "purity": [None, None, 0.6],
            "ploidy": [None, None, 2],
        },
        out=out,
    )
    for name, table in [("probes", cohort.probes()), ("segments", cohort.segments())]:
        written = pl.read_csv(
            out / f"{name}.tsv", separator="\t", schema_overrides=dict(table.schema)
        )
        assert_frame_equal(written, table, check_column_order=False, abs_tol=1e-8)


def test_awkward_names_get_files_of_their_own_and_stay_text(tumours, out, tmp_path):
    names = [
        "a/b",
        "a_b",
        "A_B",
        "../../up",
        "x" * 300,
        "x" * 301,
        "nul",
        "=1+1",
        "'=1+1",
        "t\tab\n2",
    ]
    tables = [
        tumours["s0"].head(20 + i).with_columns(sample=pl.lit(n)) for i, n in enumerate(names)
    ]
    fit_cohort(tables, out=out)
    cohort = rjacgh.load(out)
    assert [(name, fit.table.height - 20) for name, fit in cohort.items()] == [
        (name, i) for i, name in enumerate(names)
    ]
    files = list(tmp_path.rglob("*.rjacgh"))
    assert {file.parent for file in files} == {out / "fits"}
    assert len({file.name.lower() for file in files}) == len(names)
    for table in ("probes", "segments", "summary"):
        written = pl.read_csv(out / f"{table}.tsv", separator="\t")["sample"]
        assert written.n_unique() == len(names) and not written.str.starts_with("=").any()
    assert fit_cohort(tables[::-1], out=out)["A_B"].table.height == 22
    assert sorted(tmp_path.rglob("*.rjacgh")) == sorted(files)


def test_a_rerun_fits_only_what_changed(inputs, tumours, out, tmp_path, sampled, contents):
    fit_cohort(inputs, out=out)
    before = contents(out)
    assert sampled() == list(tumours)
    fit_cohort(inputs, out=out, threads=1)
    assert sampled() == [] and contents(out) == before

    tumours["s0"].with_columns(-pl.col("log2")).write_csv(inputs / "s0.tsv", separator="\t")
    (out / "fits/s1.rjacgh").write_bytes(before["fits/s1.rjacgh"][:-9])
    (out / "fits/s2.rjacgh").unlink()
    old = rjacgh.load(out / "fits/s4.rjacgh")
    dataclasses.replace(old, versions={"rjacgh": "0.0.1"}).save(out / "fits/s4.rjacgh")
    fit_cohort(inputs, out=out)
    assert sampled() == ["s0", "s1", "s2", "s4"]
    fit_cohort(inputs, out=tmp_path / "fresh")
    now = contents(out)
    (kept,) = (name for name in list(now) if name.startswith("earlier/"))
    assert now.pop(kept) == before["fits/s0.rjacgh"]
    assert now == contents(tmp_path / "fresh") != before


def test_namesakes_do_not_replace_each_other(tumours, out, sampled, contents, caplog):
    namesakes = [tumours[name].with_columns(sample=pl.lit("tumour")) for name in ("s0", "s1", "s2")]
    fits = set()
    for table in namesakes * 2:
        assert fit_cohort(table, out=out)["tumour"].table["log2"].equals(table["log2"])
        fits.add((out / "fits/tumour.rjacgh").read_bytes())
        assert fits <= set(contents(out).values())
    assert (len(sampled()), len(fits)) == (3, 3)
    assert "fits of 'tumour' with other values" in caplog.text


def test_other_settings_need_force(inputs, out, contents):
    first, before = fit_cohort(inputs, out=out), contents(out)
    with pytest.raises(InputError, match=r"seed=1, not 2.*--force"):
        fit_cohort(inputs, out=out, seed=2)
    with pytest.raises(InputError, match=r"'s4' has sex=None, not 'male'"):
        fit_cohort(inputs, out=out, sample_sheet={"sample": ["s4"], "sex": ["M"]})
    assert contents(out) == before
    assert {
        fit.settings.seed for fit in fit_cohort(inputs, out=out, seed=2, force=True).values()
    } == {2}
    with pytest.raises(InputError, match="has changed"):
        first["s0"]


def test_other_calling_options_relabel_the_saved_fits(inputs, out, sampled, contents, capsys):
    first = dict(fit_cohort(inputs, out=out))
    before, _ = contents(out), sampled()
    words = ["call", str(inputs), "-o", str(out)]
    assert main([*words, "--min-shift", "0.45", "--baseline", "0.02"]) == 0
    assert "6 relabelled" in capsys.readouterr().err
    expected = [fit.relabel(min_shift=0.45, baseline=0.02).probes() for fit in first.values()]
    calls = pl.concat(expected)["call"]
    assert calls.equals(pl.read_csv(out / "probes.tsv", separator="\t")["call"])
    assert calls.equals(rjacgh.load(out).probes()["call"])
    assert not calls.equals(rjacgh.Cohort(first).probes()["call"])
    assert main(words) == 0
    assert sampled() == [] and contents(out) == before


def test_a_baseline_leaves_the_correction_for_sex_as_it_is(genome, out, sampled):
    man = genome(x=-0.5, y=0.6, **{f"chr{i}": 0.5 for i in range(1, 6)})
    options = {"out": out, "sex": "male", "reference_sex": "female"}
    before = fit_cohort(man, **options)["sample"].summary()["x_shift"]
    assert fit_cohort(man, baseline=0, **options)["sample"].summary()["x_shift"] == before
    assert sampled() == ["sample"]


def test_stale_fits_are_neither_used_nor_lost(inputs, out, sampled, contents):
    fit_cohort(inputs, out=out)
    before, whole = contents(out), (inputs / "s1.tsv").read_bytes()
    (inputs / "s1.tsv").write_text("broken")
    with pytest.warns(RjacghWarning):
        fit_cohort([inputs / "s0.tsv", inputs / "s1.tsv"], out=out)
    assert list(rjacgh.load(out)) == [path.stem for path in out.glob("fits/*")] == ["s0"]
    assert set(pl.read_csv(out / "probes.tsv", separator="\t")["sample"]) == {"s0"}
    (inputs / "s1.tsv").write_bytes(whole)
    sampled()
    fit_cohort(inputs, out=out)
    assert sampled() == [] and contents(out) == before


def test_a_mistyped_input_changes_nothing(inputs, out, contents):
    fit_cohort(inputs / "s0.tsv", out=out)
    before = contents(out)
    with pytest.raises(InputError, match="no such file"):
        fit_cohort(inputs / "typo.tsv", out=out)
    assert contents(out) == before


def test_the_users_own_files_are_not_replaced(inputs, contents):
    (inputs / "s0.tsv").rename(inputs / "probes.tsv")
    before = contents(inputs)
    with pytest.raises(InputError, match="is an input"):
        fit_cohort(inputs / "probes.tsv", out=inputs, force=True)
    with pytest.raises(InputError, match="not from a run"):
        fit_cohort(inputs / "s1.tsv", out=inputs)
    assert contents(inputs) == before


def test_a_folder_of_ours_may_hold_files_of_the_user(inputs, out, contents, capsys):
    words = ["call", str(inputs / "s0.tsv"), "-o", str(out)]
    assert main(words) == 0
    (out / "report.html").write_text("<!doctype html><title>Mine</title>")
    before = contents(out)
    assert main([*words, "--report"]) == main(["report", str(out)]) == 2
    assert contents(out) == before and "report.html exists" in capsys.readouterr().err
    fit_cohort(inputs, out=out)
    assert contents(out)["report.html"] == before["report.html"]
    assert main([*words, "--report", "--force"]) == main(["report", str(out)]) == 0
    (out / "segments.tsv").write_text("mine")
    assert main(words) == 2


def test_one_run_at_a_time(inputs, out, launch):
    out.mkdir()
    with locked(out / ".rjacgh-lock"):
        with pytest.raises(InputError, match="another run"):
            fit_cohort(inputs, out=out)
        other = launch(inputs, "-o", out)
        assert "another run" in other.stderr.read() and other.wait() == 2
    assert len(fit_cohort(inputs, out=out)) == 6


def test_loading_is_lazy(inputs, out):
    fit_cohort(inputs, out=out)
    assert list(rjacgh.load(out / "fits")) == list(rjacgh.load(out))
    (out / "fits/s1.rjacgh").write_text("broken")
    cohort = rjacgh.load(out)
    assert "s1" in cohort and cohort["s0"].sample == "s0"
    with pytest.raises(InputError, match=r"s1\.rjacgh: is not a fit"):
        cohort["s1"]
    with pytest.raises(InputError, match="holds no fits"):
        rjacgh.load(inputs)
