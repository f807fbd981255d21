"""One pair, written in each program's layout, gives the same sites."""

import gzip

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import InputError, Settings
from rjacgh.data.probes import to_probes
from rjacgh.prepare import prepare
from rjacgh.prepare.alleles.record import are_equal
from rjacgh.readers.alleles.sites import read_sites

c = pl.col
COUNTS = ["ref", "alt", "normal_ref", "normal_alt"]


@pytest.fixture(scope="module")
def table(pair):
    return pair(size=60)


def record(probes, given=None):
    sites = None if given is None else read_sites(given).of_sample("sample", alone=True)
    return prepare(to_probes(probes), Settings(), sites).alleles


def lines(table, header, template):
    return header + "\n" + "".join(template.format(**row) + "\n" for row in table.to_dicts())


def vcf(table, keys, tumour, *, names=("TUMOR", "NORMAL"), alts="G", header="", normal=None):
    normal = normal or tumour.replace("{", "{normal_")
    columns = ["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *names]
    values = [tumour if i == 0 else normal for i in range(len(names))]
    row = "\t".join(["{chrom}", "{pos}", ".", "A", alts, ".", "REJECT", ".", keys, *values])
    return lines(table, f"##fileformat=VCFv4.2\n{header}" + "\t".join(columns), row)


CALLERS = {
    "gatk": ("GT:AD:DP", "0/0:{ref},{alt}:7.5", {}),
    "mpileup": ("PL:AD", "0:{ref},{alt},0", {"alts": "G,<*>"}),
    "freebayes": ("GT:RO:QR:AO", "0/1:{ref}:9:{alt}", {}),
    "varscan": ("GT:RD:AD:FREQ", "0/1:{ref}:{alt}:48.7%", {}),
    "vardict": ("GT:RD:AD", "0/1:3,4:{ref},{alt}", {}),
    "strelka": ("DP:AU:CU:GU:TU", "9:{ref},999:0,0:{alt},999:0,0", {}),
    "mutect2": ("AD", "{ref},{alt}", {"names": "ab", "header": "##normal_sample=b\n"}),
    "pedigree": ("AD", "{ref},{alt}", {"names": "ab", "header": "##PEDIGREE=<Original=b>\n"}),
    "suffix": ("AD", "{ref},{alt}", {"names": ("P1_T", "P1_N")}),
}


@pytest.mark.parametrize("caller", CALLERS)
def test_vcf(table, saved, caller):
    keys, values, options = CALLERS[caller]
    path = saved(vcf(table, keys, values, **options), "pair.vcf")
    assert are_equal(record(table.drop(COUNTS), path), record(table))


def test_mutect_1_marks_its_normal_in_each_row(table, saved):
    tumour, normal = "0/1:{ref},{alt}:0.5", "0:{normal_ref},{normal_alt}:0.5"
    first = vcf(table[:100], "GT:AD:FA", normal, normal=tumour, names="ab")
    rest = vcf(table[100:], "GT:AD:FA", tumour, normal=normal).split("\n", 2)[2]
    assert are_equal(record(table.drop(COUNTS), saved(first + rest)), record(table))


def test_a_normal_is_never_taken_by_its_place(table, saved):
    path = saved(vcf(table, "AD", "{ref},{alt}", names="ab"))
    probes = table.drop(COUNTS)
    with pytest.raises(InputError, match="no alleles of sample 'sample', only of 'a', 'b'"):
        rjacgh.fit(probes, alleles=path)
    assert not rjacgh.fit(probes, alleles=path, sample="a").signal.alleles.genotyped
    assert are_equal(rjacgh.fit(probes, alleles=(path, "b")).signal.alleles, record(table))
    with pytest.raises(InputError, match="'c' is neither a file nor one of the samples"):
        rjacgh.fit(probes, alleles=(path, "c"))


def test_the_ratios_of_a_normal_take_its_own_alleles(table, saved):
    sites = read_sites(saved(vcf(table, "AD", "{ref},{alt}"))).of_sample("NORMAL", alone=True)
    assert sites["alt"].to_list() == table["normal_alt"].to_list()


def test_odd_records(tmp_path):
    rows = [
        ("A", "G", "AD", "3,4"),
        ("AT", "A", "AD", "3,4"),
        ("A", "G,T", "AD", "3,4,5"),
        ("A", "G,T,<*>", "AD", "30,40,1,0"),
        ("A", ".", "GT:AD", "0/0:34"),
        ("a", "g", "GT:DP:AD", "./."),
        ("A", "G", "AD", ".,."),
    ]
    text = vcf(pl.DataFrame(), "", "", names=["T"]) + "".join(
        f"1\t{i + 1}\t.\t{ref}\t{alt}\t.\t.\t.\t{keys}\t{values}\n\n"
        for i, (ref, alt, keys, values) in enumerate(rows)
    )
    (tmp_path / "t.vcf.gz").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode()))
    sites = rjacgh.read(tmp_path / "t.vcf.gz")
    assert sites.height == 6
    assert sites.drop_nulls()["start", "ref", "alt"].rows() == [(1, 3, 4), (4, 30, 40), (5, 34, 0)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text + "chr4\t5\t.\tA", "line 243: it lacks a column"),
        (lambda text: text + "chr4\t5\t.\tA\n", "line 243: it is not a record"),
        (lambda text: text.replace("\t50000\t", "\tx\t"), "line 3: POS"),
        (lambda text: text.replace("AD\t", "AD\t-1"), "line 3: -1.* is not a count"),
        (lambda text: text.replace("AD\t", "XY\t"), "no counts of reads"),
        (lambda text: text.replace("NORMAL", "TUMOR"), "distinct names"),
        (lambda text: text.replace("#CHROM", "CHROM"), "without the tab-separated line"),
    ],
)
def test_a_damaged_vcf_is_refused(table, saved, change, message):
    with pytest.raises(InputError, match=message):
        rjacgh.read(saved(change(vcf(table, "AD", "{ref},{alt}"))))


