"""Genes, bands and arms in the report."""

import numpy as np
import polars as pl
import pytest

import rjacgh
from rjacgh import cli, report

pytest.importorskip("plotly")
ODD = "<b>x</b><img src=x>&amp"
N = 600
#: Ten probes each, from this probe of the genome.
GENES = {"ERBB2": 100, "GRB7": 110, ODD: 300, "pten": 700, "RB1": 900, "TP53": 1300, "MYC": 1700}
BANDS = pl.DataFrame(
    [(c, *band) for c in "1234" for band in ((1, 3_000_000, "p11"), (3_000_001, 6_010_000, "q21"))],
    schema=["chrom", "start", "end", "band"],
    orient="row",
)


def panel(name="T", seed=1):
    """Four chromosomes of N bins. Half of RB1 is deleted, and the arm of TP53 is lost."""
    values = np.random.default_rng(seed).normal(0, 0.08, 4 * N)
    values += 0.04 * np.sin(np.arange(4 * N) / 15)
    for first, last, shift in ((100, 120, 2.5), (300, 310, 2), (700, 710, -3), (900, 904, -3)):
        values[first:last] += shift
    values[1200:1500] -= 0.6
    names = ["Antitarget"] * (4 * N)
    for gene, first in GENES.items():
        names[first : first + 10] = [gene] * 10
    chrom, pos = np.repeat([f"chr{i}" for i in "1234"], N), np.tile(np.arange(1, N + 1) * 10**4, 4)
    return pl.DataFrame({"sample": name, "chrom": chrom, "pos": pos, "gene": names, "log2": values})


@pytest.fixture(scope="module")
def fit():
    return rjacgh.fit(panel())


def test_it_leads_with_genes_and_arms_and_prints_on_two_pages(show, fit):
    page = show(fit, cytobands=BANDS)
    lines = page.lines()
    assert lines["Amplified"].startswith(f"ERBB2 (log2 +2.5, P > 0.99) {ODD} (1q21, log2 +2.0")
    assert lines["Amplified"].endswith("and 1 other gene")
    assert lines["Deep deletion"].startswith("pten (log2 -3.")
    assert lines["Deep deletion"].endswith("P > 0.99) RB1 (in part, P > 0.99) ")
    assert (lines["Genes lost"], lines["Arms lost"]) == ("TP53 (log2 -0.6) ", "3p ")
    assert lines["Arms gained"] == "None found"
    assert page.find("#no-purity").is_displayed()
    assert page.column("genes", 1) == ["ERBB2", "pten", "RB1", "TP53", "GRB7", ODD]
    assert page.column("genes", 2)[:3] == ["1p11", "2p11", "2q21"]
    assert ODD in page.value("document.querySelector('#genome .plot').textContent")
    assert page.value("document.querySelectorAll('img, #genes b, #opening b').length") == 0
    assert page.printed_pages() <= 2


def test_a_search_finds_a_normal_gene_and_zooms_to_it(show, fit):
    page = show(fit, cytobands=BANDS)
    page.find("#search").send_keys("myc\n")
    expected = fit.regions().filter(name="MYC")
    cells = [page.column("genes", i) for i in (1, 3, 5)]
    assert cells == [["MYC"], ["normal"], [f"{expected['observed'].item():z.2f}"]]
    left, right = np.array(page.view()) - 2 * (N * 10**4 + 1)
    assert left < expected["start"].item() < expected["end"].item() < right < left + 10**6
    assert page.trace("genes")[2] == ["MYC"]
    x, waved, _ = page.trace("wave")
    probes = fit.probes().filter(
        pl.col("start").is_in([p - 2 * (N * 10**4 + 1) for p in x]), chrom="chr3"
    )
    assert waved == pytest.approx((probes["mean"] + probes["wave"]).to_list(), abs=0.003)
    assert probes["wave"].abs().max() > 0.01
    page.find("#search").send_keys("n")
    assert "No gene" in page.find("#genes").text


def test_given_genes_replace_the_inputs_and_may_lack_probes(show, fit):
    genes = {"BRCA2": "3:1001k-1002k", "ELSEWHERE": "9:1-500", "BEYOND": "1:50M-51M"}
    page = show(fit, genes=genes)
    assert page.lines()["Genes lost"] == "BRCA2† (log2 -0.6) "
    assert page.find("#unprobed").is_displayed()
    assert page.lines()["Amplified"].startswith("chr1:1.0-1.2 Mb (log2 +2.5")
    page.find("#search").send_keys("elsewhere\n")
    assert page.column("genes", 3) == ["no data"]


def test_past_its_room_it_assesses_the_genes_that_matter(show, fit, monkeypatch):
    monkeypatch.setattr(report, "MAX_GENES", 2)
    page = show(fit, genes={"MYC": "4:1M-2M", "IN": "1:1.1M-1.15M", "OUT": "4:3M-4M"})
    page.find("#search").send_keys("MYC IN OUT")
    assert page.column("genes", 3) == ["amplified", "normal", "not assessed"]
    assert page.find("#some-genes").is_displayed()


def test_a_cohorts_peaks_are_named(show):
    cohort = rjacgh.Cohort(rjacgh.fit(panel(f"T{i}", i)) for i in range(5))
    peaks = cohort.recurrent(cytobands=BANDS).filter(alteration="gain")
    assert peaks.select("genes", "band").rows() == [(["ERBB2", "GRB7"], "1p11"), ([ODD], "1q21")]
    page = show(cohort, cytobands=BANDS)
    assert "1p11 in 100% (ERBB2)" in page.lines("cohort-findings")["Recurrent, focal"]
    assert {"GRB7", ODD} <= set(page.column("recurrent", 7))
    assert page.find("#quality").text.count("ERBB2, 1q21") == 5
    assert page.printed_pages() <= 2


def test_the_commands_take_genes_and_bands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    panel().write_csv("in.csv")
    BANDS.write_csv("bands.csv")
    (tmp_path / "genes.bed").write_text("chr1\t0\t50000\tA\n")
    call, options = (
        ["call", "in.csv", "-o", "out"],
        {"genes": "genes.bed", "cytobands": "bands.csv"},
    )
    words = [word for name, path in options.items() for word in (f"--{name}", path)]
    assert cli.main([*call, *words]) == 2 and "Add --report" in capsys.readouterr().err
    assert cli.main([*call, "--report", "--genes", "absent.bed"]) == 2
    assert not (tmp_path / "out").exists()
    assert cli.main([*call, "--report", *words]) == 0
    assert cli.main(["report", "out", "-o", "again.html", *words]) == 0
    expected = report.write_report(rjacgh.load("out"), "python.html", **options).read_bytes()
    assert expected != report.write_report(rjacgh.load("out"), "bare.html").read_bytes()
    assert all(
        (tmp_path / name).read_bytes() == expected for name in ("out/report.html", "again.html")
    )
