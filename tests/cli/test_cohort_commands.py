from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh.cli import main

pytest.importorskip("scipy")

NAMES = [f"s{i}" for i in range(16)]
CARRIER = np.arange(16) < 8


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Half of the samples have gained probes 41 to 50 of chr1."""
    folder, probe = tmp_path_factory.mktemp("cohort"), np.arange(400)
    log2 = np.random.default_rng(1).normal(np.outer(CARRIER, probe // 10 == 4) * 0.8, 0.1)
    places = {"chrom": [f"chr{i // 100 + 1}" for i in probe], "pos": probe % 100 + 1}
    rjacgh.fit_cohort(
        pl.DataFrame(places | dict(zip(NAMES, log2, strict=True))), out=folder / "out"
    )
    pl.DataFrame({"id": NAMES, "er": CARRIER * 1}).write_csv(folder / "patients.csv")
    rna = {name: [i] for i, name in enumerate(NAMES)}
    pl.DataFrame({"gene": ["G"], **rna}).write_csv(folder / "rna.csv")
    (folder / "genes.bed").write_text("1\t43\t46\tG\n1\t46\t47\tH\n")
    return folder


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.chdir(folder)

    def table(line, output="result.tsv"):
        command, *options = line.split()
        assert main([command, "out", *options, "-o", output]) == 0
        return pl.read_csv(output, separator="\t", null_values="NA")

    return table


def test_recurrent_regions_feed_the_other_commands(run):
    found = run("recurrent --genes genes.bed", "peaks.tsv")
    assert found.select(pl.nth(0, 1, 2, 3, 4), "samples", "genes").rows() == [
        ("chr1", 41, 50, "gain", pytest.approx(0.5, abs=0.01), ",".join(NAMES[:8]), "G,H")
    ]
    assert run("associate patients.csv --regions peaks.tsv")["q_value"].item() < 0.01
    assert run("expression rna.csv --trans peaks.tsv")["correlation"].item() < -0.8
    matrix = run("matrix --regions peaks.tsv --value p_gain")
    assert matrix["chr1:41-50"].to_numpy() == pytest.approx(CARRIER * 1, abs=0.01)


def test_frequency_and_prec(run):
    assert run("frequency")["gain"].sum() == pytest.approx(5, abs=0.1)
    assert run("frequency --min-shift 2")["gain"].sum() < 0.1
    assert run("frequency --sample s0 --sample s1")["gain"].max() > 0.99
    for options in ("-p 0.4", "--min-samples 8", "-p 0.9 --weights patients.csv"):
        assert run(f"prec {options}").select("start", "end").rows() == [(41, 50)]


def test_subgroups_and_cis(run):
    assert run("subgroups -k 2 --bins 40")["subgroup"].to_list() == [1] * 8 + [2] * 8
    assert run("expression rna.csv --genes genes.bed")["gene"].to_list() == ["G"]


def test_a_name_does_not_become_a_formula(run):
    Path("odd.bed").write_text("1\t43\t46\t=1+1\n")
    assert run("matrix --regions odd.bed").columns == ["sample", "'=1+1"]
    assert run("recurrent --genes odd.bed")["genes"].to_list() == ["'=1+1"]


def test_no_regions_leave_a_header(run):
    found = run("recurrent --sample s9 --sample s10")
    assert found.is_empty() and found.columns[5] == "q_value"


def test_bad_input_is_explained(folder, capsys):
    assert main(["associate", str(folder / "out"), str(folder / "rna.csv"), "--column", "x"]) == 2
    assert "no column 'x'" in capsys.readouterr().err
