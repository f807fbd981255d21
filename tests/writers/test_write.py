"""The rules of each format, asserted on the text."""

import gzip
from itertools import pairwise

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rjacgh.errors import InputError
from rjacgh.writers import FORMATS, tables, write

TABLES = [name for name in FORMATS if name not in ("r-object", "ascat")]
TEXT = [name for name in TABLES if name not in ("parquet", "rds")]


def cells(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("##")]


def test_seg(tumour, tmp_path):
    rows = cells(*write([tumour], tmp_path / "a.seg"))
    assert rows[0] == ["ID", "chrom", "loc.start", "loc.end", "num.mark", "seg.mean"]
    assert (len(rows), rows[2]) == (6, ["tumour", "chr1", "151", "300", "2", "-0.8"])


def test_gistic_segments_end_on_markers(tumour, stated, tmp_path):
    other = stated([("1", 5, 70, -0.1), ("23", 3, 9, 0.0), ("MT", 1, 9, 0.0)], "other")
    segments, markers = map(cells, write([tumour, other], tmp_path / "a.seg", format="gistic"))
    assert {len(row) for row in segments} == {6}
    assert {row[1] for row in segments[1:]} == {"1", "2", "23"}
    places = [(int(chrom), int(pos)) for _, chrom, pos in markers[1:]]
    assert places == sorted({(int(r[1]), int(r[i])) for r in segments[1:] for i in (2, 3)})


def test_cbioportal(stated, tmp_path):
    fit = stated([("chr1", 5, 5, 1.0), ("chr23", 1, 10**9, 0.0), ("chrM", 1, 9, 0.0)], "a b")
    data, meta = write([fit], tmp_path / "data_cna.seg", format="cbioportal", build="hg38")
    assert [row[:4] for row in cells(data)[1:]] == [
        ["a_b", "1", "4", "5"],
        ["a_b", "X", "0", "156040895"],
    ]
    fields = dict(line.split(": ") for line in meta.read_text().splitlines())
    assert (fields["reference_genome_id"], fields["data_filename"]) == ("hg38", "data_cna.seg")
    assert (fields["genetic_alteration_type"], fields["datatype"]) == (
        "COPY_NUMBER_ALTERATION",
        "SEG",
    )


def test_cbioportal_takes_the_build_that_fits(stated, tmp_path, caplog):
    fit = stated([("17", 1, 83_000_000, 0.0)])
    assert "hg38" in write([fit], tmp_path / "a.seg", format="cbioportal")[1].read_text()
    assert "no build was given" in caplog.text


def test_bed_holds_the_calls_of_all_samples_in_order(tumour, stated, tmp_path):
    rows = cells(*write([tumour, stated([("1", 201, 210, 1.0)], "b")], tmp_path / "a.bed"))
    assert rows[:2] == [
        ["chr1", "150", "300", "tumour:loss", "990", "."],
        ["chr1", "200", "210", "b:gain", "750", "."],
    ]
    assert len(rows) == 4


def test_vcf_follows_the_specification(tumour, stated, tmp_path):
    fits = [tumour, stated([("1", 1, 1, 1.0)], "b")]
    (path,) = write(fits, tmp_path / "a.vcf", build="hg19")
    text, (header, *records) = path.read_text(), cells(path)
    assert text.startswith("##fileformat=VCFv4.2\n")
    assert "##contig=<ID=chr1,length=249250621>" in text
    assert header[8:] == ["FORMAT", "tumour", "b"]
    for chrom, pos, _, ref, alt, _, _, notes, keys, *samples in records:
        info = dict(field.partition("=")[::2] for field in notes.split(";"))
        assert (ref, info["SVCLAIM"], info["IMPRECISE"]) == ("N", "D", "")
        assert int(info["END"]) - int(pos) == int(info["SVLEN"]) > 0 < int(pos)
        for key in ("CIPOS", "CIEND"):
            low, high = map(int, info[key].split(","))
            assert low <= 0 <= high
        declared = [f"contig=<ID={chrom}", f"ALT=<ID={alt[1:-1]}", *(f"INFO=<ID={k}" for k in info)]
        assert all(
            f"##{d}," in text for d in declared + [f"FORMAT=<ID={k}" for k in keys.split(":")]
        )
        assert sorted(sample.count(":") for sample in samples) == [0, keys.count(":")]
    assert records[1][:6] == ["chr1", "150", ".", "N", "<DEL>", "20.0"]
    assert "END=300;" in records[1][7]
    assert "CIPOS=-50,0;CIEND=0,0" in records[1][7]


