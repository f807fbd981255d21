"""Real programs read our files and return the same values."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from rjacgh.writers import write
from rjacgh.writers.rds import write_rds

HTSJDK = Path("/usr/share/java/htsjdk.jar")


@pytest.fixture(params=[0, 1, 3])
def with_calls(request, stated):
    """A fit with no call, one or many, and those calls as 0-based intervals."""
    calls = [
        ("chr2", 100 * i + 10, 100 * i + 60, (-0.75, 0.5)[i % 2]) for i in range(request.param)
    ]
    rows = [("chr1", 1, 900, -0.125), *((c, start + 1, end, y) for c, start, end, y in calls)]
    return stated(rows, "a b"), calls


def test_bcftools(with_calls, run, tmp_path):
    fit, calls = with_calls
    (path,) = write([fit], tmp_path / "a.vcf.gz")
    run("bcftools", "index", "-t", path)
    query = "%CHROM|%POS|%INFO/END|[%LOG2|%SAMPLE]\n"
    lines = run("bcftools", "query", "-r", "chr2", "-f", query, path).splitlines()
    assert lines == ["|".join(map(str, [*call, "a b"])) for call in calls]
    assert run.stderr == ""


def test_bcftools_reads_a_cohort(tumour, stated, run, tmp_path):
    (path,) = write([tumour, stated([("2", 5, 9, -1.0)], "b")], tmp_path / "a.vcf")
    lines = run("bcftools", "query", "-i", 'CHROM="chr2"', "-f", "[%PLOSS ]\n", path)
    assert lines.splitlines() == ["0 . ", ". 0.99 "]


def test_htsjdk(with_calls, tumour, run, tmp_path):
    if not HTSJDK.exists():
        pytest.skip("Debian's libhtsjdk-java is not installed")
    fit, calls = with_calls
    paths = [write([fit, tumour], tmp_path / name)[0] for name in ("a.vcf", "a.vcf.gz")]
    lines = run("java", "-cp", HTSJDK, Path(__file__).with_name("ReadVcf.java"), *paths)
    own = [line for line in lines.splitlines() if "|a b|" in line]
    kinds = {-0.75: "DEL", 0.5: "DUP"}
    assert own == [f"{c}|{start}|{end}|{kinds[y]}|a b|{y}" for c, start, end, y in calls] * 2
    assert lines.count("|tumour|") == 6


def test_vcftools(with_calls, run, tmp_path):
    fit, calls = with_calls
    (path,) = write([fit], tmp_path / "a.vcf")
    lines = run("vcftools", "--vcf", path, "--extract-FORMAT-info", "LOG2", "--stdout").splitlines()
    assert lines[1:] == [f"{chrom}\t{start}\t{y}" for chrom, start, _, y in calls]
    assert "Warning" not in run.stderr


def test_bedtools(with_calls, run, tmp_path):
    fit, calls = with_calls
    bed, graph = (write([fit], tmp_path / name)[0] for name in ("a.bed", "a.bedgraph"))
    rows = [
        x.split("\t") for x in run("bedtools", "map", "-a", bed, "-b", graph, "-c", 4).splitlines()
    ]
    assert [(row[0], int(row[1]), int(row[2]), float(row[6])) for row in rows] == calls


def test_cnvkit(tumour, run, tmp_path):
    seg, cns = (write([tumour], tmp_path / name)[0] for name in ("a.seg", "a.cns"))
    run("cnvkit.py", "import-seg", seg, "-d", tmp_path)
    run("cnvkit.py", "call", cns, "-o", tmp_path / "called.cns")
    ours, imported, called = (
        pl.read_csv(tmp_path / name, separator="\t")
        for name in ("a.cns", "tumour.cns", "called.cns")
    )
    columns = ["chromosome", "start", "end", "log2", "probes"]
    assert ours[columns].rows() == imported[columns].rows() == called[columns].rows()
    assert called["cn"].to_list()[:3] == [2, 1, 6]


def test_r_reads_seg_and_rds_alike(with_calls, run, tmp_path):
    fit, calls = with_calls
    seg, rds = (write([fit], tmp_path / name)[0] for name in ("a.seg", "a.rds"))
    script = """a <- commandArgs(TRUE); seg <- read.delim(a[1]); x <- readRDS(a[2])
    stopifnot(is.data.frame(x), identical(unname(as.list(seg)), unname(as.list(
      x[c("sample", "chrom", "start", "end", "n_probes", "mean")])))); cat(nrow(x))"""
    assert run("Rscript", "-e", script, seg, rds) == str(len(calls) + 1)


def test_r_reads_each_type(run, tmp_path):
    columns = {"s": ["é", "", None], "i": [1, None, 3], "big": [2**40, None, 1]}
    frame = pl.DataFrame(columns | {"x": [0.5, None, np.nan], "b": [True, False, None]})
    whole = {"f": frame, "empty": frame.clear(), "m": np.arange(6).reshape(2, 3), "l": [1.5, None]}
    write_rds(whole | {"long": pl.concat([frame["s"]] * 400)}, tmp_path / "a.rds")
    script = """x <- readRDS(commandArgs(TRUE))
    f <- data.frame(s = c(intToUtf8(233), "", NA), i = c(1L, NA, 3L), big = c(2^40, NA, 1),
      x = c(0.5, NA, NaN), b = c(TRUE, FALSE, NA))
    cat(identical(x$f, f), identical(dim(x$empty), c(0L, 5L)), identical(x$l, list(1.5, NULL)),
      identical(x$m, matrix(0:5, 2, byrow = TRUE)), identical(x$long, rep(f$s, 400)))"""
    assert run("Rscript", "-e", script, tmp_path / "a.rds") == "TRUE TRUE TRUE TRUE TRUE"


def test_pyarrow(tumour, tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    table = parquet.read_table(*write([tumour], tmp_path / "a.parquet"))
    assert table.to_pylist() == tumour.segments().to_dicts()
