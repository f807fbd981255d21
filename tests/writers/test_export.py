"""Real fits, through `Fit.write` and the command line."""

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh.cli import main
from rjacgh.writers import FORMATS


@pytest.fixture(scope="module")
def fit():
    return rjacgh.fit(rjacgh.simulate_tumour(1000), purity=0.6, build="hg38")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("called")
    probes = pl.concat(rjacgh.simulate_tumour(400, seed=i, sample=f"s{i}") for i in (1, 2))
    probes.write_csv(folder / "in.csv")
    assert main(["call", str(folder / "in.csv"), "-o", str(folder / "out")]) == 0
    return folder / "out"


@pytest.mark.parametrize("format", [name for name in FORMATS if name not in ("r-object", "ascat")])
def test_the_command_writes_what_the_library_does(fit, tmp_path, format):
    fit.save(saved := tmp_path / "a.rjacgh")
    fit.write(path := tmp_path / "a.txt", format=format)
    expected = path.read_bytes()
    path.unlink()
    assert main(["export", str(saved), "--format", format, "-o", str(path)]) == 0
    assert path.read_bytes() == expected


def test_bcftools_returns_the_calls_and_copy_numbers(fit, run, tmp_path):
    fit.write(path := tmp_path / "a.vcf")
    calls = fit.segments().filter(pl.col("call") != "normal")
    lines = run("bcftools", "query", "-f", "%CHROM %INFO/END [%CN]\n", path).splitlines()
    assert lines == [
        f"{c} {e} {n}" for c, e, n in calls.select("chrom", "end", "copy_number").rows()
    ]
    assert len(lines) > 5
    assert ",length=248956422>" in path.read_text()


@pytest.mark.parametrize(
    ("copies", "alts"), [(1, "DEL CNV CNV"), (2, "CNV CNV DUP"), (3, "CNV DUP DUP")]
)
def test_alt_agrees_with_any_copy_number(genome, tmp_path, monkeypatch, copies, alts):
    """A man has a loss on 2, and gains on 3 and on his single X."""
    man = genome(x=0.68, y=0, chr2=-0.5, chr3=0.38, noise=0.04)
    fit = rjacgh.fit(man, purity=0.6, ploidy=2, sex="male", reference_sex="male")
    segments = fit.segments().with_columns(copy_number=copies)
    monkeypatch.setattr(rjacgh.Fit, "segments", lambda _: segments)
    fit.write(path := tmp_path / "a.vcf")
    rows = [line.split("\t") for line in path.read_text().splitlines() if line[0] != "#"]
    assert [row[4].strip("<>") for row in rows] == alts.split()


@pytest.mark.parametrize(
    ("sex", "reference", "x", "options"),
    [("female", "male", 1, ["-y"]), ("male", "female", -1, [])],
)
def test_cnvkit_calls_with_its_filters(genome, run, tmp_path, sex, reference, x, options):
    probes = genome(x, bins=True, chr2=np.repeat([0, 0.58, 0], [30, 40, 30]))
    rjacgh.fit(probes, sex=sex, reference_sex=reference).write(path := tmp_path / "a.cns")
    filters = [word for name in ("cn", "ci", "sem") for word in ("--filter", name)]
    run(
        "cnvkit.py",
        "call",
        path,
        "-m",
        "clonal",
        "-x",
        sex,
        *options,
        *filters,
        "-o",
        tmp_path / "b.cns",
    )
    called = pl.read_csv(tmp_path / "b.cns", separator="\t")
    assert called.filter(chromosome="chr2")["cn"].to_list() == [2, 3, 2]
    assert called.filter(chromosome="chrX")["cn"].to_list() == [2 if sex == "female" else 1]


def test_builds_are_not_mixed(fit, tmp_path):
    other = rjacgh.fit(rjacgh.simulate_tumour(300, sample="old"), build="hg19")
    both = rjacgh.Cohort([fit, other])
    attempts = [
        *(
            lambda n=name: both.write(tmp_path / "a", format=n)
            for name in ("vcf", "seg", "parquet")
        ),
        lambda: other.write(tmp_path / "a.vcf", build="hg38"),
        lambda: both.regions("1:1-9M"),
        lambda: both.matrix("1:1-9M"),
        both.frequency,
    ]
    for attempt in attempts:
        with pytest.raises(rjacgh.InputError, match=r"'old' is on hg19.*hg38"):
            attempt()
    assert not list(tmp_path.iterdir())


def test_the_r_object_of_cran_has_an_x_of_unknown_sex(genome, run, tmp_path):
    fit = rjacgh.fit(genome(x=-0.5), model="cran", burn_in=100, draws=50)
    assert fit.probes()["undetermined"].any()
    fit.write(path := tmp_path / "a.rds", format="r-object")
    assert (
        run("Rscript", "-e", "cat(sum(readRDS(commandArgs(TRUE))$Chrom == 'chrX'))", path) == "100"
    )


def test_a_folder_and_a_choice_of_samples(folder, tmp_path, capsys):
    def samples(*options):
        assert main(["export", str(folder), "-o", str(tmp_path / "a.seg"), *options]) == 0
        return set(pl.read_csv(tmp_path / "a.seg", separator="\t")["ID"])

    assert (samples(), samples("--sample", "s2")) == ({"s1", "s2"}, {"s2"})
    assert main(["export", str(folder), "-o", str(tmp_path / "a.seg"), "--sample", "s3"]) == 2
    assert "has no 's3'" in capsys.readouterr().err