@pytest.mark.parametrize(
    ("values", "options"),
    [
        ("50,50", {"normal": "80,0"}),
        ("70,30", {"names": ["T"]}),
        ("{ref},{alt}", {"names": ["T"], "header": "##Mutect2 --genotype-germline-sites false\n"}),
    ],
)
def test_somatic_sites_alone_are_refused(table, saved, values, options):
    with pytest.raises(InputError, match="somatic sites alone"):
        rjacgh.fit(table, alleles=saved(vcf(table, "AD", values, **options)))


PILEUP = "Chromosome,Position,Ref,Alt," + ",".join(f"File{i}{x}" for i in (1, 2) for x in "RAED")


def test_a_pileup_needs_no_other_file(table, saved):
    row = "{chrom},{pos},A,G,{normal_ref},{normal_alt},0,0,{ref},{alt},1,0"
    path = saved(lines(table, PILEUP, row) + "chr4,9000000,.,.,50,0,0,0,100,0,0,0\n", "p7.csv")
    probes = rjacgh.read(path)
    assert probes["sample"][0] == "p7" and probes["ref"][-1] is None
    ratio = np.log2((table["ref"] + table["alt"]) / (table["normal_ref"] + table["normal_alt"]))
    assert np.ptp(probes["log2"].to_numpy() - np.append(ratio, 1)) < 1e-9
    assert np.array_equal(record(probes).share, record(table).share)
    assert rjacgh.read(path, normal="File2")["alt"][:-1].to_list() == table["normal_alt"].to_list()
    assert "alt" not in rjacgh.read(path, alleles=False)


def gatk(table, whose, base="G"):
    header = f"@HD\tVN:1.6\n@RG\tID:x\tSM:{whose}7\nCONTIG\tPOSITION\tREF_COUNT\tALT_COUNT\t"
    row = f"{{chrom}}\t{{pos}}\t{{{whose}ref}}\t{{{whose}alt}}\tA\t{base}"
    return lines(table, header + "REF_NUCLEOTIDE\tALT_NUCLEOTIDE", row)


def test_gatk_files_are_matched_by_position_and_base(table, saved):
    respelled = table.reverse().with_columns(c("chrom").str.strip_prefix("chr"))
    tumour, normal = saved(gatk(table, ""), "t.tsv"), saved(gatk(respelled, "normal_"), "n.tsv")
    assert are_equal(record(table.drop(COUNTS), (tumour, normal)), record(table))
    assert rjacgh.read(tumour, normal=normal)["sample"][0] == "7"
    assert not record(table, (saved(gatk(table, "", "T"), "other.tsv"), normal)).share.any()
    elsewhere = saved(gatk(table.with_columns(c("pos") + 1), "normal_"), "far.tsv")
    with pytest.raises(InputError, match="hardly any of its sites are in the normal"):
        read_sites((tumour, elsewhere))


