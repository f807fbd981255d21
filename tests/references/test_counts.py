"""Counts against one normal or against tracks, and sparse counts."""

import gzip

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import InputError
from rjacgh.prepare.tracks import Tracks


def wrong(fit, truth):
    call = fit.probes()["call"].replace_strict({"loss": -1, "normal": 0, "gain": 1}).to_numpy()
    return np.mean(call[:2400] != np.sign(truth[:2400]))


def test_counts_without_a_source_are_told_of_all_three(assay):
    counts = assay.counts()
    exons = assay.track.with_columns(count=counts, end=pl.col("start") + 99)
    for data in (assay.table(count=counts), assay.table(T=counts), exons):
        with pytest.raises(InputError, match=r"--reference.*--normal.*--track"):
            rjacgh.fit(data)


def test_a_normal_beside_a_reference_is_refused(assay, reference, prepared, tmp_path):
    assay.table(T=assay.counts(), blood=assay.counts()).write_csv(path := tmp_path / "t.csv")
    with pytest.raises(InputError, match="both a normal and a reference"):
        rjacgh.fit_cohort(path, read_options={"normal": "blood"}, reference=reference)
    paired = rjacgh.read(path, normal="blood")
    with pytest.raises(InputError, match="both a normal and a reference"):
        rjacgh.fit(paired, reference=reference)
    snps = paired.with_columns(ref=40, alt=41, normal_ref=40, normal_alt=41)
    assert prepared(snps, reference).alleles.normal_share is not None


@pytest.mark.parametrize("as_column", [False, True])
def test_gc_and_mappability_stand_in_for_a_normal(make_assay, as_column):
    assay = make_assay(spread=0, components=0)
    mappable = np.where(assay.rng.random(3000) < 0.2, assay.rng.uniform(0.2, 1, 3000), 1)
    assay.depth *= mappable
    truth, track = assay.event(300, 500, 0.4), assay.track.with_columns(map=mappable)
    counts = assay.counts(truth, male=True, loadings=[0, 0, 2])
    given = {"tracks": None if as_column else track}
    fit = rjacgh.fit((track if as_column else assay.place).with_columns(count=counts), **given)
    assert wrong(fit, truth) < 0.005
    assert fit.summary()["sex"] == "male"
    assert set(fit.probes()["call"][2400:]) == {"normal"}
    assert fit.summary()["n_unreliable"] == np.count_nonzero(mappable < 0.5)


@pytest.mark.parametrize("source", ["tracks", "normal", "reference", "depths"])
def test_sparse_bins_are_pooled_and_all_get_a_call(make_assay, tmp_path, source):
    assay = make_assay(depth=2, spread=0, components=0)
    assay.patterns /= 4
    truth = assay.event(300, 600, 1) + assay.event(1200, 1500, -1)
    data, options = assay.table(count=assay.counts(truth)), {"tracks": assay.track}
    if source == "normal":
        data.with_columns(blood=assay.counts()).rename({"count": "T"}).write_csv(tmp_path / "t.csv")
        data, options = rjacgh.read(tmp_path / "t.csv", normal="blood"), {}
    elif source == "reference":
        options = {"reference": rjacgh.build_reference(assay.normals(6))}
    elif source == "depths":
        data = data.with_columns(pl.col("count") / 101)
    fit = rjacgh.fit(data, **options)
    probes = fit.probes().head(2400)
    assert not probes["call"].has_nulls()
    assert 0.7 < probes["set_aside"].eq_missing("pooled").mean() < 0.9
    assert wrong(fit, truth) < 0.03
    assert probes["mean"][300:600].mean() - probes["mean"][1200:1500].mean() == pytest.approx(
        2, abs=0.3
    )


def test_a_deletion_of_both_copies_is_a_loss(assay, reference):
    truth = assay.event(700, 720, -30)
    assert (
        wrong(rjacgh.fit(assay.table(count=assay.counts(truth)), reference=reference), truth) == 0
    )


def test_edited_ratios_are_fitted_as_edited(make_assay, tmp_path, prepared):
    assay = make_assay(components=0)
    assay.table(T=assay.counts(), blood=assay.counts()).write_csv(tmp_path / "t.csv")
    ratios = rjacgh.read(tmp_path / "t.csv", normal="blood").head(2400)
    edited = ratios.with_columns(pl.col("log2") + (pl.col("chrom") == "2"))
    assert np.array_equal(prepared(edited).values, edited["log2"].to_numpy())
    ignored = ratios.with_columns(pl.col("weight") * (pl.col("chrom") != "2"))
    assert "adjusted" in prepared(ignored).table
    assert "2" not in prepared(ignored).chroms


BINS = pl.DataFrame({"chrom": "chr1", "start": [1, 6, 21, 31], "end": [10, 25, 30, 40]})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.wig", "fixedStep chrom=1 start=1 step=10 span=10\n0.2\n0.4\n0.6\n-1\n"),
        ("a.wig", "fixedStep chrom=1 start=1 step=10\n20\n40\n60\n-1\n"),
        ("a.bedgraph", "1\t0\t10\t0.2\n1\t10\t20\t0.4\n1\t20\t30\t0.6\n"),
        ("a.csv", "Chr;Start;End;GC content\n1;21;30;0,6\n1;1;10;0,2\n1;11;20;0,4\n1;31;40;NA\n"),
    ],
)
def test_tracks_are_matched_by_overlap(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert Tracks(tmp_path / name).describe(BINS)["gc"].to_list() == [0.2, 0.4, 0.6, None]


def test_a_track_of_mappability_leaves_out_zeros(tmp_path):
    (tmp_path / "k100.bedgraph").write_text("1\t0\t15\t1\n1\t20\t30\t0.8\n")
    found = Tracks(tmp_path / "k100.bedgraph").describe(BINS)
    assert found["map"].to_list() == [1, 0.7, 0.8, 0]


def test_gc_and_repeats_from_a_fasta(tmp_path, monkeypatch):
    monkeypatch.setattr("rjacgh.readers.tracks._CHUNK", 7)
    text = ">2\nGGGG\n>1 first\nGCGCAAAAAA\r\nacgtgcATAT\nGGGGGGGGGG\nNNNNNAAAAA\n>3\nAT\n"
    (tmp_path / "genome.fa.gz").write_bytes(gzip.compress(text.encode()))
    found = Tracks(tmp_path / "genome.fa.gz").describe(BINS)
    assert found["gc"].to_list() == [0.4, 0.45, 1, None]
    assert found["rmask"].to_list() == [0, 0.3, 0, None]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.bedgraph", "7\t0\t40\t0.4\n", "no value for most of the bins"),
        ("a.bedgraph", "1\t0\t40\t4000\n", "a track holds shares"),
        ("a.tsv", "chrom\tstart\tend\tT1\n1\t1\t40\t0.4\n", "a track needs the columns"),
        ("a.fa", "chrom\tstart\n", "is not FASTA"),
        ("a.fa.gz", ">1\nACGT\n", "cannot be read"),
    ],
)
def test_unusable_tracks(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        Tracks(tmp_path / name).describe(BINS)


@pytest.mark.parametrize(
    ("normal", "warned"), [(100, []), (0, ["too few reads for a value in 1 bin"])]
)
def test_dividing_by_a_normal_warns_only_of_bins_without_a_value(tmp_path, caplog, normal, warned):
    path = tmp_path / "counts.csv"
    path.write_text(f"chrom,pos,tumour,blood\n1,1,200,100\n1,1001,204,102\n1,2001,390,{normal}\n")
    rjacgh.read(path, normal="blood")
    warnings = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert warnings == [f"{path}: {text}" for text in warned]