def test_vcf_intervals_take_in_the_breakpoints_that_meet_them(stated, tmp_path):
    rows = [("1", 1, 100, 0.0), ("1", 111, 200, 1.0), ("1", 211, 300, 0.0)]
    fit = stated(rows, breaks=[("1", 105, 80, 131), ("1", 260, 250, 270), ("2", 205, 1, 900)])
    assert cells(*write([fit], tmp_path / "a.vcf"))[1][7].endswith("CIPOS=-30,20;CIEND=0,10")


@pytest.mark.parametrize("table", ["segments", "probes"])
def test_parquet_is_our_table_even_when_it_spills(tumour, tmp_path, monkeypatch, table):
    monkeypatch.setattr(tables, "_ROWS_IN_MEMORY", 7)
    (path,) = write([tumour] * 4, tmp_path / "a.parquet", table=table)
    assert pl.read_parquet(path).equals(pl.concat([getattr(tumour, table)()] * 4))
    assert pl.read_parquet_metadata(path)["rjacgh.coordinates"] == "1-based, closed"


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=8))
def test_segments_never_overlap_and_none_is_lost(stated, tmp_path_factory, spans):
    fit = stated([("1", start, start + width, 1.0) for start, width in sorted(spans)])
    rows = cells(*write([fit], tmp_path_factory.getbasetemp() / "a.bedgraph"))
    bounds = [(int(row[1]), int(row[2])) for row in rows]
    assert len(bounds) == len(spans)
    assert all(0 <= start < end for start, end in bounds)
    assert all(left[1] <= right[0] for left, right in pairwise(bounds))


@pytest.mark.parametrize("format", TEXT)
def test_awkward_names_do_no_harm(stated, tmp_path, format):
    names = ["=1+1", "a\tb", "a\nb", "a_b", "A_B", "../../up", '"q', "é" * 300, "è" * 300]
    fits = [stated([("1", 1, 9, 1.0)], name) for name in names]
    paths = write(fits, tmp_path / "out" / "a.txt", format=format)
    assert set(paths) == {path for path in tmp_path.rglob("*") if path.is_file()}
    if format in ("bedgraph", "cns"):
        assert len({path.name.lower() for path in paths}) == len(names)
        return
    rows = cells(paths[0])
    written = rows[0][9:] if format == "vcf" else [row[3 if format == "bed" else 0] for row in rows]
    assert len({len(row) for row in rows}) == 1
    assert len(set(written) - {"ID", "Sample"}) == len(names)
    assert not any(name.startswith(("=", '"')) for name in written)


@pytest.mark.parametrize("format", TABLES)
def test_a_failure_leaves_the_old_file(tumour, tmp_path, format):
    def fits():
        yield tumour
        raise InputError("damaged")

    (path := tmp_path / "a.txt").write_text("old")
    with pytest.raises(InputError, match="damaged"):
        write(fits(), path, format=format)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_gz_is_compressed(stated, tmp_path):
    fit = stated([("1", i, i, 0.1) for i in range(1, 9000)])
    plain, packed = (write([fit], tmp_path / name)[0] for name in ("a.seg", "a.seg.gz"))
    assert gzip.decompress(packed.read_bytes()) == plain.read_bytes()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.txt", {}, "names no format"),
        ("a.seg", {"table": "probes"}, "table is"),
        ("a.seg", {"build": "mm10"}, "build must be"),
        ("a.seg.gz", {"format": "gistic"}, "cannot read gistic as .gz"),
        ("a.seg.gz", {"format": "cbioportal"}, "cannot read cbioportal as .gz"),
        ("", {"format": "seg"}, "is a folder"),
    ],
)
def test_refusals(tumour, tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        write([tumour], tmp_path / name, **options)
