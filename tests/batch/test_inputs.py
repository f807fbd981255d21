"""What a run takes, and what it makes of samples that cannot be fitted."""

import gc
import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rjacgh
from rjacgh import InputError, RjacghWarning, fit_cohort
from rjacgh.batch import saved, tasks


def test_every_kind_of_input_gives_what_fit_gives(inputs, tumours):
    expected = pl.concat(rjacgh.fit(table, seed=5).probes() for table in tumours.values())
    (inputs / "README.md").write_text("not probes")
    mixed = pl.concat(tumours.values()).sort(pl.int_range(pl.len()) % 300, maintain_order=True)
    for data in (inputs, sorted(inputs.glob("*.tsv")), mixed, iter(tumours.values())):
        assert_frame_equal(fit_cohort(data, seed=5).probes(), expected, check_exact=True)


def test_a_matrix_takes_positions_and_names():
    values = np.random.default_rng(0).normal(0, 0.1, (50, 2))
    cohort = fit_cohort(values, chrom="7", pos=np.arange(50) * 1000 + 1, sample=["a", "b"])
    assert list(cohort) == ["a", "b"]
    assert cohort["b"].table["log2"].to_list() == values[:, 1].tolist()


def test_samples_can_be_picked_or_named(inputs, tumours):
    assert list(fit_cohort(inputs / "s0.tsv", sample="mine")) == ["mine"]
    assert list(fit_cohort(inputs, sample="s4")) == ["s4"]
    with pytest.warns(RjacghWarning, match="no sample of this name"):
        cohort = fit_cohort(pl.concat(tumours.values()), sample=["s1", "typo"])
    assert (list(cohort), list(cohort.failed)) == (["s1"], ["typo"])


def test_bad_samples_do_not_stop_the_others(inputs, tmp_path, monkeypatch):
    (inputs / "a.tsv").write_text("chrom\tpos\tlog2\n1\t5\t0.1\n1\t9\thigh\n")
    (inputs / "b.tsv").write_text("sample\tchrom\tpos\tlog2\nvoid\t1\t5\tNA\n")
    (inputs / "t.tsv").write_bytes((inputs / "s1.tsv").read_bytes())
    real = tasks._prepare
    monkeypatch.setattr(tasks, "_prepare", lambda *a: 1 / 0 if a[0].name == "s2" else real(*a))
    with pytest.warns(RjacghWarning, match="4 of the samples failed"):
        cohort = fit_cohort(inputs, out=tmp_path / "out")
    assert list(cohort) == ["s0", "s1", "s3", "s4", "s5"]
    causes = {"a.tsv": "high", "void": "no usable", "s2": "ZeroDiv", "s1 (2)": "also has a sample"}
    summary = pl.read_csv(tmp_path / "out/summary.tsv", separator="\t")
    failed = dict(summary.filter(status="failed").select("sample", "error").iter_rows())
    assert failed == cohort.failed and list(failed) == list(causes)
    assert all(cause in failed[name] for name, cause in causes.items())
    assert summary.filter(status="ok")["n_probes"].to_list() == [300] * 5


def test_a_run_without_any_fit_is_an_error(tmp_path):
    (tmp_path / "empty.tsv").touch()
    with pytest.raises(InputError, match="No sample could be fitted"):
        fit_cohort(tmp_path / "empty.tsv")
    with pytest.raises(InputError, match="no input"):
        fit_cohort([])


def test_a_sheet_gives_files_names_and_settings(inputs):
    (sheet := inputs / "sheet.csv").write_text(
        "Sample ID;File;Sex;Purity;Ward\n"
        "007;s0.tsv;F;60%;a\ns3;s3.tsv;male;0,5;b\ns5;s3.tsv;;NA;c\n"
        "gone;nowhere.tsv;;;\nwrong;s1.tsv;;60;\nblank;;;;\ns9;s3.tsv;;;\n"
    )
    with pytest.warns(RjacghWarning):
        cohort = fit_cohort(sheet, purity=0.9)
    settings = {name: (fit.settings.sex, fit.settings.purity) for name, fit in cohort.items()}
    assert settings == {"007": ("female", 0.6), "s3": ("male", 0.5), "s5": (None, 0.9)}
    assert list(cohort.failed) == ["gone", "wrong", "blank", "s9"]
    assert "purity is 60" in cohort.failed["wrong"]


def test_a_sheet_gives_settings_by_name(inputs, caplog):
    cohort = fit_cohort(
        inputs, sample_sheet={"sample": ["s0", "s4", "S5"], "purity": [0.5, 0.7, 1]}
    )
    assert [fit.settings.purity for fit in cohort.values()] == [0.5, None, None, None, 0.7, None]
    assert "no row for 's1'" in caplog.text and "has no 'S5'" in caplog.text


@pytest.mark.parametrize(
    ("sheet", "message"),
    [({"sample": ["a", "a"]}, "two rows"), ({"purity": [0.5]}, "no column 'sample'")],
)
def test_an_unusable_sheet_is_refused(inputs, sheet, message):
    with pytest.raises(InputError, match=message):
        fit_cohort(inputs, sample_sheet=sheet)


def test_a_large_cohort_without_a_folder_goes_to_temporary_files(inputs, tmp_path, monkeypatch):
    expected = fit_cohort(inputs).segments()
    monkeypatch.setattr(saved, "MOST_BYTES_HELD", 0)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    cohort = fit_cohort(inputs)
    assert len(list(tmp_path.glob("rjacgh-*/*"))) == 5
    assert cohort.segments().equals(expected)
    pickled = pickle.dumps(cohort)
    del cohort
    gc.collect()
    assert not list(tmp_path.glob("rjacgh-*"))
    assert pickle.loads(pickled).segments().equals(expected)


def test_files_are_read_only_a_few_ahead(tumours, tmp_path, monkeypatch):
    for i in range(20):
        tumours["s0"].head(20).drop("sample").write_csv(tmp_path / f"{i}.csv")
    started, ahead, read, add = [], [], tasks._read, saved.Fits.add
    monkeypatch.setattr(tasks, "_read", lambda task: started.append(task) or read(task))
    monkeypatch.setattr(
        saved.Fits,
        "add",
        lambda fits, fit: ahead.append(len(started) - len(fits)) or add(fits, fit),
    )
    assert len(fit_cohort(tmp_path, threads=1)) == 20
    assert max(ahead) <= 5
