import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import polars as pl
import pytest

import rjacgh
from rjacgh.cli import main
from rjacgh.prepare.alleles.record import are_equal

RATIOS = ("chrom", "pos", "log2")


@pytest.fixture
def files(pair, saved):
    """Tables of A and B; on disk, their ratios, their sites, and a file with those of both."""
    tables = {name: pair(size=40, seed=seed).drop("genotype") for seed, name in enumerate("AB")}
    for name, table in tables.items():
        saved(table[RATIOS], f"{name}.tsv")
        saved(table.drop("log2"), f"{name}.snps")
    saved(pl.concat(t.with_columns(sample=pl.lit(n)) for n, t in tables.items()), "both.snps")
    return tables


def has_own(cohort, tables):
    own = {name: rjacgh.fit(table).signal.alleles for name, table in tables.items()}
    return all(are_equal(cohort[name].signal.alleles, own[name]) for name in tables)


def test_samples_are_matched_by_name(files, tmp_path):
    inputs = [tmp_path / "B.tsv", tmp_path / "A.tsv"]
    assert has_own(rjacgh.fit_cohort(inputs, alleles=tmp_path / "both.snps"), files)
    with pytest.warns(rjacgh.RjacghWarning, match="no alleles of sample 'B'"):
        assert list(rjacgh.fit_cohort(inputs, alleles=tmp_path / "A.snps")) == ["A"]


@pytest.mark.parametrize("names", [("A.snps", "B.snps"), ("both.snps", "both.snps")])
def test_a_sheet_names_each_file(files, saved, tmp_path, names):
    sheet = saved("sample,file,alleles\nA,A.tsv,{}\nB,B.tsv,{}\n".format(*names), "sheet.csv")
    assert has_own(rjacgh.fit_cohort(sheet), files)
    assert rjacgh.fit_cohort(sheet, alleles=False)["A"].signal.alleles is None


@pytest.mark.parametrize("kind", ["dask", "fork"])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_other_workers(files, saved, tmp_path, kind):
    sheet = saved("sample,file,alleles\nA,A.tsv,A.snps\nB,B.tsv,\n", "sheet.csv")
    if kind == "dask":
        distributed = pytest.importorskip("distributed")
        executor = distributed.Client(processes=False, n_workers=1, dashboard_address=None)
    else:
        executor = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
    with executor:
        options = {"alleles": tmp_path / "both.snps", "out": tmp_path / "out"}
        assert has_own(rjacgh.fit_cohort(sheet, executor=executor, **options), files)


def test_changed_alleles_are_fitted_again(files, saved, tmp_path, capsys):
    def call(*options):
        assert main(["call", str(tmp_path / "A.tsv"), "-o", str(tmp_path / "out"), *options]) == 0
        return capsys.readouterr().err

    given = ("--alleles", str(tmp_path / "B.snps"))
    assert "1 fitted" in call(*given)
    assert "1 unchanged" in call(*given)
    saved(files["A"].drop("log2"), "B.snps")
    assert "1 fitted" in call(*given)
    assert has_own(rjacgh.load(tmp_path / "out"), {"A": files["A"]})
    assert "1 fitted" in call()


def test_alleles_alone_are_refused_with_advice(files, saved, tmp_path, capsys):
    path = saved(files["A"]["chrom", "pos", "ref", "alt"], "alone.tsv")
    assert main(["call", str(path), "-o", str(tmp_path / "out")]) != 0
    assert "Give it as alleles= (--alleles)" in capsys.readouterr().err
