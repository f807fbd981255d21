import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh.cli import main
from rjacgh.data.genome import CHROMOSOME_LENGTHS
from rjacgh.errors import InputError
from rjacgh.settings import Settings

HEN = {"sex": "female", "reference_sex": "male"}


@pytest.mark.parametrize("bins", [False, True])
def test_23_and_24_are_autosomes_unless_the_genome_is_human(genome, calls, bins):
    fish = genome(chr23=-1, chr24=0.6, bins=bins)
    fit = rjacgh.fit(fish)
    assert (calls(fit, "chr23"), calls(fit, "chr24")) == ({"loss"}, {"gain"})
    assert "adjusted" not in fit.probes()
    assert rjacgh.fit(fish, build="hg19").signal.kinds[-2:] == ["X", "Y"]
    lengths = {f"chr{i + 1}": n for i, n in enumerate(CHROMOSOME_LENGTHS["hg38"].values())}
    human = fish.with_columns(
        pl.col("start", "end") * pl.col.chrom.replace_strict(lengths) // 10**8
    )
    assert rjacgh.fit(human).signal.kinds[-2:] == ["X", "Y"]


@pytest.mark.parametrize(("z", "options"), [("chrZ", {}), ("chr9", {"sex_chromosomes": {"Z": 9}})])
def test_a_hen_has_one_z(genome, calls, z, options):
    fit = rjacgh.fit(genome(**{z: -0.45}), purity=1, **HEN, **options)
    assert fit.segments().filter(chrom=z).select("call", "copy_number").rows() == [("normal", 1)]
    assert "Z is corrected" in repr(fit)
    cocks = rjacgh.fit(genome(**{z: -0.45}), sex="male", reference_sex="male", **options)
    assert calls(cocks, z) == {"loss"}


def test_a_w_shows_a_hen(genome, calls):
    fit = rjacgh.fit(genome(chrZ=-1, chrW=5, bins=True))
    assert calls(fit, "chrZ") == calls(fit, "chrW") == {"normal"}
    summary = fit.summary()
    assert (summary["sex"], summary["reference_sex"]) == ("female", "male")
    assert summary["p_female"] > 0.98


def test_sex_chromosomes_can_be_named_or_denied(genome, calls, tmp_path):
    genome(LG7=-1, LG8=5, bins=True).write_csv(tmp_path / "fish.csv")
    words = ["call", str(tmp_path / "fish.csv"), "-o", str(tmp_path / "out")]
    assert main([*words, "--sex-chromosomes", "LG7,LG8"]) == 0
    fit = rjacgh.load(tmp_path / "out")["fish"]
    assert (calls(fit, "LG7"), fit.settings.sex_chromosomes) == ({"normal"}, "X=LG7,Y=LG8")
    assert calls(rjacgh.fit(genome(-1), sex_chromosomes="none"), "chrX") == {"loss"}


@pytest.mark.parametrize("value", ["", "a,b,c", "X=1,W=2", "Q=1", "1,1", "X=1,X=2", []])
def test_bad_sex_chromosomes_are_refused(value):
    with pytest.raises(InputError, match="sex_chromosomes is"):
        Settings(sex_chromosomes=value)


@pytest.mark.parametrize(
    "options",
    [
        {"sex": "male"},
        {"reference_sex": "mixed"},
        {"sex_chromosomes": "ZW"},
        {"sex_chromosomes": "chr77", "build": "hg19"},
        {"sex": "male", "sex_chromosomes": "none"},
    ],
)
def test_sexes_that_can_have_no_effect_are_refused(genome, options):
    with pytest.raises(InputError, match="can have no effect"):
        rjacgh.fit(genome(chr23=-1), **options)


def test_a_human_file_without_x_may_have_a_sex():
    assert rjacgh.fit(rjacgh.simulate_tumour(500), sex="male").summary()["sex"] == "male"


@pytest.mark.parametrize("options", [{}, {"purity": 1}, {"purity": 1, "ploidy": 3.3}])
def test_a_triploid(genome, options):
    copies = {"chr2": 4, "chr3": 2, "chr4": 1, "chr5": 0.05, "chr6": 5, "chr9": 9, "chr10": 3}
    probes = genome(**{name: np.log2(n / 3) for name, n in copies.items()}, chr11=0)
    found = rjacgh.fit(probes, normal_ploidy=3, **options).segments()
    assert found["call"].to_list()[:6] == ["normal", "gain", "loss", "loss", "loss", "gain"]
    marked = found.drop_nulls("event").select("chrom", "event").rows()
    assert marked == [("chr5", "deep_deletion"), ("chr9", "amplification")]
    if options:
        assert found["copy_number"].to_list() == [3, 4, 2, 1, 0, 5, 3, 3, 9, 3, 3]


def test_a_triploids_genotypes_have_three_alleles(genome, tmp_path):
    fit = rjacgh.fit(genome(chr2=np.log2(2 / 3)), normal_ploidy=3, purity=1)
    fit.write(tmp_path / "calls.vcf")
    fields = (tmp_path / "calls.vcf").read_text().splitlines()[-1].split("\t")
    values = dict(zip(fields[8].split(":"), fields[9].split(":"), strict=True))
    assert (fields[4], values["GT"], values["CN"]) == ("<DEL>", "././1", "2")


def test_a_ploidy_counts_from_the_normal_one(genome):
    """Most of this triploid has four copies."""
    probes = genome(chr1=np.log2(3 / 4), chr2=np.log2(3 / 4), chr3=np.log2(5 / 4))
    fit = rjacgh.fit(probes).relabel(normal_ploidy=3, ploidy=3.9, purity=1)
    found = fit.segments().select("call", "copy_number").rows()
    assert found[1:4] == [("normal", 3), ("gain", 5), ("gain", 4)]
