import pytest

import rjacgh
from rjacgh import InputError, Settings
from rjacgh.data.probes import by_sample
from rjacgh.prepare import prepare


def records(path, without_normal=False):
    probes = rjacgh.read(path)
    probes = probes.drop("^normal_.*$") if without_normal else probes
    return {name: prepare(rows, Settings()).alleles for name, rows in by_sample(probes)}


@pytest.mark.parametrize(
    ("file", "sample", "counts"),
    [
        ("bcftools_mpileup.vcf", "TUMOUR", (3, 49, 5, 40)),
        ("freebayes_two_samples.vcf", "TUMOUR", (5, 92, 8, 79)),
        ("freebayes_gatk_merged.vcf.gz", "NA12882", (146, 162, 44, 49)),
        ("mutect1_germline_purecn.vcf.gz", "LIB-02240e4", (60, 97, 28, 36)),
        ("mutect1_paired.vcf", "TUMOR", (160, 31, 175, 30)),
        ("varscan2_somatic.vcf", "TUMOR", (56, 35, 59, 56)),
        ("varscan2_germline.vcf.gz", "sample1", (0, 18)),
        ("strelka2_germline.vcf.gz", "TUMOR", (0, 43)),
        ("gatk_two_germline.vcf.gz", "S0001", (0, 26)),
        ("gatk_empty_alt.vcf", "sample1", (34, 0)),
        ("gatk_purecn.allelicCounts.tsv", "LIB-02240e4", (177, 189)),
        ("allelecounter_tumour.txt", "allelecounter_tumour", (52, 3)),
        ("titan_alleleCounts_chr2.txt", "titan_alleleCounts_chr2", (7, 2)),
        ("snp_pileup.csv", "snp_pileup", (158, 103, 170, 117)),
        ("hatchet.bb", "WESDemo1", (15, 11)),
    ],
)
def test_the_first_site(shared, file, sample, counts):
    sites = rjacgh.read(shared / "data/allele-formats" / file)
    assert sites.select("sample", "^(normal_)?(ref|alt)$").row(0) == (sample, *counts)


@pytest.mark.parametrize(
    "name", ["mutect2_paired", "mutect2_tumour_only", "strelka2_somatic_snvs", "vardict_paired"]
)
def test_somatic_calls_are_refused(shared, name):
    with pytest.raises(InputError, match="somatic sites alone"):
        rjacgh.read(shared / f"data/allele-formats/{name}.vcf.gz")


@pytest.mark.parametrize("without_normal", [False, True])
@pytest.mark.parametrize(
    ("name", "contaminated"),
    [
        ("madloy_mosaic_y", {"SAMPLE_47", "SAMPLE_89", "SAMPLE_98"}),
        ("facets2n_transplant", {"transplant"}),
        *((name, set()) for name in ("facets2n_panel", "clonet_exomes", "pscbs_chr1_pair")),
        *((name, set()) for name in ("penncnv_trio_baf", "saascnv_exome", "sequenza_exome")),
    ],
)
def test_contamination(shared, name, contaminated, without_normal):
    found = records(shared / f"data/alleles/{name}.tsv.gz", without_normal)
    assert {sample for sample, each in found.items() if each.contaminated} == contaminated


@pytest.mark.parametrize(
    ("file", "folded", "genotyped"),
    [
        ("alleles/sequenza_exome.tsv.gz", True, True),
        ("allele-formats/sequenza.seqz", True, True),
        ("patients/hatchet_breast_dcis.tsv.gz", True, True),
        ("alleles/clonet_exomes.tsv.gz", False, True),
        ("alleles/penncnv_trio_baf.tsv.gz", False, False),
    ],
)
def test_what_the_sites_are(shared, file, folded, genotyped):
    found = records(shared / "data" / file).values()
    assert {(each.folded, each.genotyped) for each in found} == {(folded, genotyped)}
