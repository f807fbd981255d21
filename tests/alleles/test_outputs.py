"""Major and minor copies in files, figures and words."""

import shutil
import subprocess

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import InputError
from rjacgh.cli import main

STATES = [(1, 0), (2, 1), (2, 0), (1, 0), (3, 1), (2, 1), *[(1, 1)] * 4]


@pytest.fixture(scope="module")
def fit(tumour):
    return rjacgh.fit(tumour(STATES, 0.6))


@pytest.fixture(scope="module")
def plain(tumour):
    return rjacgh.fit(tumour(STATES, 0.6, sample="plain"), alleles=False)


def read(path, **options):
    return pl.read_csv(path, separator="\t", **options)


def test_vcf_has_the_minor_copies_and_neutral_loh(fit, plain, tmp_path):
    if not shutil.which("bcftools"):
        pytest.skip("bcftools is not installed")
    (path,) = rjacgh.Cohort([fit, plain]).write(tmp_path / "a.vcf")
    query = [
        "bcftools",
        "query",
        "-s",
        "T",
        "-i",
        "MCN>=0",
        "-f",
        "%ALT %LOH [%CN %MCN %CF]\n",
        path,
    ]
    found = subprocess.run(query, capture_output=True, text=True, check=True)
    assert found.stderr == ""
    assert found.stdout.splitlines() == [
        *("<DEL> 1 1 0 1", "<DUP> . 3 1 1", "<CNV> 1 2 0 1"),
        *("<DEL> 1 1 0 1", "<DUP> . 4 1 1", "<DUP> . 3 1 1"),
    ]
    assert "MCN" not in rjacgh.Cohort([plain]).write(path)[0].read_text()


def test_cns_has_cnvkits_columns(fit, tmp_path):
    table = read(rjacgh.Cohort([fit]).write(tmp_path / "a.cns")[0])
    assert table.select("cn1", "cn2").rows() == STATES
    assert table["cn"].to_list() == [sum(state) for state in STATES]
    assert table["baf"][2] == pytest.approx(0.2, abs=0.02)


def test_ascat_joins_equal_neighbours_and_needs_alleles(tumour, plain, tmp_path, caplog):
    fit = rjacgh.fit(tumour([[(1, 1), (1, 0, 0.3)], *STATES], 0.8))
    assert fit.segments().height == len(STATES) + 2
    table = read(rjacgh.Cohort([plain, fit]).write(tmp_path / "a.txt", format="ascat")[0])
    assert table.columns == ["sample", "chr", "startpos", "endpos", "nMajor", "nMinor"]
    assert table.row(0) == ("T", 1, 1, 119_600_001, 1, 1)
    assert table.select("nMajor", "nMinor").rows()[1:] == STATES
    assert "'plain', which have no fitted alleles" in caplog.text
    with pytest.raises(InputError, match="no sample has fitted alleles"):
        plain.write(tmp_path / "b.txt", format="ascat")


def test_the_command_line_lists_solutions_and_takes_one(tumour, saved, tmp_path):
    out, listed = tmp_path / "out", tmp_path / "solutions.tsv"
    call = ["call", str(saved(tumour(STATES, 0.6))), "-o", str(out)]
    assert main(call) == 0
    assert read(out / "summary.tsv")["purity"].item() == pytest.approx(0.6, abs=0.02)
    assert main(["regions", str(out), "--solutions", "-o", str(listed)]) == 0
    double = read(listed).filter(pl.col("ploidy").is_between(4.2, 4.6))["solution"][0]
    sheet = saved(f"sample,solution\nT,{double}\n", "sheet.csv")
    assert main([*call, "--sample-sheet", str(sheet)]) == 0
    assert main(["regions", str(out), "--copy-numbers", "-o", str(tmp_path / "copies.tsv")]) == 0
    for path in (out / "segments.tsv", tmp_path / "copies.tsv"):
        assert read(path).select("major", "minor").rows() == [(2 * a, 2 * b) for a, b in STATES]


def test_the_findings_name_the_solution(fit, tumour):
    assert "Purity 0.60 (0." in repr(fit)
    assert "30.0% of the autosomal genome has one allele alone" in repr(fit)
    assert "Purity 0.60 and ploidy 2.2" in repr(fit.relabel(purity=0.6))
    assert "None, with probability" in repr(rjacgh.fit(tumour([(1, 1)] * 10, 0)))


@pytest.fixture
def plots():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("Agg")
    yield rjacgh.plots
    pyplot.close("all")


def test_the_profile_shows_alleles_and_copies(fit, plain, plots):
    assert len(plots.profile(plain).axes) == 2
    _, shares, copies, _ = plots.profile(fit, "5").axes
    sites, lesser, _ = shares.lines
    assert len(sites.get_xdata()) == 300
    assert np.mean(lesser.get_ydata()) == pytest.approx(1 / 3.2, abs=0.02)
    major, minor = (bars.get_paths()[0].vertices[:, 1] for bars in copies.collections)
    assert (major.min(), minor.max()) == (3, 1)


def test_the_solutions_are_drawn_where_they_lie(fit, plots):
    ax = plots.solutions(fit).axes[0]
    assert tuple(ax.lines[0].get_xydata()[0]) == fit.solutions().select("ploidy", "purity").row(0)
    assert ax.collections[0].get_array().sum() == pytest.approx(1, abs=0.01)
