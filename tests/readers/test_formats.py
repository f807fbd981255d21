"""The rules of each format, on small files."""

import bz2
import gzip
import lzma
from math import log2

import polars as pl
import pytest

from rjacgh import read
from rjacgh.data.genome import CHROMOSOME_LENGTHS
from rjacgh.data.probes import EMPTY_BIN
from rjacgh.errors import InputError
from rjacgh.readers import files
from rjacgh.writers.rds import write_rds

PLAIN = "chrom\tpos\tlog2\n1\t100\t-0.5\nX\t200\t0.25\n"
ROWS = [("t", "1", 100, 100, -0.5), ("t", "X", 200, 200, 0.25)]
CASES = {
    "bedgraph": ("track type=bedGraph\nchr1 0 10 -1\nchr1 10 20 .5\n", ("t", "chr1", 11, 20, 0.5)),
    "fixedStep": (
        "track type=wiggle_0\nfixedStep chrom=1 start=5 step=9\n-1\n"
        "fixedStep chrom=2 start=1 step=1e+06 span=1e+06\nNA\n\n0.5\n",
        ("t", "2", 1000001, 2000000, 0.5),
    ),
    "variableStep": ("variableStep chrom=1 span=5\n1 -1\n301\t0.5\n", ("t", "1", 301, 305, 0.5)),
    "igv": ("Chromosome\tStart\tEnd\tFeature\tA\n1\t0\t10\tp\t-1\n", ("A", "1", 1, 10, -1)),
    "cn of logs": ("SNP\tChromosome\tPhysicalPosition\tA\np\t1\t9\t-1\n", ("A", "1", 10, 10, -1)),
    "ucsc header": ("#chrom\tchromStart\tchromEnd\tA\n1\t0\t9\t-1\n", ("A", "1", 1, 9, -1)),
    "nimblegen": (
        "SEQ_ID\tPROBE_ID\tPOSITION\tRATIO\tRATIO_CORRECTED\n"
        "chr1:1-999\tp\t50\t9\t0.9\nRANDOM\tq\t0\t1\t1\n",
        ("t", "chr1", 50, 50, 0.9),
    ),
    "illumina": (
        "[Header]\nNum SNPs\t3\n[Data]\nSNP Name\tSample ID\tChr\tPosition\tX\tLog R Ratio\n"
        "a\t007\t1\t5\t1.2\tNaN (Non un numero reale)\nb\t007\tXY\t6\t1.2\t0.5\n"
        "c\t007\t0\t0\t1\t1\nd\t007\tMT\t9\t1\t1\n",
        ("007", "XY", 6, 6, 0.5),
    ),
    "chas": (
        "ProbeSetName\tLog2Ratio (A.cychp)\tWeightedLog2Ratio (A.cychp)\tChromosome\tPosition\n"
        "p\t0.5\t0.1\t24\t7\n",
        ("A.cychp", "X", 7, 7, 0.5),
    ),
    "affymetrix codes": (
        "ProbeSetName\tChromosome\tPosition\tLog2Ratio\np\t25\t7\t0.5\nq\t26\t1\t1\nr\t255\t1\t1\n",
        ("t", "Y", 7, 7, 0.5),
    ),
    "power tools": (
        "#%File=x\n#%SetName=Summary\n#%Rows=1\nChromosome\tDisplay\n1\t1\n#%GroupName=ProbeSets\n"
        "#%SetName=CopyNumber\n#%Rows=1\nProbeSetName\tChromosome\tPosition\tLog2Ratio\n"
        "p\t2\t7\t0.5\n#%SetName=AllelePeaks\nProbeSetName\tChromosome\tPosition\tA\nq\t3\t8\t184\n",
        ("t", "2", 7, 7, 0.5),
    ),
    "igv coords": (
        "#coords=1\nChromosome\tStart\tEnd\tFeature\tA\n1\t1\t10\tp\t-1\n",
        ("A", "1", 1, 10, -1),
    ),
    "igv columns": (
        "#columns chr=2 start=3 end=4 probe=1 data=5-5\np\tc\tx\ty\tA\tn\nr\t1\t0\t9\t-1\t37\n",
        ("A", "1", 1, 9, -1),
    ),
    "igv columns to the last": (
        "#columns chr=1 start=2 data=3 #coords=1\nc\tx\tA\tB\n1\t5\t-1\t-2\n",
        ("B", "1", 5, 5, -2),
    ),
    "ichorcna bins": (
        "chr\tstart\tend\tA.copy.number\tA.event\tA.logR\tA.logR_Copy_Number\n"
        "1\t1\t9\t3\tGAIN\t0.5\t2.9\n",
        ("A", "1", 1, 9, 0.5),
    ),
    "freec exome": (
        "Chromosome\tStart\tRatio\tMedianRatio\tCopyNumber\tGene\n1\t11\t0\t1\t2\t1:11-75\n",
        ("t", "1", 11, 75, EMPTY_BIN),
    ),
    "cnr without reads": (
        "chromosome\tstart\tend\tgene\tdepth\tlog2\n1\t0\t9\t-\t0\t-4\n",
        ("t", "1", 1, 9, EMPTY_BIN),
    ),
    "log10": ("chr,pos,log10 ratio\n1,5,-1\n", ("t", "1", 5, 5, -log2(10))),
    "named unit": ("chr,Position (Mb),log2\n1,1.25,1\n", ("t", "1", 1250000, 1250000, 1)),
    "loci": ("bin,A\nchr1:11-20,-0.5\n", ("A", "chr1", 11, 20, -0.5)),
    "write.table": ('"chr" "pos" "A"\n"r1" 1 5 0.1\n"r2" 1 6 -0.5\n', ("A", "1", 6, 6, -0.5)),
    "total": ("sample,chr,pos,log2\na,1.0,5,1\nTotal,1,5,1\n", ("a", "1", 5, 5, 1)),
    "a sample called sample": ("chr,pos,Sample\n1,5,-0.5\n", ("Sample", "1", 5, 5, -0.5)),
    "last separator": ("1\t0\t9\t-1\t\n", ("t", "1", 1, 9, -1)),
    "values alone": ("0.1\nNA\n-0.5\n", ("t", "1", 3, 3, -0.5)),
}


