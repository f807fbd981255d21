import polars as pl
import pytest

from rjacgh.data.genome import CHROMOSOME_LENGTHS, chromosome_key
from rjacgh.errors import InputError
from rjacgh.readers.intervals import read_cytobands, read_intervals

MYC = ("MYC", "chr8", 101, 200)
FILES = {
    "bed": "track name=genes\nchr8\t100\t200\tMYC\t0\t+\n",
    "bed with spaces": "chr8 100 200 MYC\n",
    "gtf of exons": "".join(
        f'chr8\tx\texon\t{a}\t{b}\t.\t+\t.\tgene_id "G"; transcript_id "T"; gene_name "MYC";\n'
        for a, b in ((101, 120), (180, 200))
    ),
    "gff3": "##gff-version 3\nchr8\tx\tchromosome\t1\t999\t.\t.\t.\tID=8\n###\n"
    "chr8\tx\tgene\t101\t200\t.\t+\t.\tID=g;Name=MYC\n"
    "chr8\tx\tmRNA\t101\t150\t.\t+\t.\tID=t;Parent=g\n##FASTA\n>chr8\nACGT\n",
    "refFlat": "MYC\tNM_1\tchr8\t+\t100\t150\t0\t0\t1\t1,\t2,\n"
    "MYC\tNM_2\tchr8\t+\t120\t200\t0\t0\t1\t1,\t2,\n",
    "refGene": "585\tNM_1\tchr8\t+\t100\t200\t0\t0\t1\t1,\t2,\t0\tMYC\tcmpl\tcmpl\t0,\n",
    "table browser": "#bin\tname\tchrom\tstrand\ttxStart\ttxEnd\tname2\n"
    "585\tNM_1\tchr8\t+\t100\t200\tMYC\n",
    "bed in a fence": "```\nchr8\t100\t200\tMYC\n```\n",
    "gtf as typed": 'chr8\tx\tGene\t101\t200\t.\t+\t.\tgene_name\xa0"MYC";\n'
    'chr8\tx\texon\t101\t120\t.\t+\t.\tgene_id "G";\n',
    "picard": "@HD\tVN:1.6\n@SQ\tSN:chr8\tLN:999\nchr8\t101\t200\t+\tMYC\n",
    "genePred": "MYC\tchr8\t+\t100\t200\t0\t0\t1\t1,\t2,\n",
    "genePred with bins": "585\tMYC\tchr8\t+\t100\t200\t0\t0\t1\t1,\t2,\n",
    "table": "Gene;Chr;Start;End\nMYC;chr8;101;200\n",
    "loci": "gene,locus\nMYC,chr8:101-200\n",
}


@pytest.mark.parametrize("kind", FILES)
def test_files(saved, kind):
    assert read_intervals(saved(FILES[kind])).rows() == [MYC]


def test_points_between_thousands_are_not_decimals(saved):
    with pytest.raises(InputError, match="decimals or thousands"):
        read_intervals(saved("MYC\tchr8\t+\t1.000\t2.000\t0\t0\t1\t1,\t2,\n"))


def test_a_gene_at_two_loci_has_two_rows(saved):
    far = FILES["refFlat"] + "MYC\tNM_3\tchr8\t-\t900\t950\t0\t0\t1\t1,\t2,\n"
    assert read_intervals(saved(far)).rows() == [MYC, ("MYC", "chr8", 901, 950)]


def test_frames_mappings_and_rows_without_names(saved):
    frame = pl.DataFrame([MYC], schema=["gene", "chrom", "start", "end"], orient="row")
    assert read_intervals(frame).rows() == read_intervals({"MYC": "chr8:101-200"}).rows() == [MYC]
    for source in (saved("chr8\t100\t200\n"), saved("chr8:101-200\n", "list"), [MYC[1:]]):
        assert read_intervals(source).rows() == [("chr8:101-200", *MYC[1:])]


@pytest.mark.parametrize(
    "text",
    ["17:37.8M-37.9M", "17:37,800,000-37,900,000", "17: 37.8 - 37.9 Mb", "17:37800k..37900k"],
)
def test_regions(text):
    assert read_intervals(text).row(0)[1:] == ("17", 37_800_000, 37_900_000)


@pytest.mark.parametrize("text", ["17:9-5", "17:abc", "17:37.8-37.9", "17:37,8M-37,9M"])
def test_mistyped_regions(text):
    with pytest.raises(InputError, match="region"):
        read_intervals(text)


def test_real_annotation(formats):
    for name, rows, first in [
        ("refFlat_excerpt.txt", 73, ("DDX11L1", "chr1", 11874, 14409)),
        ("gencode_chr22.genes.gtf.gz", 439, ("CU104787.1", "chr22", 11065974, 11067346)),
        ("refseq_BRAF.gff.gz", 4, ("BRAF", "NC_000007.13", 140433812, 140624564)),
    ]:
        genes = read_intervals(formats / name)
        assert (genes.height, genes.row(0)) == (rows, first)


@pytest.mark.parametrize("build", CHROMOSOME_LENGTHS)
def test_real_cytobands_end_where_the_chromosomes_do(formats, build):
    bands = read_cytobands(formats / f"cytoBand_{build}.txt")
    assert bands.row(0) == ("chr1", 1, 2300000, "p36.33", "gneg")
    ends = {chromosome_key(chrom): end for chrom, end in bands.select("chrom", "end").rows()}
    assert ends == CHROMOSOME_LENGTHS[build]


def test_genes_are_not_cytobands(saved):
    with pytest.raises(InputError, match="no bands"):
        read_cytobands(saved(FILES["bed"]))
