"""Each real file gives the right rows and values, or the right refusal."""

from math import log2

import polars as pl
import pytest

from rjacgh import read
from rjacgh.errors import InputError
from rjacgh.readers import read_table

# File: rows, samples, then sample, chrom, start, end and log2 of the first row with a value.
READ = {
    "affy_cytoscan.CNCHP.txt": (15848, 1, "affy_cytoscan.CNCHP", "1", 882803, 882803, 0.05039433),
    "affy_oncoscan.tsv": (1000, 1, "affy_oncoscan", "7", 111048579, 111048579, -0.252316),
    "agilent_fe_44k.txt": (1746, 1, "agilent_fe_44k", "chr22", 28966424, 28966483, 0.08074117),
    "cnvkit_amplicon.cnr": (1433, 1, "cnvkit_amplicon", "chr1", 160786624, 160786747, -1.87949),
    "cnvkit_p2-9_2.cnr": (18759, 1, "cnvkit_p2-9_2", "chr1", 464424, 664483, -0.599077),
    "freec.bam_ratio.txt": (60739, 1, "freec", "1", 1, 50000, log2(1.40629)),
    "gatk.denoisedCR.tsv": (6811, 1, "test-sample name with spaces", "1", 30116, 30753, 0.0222),
    "ichorcna_MBC_315.correctedDepth.txt": (
        *(2594, 1, "ichorcna_MBC_315", "1", 4000001, 5000000, 0.07206011),
    ),
    "igv_cell_lines.cn": (40000, 4, "MCF7_Hind", "1", 2103665, 2103665, log2(4.448 / 2)),
    "lymphoma.rda": (3091 * 21, 21, "X01.B1", "1", 1082138, 1082138, 0.0906),
    "penncnv_offspring.txt": (5000, 1, "99HI0700A", "3", 38411, 38411, 0.1173475),
    "qdnaseq_LGG150.bed": (5000, 1, "LGG150", "7", 45001, 60000, 0.56),
    "qdnaseq_LGG150.igv": (5000, 1, "LGG150", "7", 45001, 60000, 0.56),
    "qdnaseq_LGG150.tsv": (33347, 1, "LGG150", "7", 45001, 60000, 0.56),
    "qdnaseq_two_samples.igv": (3884, 2, "sample1", "1", 6000001, 7000000, 0.0),
    "qdnaseq_two_samples.tsv": (3884, 2, "sample1", "1", 6000001, 7000000, 0.0),
    "snijders.RData": (2271 * 15, 15, "gm00143", "1", 468000, 468000, -0.000611),
    "ucsf_sprocCR40.txt": (2277, 1, "ucsf_sprocCR40", "1", 1008000, 1008000, -0.077698),
}
COUNTS = {"MBC_315.ctDNA.reads.wig": (3113, 435), "na12878_depth.bedgraph": (3000, 98)}
REFUSED = {
    "GSE13372_HCC1143.rds": "no chromosomes or positions",
    "LGG150.rda": "QDNAseqReadCounts",
    "cnvkit_p2-9_2.cns": "segments",
    "cytoBand_hg19.txt": "bands",
    "cytoBand_hg38.txt": "bands",
    "dnacopy_style.seg": "segments",
    "gatk.modelFinal.seg.gz": "segments",
    "gencode_chr22.genes.gtf.gz": "genes",
    "geo_GSE42872_series_matrix.txt": "positions=.*one channel",
    "geo_platform_agilent_cgh.txt": "platform table",
    "illumina_FinalReport1664.txt": "positions=",
    "illumina_SNP_info.csv": "which column holds the log2",
    "nimblegen_532.pair": "intensities of one channel",
    "penncnv_trio.triocnv": "calls",
    "refFlat_excerpt.txt": "genes",
    "refseq_BRAF.gff.gz": "genes",
}


def needs_extra(name):
    if name.lower().endswith((".rda", ".rds", ".rdata")):
        pytest.importorskip("rdata")


def test_no_file_is_left_out(formats):
    assert {path.name for path in formats.iterdir()} == {*READ, *REFUSED, *COUNTS}


@pytest.mark.parametrize("name", READ)
def test_rows_and_values(formats, name):
    needs_extra(name)
    probes = read(formats / name)
    first = probes.drop_nulls("log2").row(0)[:5]
    assert (probes.height, probes["sample"].n_unique(), *first) == pytest.approx(READ[name])


@pytest.mark.parametrize("name", COUNTS)
def test_counts(formats, name):
    counts = read(formats / name)["count"]
    assert (len(counts), counts[0]) == COUNTS[name]


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(formats, name):
    needs_extra(name)
    with pytest.raises(InputError, match=REFUSED[name]):
        read(formats / name)


@pytest.mark.parametrize("name", ["cnvkit_p2-9_2.cns", "dnacopy_style.seg", "cnvkit_amplicon.cnr"])
def test_the_content_decides_without_the_extension(formats, saved, name):
    copy = saved((formats / name).read_bytes())
    if name in REFUSED:
        with pytest.raises(InputError, match="segments"):
            read(copy)
    else:
        assert read(copy).drop("sample").equals(read(formats / name).drop("sample"))


def test_illumina_with_its_map(formats):
    probes = read(
        formats / "illumina_FinalReport1664.txt", positions=formats / "illumina_SNP_info.csv"
    )
    assert probes.height == 11780
    assert probes.row(0)[1:] == ("11", 45380778, 45380778, -0.7214, "cnvi0005126", 0.0085, 1)


def test_a_series_matrix_with_a_real_platform(formats, saved):
    matrix = saved(
        '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\n1\t0\n4\t1\n!series_matrix_table_end'
    )
    probes = read(matrix, positions=formats / "geo_platform_agilent_cgh.txt", scale="log10")
    assert probes.rows() == [("GSM1", "chr14", 37557242, 37557301, log2(10), "4")]


def test_copy_numbers_without_positions_once_the_columns_are_named(formats):
    pytest.importorskip("rdata")
    columns = {"log2": "c", "sample": "cellularity"}
    probes = read(formats / "GSE13372_HCC1143.rds", columns=columns, scale="copies")
    assert probes.row(0) == ("0", "1", 1, 1, log2(1.712 / 2))


def test_missing_values_and_sex_chromosomes(formats):
    assert read(formats / "freec.bam_ratio.txt")["log2"].null_count() == 3691
    counts = dict(read(formats / "affy_oncoscan.tsv")["chrom"].value_counts().rows())
    assert (counts["X"], counts["Y"]) == (62, 3)


def test_plain_tables_match_polars(shared):
    for path in (shared / "data" / "real").glob("*.tsv.gz"):
        if path.name.count(".") == 2:
            wide = pl.read_csv(path, separator="\t", null_values="NA", infer_schema=False)
            values = wide.drop("chrom", "pos", "start", "end", "probe", strict=False).unpivot()
            probes = read(path)
            assert probes["sample"].equals(values["variable"]), path
            assert probes["log2"].equals(values["value"].cast(pl.Float64)), path


def test_a_phenotype_table(shared):
    table = read_table(shared / "data" / "real" / "colorectal.pheno.tsv.gz")
    assert table.height == 40
    assert table.select("sample", "age", "hist").row(0) == ("CR31", 70, "Adenocarcinoma")