def test_allele_counter_takes_the_alleles_from_the_normal(table, saved):
    """Under LOH, the tumour's errors outnumber the allele that it has lost."""
    header = "#CHR\tPOS\tCount_A\tCount_C\tCount_G\tCount_T\tGood_depth"
    tumour = saved(lines(table, header, "{chrom}\t{pos}\t3\t{ref}\t0\t{alt}\t0"), "t.txt")
    normal = lines(table, header, "{chrom}\t{pos}\t0\t{normal_ref}\t0\t{normal_alt}\t0")
    found = record(table.drop(COUNTS), (tumour, saved(normal, "n.txt")))
    assert np.array_equal(found.share, record(table).share)


def test_titan(table, saved):
    known = table.filter(genotype=1)
    header = "chr\tposition\tref\trefCount\tNref\tNrefCount"
    found = record(table, saved(lines(known, header, "{chrom}\t{pos}\tC\t{ref}\tX\t{alt}")))
    assert found.genotyped and found.normal_share is None
    assert found.depth.tolist() == (known["ref"] + known["alt"]).to_list()


def test_ascat_matrices_pair_by_the_order_of_columns(saved):
    def matrix(name, header, rows):
        body = "".join(f"SNP{i}\t1\t{i + 1}00\t{row}\n" for i, row in enumerate(rows))
        return saved(f"\tchrs\tpos\t{header}\n{body}", name)

    tumours = matrix("Tumor_BAF.txt", "S1\tS2", ["0.3\t1", "0\t0.8", "1\t0"])
    normals = matrix("Germline_BAF.txt", "N1\tN2", ["0.5\t1", "0\t0.48", "1\t0"])
    ratios = matrix("Tumor_LogR.txt", "S1\tS2", ["0.3\t-0.1", "-0.2\t0.1", "0.1\t0"])
    for sample, expected in (("S1", (100, 0.3)), ("S2", (200, 0.8))):
        fit = rjacgh.fit(rjacgh.read(ratios), sample=sample, alleles=(tumours, normals))
        assert (*fit.signal.alleles.pos, *fit.signal.alleles.share) == pytest.approx(expected)
    assert "log2" not in rjacgh.read(tumours)
    named = matrix("Named_BAF.txt", "S2\tS1", ["1\t0.5", "0.48\t0", "0\t1"])
    assert rjacgh.read(tumours, normal=named).equals(rjacgh.read(tumours, normal=normals))
    with pytest.raises(InputError, match="Leave out unit="):
        rjacgh.read(tumours, unit="kb")
    with pytest.raises(InputError, match="has no alleles"):
        read_sites(ratios)
    with pytest.raises(InputError, match="holds alleles, but no ratios"):
        rjacgh.fit(rjacgh.read(tumours))


def test_seqz(saved):
    header = "chromosome position base.ref depth.normal depth.tumor depth.ratio Af Bf "
    header += "zygosity.normal GC.percent good.reads AB.normal"
    rows = ["1 1000 C 10 10 1 0.9 0 hom 66 10 C", "1 2000 C 10 20 2 1 0 hom 40 20 T"]
    probes = rjacgh.read(saved("\n".join([header, *rows, "1 3000 G 30 60 2 0.6 0.4 het 50 50 AG"])))
    assert probes["log2", "gc", "alt"].rows() == [(-1, 0.66, None), (0, 0.4, None), (0, 0.5, 20)]
    found = record(probes)
    assert (found.depth.tolist(), found.homozygous.tolist()) == ([50], [1, 1, 0])
    assert found.alt_pos.tolist() == [2000]


def test_hatchet(saved):
    header = "#CHR\tSTART\tEND\tSAMPLE\tRD\t#SNPS\tCOV\tALPHA\tBETA\tBAF\n"
    probes = rjacgh.read(saved(header + "chr1\t0\t50000\tA\t2\t3\t30\t40\t50\t0.44\n", "a.bb"))
    assert probes.rows() == [("A", "chr1", 1, 50000, 1, 50, 40, 3)]
    assert record(probes).genotyped


