"""Coverage files, the reference's own file, and the command line."""

import gzip
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import InputError
from rjacgh.cli import main
from rjacgh.store import container
from rjacgh.store.reference import KIND

QUICK = ["--burn-in", "30", "--draws", "30"]
pytestmark = pytest.mark.filterwarnings("ignore::rjacgh.ConvergenceWarning")


def write(kind, folder, name, table):
    """One sample's ``count``, as a program would write it."""
    folder.mkdir(exist_ok=True)
    bed = table.select("chrom", pl.col("start") - 1, "end", depth=pl.col("count") / 101)
    if kind == "gatk":
        rows = table.select(CONTIG="chrom", START="start", END="end", COUNT="count")
        text = f"@HD\tVN:1.6\n@RG\tID:GATKCopyNumber\tSM:{name}\n" + rows.write_csv(separator="\t")
        (folder / f"{name}.counts.tsv").write_text(text)
    elif kind == "wig":
        (folder / f"{name}.wig").write_text(
            "".join(
                f"fixedStep chrom={chrom} start=1 step=10000 span=10000\n"
                + rows.select("count").write_csv(include_header=False)
                for (chrom,), rows in table.group_by("chrom", maintain_order=True)
            )
        )
    elif kind == "mosdepth":
        bed.write_csv(folder / f"{name}.regions.bed", separator="\t", include_header=False)
        (folder / f"{name}.mosdepth.summary.txt").write_text("chrom\tlength\n")
    else:
        for prefix, gene, rows in (("", "MYC", bed[::2]), ("anti", "Antitarget", bed[1::2])):
            rows = rows.rename({"chrom": "chromosome"}).with_columns(
                gene=pl.lit(gene), log2=pl.col("depth").log(2).clip(-20)
            )
            rows.drop(["depth"] * (kind == "old cnn")).write_csv(
                folder / f"{name}.{prefix}targetcoverage.cnn", separator="\t"
            )
        (folder / f"{name}.cnr").write_text("not read\n")


@pytest.mark.parametrize("kind", ["gatk", "wig", "mosdepth", "cnn", "old cnn"])
def test_from_coverage_files_to_calls(make_assay, tmp_path, capsys, kind):
    assay = make_assay(components=0)
    for i in range(7):
        write(kind, tmp_path / "normals", f"N{i}", assay.table(count=assay.counts(male=i < 3)))
    truth = assay.event(300, 450, -1)
    write(kind, tmp_path / "tumours", "T", assay.table(count=assay.counts(truth)))
    file, out = str(tmp_path / "panel.rjref"), tmp_path / "out"
    assert main(["reference", str(tmp_path / "normals"), "-o", file]) == 0
    told = pl.read_csv(capsys.readouterr().out.encode(), separator="\t")
    assert told["sample"].to_list() == [f"N{i}" for i in range(7)]
    assert main(["call", str(tmp_path / "tumours"), "--reference", file, "-o", str(out)]) == 0
    (fit,) = rjacgh.load(out).values()
    assert fit.sample == "T"
    assert fit.probes().select("chrom", "start", "end").equals(assay.place)
    assert (
        np.mean((fit.probes()["call"][:2700] != "normal").to_numpy() != (truth < 0)[:2700]) < 0.005
    )
    assert fit.summary()["reference"] == rjacgh.load(file).digest


@pytest.mark.parametrize("name", ["", "\tEGFR"])
def test_mosdepths_regions_may_have_names(tmp_path, name):
    text = f"chr1\t0\t100{name}\t0.00\nchr1\t100\t200{name}\t1.50\n"
    (tmp_path / "S1.regions.bed.gz").write_bytes(gzip.compress(text.encode()))
    found = rjacgh.read(tmp_path / "S1.regions.bed.gz").select("sample", "start", "end", "count")
    assert found.rows() == [("S1", 1, 100, 0), ("S1", 101, 200, 1.5)]


def test_a_wide_table_is_read_in_parts(assay, tmp_path, monkeypatch, reference):
    assay.normals(24).write_csv(tmp_path / "normals.csv")
    monkeypatch.setattr("rjacgh.data.samples._STACKED_ROWS", 12_000)
    assert rjacgh.build_reference(tmp_path / "normals.csv").digest == reference.digest
    assert (
        rjacgh.build_reference(
            pl.read_csv(tmp_path / "normals.csv", infer_schema_length=None)
        ).digest
        == reference.digest
    )


def test_a_changed_reference_refits(assay, reference, tmp_path, capsys):
    assay.table(A=assay.counts(), B=assay.counts()).write_csv(tmp_path / "in.csv")
    file = tmp_path / "panel.rjref"
    words = ["call", str(tmp_path / "in.csv"), "--reference", str(file), "-o", str(tmp_path / "o")]
    other = rjacgh.build_reference(assay.normals(3))
    for used, outcome in ((reference, "fitted"), (reference, "unchanged"), (other, "fitted")):
        used.save(file)
        assert main([*words, *QUICK]) == 0
        assert f"2 {outcome}" in capsys.readouterr().err