@pytest.mark.parametrize("case", CASES)
def test_last_row(saved, case):
    text, row = CASES[case]
    assert read(saved(text)).row(-1)[:5] == row


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_found_in_the_content(saved, compress):
    packed = compress(PLAIN.encode())
    assert read(saved(packed)).rows() == ROWS
    with pytest.raises(InputError, match="cut short"):
        read(saved(packed[:-9]))


def test_limits_on_size(saved, monkeypatch):
    path = saved(gzip.compress(PLAIN.encode() + b"1\t1\t1\n" * 100_000))
    monkeypatch.setattr(files, "_FREE_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 100 times"):
        read(path)
    monkeypatch.setattr(files, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="more than the limit"):
        read(path)


def test_parquet(tmp_path):
    pl.read_csv(PLAIN.encode(), separator="\t").write_parquet(tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet").rows() == ROWS


def test_a_workbook_with_notes_and_a_title(tmp_path):
    pytest.importorskip("fastexcel")
    with pytest.importorskip("xlsxwriter").Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("notes").write_column(0, 0, ["Array 7", "scanned twice"])
        sheet = book.add_worksheet("data")
        rows = [["Tumour 7"], [], ["Chr", "Pos", "Log2"], [1, 100, -0.5], ["X", 200, 0.25]]
        for i, row in enumerate(rows):
            sheet.write_row(i, 1, row)
    assert read(tmp_path / "t.xlsx").rows() == ROWS
    with pytest.raises(InputError, match="no sheet or R object 'x' among 'notes', 'data'"):
        read(tmp_path / "t.xlsx", table="x")


def test_a_list_of_r_data_frames_is_a_cohort(tmp_path):
    pytest.importorskip("rdata")
    frame = pl.read_csv(PLAIN.encode(), separator="\t")
    write_rds({"t": frame, "u": frame}, tmp_path / "all.rds")
    assert read(tmp_path / "all.rds")["sample"].to_list() == ["t", "t", "u", "u"]
    assert read(tmp_path / "all.rds", sample="t").rows() == ROWS


def test_agilent_reports_what_it_did(saved, caplog):
    path = saved(
        "TYPE\ttext\nFEPARAMS\tGrid_Name\nDATA\tx\n*\nTYPE\tinteger\ttext\tfloat\tboolean\n"
        "FEATURES\tControlType\tSystematicName\tLogRatio\tgIsSaturated\n"
        "DATA\t1\tchr1:1-60\t1\t0\nDATA\t0\tchr2:1-60\t1\t0\nDATA\t0\tchr3:1-60\t0\t1\n"
    )
    rows = read(path).select("chrom", "log2", "weight").rows()
    assert rows == [("chr2", log2(10), 1), ("chr3", 0, 0)]
    for report in ("dropped 1 control", "weight 0 to 1", "from log10"):
        assert report in caplog.text


def test_a_column_that_may_be_a_sample_is_not_ignored_silently(saved, caplog):
    assert read(saved("chr,pos,A_log2,depth,B\n1,5,0.1,30,-0.2\n"))["sample"].to_list() == ["A"]
    assert "ignored the columns 'B'." in caplog.text


def test_linear_values_need_a_scale(saved):
    path = saved("chrom,pos,A\n1,1,1\n1,2,2\n1,3,0\n1,4,-1\n")
    with pytest.raises(InputError, match=r"column 'A'.*scale="):
        read(path)
    assert read(path, scale="linear")["log2"].to_list() == [0, 1, EMPTY_BIN, None]
    assert read(path, scale="copies")["log2"].to_list() == [-1, 0, EMPTY_BIN, None]


def test_geo_always_needs_a_scale(saved):
    matrix = saved('!Sample_data_processing\t"log10 Cy5/Cy3"\nID_REF\tGSM1\np\t-0.1\n')
    with pytest.raises(InputError, match=r"scale=.*log10 Cy5/Cy3"):
        read(matrix, positions=saved("ID\tChr\tPosition\np\t1\t5\n", "gpl.txt"))


def test_kilobases_need_a_unit(saved):
    rows = "".join(f"{c},{n // 1000},0\n" for c, n in CHROMOSOME_LENGTHS["hg38"].items())
    path = saved("chrom,pos,log2\n" + rows)
    with pytest.raises(InputError, match="unit="):
        read(path)
    assert read(path, unit="kb")["start"][0] == 248_956_000
    assert read(path, unit="bp")["start"][0] == 248_956


def test_counts_are_divided_by_a_normal(saved):
    tumour, normal = [200, 200, 400, 100, 0, 0, 9], [100, 100, 100, 50, 100, 1, 0]
    wigs = [
        saved(f"fixedStep chrom={chrom} start=1 step=10\n" + "\n".join(map(str, counts)), name)
        for chrom, counts, name in (("1", tumour, "t.wig"), ("chr1", normal, "n.wig"))
    ]
    rows = (
        f"1,{10 * i + 1},{t},{n}\n" for i, (t, n) in enumerate(zip(tumour, normal, strict=True))
    )
    both = saved("chrom,pos,t,n\n" + "".join(rows))
    probes = read(wigs[0], normal=wigs[1])
    assert probes["log2"].to_list() == [0, 0, 1, 0, EMPTY_BIN, None, None]
    assert probes["weight"].to_list() == [1, 1, 1, 0.5, 1, 0.01, 0]
    assert read(both, normal="n").equals(probes)


def test_columns_and_format_can_be_named(saved):
    path = saved("LG,where,M,A\n01,5,0.5,9\n")
    columns = {"chrom": "LG", "pos": "where", "log2": "m"}
    assert read(path, columns=columns).rows() == [("t", "01", 5, 5, 0.5)]
    bins = saved("chromosome,start,end,gene,log2\n1,1,9,MYC,0\n")
    assert (read(bins)["start"][0], read(bins, format="table")["start"][0]) == (2, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("chrom,pos,log2\n", "no rows"),
        ("Title\nchrom,pos,log2\n\n1,1,0\n1,2,high\n", "line 5: column 'log2' has 'high' in row 2"),
        ("chrom,pos,log2,weight\n1,1,0,-2\n", "line 2: column 'weight'"),
        ("chrom,pos,log2\n1,1,0\n1,2,0,25\n", "line 3 has more cells"),
        ("chrom,pos,A,A\n1,1,0,0\n", "several columns are called 'A'"),
        ("chrom;pos;log2\n1;1.200;0\n", "decimals or thousands"),
        ("chrom,pos,log2\n" + "1,1.23E+08,0\n" * 9, "rounded the positions"),
        ("chrom,pos,A,B\n1,1,0.5 dB,-0.1\n", "column 'A' has '0.5 dB'"),
        ("Chromosom,pos,log2\n1,1,0\n", "no chromosomes"),
        ("sample,chrom,start,end,n_probes,mean\na,1,1,9,4,0\n", "segments"),
        ("track name=a\n1\t0\t9\t-1\n1\t9\t12\t0\ntrack name=b\n1\t0\t9\t-1\n", "several tracks"),
        ("#columns chr=1 start=9 data=3\nc\tx\tA\n1\t5\t-1\n", "from 1 to 3"),
        ("fixedStep chrom=1\n1\n", "line 1 needs"),
        ("fixedStep chrom=1 start=1\n1\n1.5x\n", "line 3 needs a number"),
        ("fixedStep chrom=1 start=1\n1\n0,5\n", "line 3 needs a number"),
        ("chrom,pos,Zoë\n1,1,0\n".encode("latin-1"), "not UTF-8"),
        (PLAIN.encode("utf-16"), "encoding="),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(InputError, match=rf"t\.tsv.*{message}"):
        read(saved(text))


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.tsv: cannot be read"):
        read(tmp_path / "absent.tsv")