@pytest.mark.parametrize("depth", [0, 40])
def test_amber_beside_cobalt(saved, tmp_path, depth):
    header = "chromosome position referenceReadDepth tumorGCRatio tumorGCContent\n"
    saved(header + "1 1 5 1 0.5\n1 1001 5 -1 0.5\n1 2001 5 2 0.5\n", "T.cobalt.ratio.tsv")
    header = "chromosome position tumorBAF tumorModifiedBAF tumorDepth normalBAF normalDepth\n"
    saved(header + f"1 2500 0.25 0.75 80 {depth / 80} {depth}\n", "T.amber.baf.tsv")
    ((name, fit),) = rjacgh.fit_cohort(tmp_path).items()
    assert name == "T" and fit.table["end", "log2"].rows() == [(1000, 0), (2000, None), (3000, 1)]
    found = fit.signal.alleles
    assert (*found.probe, *found.share, *found.depth) == (2, 0.25, 80)
    assert (found.normal_depth is None) == (depth == 0)


def test_frames_and_tables_without_ratios(table, saved):
    probes, sites = table.drop(COUNTS), table.drop("log2", "genotype")
    normal = sites.select("chrom", "pos", ref="normal_ref", alt="normal_alt")
    for given in (sites, sites.to_pandas(), saved(sites), (sites.drop(COUNTS[2:]), normal)):
        assert are_equal(rjacgh.fit(probes, alleles=given).signal.alleles, record(table))
    assert are_equal(record(rjacgh.read(saved(sites))), record(table))
    assert rjacgh.fit(table.with_columns(alt=-1), alleles=False).signal.alleles is None
    with pytest.raises(InputError, match="alleles is bool"):
        rjacgh.fit(table, alleles=True)


COUNTER = "#CHR\tPOS\tCount_A\tCount_C\tCount_G\tCount_T\n1\t73\t52\t0\t30\t0\n1\t99\t0\t4\t0\t9\n"


@pytest.mark.parametrize("title", ["Counts of 2024\n\n", "Details\tValues\n", "```\n"])
def test_a_title_above_a_header_that_starts_like_a_comment(saved, title):
    sites = read_sites(saved(title + COUNTER)).of_sample("t", alone=True)
    assert sites["start"].to_list() == [73, 99]
    assert (sites["ref"] + sites["alt"]).to_list() == [82, 13]


def test_a_comment_among_the_rows_is_no_header(saved):
    header, first, second = COUNTER.splitlines(keepends=True)
    sites = read_sites(saved(header[1:] + first + header + second)).of_sample("t", alone=True)
    assert sites["start"].to_list() == [73, 99]


def test_a_quoted_read_group_names_the_sample(saved):
    header = "CONTIG\tPOSITION\tREF_COUNT\tALT_COUNT\tREF_NUCLEOTIDE\tALT_NUCLEOTIDE"
    path = saved(f'"@RG"\t"ID:x"\t"SM:T1"\n{header}\n1\t70\t5\t6\tA\tC\n')
    assert list(read_sites(path).tumours) == ["T1"]


def test_an_unknown_zygosity_is_refused(saved):
    header = "chromosome position base.ref depth.normal depth.tumor Bf zygosity.normal good.reads"
    path = saved(f"{header} AB.normal\n1 70 C 30 40 0.4 heterozygous 40 AC\n")
    with pytest.raises(InputError, match=r"line 2: .*'het' or 'hom'"):
        read_sites(path)


@pytest.mark.parametrize("names", ["count\tname", "ref\talt"])
def test_points_between_thousands_are_not_taken_for_decimals(saved, names):
    def file(counts):
        rows = "".join(f"1\t{100 * i + 1}\t{count}\t{i}\n" for i, count in enumerate(counts))
        return saved(f"chrom\tpos\t{names}\n{rows}")

    with pytest.raises(InputError, match=r"line 4: .*thousands"):
        rjacgh.read(file([637, 950, "1.602", 447, "2.010"]))
    assert rjacgh.read(file([637, 950, "702.333", 447, "512.5"])).height == 5
