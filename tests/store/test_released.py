"""What earlier releases wrote opens, and gives the answers that it gave then."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rjacgh
from rjacgh.cli import main

HERE = Path(__file__).parent
FITS = sorted(HERE.glob("released/*/*.rjacgh"))


def read_tsv(path, like):
    return pl.read_csv(path, separator="\t", infer_schema=False, null_values="NA").pipe(
        lambda text: text.select(
            pl.col(name) == "true"
            if like[name].dtype == pl.Boolean
            else pl.col(name).cast(like[name].dtype)
            for name in text.columns
        )
    )


@pytest.fixture
def folder(tmp_path):
    """Written by `call` with a sample sheet, a sample that failed, and an option it ignored."""
    return shutil.copytree(HERE / "released/0.1.0/call", tmp_path / "out")


def test_version_1_opens():
    fit = rjacgh.load(HERE / "version-1.rjacgh")
    then = json.loads((HERE / "version-1.json").read_text())
    assert (fit.sample, fit.settings.purity) == ("café 1", 0.9)
    assert_frame_equal(fit.probes().select(*then), pl.DataFrame(then), abs_tol=1e-9)
    assert fit.segments()["n_probes"].sum() == 120


@pytest.mark.parametrize("path", FITS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_each_fit_gives_its_recorded_table(path, tmp_path):
    rjacgh.load(path).save(tmp_path / "again")
    for fit in map(rjacgh.load, (path, tmp_path / "again")):
        then = read_tsv(path.with_suffix(".probes.tsv.gz"), now := fit.probes())
        assert_frame_equal(now.select(then.columns), then, abs_tol=6e-6, rel_tol=0)
        assert fit.summary()["n_probes"] == then.height


@pytest.mark.parametrize("name", ["ratios", "tumour", "plasma"])
def test_version_2_keeps_its_purity_and_patient(name):
    then = json.loads((HERE / f"released/0.2.0/{name}.summary.json").read_text())
    now = rjacgh.load(HERE / f"released/0.2.0/{name}.rjacgh").summary()
    for key in ("sample", "patient", "baseline", "min_shift", "purity", "ploidy"):
        assert now.get(key) == pytest.approx(then.get(key))


def test_relabelling_keeps_the_threshold_of_the_release():
    fit = rjacgh.load(HERE / "released/0.1.0/faint.rjacgh")
    assert fit.relabel(baseline=0.5).summary()["min_shift"] == 0.06
    back = fit.relabel(min_shift=0.3).relabel(min_shift=None)
    assert back.probes().equals(fit.probes())


def test_a_folder_loads(folder):
    cohort = rjacgh.load(folder)
    assert (list(cohort), list(cohort.failed)) == (["A", "B"], ["empty"])
    then = read_tsv(folder / "probes.tsv", now := cohort.probes())
    assert_frame_equal(now.select(then.columns), then, abs_tol=1e-8)
    assert cohort["B"].summary()["baseline"] == pytest.approx(-0.50180673)


def test_a_folder_answers_regions_and_export(folder, tmp_path):
    regions = ["chr2:6M-12M", "chr5:1-30M", "chrX:6M-9M"]
    assert main(["regions", str(folder), *regions, "-o", str(tmp_path / "regions.tsv")]) == 0
    columns = ["sample", "name", "call", "p_loss", "p_gain", "undetermined"]
    now, then = (
        pl.read_csv(path, separator="\t")[columns]
        for path in (tmp_path / "regions.tsv", HERE / "released/0.1.0/call.regions.tsv")
    )
    assert_frame_equal(now, then)
    assert main(["export", str(folder), "-o", str(tmp_path / "call.vcf")]) == 0
    now, then = (
        [line.split("\t")[:5] for line in path.read_text().splitlines() if line[0] != "#"]
        for path in (tmp_path / "call.vcf", HERE / "released/0.1.0/call.vcf")
    )
    assert now == then


def test_a_folder_gets_a_report(folder):
    pytest.importorskip("plotly")
    assert main(["report", str(folder)]) == 0
    assert (folder / "report.html").read_text("utf-8").count('class="sample"') >= 2
