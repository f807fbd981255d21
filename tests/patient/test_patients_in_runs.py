from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rjacgh
from rjacgh import InputError, RjacghWarning
from rjacgh.cli import main

#: The patient and the purity of each sample. Files are read in the order of their names.
SAMPLES = {"a": ("007", 0.7), "b": ("P2", 0.6), "c": ("007", 0.15), "d": (None, 0.5)}


@pytest.fixture
def files(ratios, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name, (patient, purity) in SAMPLES.items():
        table = ratios(name, purity).with_columns(Patient_ID=pl.lit(patient, pl.String))
        table.write_csv(folder / f"{name}.tsv", separator="\t")
    return folder


def leads(out):
    return {
        name: (fit.patient, fit.summary().get("lead")) for name, fit in rjacgh.load(out).items()
    }


def test_a_column_joins_files_and_a_rerun_resumes_by_patient(files, ratios, tmp_path, capsys):
    def call():
        assert main(["call", str(files), "-o", str(tmp_path / "out")]) == 0
        return capsys.readouterr().err

    assert "4 fitted" in call()
    expected = {"a": ("007", None), "b": ("P2", None), "c": ("007", "a"), "d": (None, None)}
    assert leads(tmp_path / "out") == expected
    assert "4 unchanged" in call()
    ratios("e", 0.05).with_columns(patient=pl.lit("007")).write_csv(files / "e.csv")
    assert "3 fitted, 2 unchanged" in call()
    (files / "a.tsv").unlink()
    assert "2 fitted, 2 unchanged" in call()
    assert leads(tmp_path / "out")["e"] == ("007", "c")


def test_the_option_and_the_sheet_go_before_the_column(files, tmp_path, capsys):
    out = str(tmp_path / "out")
    assert main(["call", str(files), "-o", out, "--patient", "Q"]) == 0
    assert rjacgh.load(out).patients == {"Q": list("abcd")}
    (sheet := tmp_path / "sheet.csv").write_text("sample,patient\na,01\nb,01\nc,1\nd,\n")
    assert main(["call", str(files), "-o", out, "--sample-sheet", str(sheet)]) == 0
    assert rjacgh.load(out).patients == {"01": ["a", "b"], "1": ["c"]}
    capsys.readouterr()
    assert main(["changes", out]) == 0
    assert "01\t11\t1\t104300001\t150\tloss\tshared\ta,b\t" in capsys.readouterr().out
    assert main(["changes", out, "11:1-9M"]) == 0
    assert capsys.readouterr().out.splitlines()[1].startswith("01\ta\tb\t11:1-9M")


def test_other_processes_give_the_same(files, tmp_path):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        there = rjacgh.fit_cohort(files, out=tmp_path / "out", executor=pool)
    assert_frame_equal(there.summary(), rjacgh.fit_cohort(files).summary())


def test_dask_gives_the_same(files):
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, dashboard_address=None, n_workers=1) as client:
        there = rjacgh.fit_cohort(files, executor=client)
    assert_frame_equal(there.summary(), rjacgh.fit_cohort(files).summary())


def test_a_bad_sample_leaves_the_others(ratios):
    tables = [ratios("a", 0.7), ratios("b", 0).with_columns(log2=None), ratios("c", 0.2)]
    with pytest.warns(RjacghWarning, match="1 of the samples failed"):
        patient = rjacgh.fit_patient([t.cast({"log2": pl.Float64}) for t in tables])
    assert (list(patient.failed), patient["c"].member.samples) == (["b"], ["a", "c"])


@pytest.fixture(scope="module")
def cohort(ratios):
    """The first patient has four samples, and alone has lost chromosome 2."""
    tables = [
        ratios(f"s{i}", 0.7 - i / 20, changes={2: (1, 0)} if i < 4 else {}, step=3).with_columns(
            patient=pl.lit(f"P{max(i, 3)}")
        )
        for i in range(11)
    ]
    return rjacgh.fit_cohort(tables)


def test_a_patient_counts_once(cohort):
    frequency = cohort.frequency().filter(chrom="2")
    assert set(frequency["n_samples"]) == {8}
    assert frequency["loss"].median() == pytest.approx(1 / 8, abs=0.01)
    once = cohort.select(["s0", *list(cohort)[4:]])
    assert_frame_equal(cohort.recurrent(q=1, shifts=100), once.recurrent(q=1, shifts=100))


def test_a_phenotype_counts_once_and_may_be_the_patients(cohort):
    by_patient = {f"P{i}": float(i) for i in range(3, 11)}
    by_sample = {name: by_patient[fit.patient] for name, fit in cohort.items()}
    found = cohort.associate(by_patient, regions="2:1-99M")
    assert found["n_samples"].item() == 8
    assert_frame_equal(found, cohort.associate(by_sample, regions="2:1-99M"))
    with pytest.warns(RjacghWarning, match="not that of their patient's clearest one.*'s2'"):
        cohort.associate(by_sample | {"s2": 9.0}, regions="2:1-99M")


def test_questions_need_a_patient_with_two_samples(cohort):
    with pytest.raises(InputError, match="No patient has two samples"):
        cohort.select(["s0", "s5"]).events()


def test_the_figure(cohort):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    with pytest.raises(InputError, match="Name one of the cohort's patients"):
        rjacgh.plots.patient(cohort)
    figure = rjacgh.plots.patient(cohort, "P3")
    assert [ax.get_title("left") for ax in figure.axes] == ["s0", "s1", "s2", "s3", ""]
    purities = cohort.summary()["purity"][:4].to_list()
    assert list(figure.axes[-1].lines[0].get_xdata()) == purities
    pyplot.close(figure)