def test_a_batch_and_dask_give_what_fit_gives(assay, reference, tmp_path):
    distributed = pytest.importorskip("distributed")
    data = assay.table(A=assay.counts(), B=assay.counts(male=True))
    data.write_csv(tmp_path / "in.csv")
    options = {"reference": reference, "tracks": assay.track, "burn_in": 30, "draws": 30}
    expected = rjacgh.fit(data, sample="B", **options).probes()
    assert (
        rjacgh.fit_cohort(data, **options)["B"]
        .probes()
        .drop("count")
        .equals(expected.drop("count"))
    )
    with distributed.Client(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as client:
        there = rjacgh.fit_cohort(
            tmp_path / "in.csv", out=tmp_path / "o", executor=client, **options
        )
    assert there["B"].probes().equals(expected)


def test_values_do_not_depend_on_the_threads_of_blas(assay, reference, tmp_path, prepared):
    reference.save(tmp_path / "r.rjref")
    (data := assay.table(count=assay.counts())).write_csv(tmp_path / "t.csv")
    words = ["call", "t.csv", "--reference", "r.rjref", "-o", "out", *QUICK]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "3"}
    subprocess.run([sys.executable, "-m", "rjacgh", *words], cwd=tmp_path, env=env, check=True)
    values = rjacgh.load(tmp_path / "out")["t"].signal.values
    assert np.array_equal(values, prepared(data, reference).values, equal_nan=True)


def test_a_reference_never_replaces_a_normal(assay, tmp_path, capsys):
    assay.normals(2).write_csv(path := tmp_path / "normals.csv")
    before = path.read_bytes()
    assert main(["reference", str(path), "-o", str(path)]) == 2
    assert "Choose another name" in capsys.readouterr().err
    assert path.read_bytes() == before


def test_saved_references_and_their_fits_open_whole(assay, reference, tmp_path):
    reference.save(tmp_path / "a")
    loaded = rjacgh.load(tmp_path / "a")
    assert loaded.bins().equals(reference.bins())
    assert loaded.summary().equals(reference.summary())
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    data = assay.table(count=assay.counts())
    rjacgh.fit(data, reference=tmp_path / "a", draws=30).save(tmp_path / "fit")
    fit = rjacgh.load(tmp_path / "fit")
    assert fit.probes().equals(rjacgh.fit(data, reference=reference, draws=30).probes())
    with pytest.raises(InputError, match="is not a reference"):
        rjacgh.fit(data, reference=tmp_path / "fit")


def test_version_1_still_opens(prepared):
    """Of the ratios ±0.25 in turn, on 40 probes."""
    reference = rjacgh.load(Path(__file__).with_name("version1.rjref"))
    assert reference.summary()["sample"].to_list() == ["A", "B", "C"]
    assert reference.bins()["log2"].to_numpy() == pytest.approx([0.25, -0.25] * 20, abs=0.06)
    assert prepared([0.25, -0.25] * 20, reference).values == pytest.approx([0] * 40, abs=0.06)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("reference.json", lambda h: h | {"version": 2}, "Upgrade to a newer"),
        ("reference/mean.npy", lambda a: a[1:], "differ in length"),
        ("reference/components.npy", lambda a: a[1:], "differ in length"),
        ("reference/variance.npy", lambda a: -a, "out of range"),
        ("reference/components.npy", lambda a: a * np.nan, "out of range"),
        ("table/start.npy", lambda a: a * 0.5, "wrong columns"),
    ],
)
def test_a_wrong_file_is_refused(reference, tmp_path, name, change, message):
    reference.save(path := tmp_path / "a.rjref")
    members = container.unpack(io.BytesIO(path.read_bytes()), KIND)
    container.write(members | {name: change(members[name])}, path, True, bool)
    with pytest.raises(InputError, match=message):
        rjacgh.load(path)


def test_a_damaged_file_is_refused(reference, tmp_path):
    reference.save(path := tmp_path / "a.rjref")
    whole = path.read_bytes()
    for damaged in (whole[:5000], whole[:5000] + b"?" + whole[5001:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="is damaged"):
            rjacgh.load(path)


def test_cns_has_a_mans_x_at_one_copy_whatever_its_depth(assay, reference, tmp_path):
    data = assay.table(log2=np.log2(assay.counts(male=True)))
    rjacgh.fit(data, reference=reference).write(tmp_path / "a.cns")
    levels = pl.read_csv(tmp_path / "a.cns", separator="\t", schema_overrides={"chromosome": str})
    assert levels.filter(chromosome="X")["log2"].to_list() == [pytest.approx(-1, abs=0.1)]


def test_the_figure_shows_what_was_removed(assay, reference):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    data = assay.table(count=assay.counts(assay.event(300, 600, 1), loadings=[0, 0, 0]))
    figure = rjacgh.plots.removed(rjacgh.fit(data, reference=reference, draws=30))
    steps = [np.diff(ax.lines[0].get_ydata()[:600].reshape(2, -1).mean(1))[0] for ax in figure.axes]
    pyplot.close(figure)
    assert steps == pytest.approx([1, 0, 1], abs=0.12)
    with pytest.raises(InputError, match="Nothing was removed"):
        rjacgh.plots.removed(rjacgh.fit(assay.rng.normal(size=50), draws=30))
