import io

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rjacgh
from rjacgh.cli import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("regions")
    probes = pl.concat(rjacgh.simulate_tumour(800, seed=i, sample=f"s{i}") for i in (1, 2))
    rjacgh.fit_cohort(probes, out=folder / "out", threads=1)
    (folder / "genes.bed").write_text("17\t37800000\t45000000\t=ERBB2\n8\t0\t9000000\tB\n")
    bands = "chr8\t0\t45000000\tp11\tgneg\nchr8\t45000000\t145000000\tq11\tgneg\n"
    (folder / "bands.txt").write_text(bands)
    return folder


@pytest.mark.parametrize(
    ("words", "ask"),
    [
        (
            "chr1:1M-9M 2:5M --cytobands bands.txt",
            lambda f: f.regions(["chr1:1M-9M", "2:5M"], cytobands="bands.txt"),
        ),
        (
            "--arms --cytobands bands.txt --min-fraction 0.6",
            lambda f: f.arms("bands.txt", min_fraction=0.6),
        ),
        ("--breakpoints --min-probability 0.2", lambda f: f.breakpoints(min_probability=0.2)),
        ("--fdr 0.01", lambda f: f.calls(fdr=0.01)),
        ("--single-clones", lambda f: f.single_clones()),
        (
            "--fraction-altered --min-shift 0.45",
            lambda f: f.relabel(min_shift=0.45).fraction_altered(),
        ),
        ("--copy-numbers --purity 0.6", lambda f: f.relabel(purity=0.6).segments()),
    ],
)
def test_the_command_gives_the_librarys_tables(folder, monkeypatch, words, ask):
    monkeypatch.chdir(folder)
    assert main(["regions", "out", *words.split(), "-o", "found.tsv"]) == 0
    expected = pl.concat(map(ask, rjacgh.load("out").values()))
    assert expected.height
    assert_frame_equal(pl.read_csv("found.tsv", separator="\t", schema=expected.schema), expected)


def test_one_fit_file_to_standard_output(folder, capsys):
    assert main(["regions", str(folder / "out/fits/s2.rjacgh"), str(folder / "genes.bed")]) == 0
    found = pl.read_csv(io.StringIO(capsys.readouterr().out), separator="\t")
    assert found.select("sample", "name", "start").rows() == [
        ("s2", "'=ERBB2", 37800001),
        ("s2", "B", 1),
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "names no genes. Give genes"),
        ("--arms", "needs --cytobands"),
        ("1:5 --breakpoints", "GENES does not go with --breakpoints"),
        ("--fdr 5", "fdr is 5.0"),
        ("--copy-numbers", "Give --purity"),
        ("1:9-5", "must run upwards"),
    ],
)
def test_a_bad_request_is_explained_and_writes_nothing(folder, tmp_path, capsys, words, message):
    assert main(["regions", str(folder / "out"), *words.split(), "-o", str(tmp_path / "x")]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
